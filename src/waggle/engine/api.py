"""The Python API. `docs/python-api.md` describes it."""

from waggle.engine.admin import reindex
from waggle.engine.distill import answers, batches
from waggle.engine.observe import messages
from waggle.engine.read import inbox, search
from waggle.engine.read_api import ReadingWaggle
from waggle.engine.transfer import move
from waggle.engine.write import (
    branch_work,
    clear,
    confirm,
    corrections,
    forget,
    memories,
    merge,
    proposals,
    relations,
    reviewing,
    undo,
)


class Waggle(ReadingWaggle):
    """A project memory. Every method raises a `WaggleError` that names the cause of a failure."""

    observe = messages.observe
    search = search.search
    inbox = inbox.inbox
    remember = memories.remember
    update = corrections.update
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

    confirm = confirm.confirm
    move_project = move.move_project
    reindex = reindex.reindex

    def _catch_up(self) -> None:
        super()._catch_up()
        branch_work.store_news(self)
