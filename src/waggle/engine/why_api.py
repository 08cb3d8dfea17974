"""The one read that the file hook needs. It imports neither search nor NumPy."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar
from weakref import WeakKeyDictionary

from waggle.engine.core.engine import Engine
from waggle.engine.read import anchored
from waggle.model.errors import StoreError
from waggle.stores.protocol import Store, Transaction

T = TypeVar("T")

_UPGRADED: WeakKeyDictionary[Store, set[str]] = WeakKeyDictionary()
"""The tenants of each open store that have nothing left to judge."""


class WhyWaggle(Engine):
    """Changes no record, except to finish an older store's migration at its first use."""

    why = anchored.why

    def read(self, work: Callable[[Transaction], T]) -> T:
        if self.tenant not in (upgraded := _UPGRADED.setdefault(self.store, set())):
            # The first read also asks whether a migration is unfinished, which saves one.
            if result := super().read(lambda tx: [] if tx.unjudged_memories(1) else [work(tx)]):
                upgraded.add(self.tenant)
                return result[0]
            self._upgrade(upgraded)
        return super().read(work)

    def _catch_up(self) -> None:
        if self.tenant not in _UPGRADED.get(self.store, ()):
            self.read(lambda _: None)

    def _upgrade(self, upgraded: set[str]) -> None:
        """Judges what the migration left. Until that can be written, it counts as noticed."""
        from waggle.engine.observe.rejudge import rejudge_some

        with suppress(StoreError):
            while self.edit(rejudge_some, caught_up=True):
                pass
            upgraded.add(self.tenant)
