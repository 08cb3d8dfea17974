"""Makes anchors, and checks them against a working tree. Code is kept as a digest, not as text."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from waggle.model.errors import InvalidInputError
from waggle.model.records import Anchor
from waggle.repo.checkout import Checkout, Stamp, Target, read_text
from waggle.repo.git import git
from waggle.repo.moves import changed_since, only_file_named, present_path
from waggle.repo.sparse_checkout import not_checked_out
from waggle.repo.told_checkout import question

OUTSIDE = "outside"
"""Marks a document that was read from another place, and so cannot be checked here."""

_WORD = re.compile(r"[\w./\\@+-]+(?::\d{1,9}(?:-\d{1,9})?)?", re.ASCII)
_LIKE_A_PATH = re.compile(r".*(?:\w/|\.[A-Za-z]\w*$|[a-z]file$)")
_WORDS_TRIED = 40
_LONGEST_PATH = 300
_LINES_COMPARED = 2_000_000

Code = Sequence[tuple[int, str]]


def _code(text: str) -> Code:
    """The lines that say something, numbered, and without their spacing."""
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line]


def _digest(code: Code) -> str:
    return hashlib.sha256("\n".join(line for _, line in code).encode()).hexdigest()[:12]


def _remembered(anchor: Anchor) -> str:
    """`COUNT-OPENING-WHOLE`: how many lines, and digests of the first and of all."""
    return str(anchor.details.get("lines", ""))


def _starts(code: Code, remembered: str) -> list[int]:
    opening = remembered.partition("-")[2].partition("-")[0]
    return [at for at in range(len(code)) if _digest(code[at : at + 1]) == opening]


def _find(code: Code, remembered: str, near: int) -> tuple[int, int] | None:
    if not (match := re.fullmatch(r"([1-9]\d{0,8})-\w+-(\w+)", remembered)):
        return None
    count = int(match[1])
    starts = sorted(_starts(code, remembered), key=lambda at: abs(code[at][0] - near))
    for at in starts[: 1 + _LINES_COMPARED // count]:
        if _digest(lines := code[at : at + count]) == match[2]:
            return lines[0][0], lines[-1][0]
    return None


@lru_cache(maxsize=4096)
def _lines_now(
    top: Path, path: str, version: Stamp, remembered: str, near: int
) -> tuple[int, int] | None:
    try:
        return _find(_code(read_text(top / path)), remembered, near)
    except InvalidInputError:
        return None


def anchor_at(checkout: Checkout, target: Target) -> Anchor:
    """Makes an anchor. One on a file that is not there yet is `missing` until it is."""
    if not checkout.has(target.path):
        return Anchor(
            str(target), "intact" if not_checked_out(checkout, [target.path]) else "missing"
        )
    if not target.first:
        return Anchor(str(target))
    try:
        code = _code(read_text(checkout.top / target.path))
    except InvalidInputError as error:
        raise InvalidInputError(f"{error} Or anchor it without line numbers.") from error
    lines = [each for each in code if target.first <= each[0] <= target.last]
    if not lines:
        raise InvalidInputError(f"{target} holds no text. Check the line numbers.")
    return Anchor(
        str(target), details={"lines": f"{len(lines)}-{_digest(lines[:1])}-{_digest(lines)}"}
    )


@question(lambda given: Anchor(str(Target.parse(given))))
def anchor_for(checkout: Checkout, given: str) -> Anchor:
    """Anchors what a caller typed. Lines are read in the worktree that it names."""
    return anchor_at(checkout.worktree_of(given.strip()), checkout.target(given))


@question(lambda anchor: Target.parse(anchor.target))
def locate(checkout: Checkout, anchor: Anchor) -> Target | None:
    """Where the anchored code is now, or `None` once it has changed or gone."""
    target = Target.parse(anchor.target)
    if (path := present_path(checkout, target.path)) is None:
        return None
    return _place_in(checkout, Target(path, target.first, target.last), _remembered(anchor))


def _place_in(checkout: Checkout, target: Target, remembered: str) -> Target | None:
    # Lines of a file that is not checked out cannot be compared.
    if not (remembered and checkout.has(target.path)):
        return target
    version = checkout.version(target.path)
    lines = _lines_now(checkout.top, target.path, version, remembered, target.first)
    return Target(target.path, *lines) if lines else None


@question(lambda anchor: replace(anchor, state="intact"))
def checked(checkout: Checkout, anchor: Anchor) -> Anchor:
    if anchor.details.get(OUTSIDE):
        return anchor
    target = Target.parse(anchor.target)
    if (path := present_path(checkout, target.path)) is None:
        return replace(anchor, state="missing")
    target = Target(path, target.first, target.last)
    same = _place_in(checkout, target, _remembered(anchor))
    return Anchor(str(target), "intact" if same else "changed", anchor.details)


@question(lambda anchor: anchor)
def renewed(checkout: Checkout, anchor: Anchor) -> Anchor | None:
    """The anchor on the code as it is now. Changed lines are found by the first of them."""
    if (anchor := checked(checkout, anchor)).state == "missing":
        return None
    if anchor.state == "intact" and (_remembered(anchor) or anchor.details.get(OUTSIDE)):
        return anchor
    target = Target.parse(anchor.target)
    try:
        code = _code(read_text(checkout.top / target.path))
        starts = (code[at][0] for at in _starts(code, _remembered(anchor)))
        first = min(starts, key=lambda number: abs(number - target.first), default=target.first)
        return anchor_at(checkout, Target(target.path, first, first + target.last - target.first))
    except InvalidInputError:
        return Anchor(target.path)


def _was_in(checkout: Checkout, anchor: Anchor, commit: str) -> bool:
    """Whether the anchored lines stood in the file at that commit."""
    text = git(checkout.top, "cat-file", "blob", f"{commit}:{Target.parse(anchor.target).path}")
    return _find(_code((text or "").removeprefix("\ufeff")), _remembered(anchor), 0) is not None


def _with_folders(paths: Sequence[str]) -> set[str]:
    parts = [each.split("/") for each in paths]
    return {"/".join(each[:count]) or "." for each in parts for count in range(len(each) + 1)}


@question(lambda ref, anchors: [False] * len(anchors))
def touched_since(checkout: Checkout, ref: str, anchors: Sequence[Anchor]) -> list[bool]:
    """For each anchor, whether this branch has changed its code since it left `ref`."""
    base, paths = changed_since(checkout, ref)
    changed = _with_folders(paths)

    def is_touched(anchor: Anchor) -> bool:
        stored = Target.parse(anchor.target).path
        if changed.isdisjoint({stored, present_path(checkout, stored)}):
            return False
        # A change elsewhere in the file leaves anchored lines alone.
        return not (locate(checkout, anchor) and _was_in(checkout, anchor, base))

    return list(map(is_touched, anchors))


@question(lambda word: None)
def anchor_named(checkout: Checkout, word: str) -> Anchor | None:
    """An anchor for the file or folder that a word names, if the checkout has it."""
    try:
        target = checkout.target(word)
        path = target.path if checkout.has(target.path) else None
        path = path or only_file_named(checkout, Target.parse(word).path)
        return anchor_at(checkout, target._replace(path=path)) if path and path != "." else None
    except InvalidInputError:
        return None


def named_in(checkout: Checkout, text: str) -> list[Anchor]:
    """Anchors for the files and folders of this checkout that a text names."""
    words = (each.rstrip(".") for each in _WORD.findall(text) if len(each) <= _LONGEST_PATH)
    paths = [each for each in dict.fromkeys(words) if _LIKE_A_PATH.match(each.partition(":")[0])]
    return [found for word in paths[:_WORDS_TRIED] if (found := anchor_named(checkout, word))]
