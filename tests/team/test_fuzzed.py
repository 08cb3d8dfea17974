"""Every route and tool, with arguments drawn from its own schema."""

import json
import random
import subprocess
from collections import defaultdict

import pytest

from tests.exchange.support import contents
from tests.web.fuzzing import SECRET, Fuzzer, fill
from waggle.web.team.app import team_routes

AS_JSON = {"Content-Type": "application/json"}


@pytest.fixture
def team(start_team, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("A command was run."))
    return start_team(tools="all", rate_limit_rpm=10**6, write_rate_limit_rpm=10**6)


def route_replies(team, key, fuzzer, each):
    for name, method, address, content in fuzzer.requests(team_routes(None).openapi(), each):
        yield name, team.request(key, method, address, AS_JSON, content=content)


def tool_replies(team, key, fuzzer, each):
    def ask(method, **params):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return team.request(key, "POST", "/mcp?project=shop", AS_JSON, content=json.dumps(body))

    for resource in ask("resources/list").json()["result"]["resources"]:
        yield resource["uri"], ask("resources/read", uri=resource["uri"])
    tools = ask("tools/list").json()["result"]["tools"]
    for tool in sorted(tools, key=lambda tool: tool["name"].startswith(("delete", "clear"))):
        for _ in range(each):
            arguments = fuzzer.value(tool["inputSchema"], {})
            yield tool["name"], ask("tools/call", name=tool["name"], arguments=arguments)


@pytest.mark.sqlite
def test_every_route_answers_as_its_description_says_and_keeps_no_secret(team):
    key, waggle = team.key(), team.tenants.open("acme")
    fuzzer, statuses = Fuzzer(random.Random(1), fill(waggle, "Redis"), 0.15), defaultdict(set)
    for name, reply in route_replies(team, key, fuzzer, 20):
        assert reply.status_code in (200, 400, 404, 409, 413), (reply.url, reply.request.content)
        assert reply.is_success or set(reply.json()["error"]) - {"problem"} == {"code", "message"}
        assert SECRET not in reply.text
        statuses[name].add(reply.status_code)
    assert sum(200 in each for each in statuses.values()) > 0.8 * len(statuses)
    assert SECRET not in repr([contents(waggle), team.admin.events("acme", limit=1000)])


@pytest.mark.parametrize("replies", [route_replies, tool_replies])
def test_no_route_or_tool_shows_or_changes_another_tenant(team, replies):
    ours, key = team.tenants.open("acme"), team.key("rival")
    team.request(team.key("acme", name="Zanzibar"), "GET", "/api/session")
    ids = fill(ours, "Zanzibar")
    before = contents(ours)
    fill(team.tenants.open("rival"), "Redis")
    answers = list(replies(team, key, Fuzzer(random.Random(1), ids, 0), 4))
    for name, reply in answers:
        assert reply.status_code < 500, name
        assert not any(word in reply.text.lower() for word in ("zanzibar", "acme")), name
    assert len({name for name, reply in answers if "Redis" in reply.text}) > 3
    assert contents(ours) == before
