"""What a folder says about itself. `engine/core/project_rule.py` makes a project of it."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

from waggle.model.errors import InvalidInputError
from waggle.repo.checkout import Checkout, Stamp, stamp
from waggle.repo.git import git
from waggle.repo.git_files import common_folder, config_values
from waggle.repo.marks import clone_mark, folder_mark

# The kinds of a project's keys.
REMOTE, COMMIT, PATH = "remote:", "commit:", "path:"
CLONE, FOLDER = "clone:", "folder:"
"""The mark of a repository's `.git`, and of a folder that is no repository."""
HEAD = "head:"
"""A recent commit of a repository that has no remote. Its template's other copies lack it."""
FORMER = "former:"
"""`NANOSECONDS KEY`: a remote or a path that the project left at that time."""

_REMOTE_URL = re.compile(
    r"(?:(?:https?|ssh|git|git\+ssh)://(?:[^/]*@)?(?P<host>[^/:@]+)(?::\d+)?/"
    r"|(?:[^/@]+@)?(?P<scp_host>[^/\\:@\s]{2,}):(?!//))(?P<path>[^?#\s]+)\S*",
    re.IGNORECASE,
)
# Hosts whose address for SSH is not the one for HTTPS.
_SPELLINGS = (
    (re.compile(r"^ssh\.dev\.azure\.com/v3/"), "dev.azure.com/"),
    (re.compile(r"^(?:ssh|altssh|www)\.(?=(?:github\.com|gitlab\.com|bitbucket\.org)/)"), ""),
    (re.compile(r"/_git/"), "/"),
)
_CLIENT_FOLDERS = {".claude", ".codex", ".copilot", ".cursor", ".gemini", ".vscode"}
_CATCH_ALLS = {"desktop", "documents", "downloads"}
_MARK, _COMMIT_ID = re.compile(r"\d{1,40}-\d{1,20}", re.ASCII), re.compile(r"[0-9a-f]{40,64}")
_DESCRIBED_CHARS, _DESCRIBED_AROUND = 4000, 8
_HURRIED_SECONDS = 0.5


def normalise_remote(url: str) -> str | None:
    """`host/owner/name` for every spelling of a remote, without credentials; `None` for a path."""
    match = _REMOTE_URL.fullmatch(url.strip())
    if match is None:
        return None
    path = match["path"].lower().strip("/").removesuffix(".git")
    remote = f"{(match['host'] or match['scp_host']).lower()}/{path}"
    for spelling, usual in _SPELLINGS:
        remote = spelling.sub(usual, remote)
    return remote


def portable(keys: Iterable[str]) -> tuple[str, ...]:
    """The keys that mean the same on another machine."""
    return tuple(sorted(key for key in keys if key.startswith((REMOTE, COMMIT))))


def last_part(remote: str) -> str:
    return remote.rpartition("/")[2]


def is_same_place(one: str | Path, other: str | Path) -> bool:
    """Whether two paths name one place, also in another letter case where that is ignored."""
    one, other = os.path.normcase(one), os.path.normcase(other)
    if one == other or one.casefold() != other.casefold():
        return one == other
    return bool(found := stamp(one)) and found == stamp(other)


def _holds_home(folder: Path) -> bool:
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111
    return any(is_same_place(folder, each) for each in (home, *home.parents))


def is_not_a_project(folder: Path) -> bool:
    """Whether a client started us here for want of a project."""
    parts = [part.lower() for part in folder.parts]
    return (
        folder.parent == folder
        or is_same_place(folder, os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111
        or folder.name in _CLIENT_FOLDERS
        or ("plugins", "cache") in pairwise(parts)
        or "claude extensions" in parts
        or parts[-2:] == ["windows", "system32"]
    )


def _may_enclose(folder: Path) -> bool:
    """Whether it may be the project above: not if unrelated things lie side by side in it."""
    temporary = (os.environ.get("TMPDIR"), os.environ.get("TEMP"), "/tmp")
    return not (
        is_not_a_project(folder)
        or _holds_home(folder)
        or folder.name.lower() in _CATCH_ALLS
        or any(is_same_place(folder, os.path.realpath(each)) for each in temporary if each)
    )


class Identity:
    """What is known of a folder, here or on a teammate's machine. `None` is "not known"."""

    is_repository: bool = False
    names: Sequence[str] = ()
    """Names that a person would give it, the shortest first."""
    remotes: Sequence[str] = ()
    """Its own, and then those that it is a fork of."""
    first_commit: str | None = None
    clone_mark: str | None = None
    folder_mark: str | None = None
    enclosing: Sequence["Identity"] = ()
    """A submodule's superprojects, or the folders above a plain one. The nearest first."""

    @property
    def remote(self) -> str | None:
        return next(iter(self.remotes), None)

    @property
    def mark_key(self) -> str | None:
        if self.is_repository:
            return self.clone_mark and CLONE + self.clone_mark
        return self.folder_mark and FOLDER + self.folder_mark

    def has_commit(self, commit: str) -> bool:
        return commit == self.first_commit

    @classmethod
    def from_description(cls, text: str) -> "Identity":
        """Reads what `Folder.description` wrote."""
        try:
            if len(text) > _DESCRIBED_CHARS:
                raise ValueError
            folder, *around = map(_described, json.loads(text))
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise InvalidInputError("`folder` does not describe a folder. Leave it out.") from None
        folder.enclosing = around
        return folder


def _described(given: Any) -> Identity:
    def checked(name: str, form: re.Pattern[str]) -> str | None:
        value: str | None = given.get(name)
        if value is not None and not form.fullmatch(value):
            raise ValueError
        return value

    found = Identity()
    found.is_repository = bool(given.get("git"))
    remotes = (normalise_remote(f"https://{each}") for each in given.get("remotes", ()))
    found.remotes = list(filter(None, remotes))
    found.names = _names(found.remote.split("/")) if found.remote else [str(given.get("name", ""))]
    found.first_commit = checked("commit", _COMMIT_ID)
    found.clone_mark, found.folder_mark = checked("clone", _MARK), checked("folder", _MARK)
    return found


def _names(parts: Sequence[str]) -> list[str]:
    return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]


class Folder(Identity):
    """A place on this machine. A repository's worktrees and subfolders all say the same."""

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))
        checkout = Checkout.around(self.path)
        self.top, self.is_repository = checkout.top, checkout.has_git
        self.git_folder = common_folder(self.top) if self.is_repository else self.top / ".git"
        self.root = self.git_folder.parent if self.git_folder.name == ".git" else self.top
        """The main checkout, or the folder itself outside a repository."""
        self._answers: dict[tuple[str, ...], str | None] = {}

    def _git(self, *arguments: str, **limits: float) -> str | None:
        if self.is_repository and arguments not in self._answers:
            self._answers[arguments] = git(self.top, *arguments, **limits)
        return self._answers.get(arguments)

    @property
    def exists(self) -> bool:
        return os.path.isdir(self.top)  # noqa: PTH112 (Path's raises on odd names)

    @property
    def git_answers(self) -> bool:
        return self._git("rev-parse", "--git-dir") is not None

    @cached_property
    def _urls(self) -> list[str]:
        urls = config_values(self.git_folder / "config", "remote", "url")
        names = sorted(urls, key=lambda name: name != "origin")
        return [urls[name] for name in names if self.is_repository]

    @cached_property
    def all_remotes(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(normalise_remote, self._urls))))

    @cached_property
    def remotes(self) -> list[str]:  # type: ignore[override]
        # A fork keeps its parent's name, and a copy of a template does not.
        found = self.all_remotes
        return [each for each in found if last_part(each) == last_part(found[0])]

    @cached_property
    def cloned_from(self) -> Path | None:
        """Its origin, if that is a path on disk."""
        if self.remote or not self._urls:
            return None
        origin = os.path.expanduser(self._urls[0].removeprefix("file://"))  # noqa: PTH111
        path = Path(os.path.realpath(self.root / origin.replace("\0", "")))
        return path.parent if path.name == ".git" else path

    def _first_commit(self, **limits: float) -> str | None:
        # A shallow clone's oldest commit is not the first.
        if stamp(f"{self.git_folder}/shallow"):
            return None
        roots = ("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
        return self._git(*roots, **limits) or None

    @cached_property
    def first_commit(self) -> str | None:  # type: ignore[override]
        """Finds the first commit. That walks the whole history, so it is a last resort."""
        return self._first_commit()

    @property
    def head(self) -> str | None:
        return self._git("rev-parse", "--verify", "HEAD")

    def has_commit(self, commit: str) -> bool:
        """Whether git has the commit, as it does for weeks after that was amended."""
        return bool(_COMMIT_ID.fullmatch(commit) and self._git("cat-file", "-t", commit))

    @cached_property
    def clone_mark(self) -> str | None:  # type: ignore[override]
        return clone_mark(self.git_folder) if self.is_repository else None

    @cached_property
    def folder_mark(self) -> str | None:  # type: ignore[override]
        return folder_mark(self.root)

    @property
    def path_key(self) -> str:
        return PATH + os.path.normcase(self.root)

    @cached_property
    def names(self) -> list[str]:  # type: ignore[override]
        parts = self.remote.split("/") if self.remote else self.root.parts[1:]
        return _names(parts) or [str(self.root)]

    @property
    def enclosing(self) -> list["Folder"]:  # type: ignore[override]
        if not self.is_repository:
            return [folder_at(each) for each in takewhile(_may_enclose, self.path.parents)]
        outer = folder_at(self.top.parent)
        if not (outer.is_repository and _may_enclose(outer.top)):
            return []
        listed = config_values(outer.top / ".gitmodules", "submodule", "path").values()
        is_submodule = any(is_same_place(outer.top / each, self.top) for each in listed)
        return [outer, *outer.enclosing] if is_submodule else []

    def description(self) -> str:
        """Describes it for a team's server, without paths or the names of folders above."""

        def described(folder: Folder) -> dict[str, object]:
            # A remote nearly always suffices, so a long history is not waited for.
            limits = {"seconds": _HURRIED_SECONDS} if folder.remote else {}
            facts = {
                "git": folder.is_repository,
                "name": (folder is self or folder.is_repository) and folder.names[0],
                "remotes": folder.remotes[:_DESCRIBED_AROUND],
                "commit": folder._first_commit(**limits),
                "clone": folder.clone_mark,
                "folder": folder.folder_mark,
            }
            return {name: value for name, value in facts.items() if value}

        folders = [self, *self.enclosing[:_DESCRIBED_AROUND]]
        return json.dumps([described(each) for each in folders], separators=(",", ":"))


@lru_cache(maxsize=256)
def _folder(path: Path, version: Stamp) -> Folder:
    return Folder(path)


def folder_at(path: Path) -> Folder:
    """Describes a folder. The same object comes back until the repository changes."""
    now = Folder(path)
    shared = now.git_folder
    parts = (now.top / ".git", shared, shared / "config") if now.is_repository else (now.top,)
    return _folder(now.path, tuple(number for each in parts for number in stamp(str(each))))
