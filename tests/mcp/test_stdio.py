"""The server as clients run it: a real process on real pipes."""

import json
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from tests.support import WAGGLE, cleared_environment, over_stdio, run_json
from waggle.settings import DEFAULT_MODEL

# Only so that a hang fails instead of blocking the suite.
HANG_SECONDS = 60


def with_model(body):
    """A server whose model is loaded by `body`."""
    script = (
        "import os, time, waggle.embedding.loader as loader\n"
        f"def load(_):\n    {body}\n    return loader.DeterministicEmbedder()\n"
        "loader.load_model = load\n"
        "from waggle.cli import main; main()"
    )
    return [sys.executable, "-c", script]


@contextmanager
def raw_server(command=WAGGLE, **environment):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [*command, "serve"], **pipes, env=cleared_environment(**environment), bufsize=0
    ) as process:
        try:
            hello = {
                "protocolVersion": "2025-11-25",
                "capabilities": {},
                "clientInfo": {"name": "t", "version": "1"},
            }
            assert ask(process, "initialize", hello)["serverInfo"]["name"] == "waggle"
            process.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
            yield process
        finally:
            process.kill()


def send(process, method, params, number=1):
    request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
    process.stdin.write(json.dumps(request).encode() + b"\n")


def ask(process, method, params):
    send(process, method, params)
    return json.loads(process.stdout.readline())["result"]


def note(content):
    return {"name": "store_node", "arguments": {"content": content}}


@pytest.mark.anyio
@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_a_new_conversation_gets_the_decision_that_holds(real_model, mode, version):
    settings = {"WAGGLE_MODEL": DEFAULT_MODEL, "WAGGLE_STARTUP_MODE": "strict"}
    async with over_stdio(mode, **settings) as call:
        assert call.client.protocol_version == version
        await call(
            "observe_conversation",
            user_message="We store orders in MySQL.",
            assistant_response="OK.",
            session_id="a",
        )
        said = "We moved orders from MySQL to Postgres because we need partial indexes."
        await call(
            "observe_conversation", user_message=said, assistant_response="OK.", session_id="b"
        )
    async with over_stdio(mode, **settings) as call:
        answer = await call("query_graph", query="Which database do we use?")
    first = answer["results"][0]
    assert (first["content"], first["reason"]) == (
        "We moved orders from MySQL to Postgres",
        "we need partial indexes.",
    )
    assert all(each["quote"] in said for each in first["evidence"])
    assert "We store orders in MySQL." not in str(answer)


@pytest.mark.anyio
async def test_the_server_goes_on_when_its_store_is_damaged(db_path):
    db_path.parent.mkdir()
    db_path.write_bytes(b"garbage" * 200)
    async with over_stdio() as call:
        assert str(db_path) in await call.error("prime_context")
        db_path.unlink()
        assert (await call("store_node", content="x"))["created"]


def test_the_handshake_imports_neither_the_engine_nor_the_command_framework():
    script = (
        "import sys, waggle.cli, waggle.mcp.stdio; print({'numpy', 'typer'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_noisy_model_cannot_write_to_the_protocol():
    noisy = with_model("print('python noise', flush=True); os.write(1, b'descriptor noise\\n')")
    with raw_server(noisy, WAGGLE_LOG_LEVEL="debug", WAGGLE_STARTUP_MODE="strict") as process:
        assert not ask(process, "tools/call", note("x"))["isError"]
        rest, noise = process.communicate(timeout=HANG_SECONDS)
    assert rest == b""
    assert b"python noise" in noise
    assert b"descriptor noise" in noise


def test_it_answers_and_leaves_while_the_model_still_loads():
    with raw_server(with_model("time.sleep(600)")) as process:
        assert len(ask(process, "tools/list", {})["tools"]) == 12
        ask(process, "tools/call", note("Releases ship on Tuesdays"))
        found = ask(
            process, "tools/call", {"name": "query_graph", "arguments": {"query": "releases"}}
        )
        assert "Tuesdays" in found["content"][0]["text"]
        assert "keywords only" in found["content"][0]["text"]
        process.stdin.close()
        assert process.wait(HANG_SECONDS) == 0


def test_closing_input_in_the_middle_of_a_write_keeps_what_was_acknowledged():
    with raw_server() as process:
        ask(process, "tools/call", note("acknowledged"))
        messages = [{"role": "assistant", "text": f"line {n}"} for n in range(1000)]
        send(
            process,
            "tools/call",
            {"name": "observe_conversation", "arguments": {"messages": messages}},
        )
        process.stdin.close()
        assert process.wait(HANG_SECONDS) == 0
    assert run_json("remember", "afterwards")["created"]
    counts = run_json("stats")
    assert counts["total_nodes"] == 2
    assert counts["total_messages"] in (0, 1000)


def test_it_leaves_when_nobody_reads_its_output():
    with raw_server() as process:
        process.stdout.close()
        send(process, "tools/call", note("x"))
        assert process.wait(HANG_SECONDS) == 0


@pytest.mark.parametrize("id_first", [True, False])
def test_a_line_past_the_limit_is_refused_by_its_id_and_the_server_goes_on(id_first):
    script = (
        "import waggle.mcp.pipes as p; p.LINE_CHARS = 9999\nfrom waggle.cli import main; main()"
    )
    with raw_server([sys.executable, "-c", script]) as process:
        request = {"method": "tools/call", "params": note("x" * 3_000_000), "jsonrpc": "2.0"}
        request = {"id": 7} | request if id_first else request | {"id": 7}
        with open(process.stdin.fileno(), "w", closefd=False) as wire:
            print(json.dumps(request), "not JSON", sep="\n", file=wire)
        refusal = json.loads(process.stdout.readline())
        assert (refusal["id"], "over 9,999" in refusal["error"]["message"]) == (7, True)
        send(process, "resources/templates/list", {})
        answer = next(each for each in map(json.loads, process.stdout) if each.get("id") == 1)
        assert answer["result"]["resourceTemplates"] == []


def test_the_handshake_waits_for_no_store_and_an_idle_server_leaves(waggle, db_path):
    waggle.remember("Builds use Ninja.")
    with closing(sqlite3.connect(db_path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with raw_server() as process:
            assert len(ask(process, "tools/list", {})["tools"]) == 12
            process.stdin.close()
            assert process.wait(HANG_SECONDS) == 0


@pytest.mark.parametrize("closed", ["stdin", "stdout"])
def test_the_bridge_to_a_silent_team_server_answers_the_handshake_and_leaves(closed):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with raw_server(WAGGLE_URL=url, WAGGLE_API_KEY="unused") as process:
            send(process, "tools/call", note("x"), number=2)
            assert len(ask(process, "tools/list", {})["tools"]) == 12
            getattr(process, closed).close()
            if closed == "stdout":
                send(process, "tools/list", {})
            assert process.wait(HANG_SECONDS) == 0
