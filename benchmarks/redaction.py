"""How many secrets redaction misses, how much harmless text it alters, and what it costs."""

import argparse
import json
import time
from pathlib import Path

from benchmarks import harness
from tests.text.secret_cases import cases
from waggle.text.secrets import redact, redaction

SEEDS = range(1, 21)
HOSTILE = (
    *("password=", "password is ", "key ", "login a/", "パスワードは", "| password |\n|---|\n"),
    *("a", "A1b", "a/", "://a:", "a:b@", "curl -u a", "eyJaaaaaaaaa", "!admin:" + "x7" * 99),
    *("`", "<private>", "<private>. ", "-----BEGIN PRIVATE KEY----- ", "\n "),
)
HOSTILE_CHARS = (50_000, 200_000)


def case_rows(name: str) -> list[tuple[str, str, float, int]]:
    """Each case counts once for every seed of its random characters."""
    listed = [each for seed in SEEDS for each in cases(name, seed)]
    caught = [not each.leaks_from(redact(each.text)) for each in listed if each.secrets]
    altered = [redact(each.text) != each.text for each in listed if not each.secrets]
    return [
        (name, measure, sum(outcomes) / len(outcomes), len(outcomes) // len(SEEDS))
        for measure, outcomes in (("secrets caught", caught), ("look-alikes altered", altered))
    ]


def seconds(text: str) -> float:
    started = time.process_time()
    redact(text)
    return time.process_time() - started


def main(data: Path, show: bool) -> None:
    texts = [
        message["text"]
        for path in sorted((data / "public" / "conversations").glob("*.json"))
        if ".labels" not in path.name
        for message in json.loads(path.read_text(encoding="utf-8"))["messages"]
    ]
    started = time.process_time()
    altered = [found for text in texts if (found := redaction(text)).text != text]
    cost = (time.process_time() - started) / sum(map(len, texts)) * 1e6
    rows = [row for name in ("tuning", "held-out", "later") for row in case_rows(name)]
    harness.print_table(("Cases", "Measure", "Share", "Of"), rows)
    header = ("Real messages", "Altered", "Seconds a million characters")
    harness.print_table(header, [(len(texts), len(altered), cost)])
    times = [
        (repr(each[:20]), *(seconds(each * (size // len(each))) for size in HOSTILE_CHARS))
        for each in HOSTILE
    ]
    header = ("Repeated", *(f"Seconds for {size:,} characters" for size in HOSTILE_CHARS))
    harness.print_table(header, [(t[0].replace("|", "\\|"), *t[1:]) for t in times])
    for each in altered if show else ():
        print(ascii(each.secrets + each.private))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds public/")
    parser.add_argument("--show", action="store_true", help="print what real messages lose")
    given = parser.parse_args()
    main(given.data, given.show)
