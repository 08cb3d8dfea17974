"""Pairs a transcript's lines into turns, and marks those that the person rewound."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from waggle.exchange.transcripts.dialogs import (
    APPROVAL,
    Call,
    Dialog,
    dialog_of,
    permission_question,
    proposal,
)
from waggle.exchange.transcripts.formats import Line
from waggle.exchange.transcripts.own_words import handed_plan, own_words
from waggle.model.errors import InvalidInputError
from waggle.model.limits import LIST_ITEMS, TEXT_CHARS
from waggle.model.records import Position
from waggle.model.times import parse_time
from waggle.model.turns import Turn
from waggle.repo.refs import is_branch_name

REWIND_PROMPTS = 100
"""How far back a rewind is followed."""
_MOST_OPEN_CALLS = 200
_UNUSABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")


def _name(value: object) -> str:
    return value if isinstance(value, str) and not _UNUSABLE.search(value) else ""


@dataclass(eq=False)
class Round:
    """A prompt and all up to the next one. Each dialog that the person answers starts a turn."""

    turns: list[Turn]
    id: str = ""
    typed: str = ""
    sent: str = ""
    """The prompt as a hook is given it, which may hold more than was typed."""
    needs_reply: bool = False
    rewound: bool = False
    edited: tuple[str, ...] = ()
    branches_from: "Round | None" = None
    nodes: set[str] = field(default_factory=set)
    """The ids of its records."""
    is_prompt: bool = False
    """The person sent it, if only a picture."""
    is_aside: bool = False
    """A notice or a command, which a window that was left open also writes. It proves no rewind."""
    may_open_a_window: bool = False
    """It may be the first prompt of another window, which knows only what was said before."""

    def finished(self) -> list[Turn]:
        return [
            replace(each, edited=self.edited, rewound=self.rewound)
            for each in self.turns
            if each.size and not self.needs_reply
        ]


class Pairing:
    """Takes one conversation's lines. Until a line says otherwise, these name and date it."""

    def __init__(self, client: str, session_id: str, at: datetime) -> None:
        self._client, self._default_session, self._at = client, session_id, at
        self._session = self._folder = self._hook_reason = self._plan = ""
        self._position: Position | None = None
        self._scripted = False
        self._reply_id: object = None
        self._calls: dict[str, Call] = {}
        self._held: deque[Round] = deque()
        self._start = Round([])
        """Stands for all that is before the held rounds."""
        self._is_chained = self._window_opened = False
        self.unreadable_lines = 0

    def rounds(self, lines: Iterable[Line]) -> Iterator[Round]:
        """Yields each round once a later line can no longer rewind it."""
        for line in lines:
            if line.role == "subagent":
                # Its prompts are another agent's words. Only Claude Code mixes them with others.
                if self._client != "claude-code":
                    break
                continue
            self._take(line)
            # One more is held, which the conversation would go on from.
            if len(self._held) > REWIND_PROMPTS + 1:
                oldest = self._held.popleft()
                oldest.branches_from = None
                yield oldest
        yield from self._held

    def _take(self, line: Line) -> None:
        # Where records form a tree, one that is written again would pass for a second branch.
        if line.parent is not None and self._owner(line.node) not in (None, self._start):
            return
        self._session = self._session or _name(line.session_id)
        self._folder = self._folder or _name(line.folder)
        if line.scripted is not None:
            self._scripted = line.scripted
        if line.branch is not None:
            # Claude Code writes `HEAD` for a detached head, which is no branch's name.
            self._position = Position(name) if is_branch_name(name := _name(line.branch)) else None
        try:
            self._at = parse_time(_name(line.at) or self._at, "timestamp")
        except InvalidInputError:
            self.unreadable_lines += bool(line.text.strip())
            return
        line = line._replace(text=line.text[:TEXT_CHARS].strip())
        if line.role == "rewind":
            self._rewind(line)
        elif line.role == "went_back":
            for each in list(self._held)[-1:]:
                self._leave_behind(each, is_certain=True)
        elif line.role == "window":
            self._window_opened = bool(self._held)
            self._work(line._replace(role="header"))
        elif line.role == "system":
            for each in list(self._held)[-1:]:
                each.turns = [replace(turn, scripted=self._scripted) for turn in each.turns]
        elif line.role == "hook_reason":
            self._hook_reason = line.text
        elif line.role == "compaction":
            for each in (self._start, *self._held):
                each.nodes.clear()
        elif line.role == "notice" or self._is_a_prompt(line):
            self._prompt(line)
        else:
            self._work(line)

    def _is_a_prompt(self, line: Line) -> bool:
        # Codex counts a picture without words among the prompts that it rolls back.
        has_words = bool(line.text) or self._client == "codex"
        return line.role == "user" and has_words and not line.results

    def _owner(self, node: object) -> Round | None:
        name, rounds = _name(node), (*reversed(self._held), self._start)
        return next((each for each in rounds if name in each.nodes), None)

    def _rewind(self, line: Line) -> None:
        live = [each for each in self._held if not each.rewound]
        last = [each for each in live if each.is_prompt][-line.prompts :]
        first = last[0] if line.prompts and last else self._owner(line.node)
        for each in live[live.index(first) :] if first in live else ():
            each.rewound = True

    def _place(self, new: Round, line: Line) -> None:
        """Finds the round that a prompt follows in the tree of records."""
        if line.parent is None:
            new.branches_from = self._held[-1] if self._held else None
            return
        if not self._held and line.parent == "":
            self._start.nodes.add("")
        is_root = line.parent == "" and "" in self._start.nodes
        is_known_root = is_root and (self._is_chained or not self._held)
        new.branches_from = self._start if is_known_root else self._owner(line.parent or "\0")
        new.is_aside = not new.typed or new.needs_reply
        if not new.is_aside:
            self._leave_behind(new)

    def _leave_behind(self, new: Round, *, is_certain: bool = False) -> None:
        """Rewinds the other rounds that grew from where this one goes on."""
        way = [new]
        while (way[-1] is new or way[-1].is_aside) and (before := way[-1].branches_from):
            way.append(before)
        if any(each.rewound for each in way):
            # Both branches go on, as when two windows have resumed one conversation.
            for each in self._held:
                each.rewound = False
            return
        others = [each for each in self._held if each not in way and each.branches_from in way]
        if any(each.may_open_a_window for each in (*way[:-1], *others)):
            # Two windows fork a conversation just as a rewind does, so the client has to say so.
            live = [each for each in others if not (each.rewound or each.is_aside)]
            if not is_certain or len(live) > 1:
                return
        grown = set(way)
        for each in self._held:
            if each not in grown and each.branches_from in grown:
                grown.add(each)
                # A script that resumes a person's conversation takes nothing of theirs back.
                each.rewound |= each.turns[0].scripted or not self._scripted

    def _turn(self, turn_id: str, prompt: str, reply: str = "") -> Turn:
        names = (self._client, self._session or self._default_session, self._folder, turn_id)
        turn = Turn(*names, prompt, self._at, reply, self._at, scripted=self._scripted)
        return replace(turn, began_on=self._position)

    def _is_a_hooks_reason(self, typed: str, sent: str) -> bool:
        """Whether a stop hook sent it. Gemini CLI shows the prompt before it as its text."""
        before = next((each for each in reversed(self._held) if each.typed), None)
        repeats = before and typed == before.typed and sent not in (typed, before.sent)
        return bool(repeats) or sent == self._hook_reason

    def _prompt(self, line: Line) -> None:
        typed, turn_id = own_words(line.text).strip(), _name(line.turn_id)
        sent = own_words(line.sent[:TEXT_CHARS]).strip() or typed
        if line.role == "notice" or self._is_a_hooks_reason(typed, sent):
            typed = ""
        plan = handed_plan(typed) if self._client == "codex" else None
        turns = [self._turn(turn_id, typed if plan is None else APPROVAL)]
        turns[:0] = [self._turn(turn_id, "", proposal(plan))] if plan else []
        turns = [replace(each, asked_between=line.between) for each in turns]
        new = Round(turns, turn_id, typed, sent, line.needs_reply, line.rewound)
        new.is_prompt = line.role == "user"
        new.may_open_a_window, self._window_opened = self._window_opened, False
        self._place(new, line)
        new.nodes.update(filter(None, [_name(line.node)]))
        self._held.append(new)
        self._reply_id, self._hook_reason, self._plan = None, "", ""

    def _work(self, line: Line) -> None:
        """Takes what happens within a round: replies, edits and dialogs."""
        # Beside a result, a text is what the person typed on allowing the call.
        typed, line = (line.text, line._replace(text="")) if line.role == "user" else ("", line)
        if line.text and not self._held:
            self._held.append(Round([self._turn(_name(line.turn_id), "")], _name(line.turn_id)))
        if node := _name(line.node):
            # What a client adds before a prompt belongs where the conversation was taken up.
            owner = self._owner(line.parent or "\0") if line.role == "header" else None
            (owner or (self._held[-1] if self._held else self._start)).nodes.add(node)
            self._is_chained = self._is_chained or bool(self._held and line.parent)
        if not self._held:
            return
        current = self._held[-1]
        current.edited = tuple(dict.fromkeys((*current.edited, *line.edited)))[:LIST_ITEMS]
        if line.role == "plan":
            self._plan, line = proposal(line.text), line._replace(text="")
            self._reply(current, line)
        elif line.text:
            self._reply(current, line)
        for call in line.calls:
            self._calls[call.id] = call
            if len(self._calls) > _MOST_OPEN_CALLS:
                del self._calls[next(iter(self._calls))]
        for result in line.results:
            asked = self._calls.pop(result.call_id, None)
            dialog = asked and dialog_of(self._client, asked, result)
            if asked and typed:
                question, answer = dialog or (permission_question(asked), "")
                dialog, typed = Dialog(question, f"{answer}\n{typed}"), ""
            if asked and dialog:
                self._dialog(current, _name(asked.id), dialog)

    def _reply(self, current: Round, line: Line) -> None:
        turn, text = current.turns[-1], line.text
        if line.part_of and line.part_of == self._reply_id:
            text = f"{turn.reply}\n{text}"
        text = "\n\n".join(filter(None, (self._plan, text)))[:TEXT_CHARS]
        # Sent back to work by a stop hook, an agent may only repeat itself.
        if not turn.prompt and len(self._held) > 1 and text == self._held[-2].turns[-1].reply:
            text = ""
        current.turns[-1] = replace(turn, reply=text, answered_at=self._at, ended_on=self._position)
        if current.needs_reply:
            self._leave_behind(current)
        self._reply_id, current.needs_reply, self._window_opened = line.part_of, False, False

    def _dialog(self, current: Round, call_id: str, dialog: Dialog) -> None:
        # Gemini CLI writes a message again as each of its calls ends.
        if call_id and call_id in current.nodes:
            return
        current.nodes.add(call_id)
        self._reply_id = None
        self._reply(current, Line("assistant", dialog.question))
        current.turns.append(self._turn(call_id, dialog.answer[:TEXT_CHARS].strip()))
