"""Reads the real conversations and their labels from the data folder. Their text stays there."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

FOLDS = 4
STATEMENTS = Path(__file__).parent / "labels" / "statements.tsv"
PROMPTS = Path(__file__).parent / "prompts"

Json = dict[str, Any]


class Marked(NamedTuple):
    """Characters of a message that carry a core fact: `plain`, or else only `lasting`."""

    grade: str
    start: int
    end: int


@dataclass(frozen=True)
class RealProject:
    name: str
    fold: int
    messages: list[Json]
    facts: list[Json]
    queries: list[Json]
    marks: dict[str, list[Marked]]
    """By message id."""

    def facts_of(self, *message_ids: str) -> list[Json]:
        return [each for each in self.facts if not set(message_ids).isdisjoint(each["messages"])]

    @property
    def prompts(self) -> list[Json]:
        return [each for each in self.messages if each["role"] == "user"]


def real_projects(data: Path) -> list[RealProject]:
    marks: dict[str, dict[str, list[Marked]]] = defaultdict(lambda: defaultdict(list))
    for line in STATEMENTS.read_text(encoding="utf-8").splitlines():
        project, message_id, grade, start, end = line.split("\t")
        marks[project][message_id].append(Marked(grade, int(start), int(end)))
    projects = []
    for number, path in enumerate(sorted(data.glob("public/conversations/*.labels.json"))):
        name = path.name.removesuffix(".labels.json")
        labels = json.loads(path.read_text(encoding="utf-8"))
        messages = json.loads(path.with_name(f"{name}.json").read_text(encoding="utf-8"))[
            "messages"
        ]
        projects.append(
            RealProject(
                name, number % FOLDS, messages, labels["facts"], labels["queries"], marks[name]
            )
        )
    return projects


def written_prompts() -> list[tuple[str, list[Marked]]]:
    """The model-written prompts, each with its plain statements."""
    prompts = []
    for path in sorted(PROMPTS.glob("*.txt")):
        for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
            text, marks = "", []
            for number, piece in enumerate(line.replace("»", "«").split("«")):
                marks += [Marked("plain", len(text), len(text) + len(piece))] * (number % 2)
                text += piece
            prompts.append((text, marks))
    return prompts


def covered(marks: list[Marked], grade: str, start: int, end: int) -> float:
    """The largest share of `start:end` that one mark of this grade covers."""
    overlaps = (min(end, m.end) - max(start, m.start) for m in marks if m.grade == grade)
    return max([0, *overlaps]) / (end - start)
