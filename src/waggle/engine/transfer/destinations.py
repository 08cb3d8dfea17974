"""Which of this store's projects each of a bundle's is: by its name, else by its repository."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.model.records import Project, new_id
from waggle.repo.identity import REMOTE, portable


def _is_another_repository(one: Project, other: Project) -> bool:
    ours, theirs = (set(portable(each.keys)) for each in (one, other))
    return bool(ours and theirs and ours.isdisjoint(theirs))


def _is_same_repository(one: Project, other: Project) -> bool:
    """Forks and copies of a template share a first commit, but not a remote."""
    shared = set(portable(one.keys)).intersection(other.keys)
    remotes = [{key for key in each.keys if key.startswith(REMOTE)} for each in (one, other)]
    return bool(shared) and (not all(remotes) or not remotes[0].isdisjoint(remotes[1]))


def destinations(
    known: Sequence[Project], offered: Sequence[Project]
) -> tuple[dict[str, Project], list[str]]:
    """By the bundle's names, with a notice wherever names and repositories disagree."""
    names = {each.name for each in offered}
    exactly = {each.name: each for each in known}
    unclaimed = {each.name.casefold(): each for each in known if each.name not in names}
    taken = {key for each in known for key in each.keys}
    found, notices = {}, []
    for given in {each.name: each for each in offered}.values():
        project = exactly.get(given.name) or unclaimed.pop(given.name.casefold(), None)
        twins = (name for name, each in unclaimed.items() if _is_same_repository(given, each))
        if project is None and (twin := next(twins, None)):
            project = unclaimed.pop(twin)
            notices.append(f"The file's {given.name} is the repository of {project.name} here.")
        elif project is None:
            keys = tuple(key for key in given.keys if key not in taken)
            project = replace(given, id=new_id("p"), keys=keys)
        elif _is_another_repository(given, project):
            notices.append(
                f"The file's {given.name} comes from another repository than the one here. "
                "--project NAME keeps them apart."
            )
        found[given.name] = project
    return found, notices
