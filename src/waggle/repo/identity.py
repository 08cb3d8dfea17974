"""What identifies the project in a folder: its remote, its first commit, or its full path."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from waggle.repo.checkout import Checkout
from waggle.repo.git import git

REMOTE, COMMIT, PATH = "remote:", "commit:", "path:"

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


def is_not_a_project(folder: Path) -> bool:
    """Whether a client started us here for want of a project."""
    parts = [part.lower() for part in folder.parts]
    return (
        folder.parent == folder
        or folder.name in _CLIENT_FOLDERS
        or ("plugins", "cache") in pairwise(parts)
        or "claude extensions" in parts
        or parts[-2:] == ["windows", "system32"]
    )


class Folder:
    """A place on this machine. Worktrees and subfolders give the same keys as their repository."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()

    def _git(self, *arguments: str) -> str | None:
        checkout = Checkout.around(self.path)
        return git(checkout.top, *arguments) if checkout.has_git else None

    @property
    def stamp(self) -> int:
        """Changes when the repository is made, replaced or given another remote."""
        with suppress(OSError):
            return (Checkout.around(self.path).top / ".git" / "config").stat().st_ctime_ns
        return 0

    @cached_property
    def root(self) -> Path:
        """The main checkout, or the folder itself outside a repository."""
        top = Checkout.around(self.path).top
        common = self._git("rev-parse", "--git-common-dir")
        shared = (top / (common or ".git")).resolve()
        return shared.parent if shared.name == ".git" else top

    @cached_property
    def remote(self) -> str | None:
        lines = (self._git("config", "--get-regexp", r"^remote\..*\.url$") or "").splitlines()
        lines.sort(key=lambda line: not line.startswith("remote.origin.url "))
        return next(
            filter(None, (normalise_remote(each.partition(" ")[2]) for each in lines)), None
        )

    @cached_property
    def first_commit(self) -> str | None:
        """Walks the whole history, so it is asked for only when the remote is not known."""
        return self._git("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--") or None

    def has_history_of(self, keys: Iterable[str]) -> bool:
        """Whether git still has one of these first commits, as after it was amended."""
        commits = (key.removeprefix(COMMIT) for key in keys if key.startswith(COMMIT))
        return any(self._git("cat-file", "-t", "--end-of-options", each) for each in commits)

    @property
    def remote_key(self) -> str | None:
        return self.remote and REMOTE + self.remote

    @property
    def commit_key(self) -> str | None:
        return self.first_commit and COMMIT + self.first_commit

    @property
    def path_key(self) -> str:
        return PATH + os.path.normcase(self.root)

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.remote_key, self.commit_key, self.path_key)))

    @property
    def names(self) -> list[str]:
        """Names that a person would give it, the shortest first."""
        parts = self.remote.split("/") if self.remote else self.root.parts[1:]
        return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)] or [str(self.root)]
