"""Asks git whether a branch's work has reached another branch, by merge, rebase or squash.

A squash or a rebase leaves no link to the commits that it copied. So their changed lines are
looked for among those of the commits that have arrived since, whatever stands around them.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

from waggle.repo.branch_history import Trail, Work
from waggle.repo.branches import Branches
from waggle.repo.checkout import stamp
from waggle.repo.git import git
from waggle.repo.refs import COMMIT_ID, HEADS

Answer: TypeAlias = Literal["yes", "no", "maybe"]
Change: TypeAlias = tuple[str, str]
"""A file, and a line that was added to it or removed."""

MOST_COMMITS, MOST_FILES = 20_000, 200
_SECONDS = 10
_NEARLY_ALL, _SOME = 0.9, 0.2
_PATCH = (
    *("-p", "-U0", "--full-index", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv"),
    *("--src-prefix=a/", "--dst-prefix=b/", "--diff-algorithm=myers"),
)
# Fixes are copied to and from these, which lands nothing.
_RELEASE = re.compile(r"(?:releases?|stable|maint(?:enance)?|support|lts)(?:$|[/_-])|v?\d+\.[\dx]")
_TELLING = re.compile(r"\w\w")


class _GitFailedError(Exception):
    """Git is missing, or lacks a commit."""


class _Commit(NamedTuple):
    parents: Sequence[str]
    subject: str


def changes_in(patch: str) -> Iterator[tuple[int, Change]]:
    """Reads a patch's changes, each with the time that a line `@TIME` before it gives."""
    at, file, blob, in_hunk = 0, "", "", False
    for line in patch.split("\n"):
        if line[:1] == "@" and line[1:].isdecimal():
            at = int(line[1:])
        elif line.startswith("diff --git "):
            file, in_hunk = line, False
        elif line.startswith("@@"):
            in_hunk = True
        elif in_hunk and line[:1] in "+-" and line[1:].strip():
            yield at, (file, line[0] + line[1:].strip())
        elif in_hunk:
            continue
        elif line.startswith("index "):
            blob = line.partition("..")[2].partition(" ")[0]
        elif line.startswith("Binary files "):
            yield at, (file, blob)
        elif line.startswith(("new file", "deleted file", "new mode")):
            yield at, (file, line)


class Landing:
    """Asks each question of git once."""

    def __init__(self, branches: Branches) -> None:
        self._branches = branches
        self._answers: dict[tuple[str, ...], str | None] = {}
        self._arrivals: dict[tuple[str, ...], dict[str, _Commit]] = {}
        self._files: dict[tuple[str, str], set[str]] = {}
        self._is_shallow = bool(stamp(f"{branches.refs.shared}/shallow"))

    def _git(self, *arguments: str) -> str:
        if arguments not in self._answers:
            self._answers[arguments] = git(self._branches.top, *arguments, seconds=_SECONDS)
        if (answer := self._answers[arguments]) is None:
            raise _GitFailedError
        return answer

    def _arrived(self, targets: Sequence[str], bases: Sequence[str]) -> dict[str, _Commit]:
        """The commits that the targets have and the bases lack."""
        span = (*targets, "--not", *bases)
        if span not in self._arrivals:
            log = (
                "log",
                f"-{MOST_COMMITS}",
                "--ignore-missing",
                "--format=%H %P%x00%s",
                *span,
                "--",
            )
            lines = [] if set(targets) <= set(bases) else self._git(*log).split("\n")
            self._arrivals[span] = {
                ids.split()[0]: _Commit(ids.split()[1:], subject)
                for ids, _, subject in (each.partition("\0") for each in lines if each)
            }
        return self._arrivals[span]

    def unlanded(self, commit: str) -> set[str]:
        """The commit and those before it that the default branch lacks."""
        try:
            return set(self._arrived([commit], self._branches.default_tips))
        except _GitFailedError:
            return set()

    def branches_with(self, commit: str) -> list[str]:
        """The local branches that have the commit."""
        try:
            listed = self._git("for-each-ref", "--format=%(refname)", "--contains", commit, HEADS)
        except _GitFailedError:
            return []
        return [each.removeprefix(HEADS) for each in listed.split()]

    def default_has(self, file: str) -> bool:
        """Whether the default branch has a file, here or at a remote."""
        return self.has_file(self._branches.default_tips, file)

    def has_file(self, tips: Sequence[str], file: str) -> bool:
        """Whether any of these commits has a file."""
        folder = posixpath.dirname(file)
        for tip in (each for each in tips if (each, folder) not in self._files):
            found = set[str]()
            with suppress(_GitFailedError):
                listed = self._git("ls-tree", "--name-only", "-z", tip, "--", f"{folder}/")
                found.update(listed.split("\0"))
            self._files[tip, folder] = found
        return any(file in self._files[tip, folder] for tip in tips)

    def has_reached(self, work: Work, trail: Trail, target: str) -> Answer:
        """Whether the branch `target` has taken the work in since it began."""
        targets = self._branches.tips(target)
        named = (*work.commits, *trail.tips, *trail.made, trail.start)
        if not targets or not all(COMMIT_ID.fullmatch(each) for each in named if each):
            return "maybe"
        try:
            bases = work.commits[1:] or self._tips_at(work.since, targets)
            if not (arrived := self._arrived(targets, bases)):
                return "no"
            if self._was_merged(trail, arrived, targets):
                return "yes"
            if self._names_a_merge(work, trail, arrived, target):
                return "yes"
            answers = {"no" if trail.name or trail.is_whole or trail.made else "maybe"}
            if trail.made and not _RELEASE.match(work.branch):
                answers |= {self._was_copied(trail, each, targets, bases) for each in trail.tips}
        except _GitFailedError:
            return "maybe"
        unseen = self._is_shallow or len(arrived) == MOST_COMMITS
        return "yes" if "yes" in answers else "maybe" if "maybe" in answers or unseen else "no"

    def _tips_at(self, moment: float, targets: Sequence[str]) -> list[str]:
        before = ("rev-list", "-1", "--first-parent", f"--before=@{int(moment)} +0000")
        return [found for each in targets if (found := self._git(*before, each, "--"))]

    def _was_merged(self, trail: Trail, arrived: dict[str, _Commit], tips: Sequence[str]) -> bool:
        main_line: set[str] = set()
        for commit in tips:
            while commit in arrived and commit not in main_line:
                main_line.add(commit)
                commit = "".join(arrived[commit].parents[:1])
        # A tip on the target's own line may only have caught up with it.
        # Nor is a tip its own where its log shows that it has only followed another branch.
        tips = trail.tips[1:] if trail.is_whole and trail.start else trail.tips
        merged_in = (set(tips) - {trail.start}) & (arrived.keys() - main_line)
        return bool(merged_in) or not arrived.keys().isdisjoint(trail.made)

    def _names_a_merge(
        self, work: Work, trail: Trail, arrived: dict[str, _Commit], target: str
    ) -> bool:
        """Whether a merge names the branch: for a fast-forward, or unknown last commits."""
        name = re.escape(trail.name or work.branch)
        merge = re.compile(
            f"Merge (?:(?:remote-tracking )?branch '(?:origin/)?{name}'"
            f"|pull request #\\d+ from [^/ ]+/{name}$)|merge {name}: "
        )
        refs = self._branches.refs
        moves = [each for each in refs.log(HEADS + target) if each.commit in arrived]
        merges = [(each.message, {each.commit}) for each in moves]
        merges += [(each.subject, set(each.parents[1:])) for each in arrived.values()]
        # The name may have gone to another branch since.
        by_name = not (trail.is_whole or work.ended or refs.commit(HEADS + work.branch))
        return any(merge.match(text) for text, tips in merges if by_name or tips & set(trail.tips))

    def _touched(self, tips: Sequence[str], others: Sequence[str]) -> set[str]:
        """The files of the commits that only the tips have. It spares most branches a diff."""
        log = ("log", "--ignore-missing", "--format=", "--name-only", "--no-renames", "-z")
        return set(self._git(*log, *tips, "--not", *others, "--").split("\0")) - {""}

    def _changes(self, before: str, after: str, files: Sequence[str]) -> set[Change]:
        patch = self._git("diff-tree", "-r", *_PATCH, before, after, "--", *files)
        return {change for _, change in changes_in(patch)}

    def _fork(self, tip: str, others: Sequence[str], otherwise: str) -> str:
        try:
            return self._git("merge-base", tip, *others)
        except _GitFailedError:
            if self._is_shallow:
                return otherwise
            raise

    def _arrived_changes(
        self, targets: Sequence[str], bases: Sequence[str], files: Sequence[str]
    ) -> dict[Change, int]:
        """Lists the changes that arrived, each with the latest time that it did."""
        if self._is_shallow and bases:
            # Its oldest commits seem to add every line.
            return {each: 0 for tip in targets for each in self._changes(bases[0], tip, files)}
        span = ("--ignore-missing", *targets, "--not", *bases)
        patch = self._git("log", "--reverse", "--format=@%ct", *_PATCH, *span, "--", *files)
        return {change: at for at, change in changes_in(patch)}

    def _was_copied(
        self, trail: Trail, tip: str, targets: Sequence[str], bases: Sequence[str]
    ) -> Answer:
        if (
            trail.name
            and not self._is_shallow
            and self._touched([tip], targets).isdisjoint(self._touched(targets, bases))
        ):
            return "no"
        fork = self._fork(tip, targets, trail.start or (*bases, tip)[0])
        listed = self._git("diff-tree", "-r", "--name-only", "--no-renames", "-z", fork, tip)
        if not (files := listed.split("\0")[:-1][:MOST_FILES]):
            return "no" if trail.name or trail.is_whole else "maybe"
        if not (arrived := self._arrived_changes(targets, bases, files)):
            return "no"
        # What an earlier squash of this branch brought is no part of the work.
        earlier: set[Change] = set()
        for base in bases:
            if base != fork and base != (parted := self._fork(tip, [base], base)):
                earlier |= self._changes(parted, base, files)
        own = self._changes(fork, tip, files) - earlier
        if copied := own & arrived.keys():
            # The branch may have gone on after it was copied, or be the one that copied.
            at = max(arrived[each] for each in copied)
            before = ("rev-list", "-1", "--first-parent", f"--before=@{at} +0000")
            then = self._git(*before, tip, "--not", fork, "--") if at else tip
            if then == tip or then in trail.made:
                work = own if then == tip else self._changes(fork, then, files) - earlier
                enough = 1 if trail.name else _NEARLY_ALL
                if _share(work, set(arrived)) >= enough:
                    return "yes"
        same_files = {file for file, _ in own} <= {file for file, _ in arrived}
        return "maybe" if own and (same_files or _share(own, set(arrived)) >= _SOME) else "no"


def _share(changes: set[Change], among: set[Change]) -> float:
    """Lines such as a lone bracket are everywhere, and do not count."""
    telling = {each for each in changes if _TELLING.search(each[1])}
    return len(telling & among) / max(len(telling), 1)
