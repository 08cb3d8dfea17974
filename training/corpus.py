"""Reads the labelled conversations in `examples/`. Their README describes the format."""

import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

EXAMPLES = Path(__file__).parent / "examples"
CLAIM_TYPES = ("decision", "constraint", "preference", "goal", "fact", "question")
_PERSON_MARKS = {*CLAIM_TYPES, "why", "accept", "retract", "repeat"}
_ASSISTANT_MARKS = {"why", "offer", "echo"}
_MARK = re.compile(r"«([^|«»]+)\|([^«»]+)»")


@dataclass(frozen=True)
class Mark:
    name: str
    start: int
    end: int
    key: str = ""
    claim_type: str = ""
    replaces: tuple[str, ...] = ()
    rests_on: tuple[str, ...] = ()

    @property
    def opens_claim(self) -> bool:
        return self.name in (*CLAIM_TYPES, "accept", "retract")


@dataclass(frozen=True)
class Turn:
    role: str
    session: int
    text: str
    marks: tuple[Mark, ...]


@dataclass
class Conversation:
    name: str
    language: str
    turns: list[Turn] = field(default_factory=list)
    questions: list[tuple[str, str]] = field(default_factory=list)

    @property
    def keys(self) -> set[str]:
        return {mark.key for turn in self.turns for mark in turn.marks if mark.opens_claim}


def _mark(head: str, start: int, end: int) -> Mark:
    name, *words = head.split()
    plain = [word for word in words if word[0] not in ">^"]
    claim_type = name if name in CLAIM_TYPES else ""
    if name == "accept":
        if len(plain) != 2 or plain[0] not in CLAIM_TYPES:
            raise ValueError("accept takes a type and a key")
        claim_type = plain.pop(0)
    if len(plain) != (0 if name == "why" else 1):
        raise ValueError(f"wrong number of keys in «{head}|…»")
    replaces = tuple(word[1:] for word in words if word[0] == ">")
    rests_on = tuple(word[1:] for word in words if word[0] == "^")
    return Mark(name, start, end, "".join(plain), claim_type, replaces, rests_on)


def _turn(role: str, session: int, line: str) -> Turn:
    pieces = _MARK.split(line.replace("\\n", "\n"))
    text, marks = pieces[0], []
    for head, covered, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        marks.append(_mark(head, len(text), len(text) + len(covered)))
        text += covered + after
    if "«" in text or "»" in text:
        raise ValueError("a mark is nested or not closed")
    return Turn(role, session, text, tuple(marks))


def _check(turn: Turn, conversation: Conversation) -> None:
    known = conversation.keys
    offered = {mark.key for earlier in conversation.turns[-1:] for mark in earlier.marks}
    for mark in turn.marks:
        if mark.name not in (_PERSON_MARKS if turn.role == "user" else _ASSISTANT_MARKS):
            raise ValueError(f"the {turn.role} cannot have the mark {mark.name}")
        named = {*mark.replaces, *mark.rests_on}
        if mark.name in ("echo", "repeat"):
            named.add(mark.key)
        if named - known:
            raise ValueError(f"unknown keys: {sorted(named - known)}")
        if mark.name == "accept" and mark.key not in offered:
            raise ValueError(f"the message before offers no {mark.key}")
        if mark.opens_claim:
            if mark.key in known:
                raise ValueError(f"the key {mark.key} is taken")
            known.add(mark.key)


def read(path: Path) -> list[Conversation]:
    conversations: list[Conversation] = []
    session = 0
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            if line.startswith("# "):
                _, name, language = line.split()
                conversations.append(Conversation(name, language))
                session = 0
            elif line == "--":
                session += 1
            elif line.startswith(("U: ", "A: ")):
                turn = _turn("user" if line[0] == "U" else "assistant", session, line[3:])
                _check(turn, conversations[-1])
                conversations[-1].turns.append(turn)
            elif line.startswith("Q: "):
                key, question = line[3:].split(" | ", 1)
                if key not in conversations[-1].keys:
                    raise ValueError(f"unknown key: {key}")
                conversations[-1].questions.append((key, question))
            elif line.strip():
                raise ValueError("a line starts with '# ', '--', 'U: ', 'A: ' or 'Q: '")
        except ValueError as error:
            raise ValueError(f"{path}:{number}: {error}") from error
    return conversations


def read_all() -> list[Conversation]:
    return [each for path in sorted(EXAMPLES.glob("*.txt")) for each in read(path)]


def main(names: list[str]) -> None:
    conversations = [each for name in names for each in read(Path(name))] if names else read_all()
    turns = [turn for each in conversations for turn in each.turns]
    marks = [mark for turn in turns for mark in turn.marks]
    print(f"{len(conversations)} projects, {len(turns)} messages")
    print(dict(Counter(mark.name for mark in marks).most_common()))
    print(f"{sum(bool(mark.replaces) for mark in marks)} replacements")


if __name__ == "__main__":
    main(sys.argv[1:])
