"""Erases from the turns that hooks have yet to store, which would bring erased words back.

`clients/hooks/waiting.py` owns the table. A turn without a prompt keeps no reply either, so one
whose reply is still to come is emptied, and not removed.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from waggle.engine.core.engine import Engine
from waggle.engine.core.projects import ProjectFinder
from waggle.engine.write.erased_words import ErasedWords, matching
from waggle.engine.write.message_erasure import blanked
from waggle.model.errors import ProjectRequiredError
from waggle.model.results import Erasure, Leftover
from waggle.settings import hooks_path
from waggle.stores.protocol import LOCK_WAIT_SECONDS


class WaitingTurn(NamedTuple):
    project: Callable[[], str]
    """Its project's name. Finding that out may take a call to git."""
    session_id: str
    prompt: str
    reply: str
    is_answered: bool


Rewrite = Callable[[WaitingTurn], tuple[str, str]]
"""Gives the prompt and the reply that may stay."""


def without_words(turn: WaitingTurn, words: ErasedWords) -> tuple[str, str]:
    said = matching(turn.prompt, words.gives_away)
    if said and not turn.is_answered:
        return "", ""
    echoed = matching(turn.reply, words.echoes if said else words.gives_away)
    return blanked(turn.prompt, said), blanked(turn.reply, echoed)


def without_turns_of(project: str | None, session_id: str) -> Rewrite:
    """Empties the turns of a project, or of all for `None`, and of one session if that is given."""

    def rewrite(turn: WaitingTurn) -> tuple[str, str]:
        goes = session_id in ("", turn.session_id) and (not project or turn.project() == project)
        return ("", "") if goes else (turn.prompt, turn.reply)

    return rewrite


def _rewrite(
    path: Path, store: str, project_of: Callable[[str, str], str], rewrite: Rewrite, dry_run: bool
) -> int:
    changed = 0
    with closing(sqlite3.connect(path, LOCK_WAIT_SECONDS, isolation_level=None)) as db:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("BEGIN IMMEDIATE")
        rows = db.execute(
            "SELECT number, destination, folder, session, prompt, reply, due FROM turns"
        )
        for number, destination, folder, session, prompt, reply, due in rows.fetchall():
            if destination and not f"{destination} ".startswith(f"{store} "):
                continue
            project = partial(project_of, folder, destination[len(store) :].strip())
            left = rewrite(WaitingTurn(project, session, prompt, reply, is_answered=not due))
            if left == (prompt, reply):
                continue
            changed += 1
            db.execute("UPDATE turns SET prompt = ?, reply = ? WHERE number = ?", (*left, number))
            if not any(left):
                db.execute("DELETE FROM edits WHERE turn = ?", (number,))
                db.execute("DELETE FROM turns WHERE number = ? AND due = 0", (number,))
        # What the person has yet to be told quotes memories. An older file has no such table.
        with suppress(sqlite3.OperationalError):
            db.execute("DELETE FROM notices")
        db.execute("ROLLBACK" if dry_run else "COMMIT")
    return changed


def with_waiting_turns(
    engine: Engine, erasure: Erasure, rewrite: Rewrite, store: str = ""
) -> Erasure:
    """Rewrites the turns that wait for this store, or for `store`, and adds that to the account."""
    path = hooks_path()
    if engine.finder.folder is None or not path.is_file():
        return erasure

    @cache
    def project_of(folder: str, named: str) -> str:
        with suppress(ProjectRequiredError):
            finder = ProjectFinder(Path(folder), named)
            return engine.read(lambda tx: finder.choose(tx, "").project.name)
        return ""

    try:
        store = store or replace(engine.settings, url="").store_name
        count = _rewrite(path, store, project_of, rewrite, erasure.dry_run)
    except sqlite3.Error:
        return replace(erasure, left=(Leftover("file", str(path)), *erasure.left))
    return replace(erasure, waiting_turns=count)
