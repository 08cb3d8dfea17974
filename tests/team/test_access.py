import json
from dataclasses import replace
from pathlib import Path

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support import repository
from waggle.engine.admin import tenancy
from waggle.model.errors import SettingsError
from waggle.model.times import now
from waggle.web.team.app import team_routes

CLAIM = "We chose SQLite for the cache."


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("header", ["X-API-Key", "Authorization"])
async def test_a_real_client_of_either_generation_stores_and_recalls(team, mode, header):
    value = team.key() if header == "X-API-Key" else f"Bearer {team.key()}"
    async with (
        httpx2.AsyncClient(headers={header: value}, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{team.url}/mcp", http_client=http), mode=mode) as client,
    ):
        assert client.protocol_version.startswith("2025" if mode == "legacy" else "2026")
        tools = {each.name: each for each in (await client.list_tools()).tools}
        assert "folder" not in json.dumps(tools["store_node"].input_schema)
        await client.call_tool("store_node", {"content": CLAIM, "project": "shop"})
        found = await client.call_tool("query_graph", {"query": "cache", "project": "shop"})
    assert [each["content"] for each in found.structured_content["results"]] == [CLAIM]


def data_routes():
    return [
        (method.upper(), path.replace("{proposal_id}", "p"), operation.get("tags", []))
        for path, methods in team_routes(None).openapi()["paths"].items()
        for method, operation in methods.items()
    ]


def test_every_data_route_needs_a_key_with_its_scope(team):
    scopes = ("graph:read", "graph:write", "admin:read", "admin:write")
    all_but = {each: team.key(scopes=[s for s in scopes if s != each]) for each in scopes}
    routes = data_routes()
    assert len(routes) > 20
    for method, path, tags in routes:
        needed = (
            f"{'admin' if 'admin' in path else 'graph'}:{'write' if 'write' in tags else 'read'}"
        )
        assert team.request("", method, path).status_code == 401
        refused = team.request(all_but[needed], method, path)
        assert (refused.status_code, needed in refused.text) == (403, True), path


def test_a_key_that_is_missing_wrong_expired_or_revoked_gets_401(team):
    revoked, expired = team.key(), team.key()
    assert team.post(revoked, "prime_context", project="shop").status_code == 200
    tenancy.revoke_key(team.admin, tenancy.key_for(team.admin, revoked).id, "test")
    team.admin.put_key(replace(tenancy.key_for(team.admin, expired), expires_at=now()))
    mistyped = team.key()[:20] + "0" * 64
    causes = {"": "Send an API key", mistyped: "not known", revoked: "revoked", expired: "expired"}
    for key, cause in causes.items():
        refused = team.post(key, "prime_context", project="shop")
        assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
        assert cause in refused.json()["error"]["message"]


def test_tools_and_resources_follow_the_scopes(team):
    reader, auditor = team.key(scopes=["graph:read"]), team.key(scopes=["admin:read"])
    refused = team.call(reader, "store_node", content=CLAIM, project="shop")
    assert refused["error_code"] == "insufficient_scope"
    assert team.call(reader, "query_graph", query="cache", project="shop")["results"] == []
    assert "graph:read" in team.call(auditor, "query_graph", query="x", project="shop")["error"]
    read = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "resources/read",
        "params": {"uri": "graph://stats"},
    }
    assert "graph:read" in team.request(auditor, "POST", "/mcp?project=shop", json=read).text
    assert "result" in team.request(reader, "POST", "/mcp?project=shop", json=read).json()
    assert team.request(reader, "GET", "/api/session").json()["can_write"] is False


def test_all_tools_leave_out_files_and_keep_clearing_for_admins(start_team, tmp_path):
    team = start_team(tools="all")
    key, target = team.key(scopes=["graph:read", "graph:write"]), tmp_path / "out.abhi"
    team.call(key, "store_node", content=CLAIM, project="shop")
    for name in ("commit", "pull"):
        refused = team.call(key, name, output_path=str(target), project="shop")
        assert (refused["error_code"], target.exists()) == ("not_found", False)
    assert "admin:write" in team.call(key, "clear_all", confirm=True)["error"]
    assert team.call(team.key("rival"), "clear_all", confirm=True)["deleted_nodes"] == 0
    assert team.call(key, "get_stats", project="shop")["total_nodes"] == 1


def test_another_tenants_id_is_answered_like_one_that_never_was(team):
    ours, theirs = team.key("acme"), team.key("rival")
    kept = team.call(ours, "store_node", content=CLAIM, project="moonshot")["id"]
    erased = team.call(ours, "store_node", content="Invoices are PDFs.", project="moonshot")["id"]
    team.call(ours, "delete_node", node_id=erased)

    def answers(memory_id):
        replies = [
            team.post(theirs, "get_node_history", node_id=memory_id),
            team.post(theirs, "update_node", node_id=memory_id, content="Mine now."),
            team.post(theirs, "delete_node", node_id=memory_id),
            team.post(theirs, "store_node", content="New.", project="x", supersedes=[memory_id]),
            team.request(theirs, "GET", "/api/graph/nodes", params={"id": memory_id}),
        ]
        return [(each.status_code, each.text.replace(memory_id, "ID")) for each in replies]

    assert answers(kept) == answers(erased) == answers("m-000000000000")
    assert team.call(theirs, "query_graph", query="cache", project="moonshot")["results"] == []
    seen = team.post(theirs, "prime_context").text + "".join(
        team.request(theirs, "GET", path).text
        for path in ("/api/session", "/api/admin/audit-events", "/metrics")
    )
    assert not any(word in seen for word in ("moonshot", "acme", "SQLite"))
    assert team.call(ours, "get_node_history", node_id=kept)["node"]["status"] == "current"


@pytest.mark.parametrize("project", ["", ".", "/srv/shop", "~/shop", "../shop", "C:\\code\\shop"])
def test_a_remote_caller_is_told_to_name_its_project(start_team, project):
    team = start_team(project="the-operators")
    key = team.key()
    team.call(key, "store_node", content=CLAIM, project="shop")
    refused = team.call(key, "store_node", content=CLAIM, project=project)
    assert refused["error_code"] == "project_required"
    assert "git remote. Known projects: shop." in refused["error"]


def test_a_name_and_every_spelling_of_a_remote_reach_one_project(team):
    key = team.key()
    spellings = ["Shop", "git@example.com:acme/shop.git", "https://example.com/Acme/shop"]
    stored = {team.call(key, "store_node", content=CLAIM, project=each)["id"] for each in spellings}
    assert len(stored) == 1
    team.call(key, "store_node", content=CLAIM, project="https://example.com/fork/shop")
    assert len(team.request(key, "GET", "/api/session").json()["projects"]) == 2


def test_activity_names_the_keys_holder_whoever_the_agent_says_it_is(team):
    key = team.key(name="Ada")
    team.call(key, "store_node", content=CLAIM, project="shop", agent_id="Grace")
    activity = team.request(key, "GET", "/api/graph?project=shop").json()["activity"]
    assert [each["actor"] for each in activity] == ["Ada (Grace)"]


def test_hosts_and_origins_are_held_to_their_lists(start_team):
    team = start_team(
        allowed_hosts=("https://Memory.example.com/",), allowed_origins=("https://tools.example/",)
    )
    key = team.key()

    def answer(path="/mcp", **headers):
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        return team.request(key, "POST" if path == "/mcp" else "GET", path, headers, json=ping)

    assert answer(Host="memory.example.com:443").status_code == 200
    assert answer(Host="other.example.com").status_code == 421
    assert answer("/health/live", Host="10.0.0.7").status_code == 200
    assert answer(Origin=team.url).status_code == 200
    assert answer(Origin="https://other.example").status_code == 403
    listed = answer(Origin="https://tools.example")
    assert listed.headers["access-control-allow-origin"] == "https://tools.example"


@pytest.mark.parametrize(("proxies", "address"), [((), "127.0.0.1"), (("127.0.0.1",), "192.0.2.7")])
def test_forwarded_addresses_count_only_from_a_trusted_proxy(start_team, proxies, address):
    team = start_team(trusted_proxies=proxies)
    key = team.key()
    team.request(key, "GET", "/api/session", {"X-Forwarded-For": "192.0.2.7"})
    events = team.request(key, "GET", "/api/admin/audit-events?type=api.session").json()
    assert [each["metadata"]["ip_address"] for each in events] == [address]


def test_metrics_from_elsewhere_need_the_operators_key(team):
    proxied = {"X-Forwarded-For": "192.0.2.7"}
    keys = ["", team.key("acme"), team.key("local-default")]
    statuses = [team.request(key, "GET", "/metrics", proxied).status_code for key in keys]
    assert statuses == [401, 403, 200]


def test_metrics_need_a_key_behind_a_proxy_that_does_not_announce_itself(start_team):
    team = start_team(allowed_hosts=("memory.example.com",))
    assert team.http.get("/metrics", headers={"Host": "memory.example.com"}).status_code == 401


def test_a_caller_does_not_learn_where_the_model_is_missing_from(start_team):
    def load():
        raise OSError("/srv/models/minilm holds no model")

    for mode in ("normal", "strict"):
        team = start_team(load=load, startup_mode=mode)
        reply = team.post(team.key(), "query_graph", query="cache", project="shop").text
        assert ("log has the cause" in reply, "/srv" in reply) == (True, False)


def test_it_serves_ipv6(start_team):
    try:
        team = start_team(http_host="::1")
    except SettingsError:
        pytest.skip("this machine has no IPv6")
    assert team.url.startswith("http://[::1]:")
    assert team.call(team.key(), "store_node", content=CLAIM, project="shop")["content"] == CLAIM
    assert team.http.get("/metrics").status_code == 200


def test_an_export_holds_one_tenant_and_importing_it_leaves_that_tenant_alone(team):
    ours, theirs = team.key("acme"), team.key("rival")
    memory_id = team.call(ours, "store_node", content=CLAIM, project="shop")["id"]
    team.call(theirs, "store_node", content="Invoices are PDFs.", project="shop")
    exported = team.request(ours, "POST", "/api/graph/export", json={"project": "shop"}).content
    third = team.key("third")
    assert team.request(third, "POST", "/api/graph/import", content=exported).status_code == 200
    assert [each.content for each in team.tenants.open("third").memories(project="shop")] == [CLAIM]
    team.call(third, "delete_node", node_id=memory_id)
    assert team.call(ours, "get_node_history", node_id=memory_id)["node"]["content"] == CLAIM


def test_anchors_never_read_the_servers_files_even_in_a_project_that_was_local(team, waggle):
    repository(Path.cwd())
    Path("here.py").write_text("x = 1\n")
    waggle.remember(CLAIM, anchors=["here.py"])
    key = team.key(waggle.tenant)
    here, absent = (
        team.call(key, "store_node", content=f"Mind {name}.", anchors=[name], project="shop")
        for name in ("here.py", "absent.py")
    )
    assert here["anchors"][0].get("state") == absent["anchors"][0].get("state")
