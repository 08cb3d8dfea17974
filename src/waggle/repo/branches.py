"""Which branch a checkout is on, which is the default, and which one a branch was started from."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from waggle.model.errors import InvalidInputError
from waggle.model.records import Position
from waggle.model.scope import USUAL_DEFAULTS
from waggle.repo.checkout import Checkout, stamp
from waggle.repo.git_files import config_values, file_text
from waggle.repo.identity import folder_at
from waggle.repo.marks import clone_mark
from waggle.repo.refs import COMMIT_ID, HEADS, REMOTES, ReflogEntry, Refs, is_branch_name

State: TypeAlias = Literal["open", "landed", "dropped", "unknown"]
"""What has become of the work on a branch."""
DETACHED = "detached-"
"""With seven digits, it names one stay on a detached head, as if that were a branch."""
SHARED_BRANCHES = ("develop", "dev", "development", "next", "staging")
"""Where some teams gather their work before it reaches the default branch."""
CREATED = "branch: Created from "

_CHECKOUT = re.compile(r"checkout: moving from (\S+) to (\S+)")
RENAMED = re.compile(f"[Bb]ranch: renamed {HEADS}(\\S+) to {HEADS}(\\S+)")
_UNDER_WAY = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
_MOST_PARENTS = 8
_DESCRIBED_CHARS = 4000


@dataclass(slots=True)
class Stay:
    """The entries of a `HEAD`'s log from one checkout to the next."""

    head: str
    names: list[str]
    """What was checked out, and each name that it was given meanwhile."""
    entries: list[ReflogEntry] = field(default_factory=list)

    @property
    def detached_name(self) -> str:
        first = self.entries[0]
        digest = hashlib.sha256(ascii((self.head, *first)).encode())
        return DETACHED + digest.hexdigest()[:7]


class Whereabouts(NamedTuple):
    """What a laptop tells a team's server, which can read no checkout."""

    position: Position = Position()
    parents: tuple[str, ...] = ()
    default: str = ""
    clone: str = ""

    @classmethod
    def from_description(cls, text: str) -> "Whereabouts":
        """Reads what `describe_whereabouts` wrote."""
        with suppress(ValueError, TypeError, RecursionError):
            branch, commits, parents, default, clone = json.loads(text[:_DESCRIBED_CHARS])
            names = filter(None, (branch, *parents, default, clone))
            if all(map(is_branch_name, names)) and all(map(COMMIT_ID.fullmatch, commits)):
                here = Position(branch or "", tuple(commits) if branch else ())
                return cls(here, tuple(parents), default or "", clone or "")
        raise InvalidInputError("`branch` does not describe a branch. Leave it out.")


class Branches:
    """A repository's branches, as one of its checkouts sees them at one moment."""

    def __init__(self, top: Path) -> None:
        self.top, self.refs = top, Refs(top)
        self._stays: dict[str, list[Stay]] = {}

    @cached_property
    def _remote_urls(self) -> dict[str, str]:
        self.refs.watch(config := self.refs.shared / "config")
        urls = config_values(config, "remote", "url")
        return {name: urls[name] for name in sorted(urls, key=lambda name: name != "origin")}

    def remote_tips(self, name: str) -> list[str]:
        found = (self.refs.commit(f"{REMOTES}{remote}/{name}") for remote in self._remote_urls)
        return list(filter(None, found))

    def tips(self, name: str) -> tuple[str, ...]:
        """Where the branch stands here, and then at each remote."""
        found = (self.refs.commit(HEADS + name), *self.remote_tips(name))
        return tuple(dict.fromkeys(filter(None, found)))

    def _remote_default(self) -> str:
        for remote, url in self._remote_urls.items():
            # Cloned from someone's checkout, it names only what they happened to be on.
            if not file_text(self.top / url.removeprefix("file://") / ".git" / "HEAD"):
                prefix = f"{REMOTES}{remote}/"
                if self.tips(name := self.refs.target(f"{prefix}HEAD").removeprefix(prefix)):
                    return name
        return ""

    @cached_property
    def default(self) -> str:
        """The default branch's name. Nothing in a clone that has only some other branch."""
        if name := self._remote_default() or next(filter(self.tips, USUAL_DEFAULTS), ""):
            return name
        local = self.refs.local_branches
        for name in local:
            if any(e.message.startswith("commit (initial)") for e in self.refs.log(HEADS + name)):
                return name
        if len(local) <= 1 and not (local and self._remote_urls):
            return next(iter(local), self.current)
        return next(filter(self.tips, ("develop", "dev")), "")

    @cached_property
    def default_tips(self) -> tuple[str, ...]:
        """Where the default branch stands at each remote: work has landed once any has it."""
        return self.tips(self.default) if self.default else ()

    def is_default(self, name: str) -> bool:
        """Whether it is the default branch, also by the name that it had before a rename."""
        return name == self.default or (name in USUAL_DEFAULTS and not self.tips(name))

    @cached_property
    def current(self) -> str:
        """The branch that is checked out, or that a rebase or a bisection started from."""
        refs = self.refs
        if target := refs.target("HEAD"):
            return target.removeprefix(HEADS)
        for file in _UNDER_WAY:
            name = refs.read(refs.own / file).strip().removeprefix(HEADS)
            if is_branch_name(name) and not COMMIT_ID.fullmatch(name):
                return name
        # Jujutsu keeps the head detached for good.
        stays = [] if (self.top / ".jj").is_dir() else self.stays(refs.own_head)
        return stays[-1].detached_name if stays else ""

    @property
    def checked_out_at(self) -> float:
        """When the current branch was last checked out here."""
        return next(iter(stamp(f"{self.refs.own}/HEAD")), 0) / 1e9

    def position(self, name: str | None = None) -> Position:
        """Where a branch stands now, by default the current one."""
        name = self.current if name is None else name
        if not name or self.is_default(name):
            return Position(name)
        own = self.tips(name) or ((self.refs.commit("HEAD"),) if name == self.current else ())
        return Position(name, (own[0], *self.default_tips) if any(own) else ())

    def stays(self, head: str) -> Sequence[Stay]:
        """Cuts the logs into stays, oldest first."""
        if head not in self._stays:
            stays = [Stay(head, [])]
            for entry in self.refs.log(head):
                if moved := _CHECKOUT.fullmatch(entry.message):
                    stays[-1].names.append(moved[1])
                    stays.append(Stay(head, [moved[2]]))
                elif renamed := RENAMED.fullmatch(entry.message):
                    stays[-1].names += renamed.groups()
                if entry.commit.strip("0"):
                    stays[-1].entries.append(entry)
            self._stays[head] = [each for each in stays if each.entries]
        return self._stays[head]

    def as_branch(self, name: str) -> str:
        """Strips a remote from a name: `origin/develop` is `develop`."""
        name = name.removeprefix(HEADS).removeprefix(REMOTES)
        remote, _, rest = name.partition("/")
        return rest if remote in self._remote_urls else name

    def _checked_out_when(self, name: str, created: ReflogEntry) -> str:
        """The branch that `HEAD` was on when this one was created from it."""
        for head in self.refs.heads:
            stays = self.stays(head)
            for before, stay in zip(stays[-2::-1], stays[::-1], strict=False):
                arrival = stay.entries[0]
                made_here = arrival.commit == before.entries[-1].commit == created.commit
                if made_here and name in stay.names and 0 <= arrival.at - created.at <= 1:
                    return before.names[-1]
        # `git branch` and `git worktree add` leave no entry, and mostly run in the main worktree.
        stays = self.stays(self.refs.heads[0])
        for stay in reversed(stays):
            if stay.entries[0].at <= created.at:
                if not any(each.commit == created.commit for each in stay.entries):
                    break
                main = Branches(self.refs.shared.parent)
                return main.current if stay is stays[-1] else stay.names[-1]
        return ""

    def parent(self, name: str) -> str:
        """The branch that this one was started from, as far as git's logs still tell."""
        if name.startswith(DETACHED) and name == self.current:
            *earlier, stay = self.stays(self.refs.own_head)
            if stay.names[:1] != ["HEAD"] and stay.names and not COMMIT_ID.fullmatch(stay.names[0]):
                return self.as_branch(stay.names[0])
            same = [
                k for k, tip in self.refs.local_branches.items() if tip == stay.entries[0].commit
            ]
            left = earlier[-1].names[-1] if earlier else ""
            return left if left in same else same[0] if len(same) == 1 else ""
        log = self.refs.log(HEADS + name)
        if not (log and log[0].message.startswith(CREATED)):
            return ""
        source = log[0].message.removeprefix(CREATED)
        if source == "HEAD":
            first_name = next((m[1] for e in log if (m := RENAMED.fullmatch(e.message))), name)
            source = self._checked_out_when(first_name, log[0])
        return self.as_branch(source)

    def may_have_merged(self, name: str) -> bool:
        """Whether its log shows more than its own commits on top of a branch that teams share."""
        log, parent = self.refs.log(HEADS + name), self.parent(name)
        is_plain = all(each.message.startswith(("commit:", "commit (amend)")) for each in log[1:])
        return not (is_plain and parent and (parent in SHARED_BRANCHES or self.is_default(parent)))

    def lineage(self, name: str) -> list[str]:
        """The branch, the one that it was started from, and so on, short of the default."""
        names: list[str] = []
        while name and name not in names and not self.is_default(name):
            names.append(name)
            name = self.parent(name) if len(names) < _MOST_PARENTS else ""
        return names


def branches_of(checkout: Checkout | None) -> Branches | None:
    """Reads a checkout's branches, or gives `None` outside a repository."""
    return Branches(checkout.top) if checkout and checkout.has_git else None


def branches_around(path: Path) -> Branches | None:
    """Reads the branches of the checkout around a folder, or of a submodule's superproject."""
    folder = folder_at(path)
    return Branches([folder, *folder.enclosing][-1].top) if folder.is_repository else None


def position_in(path: str | Path) -> Position:
    branches = branches_around(Path(path))
    return branches.position() if branches else Position()


def describe_whereabouts(path: str) -> str:
    """Says as JSON which branch a folder is on. Nothing outside a repository."""
    if not (branches := branches_around(Path(path))):
        return ""
    here = branches.position()
    parents, clone = branches.lineage(here.branch)[1:], clone_mark(branches.refs.shared) or ""
    told = (here.branch, here.commits, parents, branches.default, clone)
    return json.dumps(told, separators=(",", ":"))
