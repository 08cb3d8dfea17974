"""Two sides each replaced one memory. Neither knew of the other, so a person must choose."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from waggle.engine.core.lineage import is_replacement
from waggle.model.records import Memory, Relation
from waggle.text.terms import fingerprint

FORK = "Both replace the same memory."
STANDOFF = "Each side let one of these replace the other."
# Settling a conflict hands the loser's conflicts on, so a crowd needs no conflict for each pair.
_RIVALS_EACH = 8


def later_first(one: Memory, other: Memory) -> tuple[Memory, Memory]:
    """The same order on every machine."""
    return (one, other) if (one.valid_from, one.id) > (other.valid_from, other.id) else (other, one)


def forks(
    memories: Mapping[str, Memory],
    relations: Iterable[Relation],
    settled: Collection[tuple[str, str]] = (),
) -> Iterator[tuple[Memory, Memory]]:
    """Pairs that hold in place of one memory, differ, and have not been judged; the later first.

    `settled` are more pairs that may both hold, and so may whatever replaced them.
    """
    successors, beside, judged = defaultdict(list), set(settled), set()
    for each in relations:
        if is_replacement(each):
            successors[each.target_id].append(each.source_id)
        elif each.is_open_conflict:
            judged.add(frozenset((each.source_id, each.target_id)))
        elif each.relationship == "contradicts" and not each.winner and _both_held(each, memories):
            beside.add((each.source_id, each.target_id))

    def holding(start: str) -> list[Memory]:
        line, seen = [start], {start}
        for memory_id in line:
            line += [each for each in successors.get(memory_id, ()) if each not in seen]
            seen.update(successors.get(memory_id, ()))
        known = (memories[each] for each in line if each in memories)
        found = (each for each in known if each.holds and each.established)
        return sorted(found, key=lambda each: (each.valid_from, each.id))

    for one, other in beside:
        judged.update(frozenset((a.id, b.id)) for a in holding(one) for b in holding(other))
    for old in [old for old, new in successors.items() if len(new) > 1]:
        heirs = holding(old)
        for at, later in enumerate(heirs):
            for earlier in heirs[max(0, at - _RIVALS_EACH) : at]:
                pair = frozenset((later.id, earlier.id))
                if pair not in judged and fingerprint(later.content) != fingerprint(
                    earlier.content
                ):
                    judged.add(pair)
                    yield later, earlier


def _both_held(conflict: Relation, memories: Mapping[str, Memory]) -> bool:
    ends = (memories.get(conflict.source_id), memories.get(conflict.target_id))
    return all(each and each.holds for each in ends)
