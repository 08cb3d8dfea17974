"""The labelled conversations as capture reads them, with a label for each clause."""

import zlib
from dataclasses import dataclass
from itertools import groupby

from training.corpus import Conversation, Mark
from training.corpus import Turn as MarkedTurn
from training.real import FOLDS, RealProject
from waggle.capture.extract.clauses import own_clauses
from waggle.capture.models.tagger_inputs import Clauses
from waggle.embedding.encoder import TextEncoder

_STRETCH = 8


@dataclass(frozen=True)
class Session:
    conversation: Conversation
    marked: list[MarkedTurn]
    turns: list[Clauses]
    unknown: frozenset[int] = frozenset()
    """The turns in which what is unmarked is not known to be nothing."""


def fold_of(conversation: Conversation) -> int:
    """Whole projects are held out, so that no figure rests on a project that was trained on."""
    return zlib.crc32(conversation.name.encode()) % FOLDS


def read_sessions(conversations: list[Conversation], encoder: TextEncoder) -> list[Session]:
    encoder.prepare("message", [turn.text for each in conversations for turn in each.turns])
    sessions = []
    for conversation in conversations:
        for _, group in groupby(conversation.turns, lambda turn: turn.session):
            marked = list(group)
            turns = [own_clauses(each.role, encoder.read("message", each.text)) for each in marked]
            sessions.append(Session(conversation, marked, turns))
    return sessions


def clause_marks(marked: MarkedTurn, turn: Clauses) -> list[Mark | None]:
    """The mark that covers most of each clause. A claim counts for more than its reason."""
    found: list[Mark | None] = []
    for clause in turn.clauses:
        covering = [
            (shared * (1 if mark.name == "why" else 2), mark)
            for mark in marked.marks
            if (shared := min(mark.end, clause.end) - max(mark.start, clause.start)) > 0
            and (
                shared > 0.3 * (clause.end - clause.start) or shared > 0.6 * (mark.end - mark.start)
            )
        ]
        found.append(max(covering, key=lambda each: each[0])[1] if covering else None)
    return found


def real_conversation(project: RealProject) -> Conversation:
    """A real project with its labelled sentences as marks."""
    conversation = Conversation(project.name, "real")
    for number, (_, messages) in enumerate(groupby(project.messages, lambda m: m["session"])):
        for message in messages:
            facts, marks = project.facts_of(message["id"]), []
            for span in project.marks[message["id"]]:
                # With several facts in a message, nothing says which sentence carries which.
                key = facts[0]["key"] if len(facts) == 1 else f"{message['id']} {span.start}"
                replaces = tuple(f["key"] for f in project.facts if f["replaced_by"] == key)
                marks.append(Mark("decision", span.start, span.end, key, "decision", replaces))
            turn = MarkedTurn(message["role"], number, message["text"], tuple(marks))
            conversation.turns.append(turn)
    return conversation


def real_stretches(project: RealProject, encoder: TextEncoder) -> list[Session]:
    """A real project in stretches as long as the written sessions, for the tagger.

    The labels say where nothing lasts. They do not say which words offer, accept or explain.
    """
    lasts = iter([bool(project.facts_of(each["id"])) for each in project.messages])
    stretches = []
    for session in read_sessions([real_conversation(project)], encoder):
        own = [next(lasts) for _ in session.turns]
        for start in range(0, len(own), _STRETCH):
            part = slice(start, start + _STRETCH)
            unknown = frozenset(
                at - start
                for at, turn in list(enumerate(session.marked))[part]
                if own[at] or (turn.role != "user" and any(own[max(0, at - 1) : at + 2]))
            )
            stretches.append(
                Session(session.conversation, session.marked[part], session.turns[part], unknown)
            )
    return stretches
