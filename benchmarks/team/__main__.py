"""Two servers on one store, and 32 clients on loopback: races, crashes, throughput and latency.

It starts its own servers and its own Neo4j, and every phase is bounded in count and time.
`compare` leaves the drills out, makes the same calls on both stores, and prints the ratios.
"""

import argparse
import asyncio
import signal
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, closing

from benchmarks.harness import environment, print_table, scratch_home
from benchmarks.team.drills import crash, race
from benchmarks.team.load import KINDS, Measured, first_search, load, seed
from benchmarks.team.servers import CLIENTS, NEO4J, TENANT, Team, free_port
from waggle import Settings, Waggle
from waggle.engine.admin import tenancy

ROUNDS = 3


@asynccontextmanager
async def running(backend: str) -> AsyncIterator[tuple[Team, Waggle]]:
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
        scopes = ("graph:read", "graph:write", "graph:review")
        team.key = tenancy.create_key(waggle.store.admin, TENANT, "load", "benchmark", scopes)[1]
        stack.callback(team.kill)
        # Neo4j plans each statement at its first use, which must not happen under the crowd.
        warming = asyncio.to_thread(waggle.remember, "The drill begins.", project="drill")
        await asyncio.gather(team.start(0), team.start(1), warming)
        yield team, waggle


async def measure(teams: dict[str, Team], size: int, calls: int) -> None:
    """The stores take turns, so that whatever else the machine does meets both alike."""
    firsts, measured = [], defaultdict(Measured)
    for backend, team in teams.items():
        firsts.append([backend, f"{await first_search(team):.2f}"])
        # Not measured, while Java compiles what is hot.
        await load(team, 4, 4 * calls, Measured(), size)
    for number in range(ROUNDS):
        for clients, share in ((1, calls // 2), (CLIENTS, calls)):
            for backend, team in teams.items():
                run = await load(team, clients, share, measured[clients, backend], (size, number))
                print(size, clients, backend, *run.row(), sep=" | ", file=sys.stderr)
    print(f"## {size:,} messages\n")
    times = ["Search, ms (median / 95%)", "Write, ms", "Waggle's CPU a call, ms"]
    rows = [[*name, *each.row()] for name, each in measured.items()]
    print_table(["Clients", "Store", "Calls a second", *times, "Failed"], rows)
    print_table(["Store", "A new server's first search, s"], firsts)

    def ratio(clients: int, kind: str) -> str:
        sqlite, neo4j = (statistics.median(measured[clients, each].times(kind)) for each in teams)
        return f"{neo4j / sqlite:.2f}"

    if len(teams) > 1:
        rows = [[clients, *(ratio(clients, kind) for kind in KINDS)] for clients in (1, CLIENTS)]
        print_table(["Clients", *(f"{kind}: Neo4j's median over SQLite's" for kind in KINDS)], rows)


async def run(backends: list[str], sizes: list[int], calls: int, drills: bool) -> bool:
    async with AsyncExitStack() as stack:
        up = {each: await stack.enter_async_context(running(each)) for each in backends}
        sound = not drills or all([await drill(*up[backends[0]]) for drill in (race, crash)])
        for before, size in zip([0, *sizes], sizes, strict=False):
            for _, waggle in up.values():
                seed(waggle, before, size)
            await measure({backend: team for backend, (team, _) in up.items()}, size, calls)
        return sound


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", choices=["sqlite", "neo4j", "compare"])
    parser.add_argument("--messages", type=int, nargs="*", default=[10_000])
    parser.add_argument("--calls", type=int, default=512, help="of 32 clients, in each round")
    parser.add_argument("--drills", action=argparse.BooleanOptionalAction, default=True)
    given = parser.parse_args()
    backends = ["sqlite", "neo4j"] if given.store == "compare" else [given.store]
    drills = given.drills and given.store != "compare"
    # So that its servers and its Neo4j end with it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if not asyncio.run(run(backends, sorted(given.messages), given.calls, drills)):
        sys.exit("A race left other than one memory, or an acknowledged write was lost.")


if __name__ == "__main__":
    main()
