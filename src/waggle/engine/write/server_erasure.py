"""Finishes on a laptop what a team's server has erased: waiting turns and written sections."""

from functools import partial

from waggle.engine.core.engine import Engine
from waggle.engine.write.erased_words import ErasedWords, reasons_of
from waggle.engine.write.waiting_turns import (
    Rewrite,
    WaitingTurn,
    with_waiting_turns,
    without_turns_of,
    without_words,
)
from waggle.engine.write.written_sections import with_written_sections
from waggle.model.results import Erasure


def _finished(engine: Engine, erasure: Erasure, rewrite: Rewrite) -> Erasure:
    erasure = with_written_sections(engine, erasure)
    return with_waiting_turns(engine, erasure, rewrite, engine.settings.store_name)


def after_erasing(engine: Engine, erasure: Erasure) -> Erasure:
    words = ErasedWords()
    for memory in erasure.memories:
        words.add(memory.content, reasons_of(memory))
    if any(each.personal for each in erasure.memories):
        # It held in every project, and its erasure must not need the server.
        anywhere = partial(without_words, words=words)
        return with_waiting_turns(engine, erasure, anywhere, engine.settings.store_name)
    names = {each.id: each.name for each in engine.read(lambda tx: tx.projects())}
    projects = {names.get(each.project_id) for each in erasure.memories}

    def rewrite(turn: WaitingTurn) -> tuple[str, str]:
        said, left = (turn.prompt, turn.reply), without_words(turn, words)
        return left if left != said and turn.project() in projects else said

    return _finished(engine, erasure, rewrite)


def after_clearing(engine: Engine, erasure: Erasure, project: str, session_id: str) -> Erasure:
    """`project` is the server's name for it."""
    return _finished(engine, erasure, without_turns_of(project, session_id))
