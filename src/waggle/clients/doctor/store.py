"""Whether the store and the model are sound."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from waggle.clients.doctor.finding import LOCK_WAIT_SECONDS, RUN_FIX, Finding
from waggle.engine import (
    DETERMINISTIC,
    Waggle,
    cause_of,
    damage,
    is_folder,
    load_model,
    local_files,
    open_store,
)
from waggle.model.errors import ModelUnavailableError, NoRuntimeError, WaggleError
from waggle.model.times import now
from waggle.repo.consent import paused_at
from waggle.settings import Settings

_MODEL_MEND = "Check WAGGLE_MODEL and the network, then run `waggle-mcp doctor --fix`."


def fetch_model(name: str, *, download: bool = True) -> str:
    """Loads the model, and returns the name that its vectors carry."""
    try:
        return load_model(name, download=download).name
    except NoRuntimeError:
        raise
    except Exception as error:
        cause = cause_of(error)
        raise ModelUnavailableError(f"The model {name} cannot be loaded: {cause}") from error


def _model(name: str) -> tuple[Finding, str]:
    """Checks that the model loads, and also returns the name that its vectors carry."""
    try:
        return Finding("model", "ok", f"{name} loads."), fetch_model(name, download=False)
    except NoRuntimeError as error:
        mend = "To search by meaning too, install Waggle with Python 3.13."
        return Finding("model", "warning", f"{error}. Search uses keywords only.", mend), ""
    except ModelUnavailableError as error:
        if is_folder(name):
            return Finding("model", "problem", str(error), "Check WAGGLE_MODEL and its files."), ""
        if found := local_files(name):
            cached = next(each for each in found.tokenizer.parents if each.name == "snapshots")
            mend = f"Delete {cached.parent}. {RUN_FIX}"
            return Finding("model", "problem", str(error), mend), ""
    message = f"{name} is not on this machine, so search uses keywords only."
    return Finding("model", "warning", message, _MODEL_MEND, lambda: fetch_model(name)), ""


def _reindex(settings: Settings) -> None:
    with Waggle(settings, folder=None) as waggle:
        waggle.reindex()


def _vectors(settings: Settings, name: str, passages: Counter[str]) -> Iterator[Finding]:
    for reader, count in passages.items():
        if not reader:
            message = f"{count:,} passages still wait for their vectors."
        elif name and reader != name:
            message = f"{count:,} passages have vectors of {reader}, but the model is {name}."
        else:
            continue
        # The stand-in model never replaces a real model's vectors.
        if reader and name == DETERMINISTIC:
            yield Finding("vectors", "warning", message, "Set WAGGLE_MODEL back to that model.")
        else:
            yield Finding("vectors", "warning", message, RUN_FIX, lambda: _reindex(settings))


def model_and_store(settings: Settings) -> Iterator[Finding]:
    finding, name = _model(settings.model)
    yield finding
    yield from _store(settings, name)


def _store(settings: Settings, model: str) -> Iterator[Finding]:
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
        with closing(open_store(settings, lock_wait=LOCK_WAIT_SECONDS)) as store:
            waggle = Waggle(settings, folder=None, store=store)
            counts = [waggle.statistics(project=each.id) for each in waggle.projects()]
            waggle.edit(lambda _: None)
    except WaggleError as error:
        yield Finding("store", "problem", str(error), "Then run `waggle-mcp doctor` again.")
        return
    if is_file and (harm := damage(path)):
        mend = "Run `waggle-mcp salvage` to keep all that is still readable, or restore a backup."
        yield Finding("store", "problem", f"{path} is damaged: {harm}", mend)
        return
    memories = sum(sum(each.by_status.values()) for each in counts)
    where = path if is_file else settings.backend
    yield Finding(
        "store", "ok", f"{where} is sound. Projects: {len(counts)}, memories: {memories:,}."
    )
    passages: Counter[str] = sum((Counter(each.passages_by_model) for each in counts), Counter())
    yield from _vectors(settings, model, passages)


def team_server(settings: Settings) -> Finding:
    from waggle.clients.remote.server import CHECK_SECONDS, TeamServer

    try:
        session = TeamServer(settings, CHECK_SECONDS).call("/api/session")
    except WaggleError as error:
        mend = f"For a new key or address, run `waggle-mcp setup --url {settings.url}`."
        return Finding("store", "problem", str(error), mend)
    if session.get("can_write") or paused_at(settings, now()):
        more = " With it, agents may approve and erase." * bool(session.get("can_review"))
        return Finding("store", "ok", f"{settings.url} accepts this machine's key.{more}")
    mend = "Ask for a key with graph:write, or run `waggle-mcp pause`."
    return Finding("store", "problem", "This key may only read, so turns would pile up.", mend)
