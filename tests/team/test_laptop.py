import os
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.clients.support import added, command, hook, snapshot, stored, turn, write
from tests.support import WAGGLE, cleared_environment, repository
from waggle import Settings, WaggleError
from waggle.clients.remote.server import server_url
from waggle.engine.admin import tenancy
from waggle.settings import config_path
from waggle.stores.sqlite import SqliteStore

pytestmark = pytest.mark.sqlite
CLAIM = "We chose SQLite for the cache."


def join(url, key=""):
    options = ["--yes", "--no-run-doctor", "--clients", "all", "--url", url]
    return command("setup", *options, stdin=f"{key}\n").output


@pytest.fixture
def team(start_team, tmp_path):
    """Its store is not the laptop's."""
    return start_team(store=SqliteStore(tmp_path / "server.db"))


@pytest.fixture
def key(team):
    repository(Path.cwd(), "https://ada:hunter2pass@example.com/acme/store.git")
    key = team.key()
    join(f"{team.url}/mcp", key)
    return key


def test_the_key_is_kept_in_one_private_file(team, home):
    write(config_path(), 'tools = "all"\n').chmod(0o644)
    key = team.key()
    output = join(team.url, key)
    assert (Settings.load().api_key, Settings.load().tools) == (key, "all")
    assert os.name == "nt" or config_path().stat().st_mode & 0o077 == 0
    assert key not in output + str(snapshot(home))
    join("local")
    assert (Settings.load().url, key in config_path().read_text()) == ("", False)


def test_a_refused_key_changes_nothing(team, home):
    with pytest.raises(WaggleError, match="not known here"):
        join(team.url, "sk_live_" + "0" * 76)
    assert (snapshot(home), config_path().exists()) == ({}, False)


def test_a_saved_key_goes_only_to_its_own_server(team, key, start_team):
    join(team.url)
    with pytest.raises(WaggleError, match="needs the whole key"):
        join(start_team().url)
    assert (Settings.load().url, Settings.load().api_key) == (team.url, key)


def test_a_url_is_read_as_people_paste_it():
    for given in ("memory.example.com", " HTTPS://Memory.example.com/mcp/ "):
        assert server_url(given) == "https://memory.example.com"
    for given in ("http://memory.example.com", "https://a:key@memory.example.com", "file:///x"):
        with pytest.raises(WaggleError, match="https://"):
            server_url(given)


def test_one_laptops_turn_briefs_a_teammate_in_another_clone(team, key, tmp_path, db_path):
    clone = tmp_path / "elsewhere"
    clone.mkdir()
    repository(clone, "git@example.com:acme/store.git")
    teammate = {"session": "two", "cwd": str(clone)}
    assert added("start", **teammate) == ""
    turn(CLAIM)
    assert "SQLite" in added("prompt", prompt="Do we use SQLite for the cache?", **teammate)
    assert added("prompt", prompt="Is SQLite still the cache?", **teammate) == ""
    assert "SQLite" in added("start", session="three", cwd=str(clone))
    assert team.request(key, "GET", "/api/session").json()["projects"] == ["store"]
    assert not db_path.exists()


def test_a_turn_waits_on_the_laptop_until_the_server_takes_it(team, key):
    tenancy.revoke_key(team.admin, tenancy.key_for(team.admin, key).id, "test")
    for name, fields in (("prompt", {"prompt": CLAIM}), ("stop", {"last_assistant_message": "OK"})):
        with pytest.raises(WaggleError, match="revoked"):
            hook(name, **fields)
    assert "revoked" in command("doctor").output
    join(team.url, team.key())
    assert "SQLite" in added("start", session="next")
    assert stored(team.tenants.open("acme"), "store") == [CLAIM, "OK"]


def laptop_client():
    program, *arguments = [*WAGGLE, "serve", "--transport", "stdio"]
    return Client(StdioServerParameters(command=program, args=arguments, env=cleared_environment()))


@pytest.mark.anyio
async def test_a_client_on_the_laptop_uses_the_teams_store(team, key, db_path):
    async with laptop_client() as client:
        await client.call_tool("store_node", {"content": CLAIM})
        found = await client.call_tool("query_graph", {"query": "cache", "project": "."})
        assert found.structured_content["results"][0]["content"] == CLAIM
        assert CLAIM in (await client.read_resource("graph://recent")).contents[0].text
        assert team.call(key, "prime_context", project="store")["decisions"]
        team.stop()
        failed = await client.call_tool("prime_context", {})
    assert (failed.is_error, "gave no answer" in failed.content[0].text) == (True, True)
    assert not db_path.exists()


@pytest.mark.anyio
async def test_an_excluded_project_stays_on_the_laptop(team, key, db_path):
    command("exclude")
    turn(CLAIM)
    async with laptop_client() as client:
        await client.call_tool("store_node", {"content": CLAIM})
    assert (team.tenants.open("acme").projects(), db_path.exists()) == ([], True)
