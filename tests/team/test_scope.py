"""With a team's server, the laptop keeps personal memory, and the server is told the folder."""

from contextlib import chdir
from pathlib import Path

import pytest

from tests.clients.support import added, command, hook
from tests.scope.support import BRITISH, RULE, monorepo
from tests.support import git, over_stdio
from tests.team.laptops import as_json, unhurried, wire
from tests.team.test_laptop import join, team
from waggle import Waggle, WaggleError
from waggle.clients.remote.server import TeamServer
from waggle.exchange.calls import OPERATIONS
from waggle.model.records import PERSONAL, NewMessage
from waggle.settings import Settings

__all__ = ["team", "unhurried", "wire"]
pytestmark = pytest.mark.sqlite


@pytest.fixture
def arrived(team, wire):
    """Everything that this process sends to the server from now on."""
    git(monorepo(Path.cwd()), "remote", "add", "origin", "https://example.com/acme/store.git")
    command("remember", "--personal", "Never use emoji in commit messages")
    join(team.url, team.key())
    wire.clear()
    return wire


def test_commands_keep_personal_memory_here_and_show_it_beside_the_teams(arrived):
    command("remember", "Orders are stored in Postgres")
    rule = as_json("remember", BRITISH)
    better = as_json("correct", rule["id"][:8], "Always use Canadian spelling")
    command("pin", better["id"])

    for shown in (command("brief").stdout, command("list").stdout):
        assert all(word in shown for word in ("Postgres", "Canadian", "emoji"))
    assert as_json("search", "spelling")["results"][0]["personal"] is True
    command("forget", better["id"], "--with-history")
    assert "Canadian" not in command("brief").stdout
    assert "Postgres" in str(arrived)
    assert not any(word in str(arrived) for word in ("British", "Canadian", "emoji"))


def test_nothing_moves_between_the_two(arrived):
    shared = as_json("remember", "Orders are stored in Postgres")["id"]
    (own,) = (each["id"] for each in as_json("list", "--project", "(personal)")["memories"])
    with pytest.raises(WaggleError, match="The team has that memory"):
        command("correct", shared, "--personal")
    with pytest.raises(WaggleError, match="does not move to a team's server"):
        command("correct", own, "--no-personal")


def test_the_server_itself_keeps_none(arrived):
    def call(name, arguments):
        server = TeamServer(Settings.load(), 60, project="store")
        return server.request("tools/call", {"name": name, "arguments": arguments})

    for arguments in (
        {"content": RULE, "personal": True},
        {"content": RULE, "project": "(personal)"},
    ):
        refused = call("store_node", arguments)
        assert "keeps no personal memory" in refused["content"][0]["text"]
    said = call("observe_conversation", {"user_message": BRITISH})
    assert "left out" in said["content"][0]["text"]
    found = call("query_graph", {"query": "British spelling"})
    assert found["structuredContent"]["results"] == []


def test_no_key_reaches_the_personal_memory_of_the_servers_host(start_team, store):
    settings = Settings(default_tenant_id="acme", project="shop", model="deterministic")
    host, team = Waggle(settings, folder=None, store=store), start_team(tools="all")
    host.observe([NewMessage("user", f"We chose Postgres for orders. {BRITISH}")], session_id="a")
    (own,) = host.memories(project=PERSONAL)
    key, shop = team.key(), {"project": "shop"}
    everything = {"arguments": {"selection": {"project": None, "with_personal": True}}}
    exported = team.request(key, "POST", "/api/laptop/export_bundle", json=everything).json()
    replies = [
        repr(OPERATIONS["export_bundle"].from_json({"return": exported["result"]})),
        team.post(key, "prime_context", **shop).text,
        team.post(key, "query_graph", query="which spelling?", **shop).text,
        team.post(key, "distill_conversation", **shop).text,
        team.post(key, "get_node_history", node_id=own.id).text,
        team.request(key, "GET", "/api/graph", params=shop).text,
        team.post(key, "clear_session", session_id="a", confirm=True, **shop).text,
        team.post(key, "clear_all", confirm=True).text,
    ]
    assert "Postgres" in replies[0]
    assert [each for each in replies if "British" in each] == []
    assert (host.memories(), host.memories(project=PERSONAL)) == ([], [own])


def test_the_server_is_told_the_folder_and_paths_from_the_root(arrived):
    with chdir("apps/web"):
        assert as_json("remember", "Use vitest", "--applies-to", ".")["applies_to"] == ["apps/web"]
        assert as_json("remember", "Use jsdom in this package")["applies_to"] == ["apps/web"]
        assert "vitest" in command("brief").stdout
    assert "vitest" not in command("brief").stdout
    assert str(Path.cwd()) not in str(arrived)


@pytest.mark.anyio
async def test_the_relay_does_the_same_for_an_agent(arrived):
    async with over_stdio() as tools:
        await tools("store_node", content="Answer in short sentences", personal="true")
        said = f"We chose Postgres for orders. {BRITISH}"
        await tools("observe_conversation", user_message=said, assistant_response="OK.")
        _, brief = await tools.both_forms("prime_context")
        pack = (await tools("build_context", query="write the docs"))["context_pack"]
        batch = await tools("distill_conversation")
        cited = {"message_ids": [batch["turns"][0]["id"]], "node_type": "preference"}
        written = [cited | {"content": "Use Postgres everywhere", "personal": True}]
        answered = await tools("distill_conversation", batch=batch["batch"], memories=written)

    assert all(word in brief for word in ("Postgres", "short sentences", RULE))
    assert RULE in pack
    assert "Postgres" in str(batch["turns"])
    assert "British" not in str(batch["turns"])
    assert "keeps no personal memory" in answered["refused"][0]["why"]


def test_hooks_send_the_turn_without_the_personal_rule(arrived, unhurried):
    hook("prompt", prompt=f"We chose Postgres for orders. {BRITISH}")
    told = hook("stop", last_assistant_message="I will use British spelling in comments and docs.")

    assert RULE[:-1] in told["systemMessage"]
    brief = added("start", session="two")
    assert all(each in brief for each in ("Postgres", RULE, "emoji"))
    assert "emoji" in added("prompt", prompt="which emoji go in commit messages?")
    assert "Postgres" in str(arrived)
    assert "British" not in str(arrived)


def test_a_file_brings_what_applies_to_it(arrived, unhurried):
    touched = {"tool_name": "Read", "tool_input": {"file_path": "apps/web/src/main.ts"}}
    command("remember", "Use vitest", "--applies-to", "apps/web")
    assert "vitest" not in added("start", session="two")
    assert "only in apps/web] Use vitest" in added("file", session="two", **touched)
    assert str(Path.cwd()) not in str(arrived)


def test_hooks_send_no_reply_that_repeats_a_personal_rule_of_another_day(arrived, unhurried):
    hook("prompt", prompt=BRITISH)
    hook("stop", last_assistant_message="OK.")
    hook("prompt", prompt="Commit the fix.", session="two")
    reply = "The fix is in. As you like it, I never use emoji in commit messages."
    hook("stop", last_assistant_message=f"{reply} {RULE}", session="two")

    assert "The fix is in." in str(arrived)
    assert not any(word in str(arrived) for word in ("emoji", "British"))
