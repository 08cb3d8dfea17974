"""Capture on public sets that it was never trained on, and what it costs beside embedding."""

import asyncio
import re
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

from benchmarks import datasets, harness
from benchmarks.current_truth import list_memories
from benchmarks.datasets import Json, Project
from waggle import NewMessage, Settings, Waggle
from waggle.text.terms import content_terms

Row = tuple[str, str, float, int]
MEMORYCODE_DIALOGUES = 10
_START = datetime(2026, 1, 1, tzinfo=UTC)
_QUOTED_VALUE = re.compile(r"'([^' ]{1,30})'")


def share(name: str, measure: str, outcomes: list[bool]) -> Row:
    return name, measure, mean(map(float, outcomes)), len(outcomes)


async def condec(server: harness.Server, command: str, home: Path, data: Path) -> list[Row]:
    """Each sentence arrives alone. That team ends decisions with "!", which is taken off."""
    sentences = datasets.read_lines(data / "public" / "condec.jsonl")
    messages = [
        {"id": str(at), "session_id": str(at), "role": "user", "text": each["text"].rstrip("!")}
        for at, each in enumerate(sentences)
    ]
    await server.feed(Project("condec", messages, []))
    memories = list_memories(command, home, "condec")
    claimed = {each for m in memories if m["node_type"] != "question" for each in m["message_ids"]}
    labelled = [(each["label"], str(at) in claimed) for at, each in enumerate(sentences)]
    return [
        share(
            "ConDec",
            f"`{wanted}` sentences kept as a claim",
            [kept for label, kept in labelled if label == wanted],
        )
        for wanted in ("decision", "alternative", "none")
    ]


def _dialogue(dialogue: Json) -> list[Json]:
    roles = {dialogue["mentor"]: "user", dialogue["mentee"]: "assistant"}
    return [
        {
            "id": f"{number}.{at}",
            "session_id": str(number),
            "role": roles[speaker],
            "text": text,
            "timestamp": (_START + timedelta(days=number, seconds=at)).isoformat(),
        }
        for number, session in enumerate(dialogue["sessions"])
        for at, (speaker, _, text) in enumerate(
            line.strip().partition(": ") for line in session["text"].splitlines()
        )
        if speaker in roles and text.strip()
    ]


def _states(memory: Json, instruction: str) -> bool:
    """The set marks whole sessions, so a memory must hold the value or most of the words."""
    if values := _QUOTED_VALUE.findall(instruction):
        return all(each in memory["content"] for each in values)
    terms = set(content_terms(instruction)) - {"alway"}
    return len(terms.intersection(content_terms(memory["content"]))) > len(terms) / 2


async def memorycode(server: harness.Server, command: str, home: Path, data: Path) -> list[Row]:
    dialogues = datasets.read_lines(data / "public" / "memorycode.jsonl")
    captured, retired, lost, useful = [], [], [], []
    for dialogue in harness.progress(
        dialogues[:: len(dialogues) // MEMORYCODE_DIALOGUES], "MemoryCode"
    ):
        await server.feed(Project(dialogue["id"], _dialogue(dialogue), []))
        memories = list_memories(command, home, dialogue["id"])
        given = [
            (str(n), each) for n, s in enumerate(dialogue["sessions"]) for each in s["instructions"]
        ]
        stating = set()
        for at, (session, instruction) in enumerate(given):
            own = [
                m
                for m in memories
                if m["evidence"][0]["session_id"] == session and _states(m, instruction["text"])
            ]
            stating.update(each["id"] for each in own)
            statuses = {each["status"] for each in own}
            captured.append(bool(own))
            if own and any(later["topic"] == instruction["topic"] for _, later in given[at + 1 :]):
                retired.append("current" not in statuses)
            elif own:
                lost.append(statuses == {"superseded"})
        useful += [each["id"] in stating for each in memories]
    return [
        share("MemoryCode", "Coding instructions with a memory", captured),
        share("MemoryCode", "Memories that are a coding instruction", useful),
        share("MemoryCode", "Captured, replaced instructions with no `current` memory", retired),
        share("MemoryCode", "Captured, still true instructions that are `superseded`", lost),
    ]


async def knowledge_updates(server: harness.Server, data: Path) -> list[Row]:
    """Each question has an earlier and a later statement. All of them share one project."""
    cases = [
        (case, messages)
        for case, messages in datasets.longmemeval_cases(data)
        if case["type"] == "knowledge-update"
        and not case["abstention"]
        and len(case["evidence"]) > 1
    ]
    await server.feed(Project("updates", [m for _, messages in cases for m in messages], []))
    later, earlier = [], []
    for case, messages in cases:
        answer = await server.call("query_graph", query=case["question"], project="updates")
        ids = {each for first in answer["results"][:1] for each in harness.message_ids(first)}
        sessions = {each["session_id"] for each in messages if each["id"] in ids}
        later.append(messages[-1]["session_id"] in sessions)
        earlier.append(bool(sessions) and not later[-1])
    return [
        share("LongMemEval updates", "First result is the later statement", later),
        share("LongMemEval updates", "First result is the earlier one", earlier),
    ]


def cost_rows(data: Path, home: Path) -> list[tuple[str, str, str, str]]:
    """Processor time to write the same text as a tool's output, which capture passes over."""
    rows = []
    sets = {"Conversations": datasets.conversations(data), "LoCoMo": datasets.locomo(data)[:2]}
    with Waggle(Settings(db_path=home / "cost.db"), folder=None) as waggle:
        waggle.observe([NewMessage("user", "We load the networks first.")], project="warm")
        for name, projects in sets.items():
            spent = {"tool": 0.0, "": 0.0}
            english = [each for each in projects if not each.name.startswith("ja-")]
            for project, role in ((project, role) for project in english for role in spent):
                messages = [
                    NewMessage(**each | {"role": role or each["role"]}) for each in project.messages
                ]
                began = time.process_time()
                waggle.observe(messages, project=project.name + role)
                spent[role] += (time.process_time() - began) * 1000
            count = sum(len(each.messages) for each in english)
            plain, captured = spent["tool"] / count, spent[""] / count
            rows.append(
                (name, f"{plain:.1f}", f"{captured - plain:.1f}", f"{captured / plain - 1:.2f}")
            )
    return rows


async def main(command: str, data: Path) -> None:
    with harness.scratch_home() as home:
        async with harness.serve(command, home) as server:
            rows = await condec(server, command, home, data)
            rows += await memorycode(server, command, home, data)
            rows += await knowledge_updates(server, data)
        harness.print_table(("Set", "Measure", "Share", "Of"), rows)
        header = ("Set", "Embed and store, ms a message", "Capture adds", "Ratio")
        harness.print_table(header, cost_rows(data, home))


if __name__ == "__main__":
    given = harness.arguments(__doc__).parse_args()
    asyncio.run(main(given.command, given.data))
