"""Hides personal memory from a server's callers. Its host may keep theirs in the same store."""

from collections.abc import Collection
from typing import Any, TypeVar, cast

from waggle.engine import Transaction
from waggle.model.records import PERSONAL, Memory, Message, Project

T = TypeVar("T", bound=Transaction)


class _Shared:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tx, name)

    def projects(self) -> list[Project]:
        return [each for each in self._tx.projects() if each.id != PERSONAL]

    def memories(self, ids: Collection[str]) -> dict[str, Memory]:
        return {key: each for key, each in self._tx.memories(ids).items() if not each.personal}

    def list_memories(self, project_id: str, *given: Any, **named: Any) -> list[Memory]:
        return [] if project_id == PERSONAL else self._tx.list_memories(project_id, *given, **named)

    def memories_citing(self, project_id: str, message_keys: Collection[str]) -> list[Memory]:
        return [] if project_id == PERSONAL else self._tx.memories_citing(project_id, message_keys)

    def messages(self, project_id: str, keys: Collection[str]) -> dict[str, Message]:
        return {} if project_id == PERSONAL else self._tx.messages(project_id, keys)


def shared_records(tx: T) -> T:
    """The transaction, as if its tenant had no personal project."""
    return cast(T, _Shared(tx))
