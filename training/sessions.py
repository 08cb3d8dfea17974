"""The labelled conversations as capture reads them, with a label for each clause."""

import zlib
from dataclasses import dataclass
from itertools import groupby

from training.corpus import Conversation, Mark, read_all
from training.corpus import Turn as MarkedTurn
from waggle.capture.features import Turn, read_turn
from waggle.embedding.loader import load_model
from waggle.embedding.reading import Reader
from waggle.settings import DEFAULT_MODEL

FOLDS = 4


@dataclass(frozen=True)
class Session:
    conversation: Conversation
    marked: list[MarkedTurn]
    turns: list[Turn]


def fold_of(conversation: Conversation) -> int:
    """Whole projects are held out, so that no figure rests on a project that was trained on."""
    return zlib.crc32(conversation.name.encode()) % FOLDS


def read_sessions(conversations: list[Conversation], reader: Reader) -> list[Session]:
    reader.prepare("message", [turn.text for each in conversations for turn in each.turns])
    sessions = []
    for conversation in conversations:
        for _, group in groupby(conversation.turns, lambda turn: turn.session):
            marked = list(group)
            turns = [read_turn(each.role, reader.read("message", each.text)) for each in marked]
            sessions.append(Session(conversation, marked, turns))
    return sessions


def load() -> tuple[list[Conversation], Reader]:
    return read_all(), Reader(load_model(DEFAULT_MODEL))


def clause_marks(marked: MarkedTurn, turn: Turn) -> list[Mark | None]:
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
