"""One scenario, on a laptop's own store and through a server, says the same in both."""

import json
import random
import re
from difflib import unified_diff
from pathlib import Path

from tests.clients.support import added, command, turn, write
from tests.exchange.support import contents
from tests.support import git
from tests.team.laptops import Laptop, as_json, office, transcript, unhurried, wire
from tests.web.fuzzing import ODD_VALUES, SECRET, TIMES

__all__ = ["office", "unhurried", "wire"]

_ID = re.compile(r"\b(?:[mrptbch])-[0-9a-f]{6,16}\b")
_VARYING = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z]*|version\W+\w{8}|sha256:\w+")


def scenario(laptop):
    """Yields each step's name and what it printed."""

    def step(*arguments, stdin=None):
        done = command(*arguments, stdin=stdin)
        return " ".join(map(str, arguments)), f"{done.exit_code} {done.stdout}"

    def opened(path, session):
        return added("file", session=session, tool_name="Read", tool_input={"file_path": path})

    past = [("We chose Stripe for payments.", "Noted."), ("Fix the typo.", "Fixed.")]
    yield step("ingest", transcript(laptop.home / "past.jsonl", laptop.clone, *past))
    yield step("ingest", "AGENTS.md", "docs/adr")
    yield step("ingest", "AGENTS.md", "docs/adr", laptop.home / "past.jsonl")
    size = as_json("remember", "The cache holds 100 entries", "--anchor", "src/cache.py:2")["id"]
    yield step("remember", "Tests use vitest", "--applies-to", "./apps/web")
    yield step("remember", "In all my projects, always use British spelling.")
    turn("We chose SQLite for the cache in cache.py because it needs no daemon.")
    turn("Add a CSV export to the invoices page.", "The export writes one row for each invoice.")
    yield "start", str(sorted(re.findall(r"(?m)^- \[\w+ \S+ (.*)", added("start", session="two"))))
    yield "handoff", json.dumps(as_json("brief")["handoffs"])
    yield "file", opened("src/cache.py", "three") + opened("apps/web/main.ts", "three")
    yield step("why", Path("src/cache.py:2").absolute(), "apps/web", "nothing.py")
    yield step("check")

    write(Path("src/cache.py"), "import sqlite3\nSIZE = 500\nTTL = 60\n")
    git(".", "mv", "src/cache.py", "src/store.py")
    yield step("why", "src/store.py")
    yield "file, moved", opened("src/store.py", "four")
    yield step("check")
    yield step("check", "--since", "HEAD", "--format", "markdown")
    yield step("search", "cache entries", "--mode", "graph")
    yield step("confirm", size)
    yield step("check")

    git(".", "checkout", "-b", "spike")
    git(".", "commit", "-am", "Grow the cache")
    yield step("correct", size, "The cache holds 500 entries")
    git(".", "checkout", "-")
    yield step("history", size)

    batch = as_json("distill", "--next")
    asked = next(each["id"] for each in batch["turns"] if "CSV" in each["text"])
    written = {"content": "Invoices export as CSV.", "node_type": "goal", "message_ids": [asked]}
    written |= {"anchors": [str(Path("apps/web/main.ts:1").absolute())], "applies_to": ["./apps"]}
    answer = {"batch": batch["batch"], "memories": [written, written | {"anchors": ["/etc/x"]}]}
    distilled = json.loads(
        command("distill", "--answer", "-", "--json", stdin=json.dumps(answer)).stdout
    )
    yield "distill", json.dumps([distilled["stored"], [e["index"] for e in distilled["refused"]]])
    yield step("review")
    goal = distilled["stored"][0]["id"]
    for verdict in ("pin", "dismiss", "keep", "undo"):
        yield step(verdict, goal)
    yield step("list", "--all")
    yield step("instructions", "--write", "NOTES.md")
    yield "written", Path("NOTES.md").read_text()
    yield step("sync", "--leave-out", goal)
    yield step("sync", "--yes")
    write(Path(".waggle/memories/logs.md"), "Logs are kept for a week.\n")
    write(Path(".waggle/memories/bad.md"), "---\ntype: nonsense\n---\nText\n")
    yield step("sync", "--yes")
    yield step("topics")
    yield step("export", "all.abhi")
    yield step("export-markdown-vault", "vault")
    yield step(
        "forget", next(m["id"] for m in as_json("list")["memories"] if "vitest" in m["content"])
    )
    yield step("clear-project", "--yes")
    yield step("import", "all.abhi", "--restore-deleted")
    yield step("import-markdown-vault", "vault", "--project", ".")
    yield step("list", "--all")


def story(laptop):
    with laptop():
        steps = [f"$ {name}\n{printed}" for name, printed in scenario(laptop)]
    text = _VARYING.sub("…", "\n".join(steps).replace(str(laptop.home), "~"))
    numbers = {}
    return _ID.sub(lambda found: f"#{numbers.setdefault(found[0], len(numbers))}", text)


def spoiled(value, chance):
    """A copy of a JSON value with one part, at any depth, replaced by an odd one."""
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.1:
        return chance.choice([*ODD_VALUES, *TIMES, "2026-01-01T00:00:00", f"password={SECRET}"])
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy = value.copy()
    copy[key] = spoiled(value[key], chance)
    return copy


def test_a_spoiled_call_gets_a_clear_error_and_keeps_no_secret(office, wire, tmp_path):
    team, *_ = office()
    key, chance = team.key(), random.Random(1)
    story(Laptop(tmp_path / "joined", team, key))
    sent = [each.split(" ", 1) for each in wire if "/api/laptop/" in each and "/parts/" not in each]
    for address, body in sent * 4:
        content = json.dumps(spoiled(json.loads(body), chance))
        reply = team.request(
            key, "POST", address, {"Content-Type": "application/json"}, content=content
        )
        assert reply.status_code in (200, 400, 404, 409, 413), (address, content)
    assert SECRET not in repr(contents(team.tenants.open("acme")))


def test_a_server_changes_nothing_that_a_person_or_an_agent_sees(office, tmp_path):
    team, *_ = office()
    through = story(Laptop(tmp_path / "joined", team, team.key(name="command line")))
    alone = story(Laptop(tmp_path / "alone"))
    assert not (differences := "\n".join(unified_diff(alone.split("\n"), through.split("\n")))), (
        differences
    )
    for proof in ("src/store.py", "changed", "RabbitMQ", "CSV export", "spike", "NOTES.md"):
        assert proof in through
