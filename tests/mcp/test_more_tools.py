from pathlib import Path

import pytest

from tests.exchange.support import contents, exported, fill, open_at, quoted
from tests.support import files_holding, in_memory, over_stdio, run, run_json, statuses
from waggle.engine.transfer.exporter import Selection
from waggle.engine.transfer.import_plan import Policy
from waggle.exchange.archive import import_bytes
from waggle.exchange.vault import export_vault, import_vault
from waggle.mcp.server import offered_tools
from waggle.model.errors import InvalidInputError

pytestmark = pytest.mark.anyio
ALL = offered_tools("all")


def said(records):
    return [each["content"] for each in records]


async def test_the_views(waggle):
    fill(waggle)
    one = waggle.remember("Invoices are stored in Postgres", tags=["db"]).memory
    two = quoted(waggle, "The invoices are stored in Postgres", depends_on=[one.id])
    async with in_memory(waggle, tools=ALL) as call:
        assert two.content in said((await call("get_related", node_id=one.id))["nodes"])
        assert said((await call("timeline", limit=1))["items"]) == [two.content]
        assert said((await call("graph_diff", since="1h"))["updated_nodes"]) == ["Retry limit is 3"]
        assert said((await call("aggregate_graph", tags=["db"]))["nodes"]) == [one.content]
        assert (await call("list_context_scopes"))["projects"] == ["blog", "shop"]
        assert "Deploy" in [each["label"] for each in (await call("get_topics"))["clusters"]]
        assert (await call("debug_retrieval", query="invoices"))["results"][0]["explanation"]
        pairs = (await call("dedup_candidates", threshold=0.7))["pairs"]
        assert {each["id"] for each in pairs[0]["nodes"]} == {one.id, two.id}
        merged = await call("canonicalize_node", canonical_id=one.id, node_ids=[two.id])
        assert merged["canonical_node"]["message_ids"] == list(two.message_ids)
        assert (await call("get_stats"))["status_breakdown"]["superseded"] == 2


async def test_clearing_needs_confirmation_erases_and_outlasts_an_import(waggle, home):
    fill(waggle)
    quoted(waggle, "Zebras host it", "Okapis said: {}", session_id="zoo")
    data = exported(waggle)
    async with in_memory(waggle, tools=ALL) as call:
        assert "confirm" in await call.error("clear_session", session_id="zoo")
        assert "empty" in await call.error("clear_session", session_id="", confirm=True)
        assert (await call("clear_session", session_id="zoo", confirm=True))["deleted_nodes"] == 1
        import_bytes(waggle, data)
        assert not files_holding(home, "kapi") + files_holding(home, "Zebra")
        await call("clear_project", project="shop", confirm=True)
        assert (await call("list_context_scopes"))["projects"] == ["blog"]
        assert not waggle.search("Retry limit").results
        await call("clear_all", confirm=True)
    import_bytes(waggle, data)
    assert not any(contents(waggle))
    import_bytes(waggle, data, Policy(restore_deleted=True))
    assert exported(waggle) == data


async def test_file_tools_are_opt_in_and_never_remote(waggle):
    waggle.remember("Builds use Ninja")
    async with over_stdio(WAGGLE_TOOLS="all") as call:
        await call("commit", output_path="a.abhi")
        assert (await call("fsck", input_path="a.abhi"))["valid"]
        assert (await call("pull", input_path="a.abhi"))["nodes_unchanged"] == 1
        assert (await call("grep", input_path="a.abhi", query_text="ninja"))["node_count"] == 1
        Path("notes").write_text("mine")
        assert "exists" in await call.error("commit", output_path="notes")
    remote = offered_tools("all", files=False)
    assert not [n for each in remote for n in each.arguments.model_fields if "path" in n]


def test_a_vault_comes_back_with_its_edits(waggle, tmp_path):
    fill(waggle)
    root = tmp_path / "vault"
    export_vault(waggle, root, Selection())
    with open_at(tmp_path / "other.db") as other:
        import_vault(other, root, "", Policy())
        assert statuses(other) == statuses(waggle)

    (note,) = root.glob("decision/Retry*")
    for before, after in (("is 5\n", "is 6\n"), ("is 6\n", "is 8\n")):
        text = note.read_text(encoding="utf-8").replace(before, after)
        note.write_text(text, encoding="utf-8-sig", newline="\r\n")
        with pytest.raises(InvalidInputError, match="was edited"):
            export_vault(waggle, root, Selection())
        note.write_text(text, encoding="utf-8", newline="\r\n")
        (root / "Idea.md").write_text("---\nType: Goal\n---\nShip in spring\n")
        import_vault(waggle, root, "", Policy())
    assert not any(import_vault(waggle, root, "", Policy()).added.values())
    holding = {each.content: each for each in waggle.memories()}
    assert [each for each in holding if "Retry" in each] == ["Retry limit is 8"]
    assert holding["Ship in spring"].node_type == "goal"
    export_vault(waggle, root, Selection())
    assert len(list(root.glob("history/Retry*"))) == 3


def test_the_commands(waggle):
    waggle.remember("Builds use Ninja")
    assert "Ninja" in run("changes", "--since", "7d").stdout
    assert "--yes" in run("clear-project", check=False, stdin="").stderr
    assert run_json("clear-project", "--yes")["deleted_nodes"] == 1
