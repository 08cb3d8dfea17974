"""Two servers on one store, and 32 clients on loopback: races, crashes, throughput and latency.

It starts its own servers and its own Neo4j, and every phase is bounded in count and time.
"""

import argparse
import asyncio
import json
import random
import re
import signal
import socket
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path

import httpx2

from benchmarks.harness import environment, print_table, scratch_home
from waggle import Memory, Message, Settings, Waggle
from waggle.embedding.reading import Reader
from waggle.engine import tenancy
from waggle.engine.editor import Editor
from waggle.model.passages import Shelf
from waggle.model.times import now

CLIENTS, ROUNDS, MOST_CALLS = 32, 1, 20_000
PROJECT, TENANT = "shop", "acme"
MESSAGES_A_MEMORY, SEED_BATCH = 100, 2000
MIX = {"query_graph": 7, "prime_context": 1, "store_node": 1, "observe_conversation": 1}
NEO4J = Path(__file__).parents[1] / "scripts" / "neo4j"
_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
_WORDS = ["".join(random.Random(n).choices(_SYLLABLES, k=3)) for n in range(20_000)]


def sentence(chance: random.Random, length: int) -> str:
    """Invented words, as unevenly frequent as real ones."""
    words = (_WORDS[int(len(_WORDS) ** chance.random()) - 1] for _ in range(length))
    return " ".join(words).capitalize() + "."


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class CallError(Exception):
    """Its text is what the caller was told."""


@dataclass
class Team:
    env: dict[str, str]
    home: Path
    key: str
    ports: list[int] = field(default_factory=lambda: [free_port(), free_port()])
    servers: dict[int, subprocess.Popen] = field(default_factory=dict)

    async def start(self, number: int) -> None:
        port = self.ports[number]
        with (self.home / f"server-{number}.log").open("a") as log:
            command = ["waggle", "serve", "--transport", "http", "--port", str(port)]
            self.servers[number] = subprocess.Popen(
                [sys.executable, "-m", *command], env=self.env, cwd=self.home, stderr=log
            )
        async with self.client() as http, asyncio.timeout(90):
            while True:
                with suppress(httpx2.TransportError):
                    if (await http.get(f"http://127.0.0.1:{port}/health/ready")).is_success:
                        return
                await asyncio.sleep(0.2)

    def kill(self, *numbers: int) -> None:
        for number in numbers or list(self.servers):
            self.servers[number].kill()
            self.servers[number].wait()

    def neo4j(self, action: str) -> None:
        subprocess.run([NEO4J, action], env=self.env, check=True)

    def client(self) -> httpx2.AsyncClient:
        headers = {"X-API-Key": self.key, "Accept": "application/json"}
        return httpx2.AsyncClient(headers=headers, timeout=40, trust_env=False)

    async def cpu_seconds(self, http: httpx2.AsyncClient) -> float:
        pages = [(await http.get(f"http://127.0.0.1:{port}/metrics")).text for port in self.ports]
        return sum(map(float, re.findall(r"(?m)^process_cpu_seconds_total (.+)", "".join(pages))))

    async def post(self, http: httpx2.AsyncClient, number: int, path: str, body: object) -> dict:
        try:
            reply = await http.post(f"http://127.0.0.1:{self.ports[number % 2]}{path}", json=body)
        except httpx2.TransportError as error:
            raise CallError(f"No connection ({type(error).__name__})") from error
        if not reply.is_success:
            raise CallError(f"{reply.status_code} {reply.json()['error']['message']}")
        return reply.json()

    async def call(self, http: httpx2.AsyncClient, number: int, tool: str, **given: object) -> dict:
        params = {"name": tool, "arguments": given}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        result = (await self.post(http, number, f"/mcp?project={PROJECT}", body))["result"]
        if result.get("isError"):
            raise CallError(result["structuredContent"]["error"])
        return result["structuredContent"]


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
        editor.tx.add_passages(Shelf(project, "message"), passages)
        for each in messages[::MESSAGES_A_MEMORY]:
            at = each.timestamp
            editor.add(Memory(f"m-{each.id}", project, "decision", each.text, "stated", at, at))

    for start in range(first, last, SEED_BATCH):
        numbers = range(start, min(last, start + SEED_BATCH))
        waggle.edit(partial(write, numbers), Reader(waggle.model()))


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
            await team.call(http, number, "query_graph", query=_WORDS[50])
        cpu, started = await team.cpu_seconds(http), time.monotonic()
        await asyncio.gather(*(work(http, number) for number in range(clients)))
        calls = max(1, sum(map(len, times.values())))
        rate = calls / (time.monotonic() - started)
        cpu = (await team.cpu_seconds(http) - cpu) * 1000 / calls
    writes = spread("store_node", "observe_conversation")
    return [clients, f"{rate:.0f}", spread("query_graph"), writes, f"{cpu:.0f}", failures.total()]


async def race(team: Team, waggle: Waggle) -> bool:
    """Every client corrects one memory at once, and then every client applies one proposal."""
    left, unchanged = defaultdict(list), 0
    async with team.client() as http:
        for kind in ("corrections", "applies") * ROUNDS:
            project = f"{kind}-{len(left[kind])}"
            first = waggle.remember("The limit is 1.", project=project).memory.id
            if kind == "corrections":
                calls = [
                    team.call(
                        http, n, "update_node", node_id=first, content=f"The limit is {n + 2}."
                    )
                    for n in range(CLIENTS)
                ]
            else:
                proposal = waggle.review(waggle.propose(first, "The limit is 2.").id, approve=True)
                path = f"/api/webmcp/proposals/{proposal.id}/apply"
                calls = [team.post(http, n, path, {"project_id": project}) for n in range(CLIENTS)]
            await asyncio.gather(*calls, return_exceptions=True)
            holding = waggle.memories(project=project)
            unchanged += any(each.id == first for each in holding)
            left[kind].append(len(holding))
            print(f"Racing {kind} left {len(holding)}.", file=sys.stderr)
    print(f"Current memories after each race: {json.dumps(left)}. Unchanged: {unchanged}.\n")
    return not unchanged and all(count == 1 for counts in left.values() for count in counts)


async def crash(team: Team, waggle: Waggle) -> bool:
    """Clients write all along, to each server in turn."""
    acknowledged, failures, served, done = {}, Counter(), [0.0, 0.0], asyncio.Event()

    async def write(http: httpx2.AsyncClient, number: int) -> None:
        for count in range(MOST_CALLS // CLIENTS):
            if done.is_set():
                return
            content, began = (
                f"Client {number} wrote {sentence(random.Random(), 6)}",
                time.monotonic(),
            )
            try:
                stored = await team.call(
                    http, number + count, "store_node", content=content, project="drill"
                )
                acknowledged[stored["id"]], served[(number + count) % 2] = content, began
            except CallError as error:
                failures[str(error)] += 1
                await asyncio.sleep(0.5)
            await asyncio.sleep(0.5)

    async def both_serve_again() -> float:
        since = time.monotonic()
        async with asyncio.timeout(90):
            while min(served) < since:
                await asyncio.sleep(0.05)
        return time.monotonic() - since

    async with team.client() as http:
        writers = asyncio.gather(*(write(http, number) for number in range(CLIENTS)))
        await both_serve_again()
        await asyncio.sleep(2)
        team.kill(0)
        await team.start(0)
        await both_serve_again()
        if waggle.settings.backend == "neo4j":
            await asyncio.to_thread(team.neo4j, "kill")
            await asyncio.to_thread(team.neo4j, "start")
            print(
                f"Both servers took writes {await both_serve_again():.1f} s after Neo4j was back."
            )
        await asyncio.sleep(2)
        done.set()
        await writers
    kept = waggle.read(lambda tx: tx.memories(acknowledged))
    lost = sum(key not in kept or kept[key].content != text for key, text in acknowledged.items())
    print(f"Acknowledged writes: {len(acknowledged):,}. Lost: {lost}.\n")
    print_table(["Callers were told", "Times"], failures.most_common())
    return bool(acknowledged) and not lost


async def run(backend: str, sizes: list[int], seconds: float, drills: bool) -> bool:
    with scratch_home() as home, ExitStack() as stack:
        port = free_port()
        given = {
            "MODEL": "deterministic",
            "BACKEND": backend,
            "DB_PATH": home / "waggle.db",
            "DEFAULT_TENANT_ID": TENANT,
            "NEO4J_URI": f"neo4j://127.0.0.1:{port}",
            "NEO4J_USERNAME": "neo4j",
            "NEO4J_PASSWORD": "waggle-local",
            "NEO4J_DATABASE": "neo4j",
            "RATE_LIMIT_RPM": 1_000_000,
            "WRITE_RATE_LIMIT_RPM": 1_000_000,
        }
        env = environment(home) | {f"WAGGLE_{name}": str(value) for name, value in given.items()}
        # On a small machine, Java's optimising compiler would take a core for the whole run.
        env["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"
        env["NEO4J_SETTINGS"] = "dbms.cypher.min_replan_interval=1h"
        team = Team(env | {"NEO4J_PORT": str(port), "NEO4J_FOLDER": str(home / "neo4j")}, home, "")
        if backend == "neo4j":
            # With the real home, where Maven keeps its settings.
            subprocess.run([NEO4J, "fetch"], check=True)
            stack.callback(team.neo4j, "kill")
            team.neo4j("start")
        waggle = stack.enter_context(closing(Waggle(Settings.load(env), folder=None)))
        tenancy.create_tenant(waggle.store.admin, TENANT, "", "benchmark")
        team.key = tenancy.create_key(waggle.store.admin, TENANT, "load", "benchmark")[1]
        stack.callback(team.kill)
        # Neo4j plans each statement at its first use, which must not happen under the crowd.
        warming = asyncio.to_thread(waggle.remember, "The drill begins.", project="drill")
        await asyncio.gather(team.start(0), team.start(1), warming)
        print(f"## {backend}\n")
        sound = not drills or all([await race(team, waggle), await crash(team, waggle)])
        rows = []
        for before, size in zip([0, *sizes], sizes, strict=False):
            seed(waggle, before, size)
            for clients, length in ((1, seconds / 2), (CLIENTS, seconds)):
                rows.append([f"{size:,}", *await load(team, clients, length)])
                print(*rows[-1], sep=" | ", file=sys.stderr)
        latencies = ["Search, ms (median / 95%)", "Write, ms", "Waggle's CPU a call, ms"]
        print_table(["Messages", "Clients", "Calls a second", *latencies, "Failed"], rows)
        return sound


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["sqlite", "neo4j"])
    parser.add_argument("--messages", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--seconds", type=float, default=12, help="of load at each size")
    parser.add_argument("--drills", action=argparse.BooleanOptionalAction, default=True)
    given = parser.parse_args()
    # So that its servers and its Neo4j end with it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if not asyncio.run(run(given.backend, sorted(given.messages), given.seconds, given.drills)):
        sys.exit("A race left other than one memory, or an acknowledged write was lost.")


if __name__ == "__main__":
    main()
