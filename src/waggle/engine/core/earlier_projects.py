"""Projects that a folder may once have been. Only a person can tell, with `move-project`."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from waggle.engine.core import project_rule as rule
from waggle.model.records import Project
from waggle.repo.identity import CLONE, COMMIT, FOLDER, REMOTE, Folder, Identity, last_part
from waggle.text.quoting import one_line, shorten

_PATH_CHARS = 120


def _lost_its_folder(project: Project, folder: Identity) -> bool:
    return isinstance(folder, Folder) and bool(project.root) and not rule.own_folder(project)


def was_here(project: Project, folder: Identity) -> bool:
    """Whether this very folder wrote to it, before it got the remote of another project."""
    if folder.mark_key in project.keys or rule.is_same_folder(project, folder):
        return True
    is_marked = rule.values(project, CLONE) or rule.values(project, FOLDER)
    if is_marked or not rule.shares_path(project, folder):
        return False
    return not (rule.has_other_history(project, folder) or rule.has_other_remote(project, folder))


def _is_kin(project: Project, folder: Identity) -> bool:
    """Whether it is a fork, an alias or a renamed remote, or another copy of a template."""
    remotes = rule.values(project, REMOTE)
    if folder.remote and last_part(folder.remote) in map(last_part, remotes):
        return not rule.has_other_history(project, folder)
    return rule.shares_history(project, folder)


def may_have_moved_here(project: Project, folder: Identity) -> bool:
    """Whether its folder is gone, and this one is like it."""
    if not (isinstance(folder, Folder) and _lost_its_folder(project, folder)):
        return False
    commits = rule.values(project, COMMIT)
    if _is_kin(project, folder) or any(map(folder.has_commit, commits)):
        return True
    if rule.has_other_history(project, folder) or rule.has_other_remote(project, folder):
        return False
    is_beside = Path(project.root).parent == folder.root.parent
    is_alike = not commits and rule.is_repository(project) == folder.is_repository
    is_namesake = rule.shares_path(project, folder) or rule.shares_name(project, folder)
    return is_namesake or (is_beside and is_alike)


def _may_be(project: Project, folder: Identity) -> bool:
    is_plain = not (folder.is_repository or rule.values(project, COMMIT))
    has_no_proof = not (folder.first_commit and rule.values(project, COMMIT))
    return (
        _is_kin(project, folder)
        or (is_plain and _lost_its_folder(project, folder))
        or (
            has_no_proof
            and folder.is_repository
            and rule.is_repository(project)
            and rule.shares_name(project, folder)
        )
    )


def relatives(others: Sequence[Project], folder: Identity) -> list[Project]:
    """Lists the projects that this folder may once have been, the likeliest first."""
    tests = (was_here, may_have_moved_here, _may_be)
    return list(dict.fromkeys(p for test in tests for p in others[::-1] if test(p, folder)))


def move_notice(project: Project, folder: Identity) -> str:
    """Suggests `move-project` to the user, so that an agent does not merge projects by itself."""
    seen = project.root if isinstance(folder, Folder) else ""
    place = seen or next(iter(rule.values(project, REMOTE)), "")
    return one_line(
        f"If this folder is the project {project.name}"
        f"{place and f' ({shorten(place, _PATH_CHARS)})'}, the user can bring its memory here with "
        f"`waggle-mcp move-project {shlex.quote(project.name)} .`"
    )
