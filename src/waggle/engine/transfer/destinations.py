"""Which of this store's projects each of a bundle's is. A name alone joins no two repositories."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from waggle.engine.core.project_rule import former, own_folder, values
from waggle.engine.core.projects import free_name, named
from waggle.model.records import PERSONAL, Project, new_id
from waggle.model.times import now
from waggle.repo.identity import COMMIT, REMOTE, last_part, portable


def _shares_remote(given: Project, ours: Project) -> bool:
    return any(key.startswith(REMOTE) for key in {*ours.keys, *former(ours)} & set(given.keys))


def _is_namesake(given: Project, ours: Project) -> bool:
    """Whether they share a name and, if both have keys, a first commit."""
    theirs, own = (set(portable(each.keys)) for each in (given, ours))
    if not (theirs and own):
        return given.name.casefold() == ours.name.casefold()
    names = [
        {last_part(name).casefold() for name in (each.name, *values(each, REMOTE))}
        for each in (given, ours)
    ]
    # An earlier import may have found its name taken.
    numbered = re.fullmatch(rf"{re.escape(given.name)}-\d+", ours.name)
    is_named_alike = bool(numbered or names[0] & names[1])
    return is_named_alike and any(key.startswith(COMMIT) for key in theirs & own)


def _is_a_clone(given: Project, ours: Project) -> bool:
    """Whether ours is a clone of it on disk, which has no remote and any name."""
    if set(values(given, COMMIT)).isdisjoint(values(ours, COMMIT)):
        return False
    return bool((own := own_folder(ours)) and own.cloned_from)


def destinations(
    known: Sequence[Project], offered: Sequence[Project], holders: Mapping[str, str]
) -> tuple[dict[str, Project], list[str]]:
    """Finds each project here by the bundle's names, with a notice where the name differs.

    `holders` gives, by the same names, the id of the project here that has some of the memories.
    """
    waiting = {each.name: each for each in offered}
    found: dict[str, Project] = {}
    if PERSONAL in waiting:
        found[PERSONAL] = named(known, PERSONAL) or Project(PERSONAL, PERSONAL, now())
    known = [each for each in known if each.id != PERSONAL]
    for is_it in (
        lambda given, ours: given.name == ours.name and (given.keys == ours.keys),
        _shares_remote,
        lambda given, ours: given.name == ours.name and _is_namesake(given, ours),
        lambda given, ours: holders.get(given.name) == ours.id,
        _is_namesake,
        _is_a_clone,
    ):
        for given in [each for name, each in waiting.items() if name not in found]:
            free = (each for each in known if is_it(given, each) and each not in found.values())
            if project := next(free, None):
                found[given.name] = project
    notices = [
        f"The file's {name} is the repository of {ours.name} here."
        for name, ours in found.items()
        if name.casefold() != ours.name.casefold()
    ]
    taken = {key for each in known for key in each.keys if not key.startswith(COMMIT)}
    names = {each.name.casefold() for each in known}
    for given in [each for name, each in waiting.items() if name not in found]:
        name = given.name
        if name.casefold() in (*names, PERSONAL):
            name = free_name([*known, *offered, *found.values()], [name])
            notices.append(
                f"The file's {given.name} comes from another repository than the one here, so it "
                f"is the project {name}. `waggle-mcp move-project` can join the two."
            )
        elif kin := [p for p in known if set(values(p, COMMIT)) & set(values(given, COMMIT))]:
            notices.append(
                f"The file's {name} has the first commit of {kin[0].name} here, as two copies of a "
                "template do. If they are one project, `waggle-mcp move-project` joins them."
            )
        keys = tuple(key for key in given.keys if key not in taken)
        found[given.name] = replace(given, id=new_id("p"), name=name, keys=keys)
    return {name: found[name] for name in waiting}, notices
