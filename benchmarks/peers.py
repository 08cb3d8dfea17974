"""Waggle beside two peers, on the same messages and questions, each driven over stdio.

Give each peer an environment of its own in one folder, and install Waggle's wheel in a third.
A peer that is not there is left out.

    python -m venv PEERS/mempalace && PEERS/mempalace/bin/pip install mempalace "tokenizers<1"
    python -m venv PEERS/original && PEERS/original/bin/pip install waggle-mcp==0.0.1 "mcp<2"
"""

import asyncio
import os
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil
from huggingface_hub import hf_hub_download
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from benchmarks import chart, datasets, harness
from benchmarks.datasets import Json, Project
from waggle.settings import DEFAULT_MODEL

Calls = list[tuple[str, Json]]
TRIAL_MESSAGES = 30
STARTS = 5
LINES = {
    "Query, ms": 0.1,
    "Bulk write, ms a message": 0.2,
    "Start to first answer, s": 0.5,
    "Resident memory, MB": 0.5,
    "Installed size, MB": 1,
}


@dataclass(frozen=True)
class Product:
    name: str
    command: list[str]
    ways_to_write: dict[str, Callable[[list[Json], Path], Calls]]
    ask: Callable[[str], tuple[str, Json]]
    prepare: Callable[[Path], None] = lambda _: None


def _give_chroma_the_model(home: Path) -> None:
    folder = home / ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
    folder.mkdir(parents=True)
    names = ("onnx/model.onnx", "config.json", "special_tokens_map.json", "vocab.txt")
    for name in (*names, "tokenizer_config.json", "tokenizer.json"):
        shutil.copy(hf_hub_download(DEFAULT_MODEL, name), folder / Path(name).name)


def _give_the_original_its_model(_: Path) -> None:
    """Offline and without it, the original goes on with no model and does less work."""
    names = (
        "modules.json config.json config_sentence_transformers.json sentence_bert_config.json "
        "1_Pooling/config.json model.safetensors tokenizer.json tokenizer_config.json "
        "special_tokens_map.json vocab.txt"
    )
    for name in names.split():
        hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", name)


def _mine(messages: list[Json], home: Path) -> Calls:
    folder = home / "talk"
    folder.mkdir()
    for number, message in enumerate(messages):
        (folder / f"{number}.txt").write_text(message["text"], encoding="utf-8")
    return [("mempalace_mine", {"source": str(folder), "wing": "bench"})]


def _drawers(messages: list[Json]) -> list[Json]:
    return [
        {"wing": "bench", "room": each["session_id"], "content": each["text"]} for each in messages
    ]


def _turns(messages: list[Json], _: Path) -> Calls:
    return [
        (
            "observe_conversation",
            {
                "user_message": a["text"],
                "assistant_response": b["text"],
                "project": "bench",
                "session_id": a["session_id"],
            },
        )
        for a, b in zip(messages[::2], messages[1::2], strict=False)
    ]


def _nodes(messages: list[Json], _: Path) -> Calls:
    return [
        (
            "store_node",
            {"label": each["id"], "content": each["text"], "node_type": "note", "project": "bench"},
        )
        for each in messages
    ]


def _batches(messages: list[Json], _: Path) -> Calls:
    size = harness.MESSAGES_A_CALL
    return [
        ("observe_conversation", {"messages": messages[at : at + size], "project": "bench"})
        for at in range(0, len(messages), size)
    ]


def _query_graph(question: str) -> tuple[str, Json]:
    return "query_graph", {"query": question, "project": "bench", "max_nodes": 10}


def products(command: str, peers: Path) -> list[Product]:
    return [
        Product("Waggle", [command, "serve"], {"observe_conversation": _batches}, _query_graph),
        Product(
            "mempalace",
            [str(peers / "mempalace/bin/mempalace-mcp")],
            {
                "add_drawer": lambda given, _: [
                    ("mempalace_add_drawer", d) for d in _drawers(given)
                ],
                "checkpoint": lambda given, _: [
                    ("mempalace_checkpoint", {"items": _drawers(given)})
                ],
                "mine": _mine,
            },
            lambda question: ("mempalace_search", {"query": question[:250], "limit": 10}),
            _give_chroma_the_model,
        ),
        Product(
            "The original",
            [str(peers / "original/bin/waggle-mcp"), "serve"],
            {"observe_conversation": _turns, "store_node": _nodes},
            _query_graph,
            _give_the_original_its_model,
        ),
    ]


@asynccontextmanager
async def running(product: Product, home: Path) -> AsyncIterator[Callable[[Calls], Awaitable[str]]]:
    # Every model is in the cache by now, and no peer may report on the run.
    quiet = {"HF_HUB_OFFLINE": "1", "ANONYMIZED_TELEMETRY": "False", "ORT_DISABLE_TELEMETRY": "1"}
    environment = harness.environment(home) | quiet | {"WAGGLE_STARTUP_MODE": "strict"}
    parameters = StdioServerParameters(
        command=product.command[0], args=product.command[1:], env=environment, cwd=home
    )
    with Path(os.devnull).open("w") as log:
        async with Client(
            stdio_client(parameters, log), mode="legacy", validate_tool_results=False
        ) as client:

            async def call(calls: Calls) -> str:
                for tool, arguments in calls:
                    result = await client.call_tool(tool, arguments)
                    if result.is_error:
                        raise RuntimeError(f"{product.name}: {tool} failed: {result.content}")
                return f"{result.content} {result.structured_content}"

            yield call


async def write(product: Product, way: str, messages: list[Json], home: Path) -> float:
    """Milliseconds a message, once the model has loaded."""
    product.prepare(home)
    calls = product.ways_to_write[way](messages, home)
    warm_up = next(iter(product.ways_to_write.values()))
    async with running(product, home) as call:
        await call(
            warm_up(
                [each | {"id": f"w{each['id']}", "text": "Hello there."} for each in messages[:2]],
                home,
            )
        )
        began = time.perf_counter()
        await call(calls)
        return (time.perf_counter() - began) * 1000 / len(messages)


def installed_megabytes(product: Product) -> float:
    """The environment's packages, without the installer's own."""
    (packages,) = Path(product.command[0]).parents[1].glob("lib/*/site-packages")
    files = (
        f
        for f in packages.rglob("*")
        if not f.relative_to(packages).parts[0].startswith(("pip", "setuptools"))
    )
    return sum(each.stat().st_size for each in files if each.is_file()) / 1e6


async def measure(product: Product, project: Project) -> tuple[str, list[float]]:
    trials = {}
    for way in product.ways_to_write:
        with harness.scratch_home() as home:
            trials[way] = await write(product, way, project.messages[:TRIAL_MESSAGES], home)
    way = min(trials, key=trials.__getitem__)
    starts, queries = [], []
    with harness.scratch_home() as home:
        writing = await write(product, way, project.messages, home)
        for _ in range(STARTS):
            began = time.perf_counter()
            async with running(product, home) as call:
                await call([product.ask("What was decided?")])
                starts.append(time.perf_counter() - began)
                if len(starts) == STARTS:
                    for question in harness.progress(project.questions, f"Asking {product.name}"):
                        began = time.perf_counter()
                        await call([product.ask(question.text)])
                        queries.append((time.perf_counter() - began) * 1000)
                    resident = (
                        sum(p.memory_info().rss for p in psutil.Process().children(recursive=True))
                        / 1e6
                    )
    return way, [median(queries), writing, median(starts), resident, installed_megabytes(product)]


async def main(command: str, data: Path, peers: Path, picture: Path | None) -> None:
    project = datasets.locomo(data)[1]
    figures = {}
    installed = [each for each in products(command, peers) if Path(each.command[0]).exists()]
    for product in harness.progress(installed, "Measuring"):
        way, figures[product.name] = await measure(product, project)
        print(f"{product.name} writes fastest with {way}.", flush=True)
    rows = [
        (line, *(f"{value:,.1f}" for value in (ours, *theirs)), f"{ours / min(theirs):.2f}", target)
        for (line, target), (ours, *theirs) in zip(
            LINES.items(), zip(*figures.values(), strict=True), strict=True
        )
    ]
    print(f"\n{len(project.messages)} messages, {len(project.questions)} questions\n")
    harness.print_table(("", *figures, "Ratio to the better peer", "Target"), rows)
    if picture:
        chart.bars(picture, list(LINES), figures)


if __name__ == "__main__":
    parser = harness.arguments(__doc__)
    parser.add_argument("peers", type=Path, help="the folder with the peers' environments")
    parser.add_argument("--chart", type=Path, help="draw the table in this PNG or SVG file")
    given = parser.parse_args()
    asyncio.run(main(given.command, given.data, given.peers, given.chart))
