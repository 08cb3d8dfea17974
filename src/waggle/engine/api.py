"""The Python API. `docs/python-api.md` describes it."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar
from weakref import WeakKeyDictionary

from waggle.embedding.reading import Reader
from waggle.engine.admin import reindex
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.engine.distill import answers, batches
from waggle.engine.observe import messages
from waggle.engine.observe.rejudge import rejudge_some
from waggle.engine.read import brief, code, handoff, inbox, overview, search
from waggle.engine.transfer import move
from waggle.engine.write import (
    clear,
    confirm,
    forget,
    memories,
    merge,
    proposals,
    relations,
    reviewing,
    undo,
)
from waggle.model.errors import StoreError
from waggle.stores.protocol import Store, Transaction

T = TypeVar("T")

_UPGRADED: WeakKeyDictionary[Store, set[str]] = WeakKeyDictionary()
"""The tenants of each open store that have nothing left to judge."""


class Waggle(Engine):
    """A project memory. Every method raises a `WaggleError` that names the cause of a failure."""

    observe = messages.observe
    remember = memories.remember
    update = memories.update
    erase = forget.erase_by_id
    forget = forget.forget
    clear = clear.clear
    keep = reviewing.keep
    dismiss = reviewing.dismiss
    pin = reviewing.pin
    give_verdict = reviewing.give_verdict
    next_batch = batches.next_batch
    answer_batch = answers.answer_batch
    link = relations.link
    unlink = relations.unlink
    resolve = relations.resolve
    merge = merge.merge_duplicates
    restore = undo.restore
    undo = undo.undo

    propose = proposals.propose
    review = proposals.review
    apply = proposals.apply

    why = code.why
    check = code.check
    confirm = confirm.confirm

    search = search.search
    brief = brief.brief
    handoff = handoff.handoff
    inbox = inbox.inbox
    memories = overview.memories
    knows_more = overview.knows_more
    sharing_words = overview.sharing_words
    turns_to_distill = overview.turns_to_distill
    history = overview.history
    conflicts = overview.conflicts
    projects = overview.projects
    statistics = overview.statistics
    move_project = move.move_project
    reindex = reindex.reindex

    def read(self, work: Callable[[Transaction], T]) -> T:
        self._upgrade()
        return super().read(work)

    def edit(self, work: Callable[[Editor], T], reader: Reader | None = None, agent: str = "") -> T:
        self._upgrade()
        return super().edit(work, reader, agent)

    def _upgrade(self) -> None:
        """Finishes a store's migration. Until then, what it has yet to judge counts as noticed."""
        done = _UPGRADED.setdefault(self.store, set())
        if self.tenant in done:
            return
        if super().read(lambda tx: tx.unjudged_memories(1)):
            with suppress(StoreError):
                while super().edit(rejudge_some):
                    pass
                done.add(self.tenant)
        else:
            done.add(self.tenant)
