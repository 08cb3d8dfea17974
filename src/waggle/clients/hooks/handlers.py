"""What each hook does."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from waggle.clients.hooks import context, recording, team_folder
from waggle.clients.hooks.backlog import start_background, store_quickly
from waggle.clients.hooks.context import distills_by_itself
from waggle.clients.hooks.event import Event
from waggle.clients.hooks.redaction import Conversation
from waggle.clients.hooks.sources import Source, destination, open_source
from waggle.clients.hooks.state import State
from waggle.clients.hooks.waiting import ANY_STORE
from waggle.engine import Withheld
from waggle.exchange.transcripts.tool_calls import EDITING, files_of
from waggle.model.errors import ProjectRequiredError, StoreError, WaggleError
from waggle.model.times import now
from waggle.repo.consent import READER_VARIABLE, is_excluded, paused_at
from waggle.settings import Settings


class HookOutput(NamedTuple):
    for_the_model: str = ""
    for_the_person: str = ""


@dataclass(frozen=True)
class Call:
    event: Event
    state: State
    source: Source
    paused: bool
    conversation: Conversation

    @property
    def may_ask(self) -> bool:
        """Whether the agent may be asked to write memories."""
        return self.source.settings.capture == "on" and not (self.paused or self.event.subagent)

    def record(self, keep: Callable[[State, Event, str], None]) -> None:
        if self.source.settings.capture != "off" and not self.event.subagent:
            keep(self.state, self.event, destination(self.source.settings))

    def brief(self, occasion: str) -> str:
        return context.brief(self.source, self.state, self.event, occasion, may_ask=self.may_ask)


def _start(call: Call) -> HookOutput:
    call.conversation.resume(call.event)
    news = team_folder.TeamNews()
    # Antigravity runs it before every call of the model, and counts those of a turn.
    if not call.event.payload.get("invocationNum"):
        try:
            store_quickly(call.state, call.source)
        except StoreError as error:
            # A store that takes no writes may still be read.
            call.state.note_failure("start", str(error))
        if not call.event.subagent:
            news = team_folder.catch_up(call.source.settings, call.state, call.event.folder)
    if call.event.client.forgets_context:
        brief = call.source.brief(call.event.folder, call.event.newcomer).text
    else:
        brief = call.brief(call.event.text("source"))
    if news.is_coming:
        call.state.shown.owe_brief(call.event.listener)
    return HookOutput("\n".join(filter(None, (brief, news.for_the_model))), news.for_the_person)


def _prompt(call: Call) -> HookOutput:
    event, state = call.event, call.state
    call.record(recording.withhold_prompt if call.paused else recording.keep_prompt)
    if not event.client.hears_prompt_hook:
        return HookOutput()
    request = context.request_for(event.prompt) if call.may_ask and event.prompt else ""
    if state.shown.owes_brief(event.listener):
        recalled = call.brief("owed")
    else:
        recalled = event.prompt and context.for_prompt(call.source, state, event, bool(request))
    return HookOutput("\n".join(filter(None, (recalled, request))))


def _file(call: Call) -> HookOutput:
    event = call.event
    here = Path(event.text("cwd") or event.folder)
    paths = [str(here / each) for each in files_of(event.payload.get("tool_input"))]
    if event.text("tool_name") in EDITING:
        call.state.turns.note_edits(event.session_id, paths)
    return HookOutput(context.for_files(call.source, call.state, event, paths))


def _stop(call: Call) -> HookOutput:
    if call.paused:
        call.state.turns.stop_expecting(call.event.session_id)
    else:
        call.record(partial(recording.keep_reply, clean=call.conversation.clean))
    notices = store_quickly(call.state, call.source)
    return HookOutput(for_the_person="\n".join(notices.get(call.event.session_id, ())))


def _compact(call: Call) -> HookOutput:
    """Has the next prompt bring the brief, for clients that do not start again after this."""
    call.state.shown.owe_brief(call.event.listener)
    return HookOutput()


def _end(call: Call) -> HookOutput:
    """Closes the conversation. It may have only a second, so it leaves the storing to others."""
    event = call.event
    call.state.turns.stop_expecting(event.session_id)
    if not event.subagent:
        call.conversation.withheld.end(event.session_id)
    if call.may_ask and distills_by_itself(event.client):
        start_background(
            "distill", "--with", event.client.name, "--unattended", folder=event.folder
        )
    return HookOutput()


HANDLERS: Mapping[str, Callable[[Call], HookOutput]] = {
    "start": _start,
    "prompt": _prompt,
    "file": _file,
    "stop": _stop,
    "compact": _compact,
    "end": _end,
}


def _keep_for_any_store(hook: str, event: Event, state: State) -> None:
    """Keeps a turn while the settings cannot be read. Pauses are checked when it is stored."""
    conversation = Conversation(hook, event.session_id, Withheld(Settings()), state)
    if hook == "prompt":
        recording.keep_prompt(state, conversation.cleaned(event), ANY_STORE)
    elif hook == "stop":
        event = conversation.cleaned(event)
        recording.keep_reply(state, event, ANY_STORE, clean=conversation.clean)


def handle(hook: str, event: Event, state: State) -> HookOutput:
    if os.environ.get(READER_VARIABLE):
        return HookOutput()
    if hook == "start":
        # Noted first, so that the next prompt brings the brief however this hook ends.
        state.shown.owe_brief(event.listener, unless_just_given=True)
    try:
        settings = Settings.load()
        paused = paused_at(settings, now())
    except WaggleError:
        if not event.subagent:
            _keep_for_any_store(hook, event, state)
        raise
    state.note_run(event.client.name)
    if not is_excluded(settings, event.folder):
        conversation = Conversation(hook, event.session_id, Withheld(settings), state)
        event = conversation.cleaned(event)
        with suppress(ProjectRequiredError), closing(open_source(settings, hurried=True)) as source:
            return HANDLERS[hook](Call(event, state, source, paused, conversation))
    return HookOutput()
