"""Throughput and latency of a mix of calls."""

import asyncio
import random
import statistics
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from math import nan

import httpx2

from benchmarks.team.servers import PROJECT, WORDS, CallError, Team, sentence
from waggle import Memory, Message, Waggle
from waggle.embedding.encoder import TextEncoder
from waggle.engine.core.editor import Editor
from waggle.model.passages import IndexPartition
from waggle.model.times import now

MESSAGES_A_MEMORY, SEED_BATCH = 100, 2000
MIX = {"query_graph": 7, "prime_context": 1, "store_node": 1, "observe_conversation": 1}
KINDS = {"Search": ["query_graph"], "Write": ["store_node", "observe_conversation"]}


def seed(waggle: Waggle, first: int, last: int) -> None:
    """Writes past capture, which would take most of the run."""

    def write(numbers: range, editor: Editor) -> None:
        chance, began = random.Random(numbers.start), now() - timedelta(days=365)
        project = waggle.finder.choose(editor.tx, PROJECT).saved(editor.tx).id
        messages = [
            Message(project, f"s{n // 40}", f"t{n}", "user", sentence(chance, 20), at)
            for n in numbers
            for at in [began + timedelta(minutes=n)]
        ]
        editor.tx.put_messages(messages)
        passages = [passage for each in messages for passage in editor.message_passages(each)]
        editor.tx.add_passages(IndexPartition(project, "message"), passages)
        for each in messages[::MESSAGES_A_MEMORY]:
            at = each.timestamp
            editor.add(Memory(f"m-{each.id}", project, "decision", each.text, "stated", at, at))

    for start in range(first, last, SEED_BATCH):
        numbers = range(start, min(last, start + SEED_BATCH))
        waggle.edit(partial(write, numbers), TextEncoder(waggle.model()))


@dataclass
class Measured:
    """The calls of one or more runs."""

    milliseconds: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    failures: Counter[str] = field(default_factory=Counter)
    seconds: float = 0
    cpu_seconds: float = 0

    def times(self, kind: str) -> list[float]:
        return sorted(each for tool in KINDS[kind] for each in self.milliseconds[tool]) or [nan]

    def row(self) -> list[object]:
        calls = max(1, sum(map(len, self.milliseconds.values())))
        spreads = (
            f"{statistics.median(taken):.0f} / {taken[len(taken) * 95 // 100]:.0f}"
            for taken in map(self.times, KINDS)
        )
        cpu = f"{self.cpu_seconds * 1000 / calls:.0f}"
        return [f"{calls / self.seconds:.0f}", *spreads, cpu, self.failures.total()]


async def load(team: Team, clients: int, calls: int, into: Measured, seed: object) -> Measured:
    """Makes the calls that `seed` decides, from clients that never pause."""

    async def work(http: httpx2.AsyncClient, number: int) -> None:
        chance = random.Random(f"{number} {clients} {seed}")
        for _ in range(calls // clients):
            tool = chance.choices(list(MIX), list(MIX.values()))[0]
            given = {
                "query_graph": {"query": sentence(chance, 5)},
                "store_node": {"content": sentence(chance, 12)},
                "observe_conversation": {
                    "user_message": sentence(chance, 20),
                    "assistant_response": sentence(chance, 20),
                },
            }.get(tool, {})
            try:
                began = time.monotonic()
                await team.call(http, number, tool, **given)
                into.milliseconds[tool].append((time.monotonic() - began) * 1000)
            except CallError as error:
                into.failures[str(error)] += 1

    async with team.client() as http:
        cpu, started = await team.cpu_seconds(http), time.monotonic()
        await asyncio.gather(*(work(http, number) for number in range(clients)))
        into.seconds += time.monotonic() - started
        into.cpu_seconds += await team.cpu_seconds(http) - cpu
    return into


async def first_search(team: Team) -> float:
    """The seconds that a server takes to answer a search when it has only just started."""
    team.kill(0)
    await team.start(0)
    async with team.client() as http:
        began = time.monotonic()
        await team.call(http, 0, "query_graph", query=WORDS[50])
        return time.monotonic() - began
