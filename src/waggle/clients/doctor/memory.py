"""Whether the store, the model and the hooks' backlog are sound."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from waggle.clients.doctor.finding import RUN_FIX, Finding
from waggle.clients.hooks.backlog import Engines, destination, store_backlog
from waggle.clients.hooks.state import ANY_STORE, State, state_path
from waggle.embedding import files
from waggle.embedding.deterministic import DETERMINISTIC
from waggle.embedding.loader import load_model
from waggle.engine.api import Waggle
from waggle.exchange.transcripts.consent import paused_at
from waggle.model.errors import ModelUnavailableError, StoreError, WaggleError
from waggle.model.times import now
from waggle.settings import Settings

_LOCK_WAIT_SECONDS = 3.0
_MODEL_MEND = "Check WAGGLE_MODEL and the network, then run `waggle-mcp doctor --fix`."


def consent(settings: Settings) -> Iterator[Finding]:
    if paused_at(settings, now()):
        yield Finding("settings", "warning", "Capture is paused.", "Run `waggle-mcp resume`.")
    if settings.exclude:
        yield Finding("settings", "ok", f"Excluded: {', '.join(settings.exclude)}")


def fetch_model(name: str, *, download: bool = True) -> None:
    try:
        load_model(name, download=download)
    except Exception as error:  # The hub and the runtime each raise types of their own.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise ModelUnavailableError(f"The model {name} cannot be loaded: {cause}") from error


def model(settings: Settings) -> Finding:
    name = settings.model
    if name.lower() != DETERMINISTIC and files.local_files(name) is None:
        message = f"{name} is not on this machine, so search uses keywords only."
        return Finding("model", "warning", message, _MODEL_MEND, lambda: fetch_model(name))
    try:
        fetch_model(name, download=False)
    except ModelUnavailableError as error:
        return Finding("model", "problem", str(error), f"Delete its files. {_MODEL_MEND}")
    return Finding("model", "ok", f"{name} loads.")


def _damage(settings: Settings) -> str:
    address = f"{settings.db_path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, _LOCK_WAIT_SECONDS, uri=True)) as connection:
            verdict = str(connection.execute("PRAGMA integrity_check(1)").fetchone()[0])
    except sqlite3.DatabaseError as error:
        return str(error)
    return "" if verdict == "ok" else verdict


def _reindex(settings: Settings) -> None:
    with Waggle(settings, folder=None) as waggle:
        waggle.reindex()


def _vectors(settings: Settings, passages: Counter[str]) -> Iterator[Finding]:
    name = settings.model
    # The stand-in model never replaces a real model's vectors.
    stand_in = name.lower() == DETERMINISTIC
    for reader, count in passages.items():
        if not reader:
            message = f"{count:,} passages still wait for their vectors."
        elif reader not in (files.hub_name(name), name.lower()):
            message = f"{count:,} passages have vectors of {reader}, but the model is {name}."
        else:
            continue
        if stand_in and reader:
            yield Finding("vectors", "warning", message, f"Set WAGGLE_MODEL to {reader}.")
        else:
            yield Finding("vectors", "warning", message, RUN_FIX, lambda: _reindex(settings))


def store(settings: Settings) -> Iterator[Finding]:
    path, is_file = settings.db_path, settings.backend == "sqlite"
    if is_file and not os.path.exists(path):  # noqa: PTH110 (Path's raises without permission)
        nearest = next(filter(os.path.exists, path.absolute().parents))
        if nearest.is_dir() and os.access(nearest, os.W_OK):
            yield Finding("store", "ok", f"{path} will be created at first use.")
        else:
            mend = "Set WAGGLE_DB_PATH to a file that you may write."
            yield Finding("store", "problem", f"{path} cannot be created.", mend)
        return
    try:
        with closing(Engines(settings, _LOCK_WAIT_SECONDS)) as engines:
            waggle = engines.open(os.sep)
            counts = [waggle.statistics(project=each.id) for each in waggle.projects()]
            waggle.edit(lambda _: None)
    except StoreError as error:
        cause, _, mend = str(error).partition(". ")
        yield Finding("store", "problem", f"{cause}.", mend)
        return
    if is_file and (damage := _damage(settings)):
        mend = "Restore a backup, or move it away to start anew."
        yield Finding("store", "problem", f"{path} is damaged: {damage}", mend)
        return
    memories = sum(sum(each.by_status.values()) for each in counts)
    where = path if is_file else settings.backend
    yield Finding(
        "store", "ok", f"{where} is sound. Projects: {len(counts)}, memories: {memories:,}."
    )
    yield from _vectors(settings, sum((Counter(c.passages_by_model) for c in counts), Counter()))


def team_server(settings: Settings) -> Finding:
    from waggle.clients.remote.server import CHECK_SECONDS, TeamServer

    try:
        session = TeamServer(settings, CHECK_SECONDS).call("/api/session")
    except WaggleError as error:
        mend = f"For a new key or address, run `waggle-mcp setup --url {settings.url}`."
        return Finding("store", "problem", str(error), mend)
    if session["can_write"] or paused_at(settings, now()):
        return Finding("store", "ok", f"{settings.url} accepts this machine's key.")
    mend = "Ask for a key with graph:write, or run `waggle-mcp pause`."
    return Finding("store", "problem", "This key may only read, so turns would pile up.", mend)


def _store_waiting(settings: Settings) -> None:
    with closing(State()) as state, closing(Engines(settings, _LOCK_WAIT_SECONDS)) as engines:
        store_backlog(state, engines, in_a_hook=False)


def _clear_failure(seen: object) -> None:
    with closing(State()) as state:
        if state.last_failure() == seen:
            state.clear_failure()


def hooks(settings: Settings | None) -> Iterator[Finding]:
    try:
        with closing(State()) as state:
            due, failure = state.count_due(), state.last_failure()
    except (OSError, sqlite3.Error) as error:
        mend = "Make it writable. If it is damaged, delete it; only turns that wait are lost."
        yield Finding("hooks", "problem", f"Hooks cannot use {state_path()}: {error}", mend)
        return
    for target, count in due.items():
        message = f"Turns that wait to be stored: {count:,}."
        if settings and target in (ANY_STORE, destination(settings)):
            yield Finding("hooks", "warning", message, RUN_FIX, lambda: _store_waiting(settings))
        else:
            mend = f"Run `waggle-mcp doctor --fix` with the settings of {target or 'your store'}."
            yield Finding("hooks", "warning", message, mend)
    if failure:
        message = (
            f"The {failure.hook} hook failed at {failure.at}: {failure.message} "
            f"Failures since this was last cleared: {failure.times:,}."
        )
        mend = "Once the cause is mended, `waggle-mcp doctor --fix` clears this."
        yield Finding("hooks", "warning", message, mend, lambda: _clear_failure(failure))
    elif not due:
        yield Finding("hooks", "ok", "No hook has failed, and no turn waits.")
