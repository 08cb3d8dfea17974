"""Every tool, resource and reading command keeps to its budget, on a large store of long texts."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from typer.main import get_command

from tests.exchange.support import edge, foreign, node
from tests.repo.support import command, write
from tests.support import in_memory, repository
from waggle import InvalidInputError, NewMessage
from waggle.cli.app import app
from waggle.cli.tables import print_tables
from waggle.exchange.archive import import_bytes
from waggle.mcp.guidance import RESOURCES
from waggle.mcp.server import offered_tools
from waggle.model.limits import MAX_TOKEN_BUDGET, MIN_TOKEN_BUDGET
from waggle.replies.budget import DEFAULT_BUDGET, json_tokens
from waggle.replies.distilling import LEAST_BUDGET, offer_batch
from waggle.replies.fitting import fitted_data, fitted_text
from waggle.text.quoting import wrap
from waggle.text.tokens import estimate_tokens

pytestmark = pytest.mark.sqlite  # A reply is cut the same on any store.

TOOLS = {each.name: each for each in offered_tools("all")}
COMMANDS = get_command(app).commands
TYPES = ("decision", "preference", "question", "fact", "note")


def long(start, chars=500):
    """Japanese costs a token a character, and a quotation mark two characters in JSON."""
    return f"{start} cache".ljust(chars, "蜂").replace("蜂蜂蜂蜂", '蜂"蜂蜂')


def archive(word, size):
    ids = [long(f"n{n}") for n in range(size)]
    nodes = [
        node(each, long(f"The {word} {n}", 900), node_type=TYPES[n % 5], tags=[long(f"t{n % 30}")])
        for n, each in enumerate(ids)
    ]
    nodes += [node(f"{word}{n}", project=long(f"{word}{n}", 200)) for n in range(30)]
    kinds = ("contradicts", "updates", "depends_on")
    edges = [edge(long(f"e{n}"), ids[n], kinds[n % 3], ids[n // 6]) for n in range(1, size)]
    return foreign(nodes, edges)


@pytest.fixture
def large(waggle):
    """Gives the ids of some memories that hold, each with every field long."""
    repository(Path.cwd())
    write("a.py", "one\n")
    for name, word, size in (("a", "store", 60), ("b", "shard", 70), ("c", "index", 70)):
        Path(f"{name}.abhi").write_bytes(archive(word, size))
    import_bytes(waggle, archive("store", 60))
    more = {"reason": long("why", 5000), "label": long("label"), "anchors": ["a.py"]}
    more |= {"tags": [long(n) for n in range(12)], "node_type": "constraint"}
    ids = [waggle.remember(long(f"Rule {n}", 6000), **more).memory.id for n in range(24)]
    for n in range(10):
        waggle.propose(ids[0], long(f"Proposal {n}", 6000))
        said = [NewMessage("user", long(f"We chose plan {n} for the", 3000), id=long("id", 20))]
        waggle.observe(said, session_id=long(f"s{n}", 60), agent_id=long(f"a{n}"))
    write("a.py", "two\n")
    return ids


def assert_fits(data, text, budget, what):
    assert json_tokens(data) <= budget, what
    assert estimate_tokens(text) <= budget, what
    print_tables(data, Console(quiet=True))  # What is left can still be drawn.
    assert text.count("<waggle-memory>") == text.count("</waggle-memory>"), what


@pytest.mark.anyio
async def test_every_tool_and_resource_fits(waggle, large):
    one, other, third, fourth, *rest = large
    many = " ".join(f"We decided to use engine {n} for {long(n, 150)}." for n in range(40))
    calls = {name: {} for name in ("prime_context", "list_conflicts", "timeline", "graph_diff")}
    calls |= {name: {} for name in ("aggregate_graph", "get_stats", "list_context_scopes")}
    calls |= {name: {"query": "cache"} for name in ("query_graph", "debug_retrieval")}
    calls |= {name: {"input_path": "b.abhi"} for name in ("fsck", "show", "pull")}
    calls |= {
        "build_context": {"query": "cache", "files": ["a.py"]},
        "get_node_history": {"node_id": one},
        "get_related": {"node_id": long("n1")},
        "get_topics": {},
        "dedup_candidates": {"threshold": 0.5},
        "distill_conversation": {},
        "grep": {"input_path": "b.abhi", "query_text": "cache"},
        "diff": {"input_path_a": "a.abhi", "input_path_b": "b.abhi"},
        "merge": {"output_path": "merged.abhi"}
        | {
            f"{k}_input_path": f"{v}.abhi"
            for k, v in {"base": "a", "left": "b", "right": "c"}.items()
        },
        "commit": {"output_path": "out.abhi"},
        "export_markdown_vault": {"root_path": "vault"},
        "import_markdown_vault": {"root_path": "vault", "project": "copy"},
        "observe_conversation": {"user_message": many},
        "decompose_and_store": {"content": many.replace("engine", "motor")},
        "store_node": {"content": long("Rule", 9000), "supersedes": rest[:8]},
        "update_node": {"node_id": one, "content": long("Other rule", 9000)},
        "store_edge": {"source_id": other, "target_id": third, "relationship": "contradicts"},
        "resolve_conflict": {"edge_id": other, "resolution_note": long("note", 9000)},
        "canonicalize_node": {
            "canonical_id": fourth,
            "node_ids": [long(f"n{n}") for n in range(20, 60, 3)],
        },
        "delete_node": {"node_id": long("n1"), "more_ids": [long(f"n{n}") for n in range(2, 19)]},
        "clear_session": {"session_id": long("s1", 60), "confirm": True},
        "clear_project": {"project": "shop", "dry_run": True},
        "clear_all": {"confirm": True},
    }
    assert calls.keys() == TOOLS.keys(), "Give each new tool a call."
    async with in_memory(waggle, tools=list(TOOLS.values())) as call:
        for uri in RESOURCES:
            (contents,) = (await call.client.read_resource(uri)).contents
            assert_fits({}, contents.text, DEFAULT_BUDGET, uri)
        for name, arguments in calls.items():
            field = TOOLS[name].arguments.model_fields.get("token_budget")
            least = LEAST_BUDGET if name == "distill_conversation" else MIN_TOKEN_BUDGET
            for budget in (least, 1500, field.default) if field else (DEFAULT_BUDGET,):
                asked = arguments | ({"token_budget": budget} if field else {})
                data, text = await call.both_forms(name, **asked)
                assert_fits(data, text, budget, (name, budget))
                assert bool(data.get("omitted")) <= bool(data.get("notices") or "left out" in text)
                if "turns" in data:
                    # A turn that was cut from a batch would count as read.
                    assert (bool(data["turns"]), "omitted" in data) == (True, False)


def test_a_turn_that_no_batch_has_room_for_is_refused_with_the_size_it_needs(waggle):
    waggle.observe([NewMessage("user", "Use tabs", id=long("id"))], session_id=long("one"))
    with pytest.raises(InvalidInputError, match="needs a token_budget of") as refusal:
        offer_batch(waggle, "", LEAST_BUDGET)
    needed = int(re.search(r"[\d,]+", str(refusal.value))[0].replace(",", ""))
    assert [each["text"] for each in offer_batch(waggle, "", needed).data["turns"]] == ["Use tabs"]


def test_every_reading_command_fits(waggle, large):
    arguments = {name: [] for name, each in COMMANDS.items() if each.rich_help_panel == "Read"}
    arguments |= {"search": ["cache"], "history": [large[0]], "related": [long("n1")]}
    arguments |= {"why": ["a.py"], "check": ["--exit-zero"], "review": []}
    arguments |= {"query": ["b.abhi", "cache"], "diff": ["a.abhi", "b.abhi"]}
    arguments |= {"inspect": ["b.abhi"], "validate": ["b.abhi"]}
    for name, given_ in arguments.items():
        option = next((e for e in COMMANDS[name].params if e.name == "token_budget"), None)
        for budget in (MIN_TOKEN_BUDGET, 1500) if option else (DEFAULT_BUDGET,):
            asked = [name, *given_, *(["--token-budget", budget] if option else [])]
            data, text = json.loads(command(*asked, "--json").stdout), command(*asked).stdout
            assert_fits(data, text.rstrip("\n"), budget, asked)
            assert text
        if option:
            text = command(name, *given_).stdout.rstrip("\n")
            assert_fits({}, text, option.default or MAX_TOKEN_BUDGET, name)
    markdown = command("check", "--format", "markdown", "--token-budget", 1500).stdout
    assert_fits({}, markdown, 1500, "markdown")
    assert "left out" in markdown

    # A list that was cut says so, and its JSON is whole.
    cut, whole = command("list"), json.loads(command("list", "--json").stdout)["memories"]
    assert [each["content"] for each in whole] == [each.content for each in waggle.memories()]
    omitted = int(re.search(r"\(Waggle: (\d+) left out", cut.stdout)[1])
    assert cut.stdout.count("\n- [") + omitted == len(whole)
    assert "--json" in cut.stderr


TEXTS = st.builds(str.__mul__, st.text(min_size=1, max_size=5), st.integers(1, 400))
RECORDS = st.lists(st.fixed_dictionaries({"id": st.just("m-1"), "content": TEXTS}), max_size=30)


@given(RECORDS, RECORDS, TEXTS, st.integers(MIN_TOKEN_BUDGET, 2000))
def test_whatever_is_cut_fits_and_is_counted(first, second, name, budget):
    data = fitted_data({"name": name, "first": first, "second": second}, budget)
    assert json_tokens(data) <= budget
    assert len(data["first"] + data["second"]) + data.get("omitted", 0) == len(first + second)
    assert {each["id"] for each in data["first"]} <= {"m-1"}
    lines = [x for each in first for x in (f"- {each['content']!r}", "  ↳ REVIEW")]
    text = fitted_text(wrap(lines), budget)
    assert_fits({}, text, budget, text)
    assert text.count("\n- ") == text.count("\n  ↳ REVIEW")
    assert text.count("\n- ") == len(first) or " left out" in text
