import json

import pytest

from tests.support import in_memory
from waggle.text.tokens import estimate_tokens

pytestmark = pytest.mark.anyio

TWELVE = """prime_context query_graph observe_conversation build_context store_node update_node
delete_node store_edge get_node_history list_conflicts resolve_conflict distill_conversation"""


@pytest.fixture
async def call(waggle):
    async with in_memory(waggle) as tools:
        yield tools


async def test_twelve_annotated_tools_fit_twelve_kilobytes(call):
    listed = await call.client.list_tools()
    assert [each.name for each in listed.tools] == TWELVE.split()
    assert (
        len(json.dumps(listed.model_dump(mode="json", by_alias=True, exclude_none=True))) < 12_000
    )
    assert all(each.annotations.open_world_hint is False for each in listed.tools)
    assert [each.name for each in listed.tools if each.annotations.destructive_hint] == [
        "delete_node"
    ]


async def test_each_tool_gives_its_answer_as_data_and_as_text(call):
    old = await call("store_node", content="Orders live in MySQL", reason="the team runs it")
    new = await call("store_node", content="Orders live in Postgres")
    assert [each["id"] for each in new["may_replace"]] == [old["id"]]
    edge = await call(
        "store_edge", source_id=new["id"], target_id=old["id"], relationship="contradicts"
    )
    for tool, arguments in (
        ("list_conflicts", {}),
        ("prime_context", {}),
        ("build_context", {"query": "orders"}),
    ):
        data, text = await call.both_forms(tool, **arguments)
        assert all(
            part in form for part in (edge["id"], "the team runs it") for form in (str(data), text)
        )
    settled = await call("resolve_conflict", edge_id=edge["id"], winner=new["id"])
    assert (settled["resolved"], settled["target_node"]["status"]) == (True, "superseded")

    history, text = await call.both_forms("get_node_history", node_id=new["id"])
    assert (history["node"]["supersedes"], history["related_nodes"][0]["id"]) == (
        [old["id"]],
        old["id"],
    )
    assert "HISTORY" in next(line for line in text.splitlines() if "MySQL" in line)
    for tool, arguments in (
        ("prime_context", {}),
        ("build_context", {"query": "MySQL orders"}),
        ("query_graph", {"query": "MySQL orders"}),
    ):
        answer = str(await call.both_forms(tool, **arguments))
        assert "Postgres" in answer
        assert "MySQL" not in answer
    assert (await call("update_node", node_id=old["id"], restore=True))["status"] == "disputed"
    assert (await call("delete_node", node_id=old["id"]))["id"] == old["id"]


async def test_arguments_sent_as_json_text_give_the_same_result(call):
    stored = await call(
        "store_node", content='{"k":1}', tags='["db","ops"]', reason=None, node_type="Note"
    )
    assert (stored["content"], stored["tags"], stored["node_type"]) == (
        '{"k":1}',
        ["db", "ops"],
        "note",
    )
    native = await call("query_graph", query="db", max_nodes=5, include_invalidated=False)
    assert (
        await call("query_graph", query="db", max_nodes="5", include_invalidated="false") == native
    )
    message = json.dumps({"role": "user", "text": "hi", "id": 7})
    assert (await call("observe_conversation", messages=f"[{message}]"))["stored_messages"] == 1
    assert (await call("observe_conversation", messages=[message]))["repeated_messages"] == 1
    assert "tags" in await call.error("store_node", content="x", tags="[db")


async def test_an_argument_may_be_empty_but_not_unknown(call):
    scope = {"project": "", "agent_id": "", "session_id": ""}
    await call("store_node", label="a", content="zebra", node_type="fact", tags=[], **scope)
    assert (await call("query_graph", query="zebra", as_of="", **scope))["results"]
    refusal = await call.error("build_context", query="zebra", max_subqueries=6)
    assert "max_subqueries" in refusal
    assert "It takes query, project, files, token_budget" in refusal


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("store_node", {}, "content: Field required"),
        ("store_node", {"content": 5}, "content: Input should be a valid string"),
        ("store_node", {"content": "  "}, "content is empty"),
        ("store_node", {"content": "x" * 2_000_000}, "limit is 1,000,000"),
        ("store_node", {"content": "x", "node_type": "wish"}, "node_type"),
        ("store_node", {"content": "x", "supersede": ["m-1"]}, "supersede: Extra"),
        ("store_node", {"content": "x", "supersedes": ["m-1"]}, "No memory has the id m-1"),
        ("query_graph", {"query": "x", "max_nodes": 0}, "max_nodes"),
        ("query_graph", {"query": "x", "max_nodes": True}, "max_nodes"),
        ("query_graph", {"query": "x", "as_of": "01/02/2026"}, "more than one day"),
        ("prime_context", {"token_budget": 5}, "token_budget"),
        ("observe_conversation", {}, "user_message"),
        ("update_node", {"node_id": "nope", "content": "x"}, "nope"),
        ("resolve_conflict", {"edge_id": "nope"}, "nope"),
        ("no_such_tool", {}, "no_such_tool"),
    ],
)
async def test_bad_input_gets_one_clear_error_and_writes_nothing(
    call, waggle, tool, arguments, cause
):
    assert cause in await call.error(tool, **arguments)
    assert waggle.projects() == []
    assert "Nothing is known" in (await call("prime_context"))["notices"][0]


@pytest.mark.sqlite  # Budgets are kept above the store, and this is slow on Neo4j.
async def test_every_reply_fits_its_budget_and_says_what_it_left_out(call, waggle):
    huge = waggle.remember("Cache policy. " + "The cache holds many things. " * 7000).memory
    for number in range(150):
        kind = ("decision", "constraint", "note")[number % 3]
        last = waggle.remember(
            f"Cache rule {number} は日本語でも書く", node_type=kind, reason="why " * 30
        ).memory
        waggle.link(last.id, "contradicts", huge.id)
    reads = {
        "prime_context": {},
        "query_graph": {"query": "cache policy", "max_nodes": 100},
        "build_context": {"query": "cache policy"},
        "get_node_history": {"node_id": huge.id},
        "list_conflicts": {},
    }
    for budget in (100, 150, 500, 4000):
        for tool, arguments in reads.items():
            data, text = await call.both_forms(tool, token_budget=budget, **arguments)
            sizes = estimate_tokens(text), estimate_tokens(json.dumps(data, ensure_ascii=False))
            assert max(sizes) <= budget, (tool, budget)
            assert budget < 500 or "Cache" in text, (tool, budget)
            assert f"{data['omitted']} left out" in text


async def test_a_constraint_and_the_latest_decision_survive_a_small_budget(call, waggle):
    waggle.remember("Never log request bodies", node_type="constraint")
    for number in range(300):
        waggle.remember(f"Routine note {number}", node_type=("note", "decision")[number % 2])
    waggle.remember("Drop the XML exporter")
    brief = await call("prime_context", token_budget=250)
    assert brief["constraints"][0]["content"] == "Never log request bodies"
    assert brief["decisions"][0]["content"] == "Drop the XML exporter"
    pack = await call("build_context", query="routine notes", token_budget=250)
    assert "Never log request bodies" in pack["context_pack"]


async def test_resources_and_the_prompt(call):
    await call("store_node", content="Builds use Ninja")
    client = call.client
    uris = [each.uri for each in (await client.list_resources()).resources]
    stats, recent, policy = [(await client.read_resource(uri)).contents[0].text for uri in uris]
    assert "1 current" in stats
    assert "Builds use Ninja" in recent
    assert policy == client.instructions
    assert len(policy.partition("\n")[0]) <= 512
    prompt = await client.get_prompt("waggle_memory_policy", {"project": "shop"})
    assert "project='shop'" in prompt.messages[0].content.text
