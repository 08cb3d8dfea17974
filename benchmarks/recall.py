"""How often query_graph finds the evidence: feed each set, restart the server, ask."""

import asyncio
from pathlib import Path
from statistics import mean

from benchmarks import datasets, harness
from benchmarks.datasets import Project

# Each set, with the retrieval modes to ask in and how many results count.
SETS = {
    "LoCoMo": (datasets.locomo, ("verbatim", "hybrid"), 10),
    "Conversations": (datasets.conversations, ("hybrid",), 3),
    "JSQuAD": (datasets.jsquad, ("verbatim", "hybrid"), 5),
    "LongMemEval, pooled": (datasets.longmemeval, ("verbatim", "hybrid"), 10),
}


async def shares_found(
    server: harness.Server, projects: list[Project], mode: str, first: int
) -> list[float]:
    shares = []
    asked = [(project, question) for project in projects for question in project.questions]
    for project, question in harness.progress(asked, f"Asking in {mode} mode"):
        answer = await server.call(
            "query_graph",
            query=question.text,
            project=project.name,
            retrieval_mode=mode,
            max_nodes=first,
        )
        found = {each for result in answer["results"] for each in harness.message_ids(result)}
        share = len(found.intersection(question.evidence)) / len(set(question.evidence))
        # Any of a fact's messages states it, while a public set needs all of its evidence.
        shares.append(float(share > 0) if question.fact else share)
    return shares


async def measure(command: str, data: Path, names: list[str]) -> None:
    rows = []
    for name in names:
        read, modes, first = SETS[name]
        projects = read(data)
        with harness.scratch_home() as home:
            async with harness.serve(command, home) as server:
                for project in harness.progress(projects, f"Feeding {name}"):
                    await server.feed(project)
            async with harness.serve(command, home) as server:
                for mode in modes:
                    shares = await shares_found(server, projects, mode, first)
                    rows.append((name, mode, len(shares), first, mean(shares)))
    harness.print_table(("Set", "Mode", "Questions", "Results", "Evidence found"), rows)


if __name__ == "__main__":
    parser = harness.arguments(__doc__)
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(SETS))
    given = parser.parse_args()
    asyncio.run(measure(given.command, given.data, given.sets))
