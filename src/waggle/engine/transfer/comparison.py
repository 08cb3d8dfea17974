"""Compares memories that were written apart, so that agreement is one memory and a clash shows.

The result depends only on the records, so stores that have the same ones come to the same.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TypeAlias

from waggle.engine.core.document_source import is_from_a_document
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.transfer.forks import HeirIndex, later_first
from waggle.engine.write import transitions
from waggle.engine.write.merge import merge_into
from waggle.engine.write.standing import vouch_for
from waggle.model.records import Memory
from waggle.repo.checkout import Target, covers
from waggle.text.assertions import Assertion, agreement_key, assertions
from waggle.text.gist import key_terms

CLASH = "They say different things about one subject."
_SAID_BEFORE = "It also replaces a memory that says the same."
MOST_VALUES = 4
"""More memories than this on one topic are a list."""

Pair: TypeAlias = tuple[Memory, Memory]


@dataclass(slots=True)
class Comparison:
    outdated: list[Pair] = field(default_factory=list)
    """A replacement, and a memory that still says what it replaced."""
    repeats: list[Pair] = field(default_factory=list)
    """The memory that stays, and one that says the same."""
    clashes: list[Pair] = field(default_factory=list)
    """The later first."""
    excused: list[Pair] = field(default_factory=list)
    """They would be one of the above, had someone not undone the replacement between them."""


def _setting(memory: Memory) -> Hashable:
    """Memories are compared only within one. A goal may well differ from the state of things."""
    return memory.applies_to, memory.branch, memory.node_type == "goal"


def _are_about_other_things(one: Memory, other: Memory) -> bool:
    """Whether their anchors or labels name subjects that their words leave out."""
    ours, theirs = ([Target.parse(a.target).path for a in m.anchors] for m in (one, other))
    if ours and theirs and not any(covers(a, b) or covers(b, a) for a in ours for b in theirs):
        return True
    said = {*key_terms(one.content), *key_terms(other.content)}
    first, second = (set(key_terms(each.label)) - said for each in (one, other))
    return bool(first - second and second - first)


class _Comparer:
    def __init__(self, succession: HeirIndex, compares: Callable[[Memory, Memory], bool]) -> None:
        self._succession, self._compares = succession, compares
        self._ended: set[str] = set()
        self._clashes: dict[tuple[str, str], Pair] = {}
        self.found = Comparison()

    def _is_open(self, one: Memory, other: Memory) -> bool:
        """Whether the pair is to be compared, and nobody has let both hold."""
        pair = frozenset((one.id, other.id))
        if pair in self._succession.beside or not self._compares(one, other):
            return False
        if pair in self._succession.undone and pair not in self._succession.disputed:
            if all(each.holds and each.established for each in (one, other)):
                self.found.excused.append(later_first(one, other))
            return False
        return True

    def _clash(self, one: Memory, other: Memory) -> None:
        if not self._succession.is_judged(one, other) and self._is_open(one, other):
            later, earlier = later_first(one, other)
            self._clashes[later.id, earlier.id] = later, earlier

    def _follow(self, memory: Memory, replacement: Memory) -> None:
        """Retires a memory that says what `replacement` replaced, unless it was said since."""
        heirs = self._succession.heirs(replacement.id)
        if any(each.id == memory.id or self._succession.is_judged(each, memory) for each in heirs):
            return
        if memory.valid_from <= replacement.valid_from and self._is_open(replacement, memory):
            self.found.outdated.append((replacement, memory))
            self._ended.add(memory.id)

    def agreeing(self, group: Sequence[Memory]) -> None:
        """Takes memories that say one thing, the one that should stay first."""
        ids, known = {each.id for each in group}, self._succession.memories
        later = {new for old in ids for new in self._succession.successors.get(old, ())} - ids
        replacements = [known[each] for each in sorted(later) if each in known]
        staying: list[Memory] = []
        for memory in (each for each in group if each.holds and not is_from_a_document(each)):
            for each in replacements:
                fits = each.established and _setting(each) == _setting(memory)
                if fits and memory.id not in self._ended:
                    self._follow(memory, each)
            if memory.id in self._ended:
                continue
            if kept := next((each for each in staying if self._is_open(each, memory)), None):
                self.found.repeats.append((kept, memory))
                self._ended.add(memory.id)
            elif memory.established and len(staying) < MOST_VALUES:
                staying.append(memory)

    def clashing(self, memories: Sequence[Memory]) -> None:
        topics: dict[Hashable, list[tuple[Memory, Assertion]]] = defaultdict(list)
        for memory in memories:
            is_a_claim = memory.established and memory.node_type != "question"
            if is_a_claim and memory.holds and memory.id not in self._ended:
                for each in assertions(memory.content):
                    topics[_setting(memory), each.topic].append((memory, each))
        for (one, ours), (other, theirs) in _pairs(list(topics.values())):
            if ours.contradicts(theirs) and not _are_about_other_things(one, other):
                self._clash(one, other)
        self.found.clashes = list(self._clashes.values())


def _pairs(
    topics: Sequence[Sequence[tuple[Memory, Assertion]]],
) -> Iterator[tuple[tuple[Memory, Assertion], tuple[Memory, Assertion]]]:
    for said in (each for each in topics if 1 < len(each) <= MOST_VALUES):
        yield from (pair for pair in combinations(said, 2) if pair[0][0] is not pair[1][0])


def compare(
    succession: HeirIndex,
    compares: Callable[[Memory, Memory], bool],
    rank: Callable[[Memory], int] = lambda _: 0,
) -> Comparison:
    """Compares the pairs for which `compares` is true, and changes nothing.

    Of two that agree, the one of lower `rank` stays, and then the earlier.
    """
    memories = sorted(
        (each for each in succession.memories.values() if each.status != "dismissed"),
        key=lambda each: (not each.established, rank(each), each.valid_from, each.id),
    )
    groups: dict[Hashable, list[Memory]] = defaultdict(list)
    for memory in memories:
        groups[_setting(memory), agreement_key(memory.content)].append(memory)
    comparer = _Comparer(succession, compares)
    for group in groups.values():
        if len(group) > 1:
            comparer.agreeing(group)
    comparer.clashing(memories)
    return comparer.found


def join_agreeing(
    editor: Editor, found: Comparison, is_private: Callable[[Memory], bool] = lambda _: False
) -> None:
    """Retires what is outdated and merges repeats. A private repeat keeps its reason to itself."""

    def fresh(pairs: Sequence[Pair]) -> Iterator[Pair]:
        for one, other in pairs:
            yield require_memory(editor.tx, one.id), require_memory(editor.tx, other.id)

    for replacement, memory in fresh(found.outdated):
        transitions.supersede(editor, replacement, memory, _SAID_BEFORE)
    for kept, repeat in fresh(found.repeats):
        merge_repeat(editor, kept, repeat, with_details=not is_private(repeat))


def settle(editor: Editor, found: Comparison) -> None:
    """Joins what agrees, and disputes what clashes."""
    join_agreeing(editor, found)
    for pair in found.clashes:
        later, earlier = (require_memory(editor.tx, each.id) for each in pair)
        transitions.dispute(editor, later, earlier, CLASH, automatic=True)


def merge_repeat(editor: Editor, kept: Memory, repeat: Memory, *, with_details: bool) -> None:
    """Merges two memories that say the same. A person's word for either goes for the one kept."""
    with editor.recording("merged", kept.id):
        if repeat.origin == "approved":
            kept = editor.change(kept, replace(kept, origin="approved"))
        elif kept.is_guess and not repeat.is_guess:
            kept = vouch_for(editor, kept.id)
        merge_into(editor, kept, repeat, with_details=with_details)
