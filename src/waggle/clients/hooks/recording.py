"""Puts a turn together from the hooks that see its parts, and keeps it until it is stored.

No hook hears a rejection or a rewind, so those and all dialogs are read from the end of the
transcript, by the code that `ingest` uses.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from waggle.clients.hooks.event import Event
from waggle.clients.hooks.state import State
from waggle.clients.hooks.waiting import Waiting
from waggle.exchange.transcripts.codex_files import earlier_files
from waggle.exchange.transcripts.dialogs import APPROVAL, proposal
from waggle.exchange.transcripts.files import latest_rounds
from waggle.exchange.transcripts.own_words import handed_plan
from waggle.exchange.transcripts.pairing import Round
from waggle.exchange.transcripts.transcript import cleaned
from waggle.exchange.transcripts.turns import Cleaner, storable_together
from waggle.model.errors import InvalidInputError
from waggle.model.times import now
from waggle.model.turns import Turn
from waggle.repo.branches import position_in
from waggle.text.markers import ERASED, REDACTED

_ROUNDS_SEARCHED = 5
"""Prompts that were typed while the agent was at work may follow the one that a hook heard."""


@dataclass(frozen=True)
class Recorder:
    state: State
    event: Event
    destination: str
    clean: Cleaner

    def _turn(self, prompt: str, reply: str) -> Turn:
        event, moment = self.event, now()
        said = (event.turn_id, prompt, moment, reply, moment)
        turn = Turn(event.client.name, event.session_id, event.folder, *said)
        return replace(turn, began_on=position_in(event.folder), scripted=event.scripted)

    def keep_prompt(self) -> None:
        event, turns = self.event, self.state.turns
        plan = handed_plan(event.prompt) if event.client.name == "codex" else None
        prompt = event.prompt if plan is None else APPROVAL
        self.keep_interrupted(but=(event.turn_id, prompt))
        proposed = cleaned(self._turn("", proposal(plan)), self.clean) if plan else None
        with turns.alone():
            turns.stop_expecting(event.session_id, but=(event.turn_id, prompt))
            if prompt and not turns.unanswered(event.session_id):
                if proposed:
                    turns.keep(proposed, self.destination, finished=True)
                turns.keep(self._turn(prompt, ""), self.destination, finished=False)

    def withhold_prompt(self) -> None:
        """Keeps only its time, so that its reply stays out too if the pause ends meanwhile."""
        self.state.turns.stop_expecting(self.event.session_id)
        self.state.turns.keep(self._turn("", ""), self.destination, finished=False)

    def keep_interrupted(self, but: tuple[str, str] = ("", "")) -> None:
        """Completes a turn that never stopped, since what the person said in it counts."""
        asked = self.state.turns.unanswered(self.event.session_id)
        if not asked or not _is_whole(asked) or (asked.turn.id, asked.turn.prompt) == but:
            return
        rounds = self._written()
        if (at := self._place(asked.turn, rounds)) is not None:
            said = self._cleaned(rounds[at].finished())
            self._keep_in_place_of(asked, self._rewound_before(rounds, at), said, asked.turn)

    def keep_undone(self) -> None:
        """Takes back the last turns now, since OpenCode deletes them with the next prompt."""
        rounds = self._written()
        undone = self._rewound_before(rounds, len(rounds))
        self._keep_in_place_of(None, undone, [], self._turn("", ""))

    def keep_reply(self) -> None:
        event, turns = self.event, self.state.turns
        asked = turns.unanswered(event.session_id)
        heard = self._turn(asked.turn.prompt if asked else event.prompt, event.reply)
        heard = replace(heard, id=heard.id or (asked.turn.id if asked else ""))
        rounds = self._written() if not asked or _is_whole(asked) else []
        if (at := self._place(heard, rounds)) is not None:
            said = self._with_reply([turn for each in rounds[at:] for turn in each.finished()])
            self._keep_in_place_of(asked, self._rewound_before(rounds, at), said, heard)
        elif (
            asked
            and event.payload.get("stop_hook_active")
            and event.prompt not in ("", heard.prompt)
        ):
            # Gemini CLI sent another stop hook's reason as a prompt, and now names the real one.
            self._keep_in_place_of(asked, [], [replace(heard, prompt="")], heard)
        else:
            self._keep_as_heard(asked, heard)
        turns.stop_expecting(event.session_id)

    def _keep_as_heard(self, asked: Waiting | None, heard: Turn) -> None:
        turns = self.state.turns
        # Only the reply may have shown that a word of the prompt is a secret.
        (prompt,) = self.clean([heard.prompt]) if REDACTED in heard.reply else [heard.prompt]
        with turns.alone():
            if asked:
                turns.reword(asked.number, heard.prompt, prompt)
                turns.answer(asked.number, heard.reply, heard.began_on)
            elif heard.size:
                turns.keep(heard, self.destination, finished=True)

    def _written(self) -> list[Round]:
        if not (path := self.event.transcript):
            return []
        try:
            rounds = latest_rounds(path, self.event.session_id)
            # After a rewind, Codex goes on in a new file.
            earlier = earlier_files(path) if len(rounds) == 1 else []
            return [e for file in earlier for e in latest_rounds(file) if e.rewound] + rounds
        except (OSError, InvalidInputError) as error:
            self.state.note_failure("stop", f"The transcript cannot be read: {error}")
            return []

    def _place(self, heard: Turn, rounds: Sequence[Round]) -> int | None:
        """Finds a turn's round, unless the transcript lags and ends with earlier ones."""
        for at in reversed(range(len(rounds))[-_ROUNDS_SEARCHED:]):
            written = rounds[at]
            if heard.id and written.id:
                # A stop hook's reason has the id of the prompt that it follows.
                if heard.id == written.id and not (
                    heard.prompt and at and rounds[at - 1].id == heard.id
                ):
                    return at
            elif not heard.prompt or heard.prompt in storable_together([written.sent], self.clean):
                # The same words may have been said before, and then had another reply.
                is_earlier = at < len(rounds) - 1 and written.turns[-1].reply
                return None if is_earlier and heard.reply else at
        return None

    def _with_reply(self, written: Sequence[Turn]) -> list[Turn]:
        """Ends the turns with the hook's reply, where the transcript does not have it yet."""
        said = self._cleaned(written) or [self._turn("", "")]
        # An answer may have marked a word of the reply as a secret.
        (reply,) = storable_together([self.event.reply], self.clean)
        last = said[-1]
        # Codex leaves its plan out. Gemini CLI gives all that the agent said since the prompt.
        is_all = self.event.text("prompt_response") and (last.reply or not last.prompt)
        is_written = reply in last.reply or (is_all and reply.endswith(last.reply))
        return said if is_written else [*said[:-1], replace(last, reply=reply)]

    def _cleaned(self, turns: Sequence[Turn]) -> list[Turn]:
        return [cleaned(each, self.clean) for each in turns]

    def _rewound_before(self, rounds: Sequence[Round], at: int) -> list[Turn]:
        before = takewhile(lambda each: each.rewound or each.is_aside, reversed(rounds[:at]))
        gone = [each for each in before if each.rewound]
        # They are taken back one at a time, which works only from the latest.
        return self._cleaned([turn for each in gone for turn in reversed(each.finished())])

    def _keep_in_place_of(
        self, asked: Waiting | None, rewound: Sequence[Turn], said: Sequence[Turn], heard: Turn
    ) -> None:
        """Queues the transcript's turns, with what only hooks know: folder, branch and edits."""
        turns, began = self.state.turns, asked.turn if asked else None
        edited = turns.edits(asked.number) if asked else ()

        def placed(turn: Turn) -> Turn:
            here = replace(turn, session_id=heard.session_id, folder=heard.folder)
            return replace(here, client=heard.client, scripted=heard.scripted)

        def completed(turn: Turn) -> Turn:
            asked_at = max(turn.asked_at, began.asked_at) if began else turn.asked_at
            is_last = turn is said[-1]
            return replace(
                placed(turn),
                id=turn.id or heard.id,
                asked_at=asked_at,
                answered_at=max(asked_at, heard.answered_at if is_last else turn.answered_at),
                began_on=(began or heard).began_on,
                ended_on=heard.began_on,
                edited=edited,
            )

        with turns.alone():
            # Another hook may have answered it meanwhile, or `forget` may have erased its words.
            if asked:
                if not (still := turns.unanswered(heard.session_id)) or still.turn != began:
                    return
                turns.drop(asked.number)
            for turn in (*map(placed, rewound), *map(completed, said)):
                if turn.size:
                    turns.keep(turn, self.destination, finished=True)


def _is_whole(asked: Waiting) -> bool:
    """Whether its prompt was neither withheld nor erased, which the transcript would undo."""
    return bool(asked.turn.prompt) and ERASED not in asked.turn.prompt
