"""Throughput and latency of a mix of calls."""

import asyncio
import random
import statistics
import time
from collections import Counter, defaultdict
from datetime import timedelta
from functools import partial

import httpx2
from neo4j import GraphDatabase

from benchmarks.team.servers import MOST_CALLS, PROJECT, WORDS, CallError, Team, sentence
from waggle import Memory, Message, Waggle
from waggle.embedding.encoder import TextEncoder
from waggle.engine.core.editor import Editor
from waggle.model.passages import IndexPartition
from waggle.model.times import now

MESSAGES_A_MEMORY, SEED_BATCH = 100, 2000
MIX = {"query_graph": 7, "prime_context": 1, "store_node": 1, "observe_conversation": 1}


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


async def load(team: Team, clients: int, seconds: float) -> list[object]:
    times, failures = defaultdict(list), Counter()

    async def work(http: httpx2.AsyncClient, number: int) -> None:
        chance = random.Random(f"{number} {time.time()}")
        for _ in range(MOST_CALLS // clients):
            if (began := time.monotonic()) > started + seconds:
                return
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
                await team.call(http, number, tool, **given)
                times[tool].append((time.monotonic() - began) * 1000)
            except CallError as error:
                failures[str(error)] += 1

    def spread(*tools: str) -> str:
        taken = sorted(each for tool in tools for each in times[tool]) or [float("nan")]
        return f"{statistics.median(taken):.0f} / {taken[len(taken) * 95 // 100]:.0f}"

    async with team.client() as http:
        for number in range(2):
            await team.call(http, number, "query_graph", query=WORDS[50])
        cpu, started = await team.cpu_seconds(http), time.monotonic()
        await asyncio.gather(*(work(http, number) for number in range(clients)))
        calls = max(1, sum(map(len, times.values())))
        rate = calls / (time.monotonic() - started)
        cpu = (await team.cpu_seconds(http) - cpu) * 1000 / calls
    writes = spread("store_node", "observe_conversation")
    return [clients, f"{rate:.0f}", spread("query_graph"), writes, f"{cpu:.0f}", failures.total()]


async def settle(team: Team, waggle: Waggle, seconds: float) -> None:
    """Unmeasured calls, while Neo4j builds its vector index and Java compiles what is hot."""
    await load(team, 2, seconds)
    if waggle.settings.backend == "neo4j":
        auth = (waggle.settings.neo4j_username, waggle.settings.neo4j_password)
        with GraphDatabase.driver(waggle.settings.neo4j_uri, auth=auth) as driver:
            driver.execute_query("CALL db.awaitIndexes(900)")
        await load(team, 4, 3 * seconds)
