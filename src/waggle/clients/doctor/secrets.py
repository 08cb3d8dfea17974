"""Whether the store, the turns that wait or the team's files hold a secret."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from waggle.clients.doctor.finding import LOCK_WAIT_SECONDS, RUN_FIX, Finding
from waggle.clients.hooks.state import State
from waggle.engine import (
    Cleaning,
    Waggle,
    find_secrets,
    memory_text,
    open_store,
    remove_secrets,
)
from waggle.exchange.team_files import file_name
from waggle.model.errors import InvalidInputError, WaggleError
from waggle.model.records import Memory
from waggle.repo.checkout import TEAM_FOLDER, Checkout, read_text
from waggle.settings import Settings, hooks_path
from waggle.text.markers import PRIVATE, REDACTED
from waggle.text.secrets import redact

SAMPLED_CHARS = 2_000_000
"""Without `--fix`, only so much of the oldest messages is read."""


def _remove_from_hooks() -> None:
    with closing(State()) as state:
        state.turns.remove_secrets()


def _waiting_turns() -> Iterator[Finding]:
    # The check of the hooks reports a file that cannot be used.
    with suppress(OSError, sqlite3.Error), closing(State()) as state:
        if count := len(state.turns.with_secrets()):
            message = f"Turns in {hooks_path()} that hold a secret: {count:,}."
            yield Finding("secrets", "warning", message, RUN_FIX, _remove_from_hooks)


def _remove_from_store(settings: Settings, plan: Cleaning) -> None:
    with Waggle(settings, folder=None, actor="doctor") as waggle:
        remove_secrets(waggle, plan)


def _project_finding(settings: Settings, name: str, plan: Cleaning) -> Finding:
    message = f"Records of {name} whose index counts a redaction as a word: {len(plan.pairs):,}."
    if count := sum(before != after for before, after in plan.pairs):
        message = (
            f"Records of {name} that hold a secret: {count:,}. "
            "Backups and exports that were made before still do."
        )
    fix = partial(_remove_from_store, settings, plan)
    return Finding("secrets", "warning", message, RUN_FIX, fix)


def _blanks(text: str) -> int:
    return text.count(REDACTED) + text.count(PRIVATE)


def _team_files(tops: Iterable[Path], memories: Mapping[str, Memory]) -> Iterator[Finding]:
    """Checks the team's files. `memories` has, by file name, those that have a marker."""
    for path in sorted(each for top in tops for each in (top / TEAM_FOLDER).glob("*.md")):
        with suppress(InvalidInputError):
            text, memory = read_text(path), memories.get(path.name)
            if redact(text) != text or (memory and _blanks(memory_text(memory)) > _blanks(text)):
                mend = (
                    "Rotate the secret, since git's history and your teammates keep it. Then take "
                    "it out of the file."
                )
                yield Finding("secrets", "warning", f"{path} holds a secret.", mend)


def _stores(settings: Settings) -> Iterator[Waggle]:
    """Opens the store once for each tenant."""
    if not settings.url and (settings.backend != "sqlite" or settings.db_path.is_file()):
        with closing(open_store(settings, lock_wait=LOCK_WAIT_SECONDS)) as store:
            for tenant in store.admin.tenant_ids():
                yield Waggle(replace(settings, default_tenant_id=tenant), folder=None, store=store)


def stored_secrets(settings: Settings, *, thorough: bool) -> Iterator[Finding]:
    """Reports each place that holds a secret, and nothing where there is none."""
    most_chars = math.inf if thorough else SAMPLED_CHARS
    yield from _waiting_turns()
    tops, blanked, whole = set[Path](), dict[str, Memory](), True
    # The check of the store reports one that cannot be read.
    with suppress(WaggleError, OSError):
        tops.add(Checkout.around(Path.cwd()).top)
        for waggle in _stores(settings):
            for project in (projects := waggle.projects()):
                stored, plan = find_secrets(waggle, project.id, most_chars / len(projects))
                whole = whole and stored.whole
                if plan.pairs:
                    yield _project_finding(waggle.settings, project.name, plan)
                tops.update([Path(project.root)] if project.root else [])
                for each in (*stored.memories, *(after for _, after in plan.memories)):
                    if _blanks(memory_text(each)):
                        blanked[file_name(each.id)] = each
    yield from _team_files(tops, blanked)
    if not whole:
        message = "Only the oldest messages were read. `waggle-mcp doctor --fix` reads them all."
        yield Finding("secrets", "ok", message)
