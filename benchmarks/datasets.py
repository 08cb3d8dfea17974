"""Reads the evaluation data, which is not part of this project, into one shape."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Question:
    text: str
    evidence: list[str]
    """Ids of the messages that answer it."""
    fact: str = ""


@dataclass(frozen=True)
class Project:
    name: str
    messages: list[Json]
    """As `observe_conversation` takes them."""
    questions: list[Question]
    facts: list[Json] = field(default_factory=list)


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def _messages(given: list[Json]) -> list[Json]:
    return [{"session_id" if k == "session" else k: v for k, v in each.items()} for each in given]


def locomo(data: Path) -> list[Project]:
    return [
        Project(
            each["project"],
            _messages(each["messages"]),
            [Question(q["query"], q["evidence"]) for q in each["questions"] if q["evidence"]],
        )
        for each in read_json(data / "public" / "locomo.json")
    ]


def conversations(data: Path) -> list[Project]:
    projects = []
    for each in map(read_json, sorted((data / "conversations").glob("*.json"))):
        stated_in = {fact["key"]: fact["messages"] for fact in each["facts"]}
        questions = [Question(q["query"], stated_in[q["fact"]], q["fact"]) for q in each["queries"]]
        projects.append(
            Project(each["project"], _messages(each["messages"]), questions, each["facts"])
        )
    return projects


def jsquad(data: Path) -> list[Project]:
    given = read_json(data / "public" / "jsquad.json")
    messages = [{"id": p["id"], "role": "user", "text": p["text"]} for p in given["passages"]]
    questions = [Question(q["question"], [q["passage_id"]]) for q in given["questions"]]
    return [Project("jsquad", messages, questions)]


def longmemeval_cases(data: Path) -> list[tuple[Json, list[Json]]]:
    """Each question with its evidence turns as messages, the earliest session first."""
    cases = []
    for case in read_lines(data / "public" / "longmemeval_evidence.jsonl"):
        messages = []
        for number, session in enumerate(sorted(case["evidence"], key=lambda each: each["date"])):
            began = datetime.strptime(session["date"], "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)
            messages += [
                turn
                | {
                    "id": f"{case['id']}.{number}.{at}",
                    "session_id": f"{case['id']}.{number}",
                    "timestamp": (began + timedelta(seconds=at)).isoformat(),
                }
                for at, turn in enumerate(session["turns"])
            ]
        cases.append((case, messages))
    return cases


def longmemeval(data: Path) -> list[Project]:
    """All evidence turns pooled as one project."""
    cases = longmemeval_cases(data)
    questions = [
        Question(case["question"], [each["id"] for each in messages])
        for case, messages in cases
        if messages and not case["abstention"]
    ]
    return [Project("longmemeval", [m for _, messages in cases for m in messages], questions)]
