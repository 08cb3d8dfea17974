"""Many verdicts of a person as one change, and taking exactly that change back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from waggle.embedding.encoder import TextEncoder
from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.engine.write import corrections, relations, reviewing, undo
from waggle.model import limits
from waggle.model.errors import TooLargeError
from waggle.model.results import LoggedChange, Reviewed
from waggle.stores.protocol import Transaction

T = TypeVar("T")

Act: TypeAlias = Literal[
    "keep",
    "dismiss",
    "drop",
    "pin",
    "unpin",
    "bring_back",
    "confirm",
    "rescope",
    "approve",
    "reject",
    "settle",
    "replace",
]
_CHANGES_A_VERDICT = 3
"""At most: a new scope may be a move, a merge and an edit."""
_ON_MEMORIES = {
    "keep": reviewing.keep,
    "dismiss": reviewing.dismiss,
    "drop": reviewing.drop,
    "bring_back": reviewing.bring_back,
}


@dataclass(frozen=True, slots=True)
class Step:
    """One verdict on memories, on proposals or, to `settle` them, on conflicts."""

    act: Act
    ids: Sequence[str]
    winner: str = ""
    """The memory that wins the conflicts, or that `replace` puts in the place of `ids`."""
    personal: bool | None = None
    applies_to: Sequence[str] | None = None
    branch: str | None = None


class Tended(NamedTuple):
    changes: list[LoggedChange]
    """What `take_back` needs, oldest first."""
    replaced: int
    holding_again: int


class _Joined(Engine):
    """An engine whose reads and writes are all part of one write that is under way."""

    def __init__(self, engine: Engine, outer: Editor) -> None:
        vars(self).update(vars(engine))
        self._outer = outer

    def read(self, work: Callable[[Transaction], T]) -> T:
        return work(self._outer.tx)

    def edit(
        self,
        work: Callable[[Editor], T],
        encoder: TextEncoder | None = None,
        agent: str = "",
        *,
        caught_up: bool = False,
    ) -> T:
        outer = self._outer
        editor = Editor(outer.tx, encoder or outer.encoder, outer.actor, outer.may_review)
        editor.changes = outer.changes
        return work(editor)


def _take_for_one(engine: Engine, step: Step, record_id: str) -> None:
    match step.act:
        case "rescope":
            corrections.update(
                engine,
                record_id,
                personal=step.personal,
                applies_to=step.applies_to,
                branch=step.branch,
            )
        case "settle":
            relations.resolve(engine, record_id, winner=step.winner)
        case "replace":
            relations.link(engine, step.winner, "updates", record_id)
        case "confirm" | "approve" | "reject":
            reviewing.give_verdict(engine, step.act, [record_id])


def _take(engine: Engine, step: Step) -> Reviewed:
    if verdict := _ON_MEMORIES.get(step.act):
        return verdict(engine, step.ids)
    if step.act in ("pin", "unpin"):
        return reviewing.pin(engine, step.ids, pinned=step.act == "pin")
    for record_id in inputs.names(step.ids, "ids", limits.REVIEWED_AT_ONCE):
        _take_for_one(engine, step, record_id)
    return Reviewed(())


def _check_count(count: int, most: int) -> None:
    if count > most:
        raise TooLargeError(f"That is {count:,} at once; the limit is {most:,}. Choose fewer.")


def tend(engine: Engine, steps: Sequence[Step]) -> Tended:
    """Takes the steps in order: all of them, or none."""
    _check_count(sum(len(each.ids) for each in steps), limits.REVIEWED_AT_ONCE)
    if any(each.act in ("rescope", "approve") for each in steps):
        engine.model()  # So that it is not waited for under the store's lock.

    def work(editor: Editor) -> Tended:
        joined = _Joined(engine, editor)
        done = [_take(joined, each) for each in steps]
        return Tended(
            editor.changes,
            len({memory.id for each in done for memory in each.superseded}),
            len({memory.id for each in done for memory in each.holding_again}),
        )

    return engine.edit(work)


def take_back(engine: Engine, changes: Sequence[LoggedChange]) -> int:
    """Takes back these changes and no later one. Returns how many were still in force."""
    _check_count(len(changes), _CHANGES_A_VERDICT * limits.REVIEWED_AT_ONCE)
    return engine.edit(
        lambda editor: sum(undo.undo_logged(editor, each) for each in reversed(changes))
    )
