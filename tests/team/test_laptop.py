import os
import secrets
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.clients.support import added, command, hook, snapshot, stored, turn, write
from tests.support import WAGGLE, cleared_environment, git, repository
from waggle import Settings, WaggleError
from waggle.clients.doctor.project import this_folder
from waggle.clients.remote.server import server_url
from waggle.engine.admin import tenancy
from waggle.settings import config_path
from waggle.stores.sqlite import SqliteStore

pytestmark = pytest.mark.sqlite
CLAIM = "We chose SQLite for the cache."


def join(url, key=""):
    options = ["--yes", "--no-run-doctor", "--clients", "all", "--url", url]
    options.append("--agents-may-approve")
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


@pytest.mark.anyio
async def test_nor_does_a_call_from_elsewhere_that_names_an_excluded_project_leave(team, key):
    command("exclude", "moonshot")
    async with laptop_client() as client:
        refused = await client.call_tool("store_node", {"content": CLAIM, "project": "Moonshot"})
    assert ("excluded" in refused.content[0].text, team.tenants.open("acme").projects()) == (
        True,
        [],
    )


def briefed(folder):
    return added("start", session=secrets.token_hex(4), cwd=str(folder))


def test_two_teams_repositories_of_one_name_are_two_projects(team, key, tmp_path, monkeypatch):
    one, two = (repository(tmp_path / each / "shop") for each in ("one", "two"))
    turn(CLAIM, cwd=str(one))
    assert briefed(two) == ""
    monkeypatch.chdir(two)
    command("remember", "Money is stored in cents", "--project", ".")
    assert "SQLite" not in command("list").output
    git(tmp_path, "clone", one, tmp_path / "teammate" / "shop")
    assert "SQLite" in briefed(tmp_path / "teammate" / "shop")
    assert "cents" not in briefed(one)
    projects = team.tenants.open("acme").projects()
    assert [each.name for each in projects] == ["shop", "shop-2"]
    assert tmp_path.name not in str(projects)
    assert "project shop-2: it is the same clone" in next(this_folder(Settings.load())).message


def test_the_server_follows_a_rename_an_alias_and_a_subfolder(team, key, tmp_path):
    turn(CLAIM)
    git(tmp_path, "clone", Path.cwd(), mate := tmp_path / "teammate")
    git(mate, "remote", "set-url", "origin", "git@work:acme/store.git")
    assert "SQLite" in briefed(mate)
    git(mate, "remote", "set-url", "origin", "git@example.com:acme/store.git")
    git(".", "remote", "set-url", "origin", "git@example.com:acme/market.git")
    turn("We chose Stripe for payments.")
    assert "Stripe" in briefed(mate)
    (tmp_path / "notes" / "below").mkdir(parents=True)
    turn("We chose Typst for the thesis.", cwd=str(tmp_path / "notes"))
    assert "Typst" in briefed(tmp_path / "notes" / "below")


def test_moving_a_project_on_the_server_needs_an_admin(team, key, tmp_path, monkeypatch):
    turn(CLAIM)
    git(tmp_path, "clone", Path.cwd(), fork := tmp_path / "fork")
    git(fork, "remote", "set-url", "origin", "git@example.com:ada/market.git")
    monkeypatch.chdir(fork)
    assert "move-project store ." in briefed(fork)
    join(team.url, team.key(scopes=["graph:read", "graph:write"]))
    with pytest.raises(WaggleError, match="admin:write"):
        command("move-project", "store", ".")
    join(team.url, key)
    command("move-project", "../shop", ".")
    assert "SQLite" in briefed(fork)
    assert "SQLite" in briefed(tmp_path / "shop")


@pytest.mark.parametrize("folder", ["x", "[]", "[1]", '[{"clone":"1"}]', '[{"remotes":1}]', "[{}]"])
def test_a_bad_description_of_a_folder_is_refused(team, folder):
    answer = team.request(
        team.key(), "POST", "/api/laptop/hook_brief", params={"folder": folder}, json={}
    )
    assert answer.status_code == 400
