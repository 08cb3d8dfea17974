"""Many decisions in one file."""

from pathlib import Path

import pytest

from tests.documents.support import by_start, contents, ingest

LOG = """
# Decisions

What we settled, oldest first.

{h} {0}Store orders in SQLite

{1}It needs no server.

{h} {2}Send mail with Postmark

{3}Finance has an account.

{h} {4}Store orders in Postgres

{5}Writers block each other.
"""
FORMS = {
    "numbers": ("1. ", "", "2. ", "", "3. ", "Supersedes #1.\n\n"),
    "ADR": (
        "ADR-001: ",
        "",
        "ADR-002: ",
        "",
        "ADR-003: ",
        "Status: Accepted, supersedes ADR-001\n",
    ),
    "ids": ("D-1 — ", "**Status:** Superseded by D-3\n\n", "D-2 — ", "", "D-3 — ", ""),
    "dates": (
        *("2026-01-05: ", "", "[2026-02-01] - ", "", "2026-03-09 — "),
        "This replaces the 2026-01-05 decision.\n\n",
    ),
    "title": ("", "", "", "", "", 'Supersedes "Store orders in SQLite".\n\n'),
    "link": ("", "", "", "", "", "- Supersedes: [Store orders in SQLite](#store-orders)\n\n"),
    "sections": (
        *("1. ", "#### Status\n\nAccepted\n\n#### Decision\n\n", "2. ", "#### Decision\n\n", "3. "),
        "#### Status\n\nAccepted. Supersedes 1\n\n#### Decision\n\n",
    ),
}


@pytest.mark.parametrize("heading", ["##", "###"])
@pytest.mark.parametrize("form", FORMS)
def test_three_entries_arrive_linked(waggle, form, heading):
    text = LOG.format(*FORMS[form], h=heading)
    assert not ingest({"DECISIONS.md": text})["notices"]
    first, third = (by_start(waggle, f"Store orders in {each}.") for each in ("SQLite", "Postgres"))
    assert first.superseded_by == (third.id,)
    assert third.content.endswith("Writers block each other.")
    assert contents(waggle) == ["Send mail with Postmark. Finance has an account.", third.content]
    again = ingest({"DECISIONS.md": text})
    assert (again["memories"], again["superseded"]) == (0, 0)


def test_a_log_follows_its_edits(waggle):
    text = LOG.format(*FORMS["numbers"], h="##")
    ingest({"DECISIONS.md": text})
    edited = text.replace("It needs no server", "One file is enough").replace("Finance", "Sales")
    assert ingest({"DECISIONS.md": edited})["memories"] == 2
    assert [each[:24] for each in contents(waggle)] == [
        "Send mail with Postmark.",
        "Store orders in Postgres",
    ]
    ingest({"DECISIONS.md": edited.partition("## 3.")[0]})
    assert contents(waggle) == [
        "Send mail with Postmark. Sales has an account.",
        "Store orders in SQLite. One file is enough.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "## Decision\n\n* 2026-01-05 10:00:00 - Use Redis\n* 2026-02-01 - Use Vite\n\n"
        "## Rationale\n\n* It is there\n* It is fast\n\n## Implementation Details\n\n* None\n",
        "## Decision\n\n[2026-01-05] Use Redis\n\n## Rationale\n\nIt is there\n\n"
        "## Decision: Use Vite\n\n## Rationale\n\nIt is fast\n",
        "* **[2026-01-05 10:00:00] - Decision:** Use Redis\n  * **Rationale:** It is\n    there\n"
        "* **[2026-02-01 09:00:00] - Decision:** Use Vite\n  * **Rationale:** It is fast\n"
        "* **[YYYY-MM-DD] - Decision:** [Summary]\n",
        "[2026-01-05 10:00:00] - Use Redis\nRationale: It is there\n\n"
        "[2026-02-01 09:00:00] - Use Vite\n\n- Rationale: It is fast\n",
        "| # | Date | Decision | Why |\n|-|-|-|-|\n| 1 | 2026-01-05 | Use Redis | It is there |\n"
        "| 2 | 2026-02-01 | Use Vite | It is fast |\n",
        "## 2026-01-05\n\n### Use Redis\n\nWhy: It is there\n\n"
        "## 2026-02-01\n\n### Use Vite\n\nWhy: It is fast\n",
        "## 2026-01-05\n\n**Decision:** Use Redis\n**Why:** It is there\n\n"
        "## 2026-02-01\n\n- Decision: Use Vite\n- Why: It is fast\n",
        "## Decision\n\n* 2026-01-05 - Use Redis\n\n## Rationale\n\n* It is there\n\n"
        "## Implementation Details\n\n* None\n\n[2026-02-01 09:00:00] - Use Vite\nWhy: "
        "It is fast\n",
    ],
)
def test_a_memory_banks_log_in_its_many_forms(waggle, text):
    top = "# Decision Log\n\nDecisions.\n2026-01-01 - Log of updates made.\n\n*\n\n"
    ingest({"memory-bank/decisionLog.md": top + text})
    assert sorted((m.node_type, m.content.rstrip("."), m.reason) for m in waggle.memories()) == [
        ("decision", "Use Redis", "It is there."),
        ("decision", "Use Vite", "It is fast."),
    ]
    assert str(by_start(waggle, "Use Redis").valid_from.date()) == "2026-01-05"


@pytest.mark.parametrize(
    "text",
    [
        "## Use Redis (rejected)\n\nIt is there.\n\n## Use Vite\n",
        "## [Superseded] Use Redis\n\n## Use Vite\n",
        "## ~~Use Redis~~\n\nIt is there.\n\n## Use Vite\n",
        "## 1. ~~Use Redis~~\n\nIt is there.\n\n## 2. Use Vite\n",
        "## Active\n\n- Use Vite\n\n## Rejected ideas\n\n- Use Redis\n",
        "## Current decisions\n\n### Use Vite\n\n## Superseded decisions\n\n### Use Redis\n",
        "- Use Vite\n- Use Redis (superseded by the next line)\n",
        "| Decision | Status |\n|-|-|\n| Use Redis | Proposed |\n| Use Vite | Accepted |\n",
        "- [Use Redis](adr/0001.md)\n- Use Vite\n",
    ],
)
def test_an_entry_that_does_not_hold_is_no_decision(waggle, text):
    ingest({"docs/decisions.md": f"# Decisions\n\n{text}"})
    assert [m.content for m in waggle.memories() if m.node_type == "decision"] == ["Use Vite"]


def test_a_reference_that_is_not_found_is_said():
    log = "## Use Redis\n\n## Use Vite\n\nSupersedes: the bundler choice\n"
    assert "not found" in ingest({"DECISIONS.md": log})["notices"][0]


def test_a_log_under_another_name_and_a_record_under_a_logs_name(waggle):
    entry = "## ADR-{}: Use {}\n\nStatus: Accepted\n\n"
    files = {
        "ARCHITECTURE.md": f"# Shop\n\n## Parts\n\nTwo.\n\n{entry.format(1, 'Redis')}"
        + entry.format(2, "Vite"),
        "decision.md": "# Mail\n\nStatus: Accepted\n\n## Decision\n\nUse Postmark.",
        "plan.md": "# Plan\n\n## Login\n\nStatus: Done\n\n## Cart\n\nStatus: Open\n",
    }
    assert [Path(each).name for each in ingest(files, ".")["passed_over"]] == ["plan.md"]
    assert contents(waggle) == ["Mail. Use Postmark.", "Use Redis", "Use Vite"]
