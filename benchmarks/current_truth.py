"""Whether observe_conversation alone keeps what was decided, and knows what replaced it."""

import asyncio
import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks import datasets, harness
from benchmarks.datasets import Json, Project

MEASURES = (
    "Memories drawn from a message that states a fact",
    "Facts with a memory",
    "Captured, replaced facts with no `current` memory left",
    "Captured, still true facts whose memories are all `superseded`",
    "Captured, still true facts with no `current` memory",
    "Queries whose first result is the fact that holds",
    "Queries whose first result is a replaced fact",
)
Outcome = tuple[str, bool, str]
"""A measure, whether this case counts towards it, and the case in words."""


def list_memories(command: str, home: Path, project: str) -> list[Json]:
    listed = subprocess.run(
        [command, "list", "--all", "--json", "--project", project],
        env=harness.environment(home),
        capture_output=True,
        check=True,
    )
    return json.loads(listed.stdout)["memories"]


def capture_outcomes(project: Project, memories: list[Json]) -> Iterator[Outcome]:
    stating = {each for fact in project.facts for each in fact["messages"]}
    for memory in memories:
        yield MEASURES[0], not stating.isdisjoint(memory["message_ids"]), memory["content"]
    for fact in project.facts:
        statuses = {m["status"] for m in memories if set(m["message_ids"]) & set(fact["messages"])}
        yield MEASURES[1], bool(statuses), fact["summary"]
        if statuses and fact["replaced_by"]:
            yield MEASURES[2], "current" not in statuses, fact["summary"]
        elif statuses:
            yield MEASURES[3], statuses == {"superseded"}, fact["summary"]
            yield MEASURES[4], "current" not in statuses, fact["summary"]


async def query_outcomes(server: harness.Server, project: Project) -> list[Outcome]:
    replaced = {each for fact in project.facts if fact["replaced_by"] for each in fact["messages"]}
    outcomes = []
    for question in project.questions:
        answer = await server.call("query_graph", query=question.text, project=project.name)
        first = next(iter(answer["results"]), None)
        ids = set(harness.message_ids(first) if first else ())
        holds = not ids.isdisjoint(question.evidence)
        case = f"{question.text} -> {first and (first.get('content') or first['text'])}"
        outcomes += [
            (MEASURES[5], holds, case),
            (MEASURES[6], bool(ids & replaced) and not holds, case),
        ]
    return outcomes


async def measure(
    command: str, projects: list[Project], messages_a_call: int, verbose: bool
) -> None:
    counts: dict[str, list[bool]] = defaultdict(list)
    with harness.scratch_home() as home:
        async with harness.serve(command, home) as server:
            for project in harness.progress(projects, "Feeding"):
                await server.feed(project, messages_a_call)
        async with harness.serve(command, home) as server:
            for project in harness.progress(projects, "Asking"):
                outcomes = [*capture_outcomes(project, list_memories(command, home, project.name))]
                for name, counted, case in outcomes + await query_outcomes(server, project):
                    counts[name].append(counted)
                    if verbose and counted == (name in (*MEASURES[3:5], MEASURES[6])):
                        print(f"{project.name}: {name}: {case}")
    rows = [
        (name, sum(counts[name]) / len(counts[name]), f"{sum(counts[name])} of {len(counts[name])}")
        for name in MEASURES
    ]
    harness.print_table(("Measure", "Share", "Count"), rows)


if __name__ == "__main__":
    parser = harness.arguments(__doc__)
    parser.add_argument("--projects", nargs="+", help="only these")
    parser.add_argument("--messages-a-call", type=int, default=2, help="2 is a turn at a time")
    parser.add_argument("--verbose", action="store_true", help="print each case that went wrong")
    given = parser.parse_args()
    chosen = [
        each
        for each in datasets.conversations(given.data)
        if not given.projects or each.name in given.projects
    ]
    asyncio.run(measure(given.command, chosen, given.messages_a_call, given.verbose))
