"""Erases memories, messages and proposals by id, or says what that would take."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor, require_memory, whole_id
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import versions_of
from waggle.engine.write.erased_words import ErasedWords
from waggle.engine.write.eraser import Eraser
from waggle.engine.write.waiting_turns import WaitingTurn, with_waiting_turns, without_words
from waggle.engine.write.written_sections import with_written_sections
from waggle.model import limits
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.records import PERSONAL, Memory, Message, Proposal, message_key
from waggle.model.results import Erasure
from waggle.stores.protocol import Transaction
from waggle.text.markers import ERASED

__all__ = ["ERASED", "erase", "erase_by_id", "forget", "run_erasure"]

Words = dict[str, ErasedWords]
"""By the name of their project."""


class _DryRunError(Exception):
    """Rolls the transaction back, so that a dry run is the erasure itself."""


def _with_personal(editor: Editor, given: Sequence[Eraser]) -> list[Eraser]:
    """Adds erasers for a message's personal words, and for a personal memory's in any project."""
    tx, erasers = editor.tx, {each.project_id: each for each in given}
    if twins := tx.messages(PERSONAL, {key for each in given for key in each.personal_keys}):
        erasers.setdefault(PERSONAL, Eraser(editor, PERSONAL)).messages(list(twins.values()))
    if personal := erasers.get(PERSONAL):
        for project in (each for each in tx.projects() if each.id != PERSONAL):
            erasers.setdefault(project.id, Eraser(editor, project.id)).take_words_of(personal)
    return list(erasers.values())


def run_erasure(
    engine: Engine, work: Callable[[Editor], Sequence[Eraser]], *, dry_run: bool
) -> tuple[Erasure, Words]:
    """Runs `work`, which returns an eraser for each project in which it erased."""
    engine.require_review("Erasing")

    def finished(editor: Editor) -> tuple[Erasure, Words]:
        erasers = _with_personal(editor, work(editor))
        names = {each.id: each.name for each in editor.tx.projects()}
        erasure = sum((each.finish() for each in erasers), Erasure(dry_run=dry_run))
        done = erasure, {names[each.project_id]: each.words for each in erasers}
        if dry_run:
            raise _DryRunError(*done)
        return done

    try:
        return engine.edit(finished)
    except _DryRunError as dry:
        return dry.args[0], dry.args[1]


def _message(engine: Engine, tx: Transaction, name: str) -> Message | None:
    """Finds the message that `SESSION/ID` names. Either part may hold a slash itself."""
    keys = [message_key(name[:at], name[at + 1 :]) for at, each in enumerate(name) if each == "/"]
    found = [m for p in tx.projects() for m in tx.messages(p.id, keys).values()] if keys else []
    found = [each for each in found if each.project_id != PERSONAL] or found
    if len(found) > 1:
        here = engine.finder.choose(tx, "").project.id
        if len(found := [each for each in found if each.project_id == here]) != 1:
            raise InvalidInputError("Several projects have that message. Ask from its project.")
    return next(iter(found), None)


def _record(engine: Engine, tx: Transaction, given: str) -> Memory | Message | Proposal:
    if message := _message(engine, tx, given):
        return message
    record_id = whole_id(tx, inputs.name(given, "node_id", required=True))
    found = tx.memories([record_id]).get(record_id) or tx.proposal(record_id)
    return found or require_memory(tx, record_id)


def _checked_ids(given: Sequence[str]) -> list[str]:
    ids = [given] if isinstance(given, str) else list(given)
    if len(ids) > limits.REVIEWED_AT_ONCE:
        raise TooLargeError(f"That is {len(ids):,} ids; the limit is {limits.REVIEWED_AT_ONCE:,}.")
    if not ids:
        raise InvalidInputError("Give the id of at least one memory.")
    most = 2 * limits.NAME_CHARS + 1
    return [inputs.checked_text(each, "node_id", most, required=True).strip() for each in ids]


def erase_by_id(
    engine: Engine, ids: Sequence[str], *, with_history: bool = False, dry_run: bool = False
) -> Erasure:
    """Erases memories, proposals, and messages named `SESSION/ID`, for good: all or none.

    `with_history` takes every version of each memory along.
    """
    ids = _checked_ids(ids)

    def work(editor: Editor) -> list[Eraser]:
        by_project: dict[str, list[Memory | Message | Proposal]] = defaultdict(list)
        for record in (_record(engine, editor.tx, each) for each in dict.fromkeys(ids)):
            by_project[record.project_id].append(record)
        erasers = [Eraser(editor, each) for each in by_project]
        for eraser, records in zip(erasers, by_project.values(), strict=True):
            named = [each.id for each in records if isinstance(each, Memory)]
            history = sorted(versions_of(editor.tx, named)) if with_history else []
            for proposal in (each for each in records if isinstance(each, Proposal)):
                eraser.proposal_with_words(proposal.id)
            if messages := [each for each in records if isinstance(each, Message)]:
                eraser.messages(messages)
            eraser.memories([*named, *history])
        return erasers

    erasure, words = run_erasure(engine, work, dry_run=dry_run)

    def rewrite(turn: WaitingTurn) -> tuple[str, str]:
        for project, erased in words.items():
            left = without_words(turn, erased)
            if left != (turn.prompt, turn.reply) and project in (PERSONAL, turn.project()):
                return left
        return turn.prompt, turn.reply

    return with_waiting_turns(engine, with_written_sections(engine, erasure), rewrite)


def forget(engine: Engine, memory_id: str) -> Memory:
    """Erases a memory for good, and returns it a last time. What it replaced holds again."""
    memory_id = engine.memory_id(memory_id, "node_id")
    engine.read(lambda tx: require_memory(tx, memory_id))
    return erase_by_id(engine, [memory_id]).memories[0]


def erase(editor: Editor, memory: Memory) -> None:
    """Erases a memory and what it quotes, inside a larger change, and searches no further."""
    eraser = Eraser(editor, memory.project_id)
    eraser.memories(eraser.memory(memory))
