"""Any order of replacing, switching, landing and deleting gives what a simple model does."""

import random

import pytest

from tests.branches.support import WAYS_TO_LAND

SUBJECTS = ("port", "timeout", "queue")


class Model:
    """Each branch replaces only subjects that no other open branch has, so none is disputed."""

    def __init__(self):
        self.default = {each: f"The {each} is first" for each in SUBJECTS}
        self.branches, self.current = {}, "main"

    @property
    def holding(self):
        return self.default | self.branches.get(self.current, {})

    def free_subjects(self):
        others = [each for name, each in self.branches.items() if name != self.current]
        return [each for each in SUBJECTS if not any(each in taken for taken in others)]


@pytest.mark.parametrize("seed", range(6))
def test_reads_agree_with_the_model_whether_or_not_a_write_came_between(waggle, repo, seed):
    chance, model = random.Random(seed), Model()
    for content in model.default.values():
        waggle.remember(content)
    for step in range(30):
        name, roll = chance.choice(("main", "one", "two")), chance.random()
        if roll < 0.4 and (subjects := model.free_subjects()):
            subject = chance.choice(subjects)
            (old,) = (each for each in waggle.memories() if subject in each.content)
            content = waggle.update(old.id, content=f"The {subject} is {step}").content
            model.branches.get(model.current, model.default)[subject] = content
            repo.commit()
        elif roll < 0.7 or name not in model.branches:
            is_new = name != "main" and name not in model.branches
            repo.start(name, "main") if is_new else repo.switch(name)
            model.branches |= {name: {}} if is_new else {}
            model.current = name
        else:
            changes, model.current = model.branches.pop(name), "main"
            if changes and roll < 0.9:
                repo.land(name, chance.choice([e for e in WAYS_TO_LAND if e != "fast-forward"]))
                model.default |= changes
            repo.delete(name)
        if chance.random() < 0.3:
            waggle.edit(lambda editor: None)
        assert sorted(m.content for m in waggle.memories()) == sorted(model.holding.values()), step
