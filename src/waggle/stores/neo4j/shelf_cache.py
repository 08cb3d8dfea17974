"""What a process holds of one shelf in order to search it: a catalog, and its posting lists."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waggle.model.passages import Passage
from waggle.stores.catalog import Catalog

_SLOT_BYTES = 600
_MOST_WHOLE_BYTES = 64 << 20


class Searched(NamedTuple):
    """The fields of a passage that a search needs."""

    address: int
    owner: str
    terms: str
    said_at: float
    retired_at: float
    session_id: str
    agent_id: str
    speaker: str
    model: str
    vector: bytes


class _Slot(NamedTuple):
    number: int
    owner: str
    terms: str
    model: str


_EMPTY_ROW = (-1, 0, 0.0, np.inf, "", "", "", False, b"")


def _size(passage: Passage) -> int:
    return _SLOT_BYTES + len(passage.terms) + len(passage.vector) + len(passage.tokens)


class ShelfCache:
    def __init__(self, model: str, dimension: int) -> None:
        self.catalog, self.dimension = Catalog(model, dimension), dimension
        self.stale: set[int] = set()
        """Addresses to fetch again before anything is read."""
        self.models: Counter[str] = Counter()
        """How many passages each model has read."""
        self.slots: dict[int, _Slot] = {}
        self.owned: dict[str, tuple[int, ...]] = {}
        """The addresses of each record's passages."""
        self.whole: dict[int, Passage] = {}
        """Passages that were lately asked for. Their tokens are too large to hold for all."""
        self._whole_bytes = self._term_bytes = 0
        self._instances: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))

    @property
    def size(self) -> int:
        slots = self.catalog.size * (_SLOT_BYTES + self.dimension)
        return slots + 2 * self._term_bytes + self._whole_bytes

    def instances(self, term: str) -> NDArray[np.int64]:
        return np.array(self._instances.get(term, ()), np.int64)

    def take(self, passages: Sequence[Searched | Passage], gone: Collection[int] = ()) -> None:
        """Adds or replaces passages, and drops those at the addresses that are `gone`."""
        before = self._vacate([*gone, *(each.address for each in passages)])
        rows: dict[int, tuple[object, ...]] = {old.number: _EMPTY_ROW for old in before.values()}
        now = {each.address: each.terms for each in passages}
        self._unlist(old for address, old in before.items() if now.get(address) != old.terms)
        free = self.catalog.size
        for each in passages:
            if old := before.get(each.address):
                slot = old.number
            else:
                slot, free = free, free + 1
            terms = each.terms.split(" ") if each.terms else []
            if not old or old.terms != each.terms:
                for term in terms:
                    self._instances[term].append(slot)
            self.slots[each.address] = _Slot(slot, each.owner, each.terms, each.model)
            self.owned[each.owner] = (*self.owned.get(each.owner, ()), each.address)
            self.models[each.model] += 1
            self._term_bytes += len(each.terms)
            rows[slot] = (
                *(each.address, len(terms), each.said_at, each.retired_at),
                *(each.session_id, each.agent_id, each.speaker, True),
                each.vector if each.model == self.catalog.model else b"",
            )
        if rows:
            self.catalog.take(np.array(list(rows)), list(rows.values()))

    def keep_whole(self, passages: Iterable[Passage]) -> None:
        if self._whole_bytes > _MOST_WHOLE_BYTES:
            self.whole, self._whole_bytes = {}, 0
        for each in passages:
            self.whole[each.address] = each
            self._whole_bytes += _size(each)

    def _vacate(self, addresses: Sequence[int]) -> dict[int, _Slot]:
        self.stale.difference_update(addresses)
        before = {each: self.slots.pop(each) for each in addresses if each in self.slots}
        for address, old in before.items():
            self.models[old.model] -= 1
            self._term_bytes -= len(old.terms)
            if others := tuple(each for each in self.owned.pop(old.owner) if each != address):
                self.owned[old.owner] = others
            if passage := self.whole.pop(address, None):
                self._whole_bytes -= _size(passage)
        return before

    def _unlist(self, slots: Iterable[_Slot]) -> None:
        holders = defaultdict(list)
        for slot in slots:
            for term in filter(None, slot.terms.split(" ")):
                holders[term].append(slot.number)
        for term, numbers in holders.items():
            listed = np.array(self._instances.pop(term), np.uint32)
            if len(kept := listed[~np.isin(listed, numbers)]):
                self._instances[term] = array("I", kept.tobytes())
