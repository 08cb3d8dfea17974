"""The stdio server speaks the protocol without the SDK, so the SDK's own server is its measure."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp_types import version

from tests.support import WAGGLE, cleared_environment
from waggle.mcp import session
from waggle.mcp.server import Methods, tool_result

WITH_THE_SDK = """
import anyio
from mcp.server.stdio import stdio_server
from waggle import Waggle
from waggle.mcp.sdk import build_server

async def run(server):
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

waggle = Waggle(folder=".")
anyio.run(run, build_server(lambda _: waggle))
"""
VERSION, CAPABILITIES = (
    f"io.modelcontextprotocol/{name}" for name in ("protocolVersion", "clientCapabilities")
)
STATELESS = {"_meta": {VERSION: "2026-07-28", CAPABILITIES: {}}}
HELLO = {"capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
COMMON = [
    ("tools/list", {}),
    ("resources/list", {}),
    ("resources/templates/list", {}),
    ("prompts/list", {}),
    ("prompts/get", {"name": "waggle_memory_policy", "arguments": {"project": "shop"}}),
    ("prompts/get", {"name": "another"}),
    ("prompts/get", {}),
    ("resources/read", {"uri": "graph://recent"}),
    ("resources/read", {"uri": "graph://another"}),
    ("resources/read", {"uri": 3}),
    ("tools/call", {"name": "query_graph", "arguments": {"query": "キャッシュ cache"}}),
    ("tools/call", {"name": "prime_context", "arguments": None}),
    ("tools/call", {"name": "query_graph"}),
    ("tools/call", {"name": "another"}),
    ("tools/call", {"name": "query_graph", "arguments": 3}),
    ("ping", {}),
    ("logging/setLevel", {"level": "info"}),
    ("another", {}),
]
SCRIPTS = {
    "stateless": [
        *((method, STATELESS | params) for method, params in [("server/discover", {}), *COMMON]),
        ("tools/list", {}),
        ("tools/list", {"_meta": {VERSION: "2026-07-28"}}),
        ("tools/list", {"_meta": {VERSION: "2099-01-01", CAPABILITIES: {}}}),
    ],
    "handshake": [
        ("ping", {}),
        ("tools/list", {}),
        ("initialize", {}),
        *(
            ("initialize", HELLO | {"protocolVersion": each})
            for each in (*version.KNOWN_PROTOCOL_VERSIONS, "1999")
        ),
        *COMMON,
        ("ping", [1]),
    ],
}


@contextmanager
def running(*command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": cleared_environment()}
    with subprocess.Popen(command, bufsize=0, **pipes) as process:

        def ask(line):
            process.stdin.write(line.encode() + b"\n")
            return json.loads(process.stdout.readline())

        try:
            yield ask
        finally:
            process.kill()


def request(method, params, number=1):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


@pytest.mark.parametrize("script", SCRIPTS)
def test_each_answer_is_the_sdks(waggle, script):
    waggle.remember("The cache (キャッシュ) is SQLite.")
    with running(*WAGGLE, "serve") as ours, running(sys.executable, "-c", WITH_THE_SDK) as theirs:
        for number, (method, params) in enumerate(SCRIPTS[script]):
            line = json.dumps(request(method, params, number if number % 2 else f"r{number}"))
            got, expected = ours(line), theirs(line)
            for each in (got, expected):
                if error := each.get("error"):
                    each["error"] = (error["code"], error.get("data") or None)
            assert got == expected, line


def test_it_knows_the_versions_that_the_sdk_does():
    assert session.HANDSHAKE_VERSIONS == version.HANDSHAKE_PROTOCOL_VERSIONS
    assert session.STATELESS_VERSIONS == version.MODERN_PROTOCOL_VERSIONS


def test_a_client_that_gave_up_on_discovery_may_initialize():
    with running(*WAGGLE, "serve") as ask:
        ask(json.dumps(request("server/discover", STATELESS)))
        ask(json.dumps(request("initialize", HELLO | {"protocolVersion": "2025-11-25"})))
        assert len(ask(json.dumps(request("tools/list", {})))["result"]["tools"]) == 12


@pytest.mark.parametrize("flaw", ['"\\ud800"', "[" * 5000 + "]" * 5000, "{oops}"], ids=range(3))
def test_a_request_that_cannot_be_parsed_is_refused_by_its_id(flaw):
    with running(*WAGGLE, "serve") as ask:
        refusal = ask(f'\n{{"jsonrpc":"2.0","id":7,"method":"ping","params":{{"a":{flaw}}}}}')
        assert (refusal["id"], refusal["error"]["code"]) == (7, -32700)
        assert ask(json.dumps(request("ping", {})))["result"] == {}


def test_a_cancelled_call_gets_no_answer():
    def call(name, *_):
        if name == "slow":
            talk.receive({"method": "notifications/cancelled", "params": {"requestId": name}})
        return tool_result({}, name)

    sent = []
    talk = session.Session(Methods((), call, dict), sent.append)
    for name in ("slow", "quick"):
        talk.receive(request("tools/call", STATELESS | {"name": name}, name))
    talk._workers.shutdown()
    assert [each["id"] for each in sent] == ["quick"]


def test_an_id_may_be_used_again_as_soon_as_it_is_answered():
    def send(answer):
        sent.append(answer)
        if len(sent) == 1:
            talk.receive(call)

    def slowly(*_):
        assert not sent or first_ended.wait(60)
        return {}

    sent, first_ended = [], threading.Event()
    call = request("tools/call", STATELESS | {"name": "any"})
    talk = session.Session(Methods((), slowly, dict), send)
    talk._awaited[1] = True
    talk._respond(1, call["method"], call["params"])
    first_ended.set()
    talk._workers.shutdown()
    assert len(sent) == 2


NAMES = st.sampled_from(["name", "uri", "arguments", "_meta", "requestId", VERSION, CAPABILITIES])
VALUES = st.recursive(
    st.sampled_from([None, True, 1, 1.5, "", "2026-07-28", "waggle_memory_policy"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner),
)
METHODS = st.sampled_from([*dict(COMMON), "initialize", "server/discover"])


@given(st.lists(st.tuples(METHODS | VALUES, VALUES, VALUES), max_size=4))
def test_any_request_gets_one_answer_and_no_internal_error(requests):
    sent = []
    talk = session.Session(Methods((), lambda *_: {}, lambda *_: {}), sent.append)
    talk.receive(request("initialize", HELLO | {"protocolVersion": "2025-11-25"}, "hello"))
    for number, (method, params, other) in enumerate(requests):
        talk.receive(request(method, params, number))
        talk.receive({"id": other, "result": other})
        talk.receive({"method": "notifications/cancelled", "params": {"requestId": [other]}})
    talk._workers.shutdown()
    assert sorted(each["id"] for each in sent[1:]) == list(range(len(requests)))
    assert all(each.get("error", {}).get("code") != -32603 for each in sent)
