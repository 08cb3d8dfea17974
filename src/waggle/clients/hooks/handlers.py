"""What each hook does. A handler returns the text for the model, if there is any."""

from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from waggle.clients.hooks import context, files, recording
from waggle.clients.hooks.backlog import Engines, destination, store_backlog
from waggle.clients.hooks.event import Event
from waggle.clients.hooks.state import ANY_STORE, State
from waggle.exchange.transcripts.consent import is_excluded, paused_at
from waggle.exchange.transcripts.tools import EDITING, files_of
from waggle.exchange.transcripts.turns import storable
from waggle.model.errors import ProjectRequiredError, SettingsError, StoreError
from waggle.model.times import now
from waggle.settings import Settings

_LOCK_WAIT_SECONDS = 0.7


@dataclass(frozen=True)
class Call:
    event: Event
    state: State
    engines: Engines

    @property
    def paused(self) -> bool:
        return paused_at(self.engines.settings, now())

    def record(self, keep: Callable[[State, Event, str], None]) -> None:
        if self.engines.settings.capture == "on":
            keep(self.state, self.event, destination(self.engines.settings))

    def brief(self, occasion: str) -> str:
        return context.brief(self.engines, self.state, self.event, occasion)


def _start(call: Call) -> str:
    if call.event.payload.get("invocationNum"):
        # Antigravity has no start, only a hook before every call of the model.
        return ""
    try:
        store_backlog(call.state, call.engines, in_a_hook=True)
    except StoreError as error:
        # A store that takes no writes may still be read.
        call.state.note_failure("start", str(error))
    try:
        return call.brief(call.event.text("source"))
    except StoreError:
        call.state.owe_brief(call.event.session_id)
        raise


def _prompt(call: Call) -> str:
    event, state = call.event, call.state
    call.record(recording.withhold_prompt if call.paused else recording.keep_prompt)
    if not event.client.hears_prompt_hook:
        return ""
    if state.owes_brief(event.session_id):
        return call.brief("owed")
    if not (prompt := storable(event.prompt)):
        return ""
    return context.for_prompt(call.engines, state, event, prompt)


def _file(call: Call) -> str:
    event = call.event
    here = Path(event.text("cwd") or event.folder)
    paths = [str(here / each) for each in files_of(event.payload.get("tool_input"))]
    if event.text("tool_name") in EDITING:
        call.state.note_edits(event.session_id, paths)
    return files.for_files(call.engines, call.state, event, paths)


def _stop(call: Call) -> str:
    if call.paused:
        call.state.stop_expecting(call.event.session_id)
    else:
        call.record(recording.keep_reply)
    store_backlog(call.state, call.engines, in_a_hook=True)
    return ""


def _compact(call: Call) -> str:
    """For clients that do not start again after compaction: the next prompt brings the brief."""
    call.state.owe_brief(call.event.session_id)
    return ""


def _end(call: Call) -> str:
    """It may have only a second, so the storing is left to the next start."""
    call.state.stop_expecting(call.event.session_id)
    return ""


HANDLERS: Mapping[str, Callable[[Call], str]] = {
    "start": _start,
    "prompt": _prompt,
    "file": _file,
    "stop": _stop,
    "compact": _compact,
    "end": _end,
}
_RECORDERS = {"prompt": recording.keep_prompt, "stop": recording.keep_reply}


def handle(hook: str, event: Event, state: State) -> str:
    try:
        settings = Settings.load()
    except SettingsError:
        # Pauses and exclusions are asked again before it is stored.
        if hook in _RECORDERS:
            _RECORDERS[hook](state, event, ANY_STORE)
        raise
    state.note_run(event.client.name)
    if not is_excluded(settings, event.folder):
        engines = Engines(settings, _LOCK_WAIT_SECONDS)
        with suppress(ProjectRequiredError), closing(engines):
            return HANDLERS[hook](Call(event, state, engines))
    return ""
