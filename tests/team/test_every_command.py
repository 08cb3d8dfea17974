"""On a laptop that uses a server, each command reaches the server, needs no store, or refuses."""

import pytest
import typer

from tests.clients.support import command
from tests.team.laptops import as_json, office, unhurried, wire
from waggle import WaggleError
from waggle.cli import dispatch, team_commands
from waggle.cli.app import app
from waggle.cli.help import Command
from waggle.web import local

__all__ = ["office", "unhurried", "wire"]
pytestmark = pytest.mark.sqlite

COMMANDS = typer.main.get_command(app).commands
TESTED_APART = {"hook", "serve"}
ARGUMENTS = {
    "setup": "--yes --clients other --no-run-doctor --ingest",
    "ui": "--no-open --port 0",
    "search": "cache --explain",
    "remember": "Orders ship daily",
    "correct": "ID --label cache",
    "merge-duplicates": "ID OTHER",
    "resolve": "ID",
    "distill": "--next",
    "clear-session": "--session-id one --yes",
    "clear-project": "--yes",
    "ingest": "--yes",
    "sync": "--yes",
    "why": "src",
    "export": "again.abhi",
    "move-project": "shop market",
    "diff": "all.abhi all.abhi",
    "merge": "all.abhi all.abhi -o merged.abhi",
    "query": "all.abhi cache",
    "exclude": "elsewhere",
    **dict.fromkeys(("history", "related", "undo", "dismiss", "forget", "keep", "pin"), "ID"),
    "confirm": "ID",
    **dict.fromkeys(("import", "validate", "inspect"), "all.abhi"),
    **dict.fromkeys(("export-markdown-vault", "import-markdown-vault"), "."),
}


def required_options(name):
    options = (e for e in COMMANDS[name].params if e.required and e.param_type_name == "option")
    return [word for each in options for word in (each.opts[0], "sqlite")]


def test_no_command_acts_on_the_laptops_store(office, wire, monkeypatch):
    team, ada, _ = office()
    monkeypatch.setattr(local, "run", lambda *_: None)
    known = {*team_commands.WITHOUT_A_STORE, *team_commands.THROUGH_THE_SERVER}
    assert known <= COMMANDS.keys()
    key, waggle = team.key(), team.tenants.open("acme")
    with ada(key=key):
        command("remember", "Money is stored in cents")
        command("export", "all.abhi")
        # `move-project` goes last, since the others name the project.
        for name in sorted(COMMANDS.keys() - TESTED_APART, key=lambda e: e.startswith("move-p")):
            ids = {w: as_json("remember", f"The {w} of {name} is 5")["id"] for w in ("ID", "OTHER")}
            if name == "resolve":
                waggle.link(ids["ID"], "contradicts", ids["OTHER"])
            said = {"user_message": f"Run {name}.", "session_id": "one", "project": "shop"}
            team.call(key, "observe_conversation", **said)
            given = [ids.get(each, each) for each in ARGUMENTS.get(name, "").split()]
            wire.clear()
            if name in known:
                done = command(name, *given)
                assert done.exit_code in ((0, 1) if name in ("check", "doctor") else (0,)), name
                assert bool(wire) == (name in team_commands.THROUGH_THE_SERVER), name
            else:
                with pytest.raises(
                    WaggleError, match=f"{team.url}, where `{name}`.*WAGGLE_URL=local"
                ):
                    command(name, *required_options(name))
            assert not ada.store.exists(), name
            if name == "pause":
                command("resume")


def test_a_new_command_is_refused_and_an_unserved_operation_has_no_store(office):
    _, ada, _ = office()
    added = typer.Typer()
    added.command("brand-new", cls=Command)(lambda: pytest.fail("It ran."))
    with ada():
        with pytest.raises(WaggleError, match="`brand-new` does not run"):
            added([], standalone_mode=False)
        with (
            dispatch.open_waggle("") as waggle,
            pytest.raises(WaggleError, match="needs the store"),
        ):
            waggle.conflicts()
    assert not ada.store.exists()


def test_whoever_hosts_the_server_on_their_laptop_still_manages_it(office, tmp_path, monkeypatch):
    _, ada, _ = office()
    monkeypatch.setenv("WAGGLE_DB_PATH", str(tmp_path / "server.db"))
    with ada():
        listed = command("list-tenants")
    assert ("acme" in listed.stdout, "is that of" in listed.stderr) == (True, True)


def test_setup_keeps_a_key_that_approves_from_agents(office):
    team, ada, _ = office()
    joining = ("setup", "--yes", "--no-run-doctor", "--clients", "other", "--url", team.url)
    config, own = ada.home / ".waggle" / "config.toml", team.key()
    with ada():
        with pytest.raises(WaggleError, match="--agents-may-approve"):
            command(*joining, stdin=own)
        assert ada.key in config.read_text()
        command(*joining, "--agents-may-approve", stdin=own)
        assert own in config.read_text()


def test_a_person_erases_with_their_own_key_which_is_not_saved(office, monkeypatch):
    team, ada, _ = office()
    own = team.key(scopes=["graph:read", "graph:write", "graph:review"])
    with ada():
        memory = as_json("remember", "Orders ship daily")["id"]
        for refused in (["forget", memory], ["pin", memory]):
            with pytest.raises(WaggleError, match=r"graph:review.*WAGGLE_API_KEY"):
                command(*refused)
        typed = [own]
        monkeypatch.setattr(dispatch, "can_ask", lambda: True)
        monkeypatch.setattr(dispatch.getpass, "getpass", lambda _: typed.pop())
        command("pin", memory)
        with pytest.raises(WaggleError, match="admin:write"):
            command("clear-project", "--yes")
        command("forget", memory)
        assert as_json("list")["memories"] == []
    assert not any(own.encode() in e.read_bytes() for e in ada.home.rglob("*") if e.is_file())


def test_the_workspace_is_the_teams_and_its_link_has_no_key(office, monkeypatch):
    from starlette.testclient import TestClient

    team, ada, _ = office()
    served = []
    monkeypatch.setattr(local, "run", lambda app, _: served.append(app))
    with ada():
        memory = as_json("remember", "Orders ship daily")["id"]
        team.call(ada.key, "store_node", content="Blogs use Hugo", project="blog")
        shown = command("ui", "--no-open", "--port", "0")
        assert ada.key not in shown.output
        page = TestClient(served[0], base_url="http://127.0.0.1")

        def ask(token, method="GET", path="/api/session", **headers):
            return page.request(
                method, path, headers={"Authorization": f"Bearer {token}", **headers}
            )

        token = shown.stdout.strip().partition("#token=")[2]
        session = ask(token).json()
        assert (session["actor"], session["default_project"]) == ("ada", "shop")
        assert "Orders ship daily" in ask(token, path="/api/graph?project=shop").text
        assert [ask(each).status_code for each in ("", token[:-1])] == [401, 401]
        assert ask(token, Origin="https://example.com").status_code == 403
        erase = ("DELETE", f"/api/graph/nodes?id={memory}")
        assert [ask(each, *erase).status_code for each in (token, team.key())] == [403, 200]
        assert page.get("/").status_code == 200
