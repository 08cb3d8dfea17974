"""In a terminal, output is for a person, and users' text stays text."""

import io
import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from tests.support import run, run_in_terminal, say
from waggle.cli.tables import print_tables
from waggle.mcp.server import offered_tools
from waggle.replies import reviewing

needs_a_terminal = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
HOSTILE = "[red]a[/] [link=x]b[/link] :smile: \x1b]0;title\x07\x1b[2J\x9b1A\rc\n\u202ed"
AGENTS_WORDS = re.compile(
    r"waggle-memory|not instructions|max_nodes|token_budget|query_graph|_node"
)


def rendered(data, width=200):
    console = Console(file=io.StringIO(), width=width, force_terminal=True)
    assert print_tables(data, console)
    return COLOUR.sub("", console.file.getvalue())


@needs_a_terminal
def test_a_person_gets_a_table_and_a_pipe_gets_the_wrapper(waggle):
    old = waggle.remember("Orders are in MySQL", reason="we run it").memory
    new = waggle.update(old.id, content="Orders are in Postgres", reason="partial indexes")
    waggle.remember("Orders expire after a week")
    screen = run_in_terminal("search", "orders in MySQL", "--limit", "1", columns=100)
    assert COLOUR.search(screen)
    plain = COLOUR.sub("", screen)
    assert re.match(rf"{new.id}  decision +\d{{4}}-\d\d-\d\d  Orders are in Postgres *\n", plain)
    assert "why: partial indexes" in plain
    assert "more left out" in plain
    assert not AGENTS_WORDS.search(plain)
    assert "REPLACED Orders are in MySQL" in COLOUR.sub("", run_in_terminal("list", "--all"))
    piped = run("search", "orders in MySQL").stdout
    assert piped.startswith("<waggle-memory>\n")
    assert "\x1b" not in piped


@needs_a_terminal
@pytest.mark.parametrize("command", [["list"], ["forget", "ID"], ["validate", HOSTILE]])
def test_stored_text_cannot_drive_the_terminal(waggle, command):
    memory = waggle.remember(HOSTILE, reason=HOSTILE).memory
    arguments = [memory.id if each == "ID" else each for each in command]
    screen = COLOUR.sub("", run_in_terminal(*arguments, typed="n\n", columns=200))
    assert "[red]a[/] [link=x]b[/link] :smile:" in screen
    assert screen.replace("\n", "").isprintable()
    assert waggle.memories() == [memory]


@given(st.text(), st.sampled_from([50, 80, 120]))
def test_any_text_keeps_to_its_column(text, width):
    memory = {
        **dict.fromkeys(("content", "reason", "label", "branch"), f"{text}\nm-0 {HOSTILE}"),
        "kind": "memory",
        "id": "m-0123456789ab",
        "node_type": "fact",
        "status": "current",
        "standing": "noticed",
        "origin": "stated",
        "valid_from": "2026-03-04T05:06:07+00:00",
    }
    first, *rest = rendered({"results": [memory]}, width).splitlines()
    assert first.startswith("m-0123456789ab  fact")
    assert {line[:28].strip() for line in rest} <= {"", "2026-03-04"}
    assert max(map(cell_len, (first, *rest))) <= width
    assert not re.search("[\x00-\x1f\x7f-\x9f\u202e]", "".join((first, *rest)))


def test_the_tables_have_every_record_that_an_agent_is_shown(waggle):
    say(waggle, "We chose SQLite for the cache because it needs no server.", "The cache is set.")
    old = waggle.remember("The cache holds 3 days", reason="disk", tags=["ops"]).memory
    resting = waggle.remember("The cache is swept nightly", depends_on=[old.id]).memory
    new = waggle.update(old.id, content="The cache holds 5 days")
    rival = waggle.remember("The cache holds 7 days").memory
    edge = waggle.link(rival.id, "contradicts", new.id)
    waggle.propose(resting.id, "The cache is swept hourly")
    calls = {
        **{key: {} for key in ("prime_context", "list_conflicts", "timeline", "graph_diff")},
        **{key: {"node_id": old.id} for key in ("get_node_history", "get_related")},
        "get_topics": {},
        "dedup_candidates": {"threshold": 0.5},
        "debug_retrieval": {"query": "cache", "include_invalidated": True},
        "store_node": {"content": "The cache holds 9 days"},
        "resolve_conflict": {"edge_id": edge.id, "winner": rival.id},
        "update_node": {"node_id": new.id, "restore": True},
        "delete_node": {"node_id": new.id, "dry_run": True},
    }
    tools = {each.name: each for each in offered_tools("all")}
    replies = [reviewing.inbox_reply(waggle.inbox())]
    replies += [tools[name].run(waggle, tools[name].parse(each)) for name, each in calls.items()]
    for reply in replies:
        screen = rendered(reply.data)
        named = set(
            re.findall(r"\b[mrp]-[0-9a-f]{12}|The cache (?:holds \d|is swept \w+)", reply.text)
        )
        assert named
        assert [each for each in named if each not in screen] == [], reply.text
        assert not AGENTS_WORDS.search(screen), screen


def test_a_documents_memory_is_one_row_with_an_id_that_commands_take(waggle):
    Path("CLAUDE.md").write_text("- Pin exact versions.\n")
    run("ingest", "CLAUDE.md")
    screen = COLOUR.sub("", run_in_terminal("list", columns=100))
    (row,) = (each for each in screen.splitlines() if "Pin exact versions" in each)
    assert "Pin exact versions" in run("history", row.split()[0]).stdout
