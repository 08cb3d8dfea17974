"""Hooks, the stdio server and clients' files."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.clients.support import added, command, hook, respond, stored, turn, write
from tests.limits.rows import prose, refused, row, sparse, value
from tests.support import WAGGLE, cleared_environment, texts
from waggle import Settings, pending_turns
from waggle.clients.config.files import UserFile
from waggle.clients.hooks import channel
from waggle.clients.hooks.backlog import store_all
from waggle.clients.hooks.entry import answer
from waggle.clients.hooks.state import State
from waggle.clients.hooks.team_folder import read_in_background
from waggle.clients.hooks.worker import QUEUE_ONLY
from waggle.mcp.stdio import _LazyWaggle
from waggle.model.errors import StoreError
from waggle.settings import config_path
from waggle.text.tokens import estimate_tokens

CLAIM = "We chose SQLite for the cache."


@pytest.fixture(autouse=True)
def no_background(monkeypatch):
    monkeypatch.setattr("waggle.clients.hooks.backlog.start_background", lambda *_: None)


@pytest.fixture
def stalled_model(monkeypatch):
    over = threading.Event()
    for module in ("embedding.loader", "engine.core.engine"):
        monkeypatch.setattr(f"waggle.{module}.load_model", lambda *_, **__: over.wait() and None)
    yield
    over.set()


@pytest.fixture
def silent_server(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("WAGGLE_URL", f"http://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("WAGGLE_API_KEY", "key")
        yield


def waiting():
    with closing(State()) as state:
        return sum(state.turns.count_due().values())


@row("A hook's input", "clients.hooks.entry.INPUT_BYTES")
def test_a_hooks_input(db_path):
    most = value("clients.hooks.entry.INPUT_BYTES")
    event = {"session_id": "one", "cwd": str(Path.cwd()), "hook_event_name": "PostToolUse"}
    raw = json.dumps(event | {"tool_response": "a" * (most - 1000)}).encode().ljust(most)
    assert respond("file", "claude-code", raw) == ""
    with refused(most):
        respond("file", "claude-code", raw + b" ")
    # A few bytes of JSON can stand for a large object.
    with pytest.raises(Exception, match="limit"):
        respond("file", "claude-code", b'{"a":[' + b"{}," * (most // 3 - 9) + b"0]}")


@row("All turns that wait", "clients.hooks.waiting.BACKLOG_BYTES")
def test_the_backlog(db_path, lowered):
    most = lowered("clients.hooks.waiting.BACKLOG_BYTES", 200_000)
    hook("prompt", prompt=CLAIM)
    with closing(sqlite3.connect(db_path.with_name("hooks.db"))) as hooks, hooks:
        hooks.execute("CREATE TABLE filler AS SELECT zeroblob(?)", (most,))
    with refused(most):
        hook("prompt", session="two", prompt=CLAIM)


@row("A hook's wait for the store", "clients.hooks.sources.LOCK_WAIT_SECONDS")
def test_a_locked_store(waggle, db_path, lowered):
    lowered("clients.hooks.sources.LOCK_WAIT_SECONDS", 0.01)
    waggle.remember("Before")
    with closing(sqlite3.connect(db_path)) as other, pytest.raises(StoreError):
        other.execute("BEGIN IMMEDIATE")
        turn(CLAIM)
    assert waiting() == 1


@row(
    "A hook's wait for a large team folder",
    "clients.hooks.team_folder.INLINE_FILES",
    "clients.hooks.team_folder.WAIT_SECONDS",
)
def test_a_team_folder_that_is_not_read_in_time(store, lowered, monkeypatch):
    monkeypatch.setattr("waggle.clients.hooks.team_folder.start_background", lambda *_, **__: None)
    lowered("clients.hooks.team_folder.INLINE_FILES", 1)
    lowered("clients.hooks.team_folder.WAIT_SECONDS", 0.01)
    command("sync")
    write(Path(".waggle/memories/one.md"), "Invoices are in euros")
    assert "euros" in added("start")
    write(Path(".waggle/memories/two.md"), CLAIM)
    assert "may be out of date" in added("start", session="two")
    read_in_background(Settings.load())
    assert "SQLite" in added("prompt", session="two", prompt="Hello")


@row("A hook's wait for the model", "clients.hooks.sources.MODEL_WAIT_SECONDS")
def test_a_hook_with_a_stalled_model(stalled_model, lowered):
    lowered("clients.hooks.sources.MODEL_WAIT_SECONDS", 0.01)
    turn(CLAIM)
    assert waiting() == 1


@row("A hook's wait for a team server", "clients.hooks.sources.NETWORK_SECONDS")
def test_a_hook_with_a_silent_server(silent_server, lowered):
    lowered("clients.hooks.sources.NETWORK_SECONDS", 0.01)
    with pytest.raises(StoreError, match="no answer"):
        hook("stop", prompt=CLAIM, last_assistant_message="OK.")
    assert waiting() == 1


@row(
    "Stored within a hook",
    "clients.hooks.backlog.INLINE_CHARS",
    "clients.hooks.backlog.INLINE_SECONDS",
)
def test_what_takes_long_waits(waggle, db_path, monkeypatch):
    turn(prose(value("clients.hooks.backlog.INLINE_CHARS") + 1))
    monkeypatch.setattr("waggle.clients.hooks.backlog.INLINE_SECONDS", 0)
    turn(CLAIM)
    assert (waiting(), stored(waggle)) == (2, [])
    store_all(Settings.load())
    assert CLAIM in stored(waggle)


@pytest.fixture
def silent_listener(monkeypatch):
    with TemporaryDirectory(dir="/tmp") as shared, socket.socket(socket.AF_UNIX) as listener:
        monkeypatch.setattr(channel, "SHARED_FOLDER", shared)
        name = f"{channel.name_start(channel.surroundings())}1"
        listener.bind(str(channel.sockets_folder(create=True) / name))
        listener.listen()
        yield listener


@row(
    "A hook's wait for a running server",
    "clients.hooks.channel.READY_SECONDS",
    "clients.hooks.lending.ANSWER_SECONDS",
)
def test_a_server_that_says_nothing_never_gets_the_input(silent_listener):
    assert channel.ask_a_server("prompt", "", CLAIM.encode()) is None
    with silent_listener.accept()[0] as hook_end, hook_end.makefile() as received:
        assert [json.loads(line)[1] for line in received] == ["prompt"]


@row("Input that a server takes from a hook", "clients.hooks.channel.SERVED_BYTES")
def test_a_large_input_stays_in_the_hook(silent_listener):
    too_large = bytes(value("clients.hooks.channel.SERVED_BYTES") + 1)
    assert channel.ask_a_server("prompt", "", too_large) is None
    silent_listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        silent_listener.accept()


@row(
    "The wait for a finisher",
    "pending_turns.WAIT_SECONDS",
    "clients.hooks.handlers.FINISHER_WAIT_SECONDS",
)
def test_a_finisher_that_hangs_holds_up_nothing(waggle, db_path, lowered):
    answer("stop", "", json.dumps({"prompt": CLAIM}).encode(), QUEUE_ONLY)
    with os.fdopen(pending_turns.announce(db_path)[1], "wb"):
        lowered("clients.hooks.handlers.FINISHER_WAIT_SECONDS", 0.01)
        assert "SQLite" in added("start")
        lowered("pending_turns.WAIT_SECONDS", 0.01)
        assert stored(waggle) == [CLAIM]


@row("A hook in all", "clients.hooks.command.LAST_RESORT_SECONDS")
def test_a_hook_whose_input_never_ends(lowered):
    seconds = lowered("clients.hooks.command.LAST_RESORT_SECONDS", 0.01)
    script = f"import waggle.clients.hooks.command as e; e.LAST_RESORT_SECONDS = {seconds}"
    command = [sys.executable, "-c", f"{script}; e.run_hook(['stop'])"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=cleared_environment()) as process:
        assert process.wait() == 0


@row("The start hook's brief", "replies.injection.BRIEF_TOKENS", "replies.injection.BRIEF_CHARS")
@row(
    "The prompt hook's text", "replies.injection.PROMPT_MEMORIES", "replies.injection.PROMPT_TOKENS"
)
@row(
    "The file hook's text",
    "replies.injection.FILE_MEMORIES",
    "replies.injection.FILE_TOKENS",
)
def test_what_hooks_add(waggle, db_path):
    write(Path("cache.py"), "a\n")
    for n in range(50):
        content = f"Redis cache eviction for tenant{n} keeps " + f"shard{n} replicas, " * 30
        waggle.remember(content, anchors=["cache.py"])
    brief = added("start")
    assert 1000 < estimate_tokens(brief) <= 1800 and len(brief) <= 8000 and "left out" in brief
    prompt = added("prompt", session="two", prompt="What is the Redis cache eviction?")
    assert 0 < prompt.count("\n- [") <= 3 and estimate_tokens(prompt) <= 450
    file = added("file", session="three", tool_name="Read", tool_input={"file_path": "cache.py"})
    assert 0 < file.count("\n- [") <= 5 and estimate_tokens(file) <= 600


@row("A line on stdio", "mcp.pipes.LINE_CHARS")
def test_a_long_line_is_refused_and_the_next_is_answered():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": cleared_environment()}
    with subprocess.Popen([*WAGGLE, "serve"], **pipes) as server:
        long, dense = b'"%s"' % (b"a" * value("mcp.pipes.LINE_CHARS")), b"{}," * 30_000_000
        for number, filler in enumerate([long + b",", dense, b""]):
            line = b'{"jsonrpc":"2.0","id":%d,"method":"ping","params":{"a":[%s0]}}\n'
            server.stdin.write(line % (number, filler))
            server.stdin.flush()
            answer = server.stdout.readline()
            assert json.loads(answer)["id"] == number
            assert (b"100,000,000" in answer) == bool(filler)


@row("A server's wait for the model", "mcp.stdio._MODEL_PATIENCE_SECONDS")
def test_a_server_with_a_stalled_model(stalled_model, lowered):
    lowered("mcp.stdio._MODEL_PATIENCE_SECONDS", 0.01)
    with _LazyWaggle(Settings.load(), ".").get() as waggle:
        waggle.remember(CLAIM)
        found = waggle.search("cache")
    assert texts(found) == [CLAIM] and "keywords" in " ".join(found.notices)


@row("A laptop's call to a team server", "clients.remote.server.CALL_SECONDS")
def test_a_command_with_a_silent_server(silent_server, lowered):
    from waggle.cli.dispatch import run_tool

    lowered("clients.remote.server.CALL_SECONDS", 0.01)
    with pytest.raises(StoreError, match="no answer"):
        run_tool("prime_context", project="shop")


@row("`config.toml`", "settings.CONFIG_BYTES")
def test_our_config():
    most = value("settings.CONFIG_BYTES")
    write(config_path(), "tools = 'all'\n".ljust(most, "#"))
    assert Settings.load().tools == "all"
    for text in ("a." * (most // 2 - 2) + "a=1", "a=" + "[" * (most - 2), '\\"' * (most // 2)):
        write(config_path(), text)
        with pytest.raises(Exception, match=r"config\.toml"):
            Settings.load()
    sparse(config_path(), most + 1)
    with refused(most):
        Settings.load()


@row("A client's config", "clients.config.files.FILE_BYTES")
def test_a_clients_config(home):
    most = value("clients.config.files.FILE_BYTES")
    assert len(UserFile.read(write(home / "a.json", "{}".ljust(most))).text) == most
    with refused(most):
        UserFile.read(sparse(home / "a.json", most + 1))
