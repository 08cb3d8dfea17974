"""What each hook does."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from waggle import pending_turns
from waggle.clients.hooks import context
from waggle.clients.hooks.background import start_background
from waggle.clients.hooks.backlog import has_work, queued, store_quickly
from waggle.clients.hooks.caller import caller
from waggle.clients.hooks.context import distills_by_itself
from waggle.clients.hooks.event import Event
from waggle.clients.hooks.redaction import Conversation
from waggle.clients.hooks.state import State
from waggle.clients.hooks.unattended import is_unattended
from waggle.clients.hooks.waiting import ANY_STORE, destination
from waggle.clients.hooks.worker import Worker
from waggle.engine import Withheld
from waggle.exchange.transcripts.tool_calls import EDITING, files_of
from waggle.model.errors import ProjectRequiredError, StoreError, WaggleError
from waggle.model.times import now
from waggle.repo.consent import READER_VARIABLE, is_excluded, paused_at
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.clients.hooks.recording import Recorder
    from waggle.clients.hooks.sources import Source

FINISHER_WAIT_SECONDS = 1.5


class HookOutput(NamedTuple):
    for_the_model: str = ""
    for_the_person: str = ""
    unfinished: str = ""
    """The path of the store that a finisher is to put the queued turns in."""


@dataclass(frozen=True)
class Call:
    event: Event
    state: State
    settings: Settings
    paused: bool
    conversation: Conversation
    worker: Worker
    opened: ExitStack

    @cached_property
    def source(self) -> "Source":
        return self.opened.enter_context(self.worker.source(self.settings))

    @property
    def may_ask(self) -> bool:
        """Whether the agent may be asked to write memories."""
        is_heard = not (self.paused or self.event.subagent or self.event.scripted)
        return self.settings.capture == "on" and is_heard

    def record(self, step: Callable[["Recorder"], None]) -> None:
        from waggle.clients.hooks.recording import Recorder

        if self.settings.capture != "off" and not self.event.subagent:
            target = destination(self.settings)
            step(Recorder(self.state, self.event, target, self.conversation.clean))

    def brief(self, occasion: str) -> str:
        return context.brief(self.source, self.state, self.event, occasion, may_ask=self.may_ask)

    def notices(self, folder: str | None = None) -> str:
        """What was remembered from earlier turns, that the person has not been told."""
        if self.event.subagent or not self.event.client.shows_messages:
            return ""
        return "\n".join(self.state.notices.take(self.event.session_id, folder))


def _await_finishers(call: Call) -> bool:
    """Waits for the turns that are being stored. Returns whether some have still to be."""
    db_path = call.settings.db_path
    if not pending_turns.announced(db_path):
        return False
    call.source.prepare()
    pending_turns.wait_for(db_path, FINISHER_WAIT_SECONDS)
    return pending_turns.clear_killed(db_path) or bool(pending_turns.announced(db_path))


def _store_before_reading(hook: str, call: Call) -> None:
    try:
        store_quickly(call.state, call.source)
    except StoreError as error:
        # A store that takes no writes may still be read.
        call.state.note_failure(hook, str(error))


def _start(call: Call) -> HookOutput:
    from waggle.clients.hooks import team_folder

    call.conversation.resume(call.event)
    news, lacks_a_turn = team_folder.TeamNews(), False
    # Antigravity runs it before every call of the model, and counts those of a turn.
    if not call.event.payload.get("invocationNum"):
        is_late = _await_finishers(call)
        _store_before_reading("start", call)
        lacks_a_turn = is_late and has_work(call.state, call.settings)
        if not call.event.subagent:
            news = team_folder.catch_up(call.settings, call.state, call.event.folder)
    if call.event.client.forgets_context:
        brief = call.source.brief(
            call.event.folder, call.event.newcomer, call.event.client.name
        ).text
    elif call.event.text("source") in call.event.client.drops_start_context:
        brief = ""
    else:
        brief = call.brief(call.event.text("source"))
    # Cursor does not wait for this hook, and may drop its text without a word.
    client = call.event.client
    may_be_lost = call.event.text("source") in client.drops_start_context
    if news.is_coming or lacks_a_turn or may_be_lost or not client.hears_prompt_hook:
        call.state.shown.owe_brief(call.event.listener)
    told = (call.notices(call.event.folder), news.for_the_person)
    return HookOutput(_lines(brief, news.for_the_model), _lines(*told))


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def _can_do_without_the_queue(call: Call) -> bool:
    """Whether only this conversation's last turn waits, and it changes nothing that holds."""
    match list(islice(queued(call.state, call.settings), 2)):
        case [turn] if turn.session_id == call.event.session_id and not turn.rewound:
            owed = call.state.shown.owes_brief(call.event.listener)
            return not (owed or context.request_for(turn.prompt))
    return False


def _prompt(call: Call) -> HookOutput:
    if call.event.client.hears_prompt_hook:
        call.source.prepare()
    call.record(lambda turn: turn.withhold_prompt() if call.paused else turn.keep_prompt())
    if not _can_do_without_the_queue(call) and _await_finishers(call):
        _store_before_reading("prompt", call)
    recalled = _recall(call, call.event) if call.event.client.hears_prompt_hook else ""
    return HookOutput(recalled, call.notices())


def _recall(call: Call, event: Event) -> str:
    """What a prompt brings: a brief that is owed or else its matches, and the request to store."""
    state = call.state
    request = context.request_for(event.prompt) if call.may_ask and event.prompt else ""
    if state.shown.owes_brief(event.listener):
        recalled = call.brief("owed")
    else:
        recalled = event.prompt and context.for_prompt(call.source, state, event, bool(request))
    return _lines(recalled, request)


def _late_recall(call: Call) -> str:
    """What the prompt would have brought, once a turn, in a client that hears only after a tool."""
    event, asked = call.event, call.state.turns.unanswered(call.event.session_id)
    if event.client.hears_prompt_hook or event.subagent:
        return ""
    is_first = asked and call.state.shown.claim(f"turns {event.listener}", [str(asked.number)])
    prompt = asked.turn.prompt if asked and is_first else ""
    return _recall(call, replace(event, payload={**event.payload, "prompt": prompt}))


def _behind_files(call: Call, paths: list[str]) -> str:
    fresh = context.not_looked_up(call.state, call.event, paths)
    return context.for_files(call.source, call.state, call.event, fresh) if fresh else ""


def _file(call: Call) -> HookOutput:
    event = call.event
    here = Path(event.text("cwd") or event.folder)
    paths = [str(here / each) for each in files_of(event.payload.get("tool_input"))]
    if event.text("tool_name") in EDITING:
        call.state.turns.note_edits(event.session_id, paths)
    added = (_late_recall(call), _behind_files(call, paths))
    return HookOutput(_lines(*added))


def _stop(call: Call) -> HookOutput:
    if call.paused:
        call.state.turns.stop_expecting(call.event.session_id)
    else:
        call.record(lambda turn: turn.keep_reply())
    if has_work(call.state, call.settings):
        if call.worker.has_finisher:
            return HookOutput("", call.notices(), str(call.settings.db_path))
        store_quickly(call.state, call.source)
    return HookOutput(for_the_person=call.notices())


def _undo(call: Call) -> HookOutput:
    call.record(lambda turn: turn.keep_undone())
    _await_finishers(call)
    store_quickly(call.state, call.source)
    return HookOutput()


def _compact(call: Call) -> HookOutput:
    """Has the next prompt bring the brief, for clients that do not start again after this."""
    call.state.shown.owe_brief(call.event.listener)
    return HookOutput()


def _forget_secrets(call: Call) -> None:
    """Ends the conversation's digests, unless a finisher needs them to clean earlier messages."""
    withheld, db_path = call.conversation.withheld, call.settings.db_path
    if pending_turns.announced(db_path) and withheld.secrets_of(call.event.session_id):
        pending_turns.wait_for(db_path, FINISHER_WAIT_SECONDS)
        if pending_turns.announced(db_path):
            return
    withheld.end(call.event.session_id)


def _end(call: Call) -> HookOutput:
    """Closes the conversation. It may have only a second, so it leaves the storing to others."""
    event = call.event
    if not call.paused:
        call.record(lambda turn: turn.keep_interrupted())
    call.state.turns.stop_expecting(event.session_id)
    if call.may_ask and distills_by_itself(event.client):
        start_background(
            "distill", "--with", event.client.name, "--unattended", folder=event.folder
        )
    if not event.subagent:
        _forget_secrets(call)
    return HookOutput()


HANDLERS: Mapping[str, Callable[[Call], HookOutput]] = {
    "start": _start,
    "prompt": _prompt,
    "file": _file,
    "stop": _stop,
    "undo": _undo,
    "compact": _compact,
    "end": _end,
}


def _keep_for_any_store(hook: str, event: Event, state: State) -> None:
    """Keeps a turn while the settings cannot be read. Pauses are checked when it is stored."""
    from waggle.clients.hooks.recording import Recorder

    conversation = Conversation(hook, event.session_id, Withheld(Settings()), state)
    if step := {"prompt": Recorder.keep_prompt, "stop": Recorder.keep_reply}.get(hook):
        event = replace(conversation.cleaned(event), scripted=_is_scripted(event, state))
        step(Recorder(state, event, ANY_STORE, conversation.clean))


def _is_scripted(event: Event, state: State) -> bool:
    if event.client.name != "cursor":
        return is_unattended(event)
    if is_unattended(event):
        state.note_script(event.session_id)
    return state.is_a_script(event.session_id)


def handle(hook: str, event: Event, state: State, worker: Worker) -> HookOutput:
    if caller().environment.get(READER_VARIABLE):
        return HookOutput()
    if hook == "start":
        # Noted first, so that the next prompt brings the brief however this hook ends.
        state.shown.owe_brief(event.listener, unless_just_given=True)
    try:
        settings = Settings.load(caller().environment)
        paused = paused_at(settings, now())
    except WaggleError:
        if not event.subagent:
            _keep_for_any_store(hook, event, state)
        raise
    state.note_run(event.client.name)
    if not is_excluded(settings, event.folder):
        conversation = Conversation(hook, event.session_id, Withheld(settings), state)
        scripted = not settings.capture_scripts and _is_scripted(event, state)
        event = replace(conversation.cleaned(event), scripted=scripted)
        with suppress(ProjectRequiredError), ExitStack() as opened:
            call = Call(event, state, settings, paused, conversation, worker, opened)
            return HANDLERS[hook](call)
    return HookOutput()
