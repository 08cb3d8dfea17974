"""Two sides each replaced one memory. Neither knew of the other, so a person must choose."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from waggle.engine.core.lineage import is_replacement
from waggle.model.records import Memory, Relation
from waggle.model.scope import same_scope
from waggle.text.terms import fingerprint

FORK = "Both replace the same memory."
STANDOFF = "Each side let one of these replace the other."
# Settling a conflict hands the loser's conflicts on, so a crowd needs no conflict for each pair.
_RIVALS_EACH = 8


def later_first(one: Memory, other: Memory) -> tuple[Memory, Memory]:
    """Orders two memories by date, the same way on every machine."""
    return (one, other) if (one.valid_from, one.id) > (other.valid_from, other.id) else (other, one)


class HeirIndex:
    """What holds in place of each memory, and which pairs someone has already judged."""

    def __init__(
        self,
        memories: Mapping[str, Memory],
        relations: Iterable[Relation],
        settled: Collection[tuple[str, str]] = (),
    ) -> None:
        """`settled` are more pairs that may both hold, and so may whatever replaced them."""
        self.memories = memories
        self.successors: dict[str, list[str]] = defaultdict(list)
        self.disputed: set[frozenset[str]] = set()
        self.undone: set[frozenset[str]] = set()
        """Pairs of which one replaced the other, until someone took that back."""
        beside = set(settled)
        for each in relations:
            ends = (each.source_id, each.target_id)
            if is_replacement(each):
                self.successors[each.target_id].append(each.source_id)
            elif each.is_open_conflict:
                self.disputed.add(frozenset(ends))
            elif each.relationship == "updates":
                self.undone.add(frozenset(ends))
            elif each.relationship == "contradicts" and not each.winner and self._hold(ends):
                beside.add(ends)
        self.beside = {
            frozenset((a.id, b.id))
            for one, other in beside
            for a in self.heirs(one)
            for b in self.heirs(other)
        }

    def _hold(self, ids: Iterable[str]) -> bool:
        return all(each in self.memories and self.memories[each].holds for each in ids)

    def heirs(self, start: str) -> list[Memory]:
        """The established memories that hold in its place, the earliest first."""
        line, seen = [start], {start}
        for memory_id in line:
            line += [each for each in self.successors.get(memory_id, ()) if each not in seen]
            seen.update(self.successors.get(memory_id, ()))
        known = (self.memories[each] for each in line if each in self.memories)
        found = (each for each in known if each.holds and each.established)
        return sorted(found, key=lambda each: (each.valid_from, each.id))

    def is_judged(self, one: Memory, other: Memory) -> bool:
        pair = frozenset((one.id, other.id))
        return pair in self.disputed or pair in self.beside


def forks(
    memories: Mapping[str, Memory],
    relations: Iterable[Relation],
    settled: Collection[tuple[str, str]] = (),
) -> list[tuple[Memory, Memory]]:
    """Pairs that hold in place of one memory, differ, and have not been judged; the later first."""
    succession, found = HeirIndex(memories, relations, settled), {}
    for old in [old for old, new in succession.successors.items() if len(new) > 1]:
        heirs = succession.heirs(old)
        for at, later in enumerate(heirs):
            for earlier in heirs[max(0, at - _RIVALS_EACH) : at]:
                differ = fingerprint(later.content) != fingerprint(earlier.content)
                if (
                    differ
                    and same_scope(later, earlier)
                    and not succession.is_judged(later, earlier)
                ):
                    found[later.id, earlier.id] = later, earlier
    return list(found.values())
