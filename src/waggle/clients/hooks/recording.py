"""Puts a turn together from the hooks that see its parts, and keeps it until it is stored."""

from dataclasses import replace

from waggle.clients.hooks.event import Event
from waggle.clients.hooks.state import State
from waggle.exchange.transcripts.transcript import last_turn
from waggle.exchange.transcripts.turns import Cleaner
from waggle.model.times import now
from waggle.model.turns import Turn
from waggle.repo.branches import position_in
from waggle.text.markers import REDACTED


def _turn(event: Event, prompt: str, reply: str) -> Turn:
    client, moment = event.client.name, now()
    said = (event.turn_id, prompt, moment, reply, moment)
    turn = Turn(client, event.session_id, event.folder, *said, scripted=event.scripted)
    return replace(turn, began_on=position_in(event.folder))


def keep_prompt(state: State, event: Event, destination: str) -> None:
    prompt = event.prompt
    # A turn that the user interrupted never stops, but what they said in it counts.
    with state.turns.alone():
        state.turns.stop_expecting(event.session_id, but=(event.turn_id, prompt))
        if prompt and not state.turns.unanswered(event.session_id):
            state.turns.keep(_turn(event, prompt, ""), destination, finished=False)


def withhold_prompt(state: State, event: Event, destination: str) -> None:
    """Keeps only its time, so that its reply stays out too if the pause ends meanwhile."""
    state.turns.stop_expecting(event.session_id)
    state.turns.keep(_turn(event, "", ""), destination, finished=False)


def keep_reply(state: State, event: Event, destination: str, *, clean: Cleaner) -> None:
    asked = state.turns.unanswered(event.session_id)
    turn = _turn(event, asked.turn.prompt if asked else event.prompt, event.reply)
    if not (turn.prompt and turn.reply) and event.transcript:
        try:
            turn = _completed(turn, last_turn(event.transcript, clean))
        except OSError as error:
            state.note_failure("stop", f"The transcript cannot be read: {error}")
    # Only the reply may have shown that a word of the prompt is a secret.
    (prompt,) = clean([turn.prompt]) if asked and REDACTED in turn.reply else [turn.prompt]
    with state.turns.alone():
        if asked:
            state.turns.reword(asked.number, turn.prompt, prompt)
            state.turns.answer(asked.number, turn.reply, turn.began_on)
        elif turn.size:
            state.turns.keep(turn, destination, finished=True)
        state.turns.stop_expecting(event.session_id)


def _completed(turn: Turn, written: Turn | None) -> Turn:
    """Fills a turn in from the transcript, unless that lags and ends with an earlier turn."""
    if written is None or (turn.id and written.id and turn.id != written.id):
        return turn
    if turn.prompt:
        return replace(turn, reply=written.reply) if written.prompt == turn.prompt else turn
    return replace(
        turn,
        id=turn.id or written.id,
        prompt=written.prompt,
        asked_at=written.asked_at,
        reply=turn.reply or written.reply,
    )
