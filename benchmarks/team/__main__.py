"""Two servers on one store, and 32 clients on loopback: races, crashes, throughput and latency.

It starts its own servers and its own Neo4j, and every phase is bounded in count and time.
"""

import argparse
import asyncio
import signal
import subprocess
import sys
from contextlib import ExitStack, closing

from benchmarks.harness import environment, print_table, scratch_home
from benchmarks.team.drills import crash, race
from benchmarks.team.load import load, seed, settle
from benchmarks.team.servers import CLIENTS, NEO4J, TENANT, Team, free_port
from waggle import Settings, Waggle
from waggle.engine.admin import tenancy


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
            await settle(team, waggle, seconds / 2)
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
    parser.add_argument("--seconds", type=float, default=20, help="of load at each size")
    parser.add_argument("--drills", action=argparse.BooleanOptionalAction, default=True)
    given = parser.parse_args()
    # So that its servers and its Neo4j end with it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if not asyncio.run(run(given.backend, sorted(given.messages), given.seconds, given.drills)):
        sys.exit("A race left other than one memory, or an acknowledged write was lost.")


if __name__ == "__main__":
    main()
