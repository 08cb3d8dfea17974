"""A running server does a hook's work, only where the result is the same, and never in its way."""

import json
import os
import signal
import socket
import stat
from contextlib import closing
from pathlib import Path

import pytest

from tests.clients.processes import until
from tests.clients.support import hook, stored, write
from tests.support import cleared_environment, repository
from tests.team.conftest import Team
from waggle import Settings, Waggle
from waggle.clients.hooks import channel, listener
from waggle.clients.hooks.state import State
from waggle.stores.sqlite import SqliteStore

CLAIM = "We chose SQLite for the cache."
TURN = [CLAIM, "Understood."]
IN_THE_SERVER = """
if role == "serve":
    from waggle.clients.hooks import entry, waiting
    before({point}, {step})
"""


def waiting():
    with closing(State()) as state:
        return sum(state.turns.count_due().values())


@pytest.mark.sqlite
def test_it_answers_for_the_hooks_folder_and_settings(processes, waggle, home):
    write(repository(Path.cwd()) / "db.py", "")
    waggle.remember("Orders live in Postgres.", anchors=["db.py"])
    with processes.server(WAGGLE_PROJECT="other", WAGGLE_CAPTURE="off") as server:
        ran = [
            processes.hook("start"),
            processes.hook("prompt", "two", prompt="Do orders live in Postgres?"),
            processes.hook("file", "three", tool_input={"file_path": "db.py"}),
        ]
        assert [(each.was_served, "Postgres" in each.added) for each in ran] == [(True, True)] * 3
        assert processes.turn(CLAIM).was_served
        assert stored(waggle) == TURN
        assert "remembered" in processes.hook("prompt", prompt="Go on.").told

        own = {"WAGGLE_DB_PATH": str(home / "own.db"), "CLAUDE_PROJECT_DIR": str(home / "bakery")}
        assert processes.hook("stop", "four", own, prompt="Bread is baked.").was_served
        with Waggle(Settings.load(own)) as elsewhere:
            assert stored(elsewhere, "bakery") == ["Bread is baked."]
        for quiet in ({"WAGGLE_CAPTURE": "off"}, {"WAGGLE_READER": "1"}):
            assert processes.hook("stop", "five", quiet, prompt="Unheard.").was_served
        assert (len(stored(waggle)), waiting()) == (2, 0)

        (path,) = processes.sockets()
        modes = [stat.S_IMODE(each.stat().st_mode) for each in (path.parent, path)]
        assert modes == [0o700, 0o600]
        server.stdin.close()
        assert server.wait() == 0
    assert not processes.hook("compact").was_served
    assert not processes.sockets()


@pytest.mark.sqlite
@pytest.mark.parametrize("is_relayed", [True, False])
def test_a_teams_hooks_go_to_its_server(processes, tmp_path, monkeypatch, db_path, is_relayed):
    repository(Path.cwd(), "git@example.com:acme/store.git")
    team = Team(SqliteStore(tmp_path / "server.db"))
    monkeypatch.setenv("WAGGLE_URL", team.url)
    monkeypatch.setenv("WAGGLE_API_KEY", team.key())
    processes.prepare("from waggle.clients.hooks import sources; sources.NETWORK_SECONDS = 60")
    try:
        with processes.server(**{} if is_relayed else {"WAGGLE_URL": "local"}):
            stopped, started = processes.turn(CLAIM), processes.hook("start", "two")
        assert stopped.was_served == started.was_served == is_relayed
        assert "SQLite" in started.added
        processes.await_finishers()
        assert stored(team.tenants.open("acme"), "store") == TURN
        assert not db_path.exists()
    finally:
        team.stop()


def test_a_hook_in_other_surroundings_is_not_served(processes, home, monkeypatch):
    def is_served(**variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            return channel.ask_a_server("file", "", b"{}") is not None

    monkeypatch.setattr(channel, "READY_SECONDS", 60)
    for name in os.environ.keys() - cleared_environment().keys():
        monkeypatch.delenv(name)
    git = write(home / "bin/git", "")
    git.chmod(0o700)
    with processes.server():
        assert is_served(GIT_EDITOR="true", XDG_CONFIG_HOME=str(home / ".config"), ANY="thing")
        assert is_served(PATH=f"{os.environ['PATH']}:{git.parent}")
        for variables in (
            {"HOME": str(home / "other")},
            {"TZ": "Asia/Tokyo"},
            {"PATH": str(git.parent)},
            {"GIT_CONFIG_GLOBAL": "/dev/null"},
            {"CLAUDE_CONFIG_DIR": str(home)},
            {"HF_HUB_CACHE": str(home)},
            {"WAGGLE_MODEL": "another/model"},
            {"WAGGLE_URL": "http://127.0.0.1:1"},
            {"WAGGLE_DB_PATH": "near.db"},
            {"WAGGLE_EXCLUDE": "$WORK/client", "WORK": str(home)},
            {"WAGGLE_TOOLS": "unheard of"},
        ):
            assert not is_served(**variables), variables
        with monkeypatch.context() as upgraded:
            upgraded.setattr(channel, "__file__", str(git))
            assert not is_served()
        assert is_served()


@pytest.mark.parametrize("fault", ["open to others", "a link", "another user's"])
def test_a_folder_that_is_not_the_users_alone_is_not_used(processes, monkeypatch, fault):
    folder = channel.sockets_folder(create=True)
    with socket.socket(socket.AF_UNIX) as stranger:
        stranger.bind(str(folder / f"{channel.name_start(channel.surroundings())}1"))
        stranger.listen()
        stranger.setblocking(False)
        if fault == "open to others":
            folder.chmod(0o733)
        elif fault == "a link":
            folder.symlink_to(folder.rename(folder.with_name("moved")))
        else:
            monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
            folder.rename(folder.with_name(f"waggle-{os.geteuid()}"))
        assert channel.ask_a_server("prompt", "", b"{}") is None
        with pytest.raises(BlockingIOError):
            stranger.accept()
    with pytest.raises(PermissionError):
        listener.Listener(Settings(), None).listen()


def test_a_suspended_server_is_passed_over_and_does_nothing_later(processes, waggle, monkeypatch):
    with processes.server() as working, processes.server() as suspended:
        suspended.send_signal(signal.SIGSTOP)
        os.waitpid(suspended.pid, os.WUNTRACED)
        assert channel.ask_a_server("stop", "", json.dumps({"prompt": CLAIM}).encode()) is None
        assert processes.hook("compact").was_served is False
        assert processes.hook("file").was_served
        working.kill()
        suspended.send_signal(signal.SIGCONT)
        assert processes.hook("start").was_served
    assert stored(waggle) == []


def test_a_server_that_stalls_does_not_answer_a_later_prompt(processes, waggle, home):
    ended = home / "ended"
    processes.prepare(
        IN_THE_SERVER.format(point="lending.Lender, 'answer'", step="hold")
        + "    lending.ANSWER_SECONDS = 0.01\n"
        + f"    before(listener.logger, 'info', lambda: open({str(ended)!r}, 'w'))\n"
        + "if role == 'finish': channel.SHARED_FOLDER = '/nowhere'"
    )
    with processes.server():
        hook("prompt", prompt=CLAIM)
        assert not processes.hook("stop", last_assistant_message="Understood.").was_served
        hook("prompt", prompt="Go on.")
        processes.go()
        until(ended.exists)
        hook("stop", last_assistant_message="Done.")
    assert stored(waggle) == [*TURN, "Go on.", "Done."]


@pytest.mark.parametrize(
    "point",
    [
        "waiting.Turns, 'answer'",
        "waiting.Turns, 'due'",
        "sources.LocalSource, 'deliver'",
        "waiting.Turns, 'drop'",
    ],
)
def test_a_turn_is_stored_once_when_the_server_is_killed(processes, waggle, point):
    processes.prepare(IN_THE_SERVER.format(point=point, step="die"))
    hook("prompt", prompt=CLAIM)
    with processes.server() as server:
        processes.hook("stop", last_assistant_message="Understood.")
        assert server.wait() == -signal.SIGKILL
    assert (stored(waggle), waiting()) == (TURN, 0)


def test_a_server_that_computes_sends_the_hook_away(processes):
    busy = "import threading; threading.Thread(target=exec, args=['while 1: 0']).start()"
    processes.prepare(
        f"if role == 'serve': listener._GLANCE_SECONDS, listener._BUSY_SECONDS = 1, 0.003; {busy}"
    )
    with processes.server():
        assert not processes.hook("file").was_served


@pytest.mark.parametrize(
    ("name", "fields"),
    [("start", {}), ("prompt", {"prompt": "Do orders live in Postgres?"})],
)
def test_what_a_server_found_and_never_answered_is_still_shown(processes, waggle, name, fields):
    waggle.remember("Orders live in Postgres.")
    processes.prepare(IN_THE_SERVER.format(point="entry, 'Answer'", step="die"))
    with processes.server() as server:
        ran = processes.hook(name, **fields)
        assert server.wait() == -signal.SIGKILL
    assert "Postgres" in ran.added
