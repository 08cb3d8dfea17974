"""Times export and import as the store grows: python -m benchmarks.exchange [RECORDS...]"""

import random
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from waggle import Settings, Waggle
from waggle.engine.transfer.bundle import Bundle
from waggle.engine.transfer.exporter import Selection
from waggle.exchange.archive import export_bytes, import_bytes, write_archive
from waggle.model.records import Evidence, Memory, Message, Project, Relation

START = datetime(2026, 1, 1, tzinfo=UTC)


def synthetic(records):
    """Two fifths messages, two fifths memories that quote them, and a fifth relations."""
    chance, words = random.Random(0), [f"word{number}" for number in range(5000)]
    messages, memories, relations = [], [], []
    for n in range(records * 2 // 5):
        at, session = START + timedelta(minutes=n), f"s{n // 50}"
        text = f"We use {' '.join(chance.sample(words, 12))}."
        messages.append(Message("p", session, f"t{n}", "user", text, at))
        quote = Evidence(session, f"t{n}", 0, len(text), text, "user", at)
        memories.append(Memory(f"m{n}", "p", "fact", text, "captured", at, at, evidence=(quote,)))
        if n % 2:
            kind = "updates" if n % 10 == 1 else "depends_on"
            relations.append(Relation(f"r{n}", "p", f"m{n}", f"m{n - 1}", kind, at))
    return Bundle([Project("p", "p", START)], memories, messages, relations)


def seconds(work, *arguments):
    """Processor time, which other work on the machine disturbs least."""
    began = time.process_time()
    work(*arguments)
    return f"{time.process_time() - began:.1f} s"


def main():
    print("| Records | File | Import | Import again | Export |\n|---|---|---|---|---|")
    for records in map(int, sys.argv[1:] or (10_000, 100_000)):
        data = write_archive(synthetic(records)).data
        with tempfile.TemporaryDirectory() as folder:
            settings = Settings(db_path=Path(folder, "store.db"), model="deterministic")
            with Waggle(settings) as waggle:
                times = [seconds(import_bytes, waggle, data) for _ in range(2)]
                times.append(seconds(export_bytes, waggle, Selection("p")))
        print(f"| {records:,} | {len(data) / 1e6:.1f} MB | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
