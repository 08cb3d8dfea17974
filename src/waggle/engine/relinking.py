"""Changes a relation's kind or ends, as one transaction."""

from collections.abc import Callable
from copy import copy
from typing import TypeVar

from waggle.engine import relations
from waggle.engine.core import Engine
from waggle.engine.editor import Editor
from waggle.model.records import Relation
from waggle.stores.protocol import Transaction

T = TypeVar("T")


class _OpenTransaction:
    """A store that runs all work in a transaction that has already begun."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx

    def read(self, tenant: str, work: Callable[[Transaction], T]) -> T:
        return work(self._tx)

    def write(self, tenant: str, work: Callable[[Transaction], T]) -> T:
        return work(self._tx)

    def close(self) -> None:
        """The transaction's owner closes it."""


def relink(
    engine: Engine, relation_id: str, source_id: str, relationship: str, target_id: str
) -> Relation:
    """If the new relation is refused, the old one stays."""

    def work(editor: Editor) -> Relation:
        within = copy(engine)
        within.store = _OpenTransaction(editor.tx)
        # The old one goes first, since removing a replacement lets its target hold again.
        old = relations.unlink(within, relation_id)
        return relations.link(within, source_id, relationship, target_id, weight=old.weight)

    return engine.edit(work)
