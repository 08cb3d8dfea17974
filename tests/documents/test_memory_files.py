"""What other tools keep as memory."""

import json
import re
from pathlib import Path

from tests.clients.support import added
from tests.documents.support import by_start, contents, ingest
from tests.repo.support import command, write
from tests.support import repository
from waggle.exchange.documents.kinds import is_document

TOPIC = """---
name: Real database in tests
description: No mocks
metadata:
  type: feedback
---
Integration tests hit a real database.

**Why:** a mock hid a broken migration.

**How to apply:** start the container first.
"""


def claudes_memory(folder):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
    memory = Path.home() / ".claude" / "projects" / slug / "memory"
    index = "# Memory\n\n- [Tests](feedback_tests.md) — no mocks\n- Staging sleeps at night\n"
    write(memory / "MEMORY.md", index)
    write(memory / "feedback_tests.md", TOPIC)
    return memory


def test_an_index_brings_its_topic_files(waggle):
    memory = claudes_memory(repository(Path.cwd()))
    assert ingest({}, memory / "MEMORY.md")["files"] == 2
    rule = by_start(waggle, "Integration")
    assert contents(waggle) == [rule.content, "Staging sleeps at night."]
    assert rule.content.endswith("a real database. How to apply: start the container first.")
    assert (rule.node_type, rule.reason) == ("preference", "a mock hid a broken migration.")
    write(memory / "debugging.md", "# Flaky login\n\n- The clock drifts\n")
    assert ingest({}, memory)["memories"] == 1
    assert "Flaky login: The clock drifts." in contents(waggle)


def test_each_projects_memory_goes_to_that_project(waggle, tmp_path):
    repository(Path.cwd())
    claudes_memory(other := repository(tmp_path / "my.other-app"))
    claudes_memory("/nowhere/at/all")
    report = ingest({}, Path.home() / ".claude" / "projects")
    assert [each.name for each in waggle.projects()] == [other.name]
    assert {each["reason"][-15:] for each in report["skipped"]} == {"Give --project."}


def test_a_memory_bank_and_its_state_of_work(waggle):
    files = {
        "memory-bank/systemPatterns.md": "# Patterns\n\n- Services talk through events\n",
        "memory-bank/activeContext.md": "# Now\n\n- Fix the cart button\n",
    }
    ingest(files, "memory-bank")
    assert contents(waggle) == [
        "Now: Fix the cart button.",
        "Patterns: Services talk through events.",
    ]
    brief = command("brief").stdout
    assert "events" in brief
    assert "cart" not in brief


def test_the_reference_servers_graph(waggle):
    def graph(*seen):
        rows = [
            {"type": "entity", "name": "Ledger", "entityType": "service", "observations": seen},
            {"type": "entity", "name": "Postgres", "entityType": "database", "observations": []},
            {"type": "relation", "from": "Ledger", "to": "Postgres", "relationType": "writes_to"},
        ]
        return ingest({"memory.jsonl": "\n".join([*map(json.dumps, rows), "{broken"])})

    assert graph("Times out after 5 s", "Owned by finance")["parts_passed_over"][0]["line"] == 4
    graph("Times out after 9 s", "Owned by finance")
    assert contents(waggle) == [
        "Ledger writes to Postgres.",
        "Ledger: Owned by finance.",
        "Ledger: Times out after 9 s.",
        "Postgres (database).",
    ]


def test_claude_codes_brief_has_the_topic_files_and_not_the_index():
    ingest({}, claudes_memory(repository(Path.cwd())))
    own, other = added("start"), added("start", client="codex", session="two")
    assert ["real database" in own, "Staging" in own, "Staging" in other] == [True, False, True]


def test_a_transcript_that_calls_the_reference_server_is_no_graph():
    call = {"type": "assistant", "input": {"entities": [{"name": "A", "entityType": "b"}]}}
    write("session.jsonl", json.dumps(call))
    write("memory.jsonl", '{broken\n{"name": "A", "entityType": "b", "observations": []}')
    assert [is_document(Path(f"{each}.jsonl")) for each in ("session", "memory")] == [False, True]
