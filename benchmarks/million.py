"""One project of a million messages: a query, a write, a start and the memory that they take."""

import asyncio
import time
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import datasets, harness
from benchmarks.datasets import Project
from benchmarks.scale import milliseconds, resident_megabytes
from waggle import Memory, Message, NewMessage, Settings, Waggle
from waggle.model.passages import IndexPartition, Passage
from waggle.stores.protocol import WriteTransaction

MESSAGES = 1_000_000
QUESTIONS, TURNS = 100, 15


def _copy(
    messages: list[Message],
    memories: list[Memory],
    passages: dict[IndexPartition, list[Passage]],
    lap: int,
    tx: WriteTransaction,
) -> None:
    """Writes the records again, in new conversations and a day earlier for each lap."""
    earlier, session = timedelta(days=lap), lambda each: f"{lap}.{each.session_id}"
    copies = [replace(m, session_id=session(m), timestamp=m.timestamp - earlier) for m in messages]
    owners = {old.key: new.key for old, new in zip(messages, copies, strict=True)}
    tx.put_messages(copies)
    for memory in memories:
        owners[memory.id] = f"{memory.id}{lap:03}"
        evidence = tuple(replace(each, session_id=session(each)) for each in memory.evidence)
        tx.put_memory(replace(memory, id=owners[memory.id], evidence=evidence))
    for partition, each_of in passages.items():
        moved = [
            p._replace(
                owner=owners[p.owner],
                session_id=session(p),
                said_at=p.said_at - earlier.total_seconds(),
            )
            for p in each_of
        ]
        tx.add_passages(partition, moved)


def build(projects: list[Project], home: Path) -> None:
    """Takes the conversations in once, and copies their records, which is many times quicker."""
    with Waggle(
        Settings(db_path=home / ".waggle/waggle.db", project="large"), folder=None
    ) as store:
        for project in projects:
            named = (
                {**m, "session_id": f"{project.name}.{m['session_id']}"} for m in project.messages
            )
            store.observe([NewMessage(**each) for each in named])
        large = store.choose().project.id
        messages = store.read(lambda tx: list(tx.scan_messages(large)))
        memories = store.read(lambda tx: tx.list_memories(large))
        owners = {
            IndexPartition(large, "message"): [each.key for each in messages],
            IndexPartition(large, "memory"): [each.id for each in memories],
        }
        passages = store.read(lambda tx: {at: tx.passages_of(at, of) for at, of in owners.items()})
        for lap in harness.progress(range(1, -(-MESSAGES // len(messages))), "Copying"):
            store.store.write(store.tenant, partial(_copy, messages, memories, passages, lap))


async def measure(command: str, projects: list[Project], home: Path) -> None:
    questions = [each.text for each in projects[0].questions[:QUESTIONS]]
    began = time.perf_counter()
    async with harness.serve(command, home) as server:
        ask = partial(server.call, "query_graph", project="large")
        await ask(query="What was decided?")
        start = time.perf_counter() - began
        queries = [await milliseconds(ask(query=each)) for each in questions]
        turn = partial(server.call, "observe_conversation", project="large", session_id=str(began))
        turns, after = [], []
        for number in range(TURNS):
            said = f"We chose {number} workers for the queue because it is bursty."
            turns.append(await milliseconds(turn(user_message=said, assistant_response="Done.")))
            after.append(await milliseconds(ask(query=questions[number])))
        rows = {
            "Start to first answer, s": start,
            "Query, ms": median(queries),
            "Query straight after a write, ms": median(after),
            "A turn with a decision, ms": median(turns),
            "The brief, ms": await milliseconds(server.call("prime_context", project="large")),
            "Resident memory, MB": resident_megabytes(home),
            "File, MB": (home / ".waggle/waggle.db").stat().st_size / 1e6,
        }
    harness.print_table(("A million messages", ""), [(k, f"{v:,.1f}") for k, v in rows.items()])


if __name__ == "__main__":
    parser = harness.arguments(__doc__)
    parser.add_argument(
        "home", type=Path, help="where the store is built, and kept. It needs 3 GB."
    )
    given = parser.parse_args()
    conversations = datasets.locomo(given.data)
    if not given.home.exists():
        build(conversations, given.home)
    asyncio.run(measure(given.command, conversations, given.home))
