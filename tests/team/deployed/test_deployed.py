"""Run by .ci/checks/server, which installs Caddy, Compose, Neo4j and the Node.js programs."""

import json
import os
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import fields
from datetime import timedelta
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from tests.support import cleared_environment
from tests.team.oauth.support import document_site
from waggle import Settings
from waggle.engine.admin import grants
from waggle.model.times import now
from waggle.stores import open_store

DEPLOY = Path(__file__).parents[3] / "deploy"
MODULES = Path(os.environ.get("TEAM_MODULES", ""))
pytestmark = pytest.mark.skipif(not MODULES.name, reason="needs .ci/checks/server")

# The others call the suite's own tools, or features that this server does not declare.
BOTH = ("tools-list", "resources-list", "prompts-list", "dns-rebinding-protection")
SCENARIOS = {
    "2025-11-25": (*BOTH, "server-initialize", "ping"),
    "2026-07-28": (
        *BOTH,
        "server-stateless",
        "caching",
        "http-header-validation",
        "sep-2164-resource-not-found",
    ),
}
NEED_THE_SUITES_OWN_TOOL = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def caddy(config, port, log, **settings):
    with log.open("w") as stream:
        process = subprocess.Popen(
            ["caddy", "run", "--adapter", "caddyfile", "--config", config],
            env=cleared_environment(**settings),
            stderr=stream,
        )
    try:
        for _ in range(300):
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                break
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        yield
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def proxied(start_team, tmp_path, home):
    """Two servers on one database behind deploy/Caddyfile, with Caddy's own certificate."""
    port, root = free_port(), home / ".local/share/caddy/pki/authorities/local/root.crt"
    settings = {"trusted_proxies": ("127.0.0.1",), "public_url": f"https://localhost:{port}"}
    servers = [start_team(store=open_store(Settings.load()), **settings) for _ in range(2)]
    with caddy(
        DEPLOY / "Caddyfile",
        port,
        tmp_path / "caddy.log",
        WAGGLE_DOMAIN=f"localhost:{port}",
        WAGGLE_SERVERS=" ".join(f"127.0.0.1:{each.port}" for each in servers),
        CADDY_OPTIONS=f"default_bind 127.0.0.1\nhttp_port {free_port()}",
    ):
        url, trust = f"https://localhost:{port}", ssl.create_default_context(cafile=root)
        with httpx2.Client(base_url=url, verify=trust, trust_env=False, timeout=30) as http:
            for _ in range(300):
                with suppress(httpx2.ConnectError):
                    http.get("/health/live")
                    break
                time.sleep(0.1)
            yield servers, http, root


def test_the_proxy_serves_https_outlives_a_server_and_logs_no_key(proxied, tmp_path):
    servers, http, _ = proxied
    key = servers[0].key()

    def store(content):
        new = {"content": content, "project": "shop"}
        return http.post("/api/graph/nodes", json=new, headers={"X-API-Key": key})

    assert "max-age" in store("We chose SQLite.").headers["strict-transport-security"]
    assert [http.get(path).status_code for path in ("/metrics", "/mcp")] == [404, 401]
    servers[0].stop()
    assert [store(f"Service {name} is ours.").status_code for name in "ABCD"] == [200] * 4
    servers[1].stop()
    refused = store("Nobody is there.")
    assert (refused.status_code, "Try again" in refused.json()["error"]["message"]) == (503, True)
    assert key not in (tmp_path / "caddy.log").read_text()


def test_the_proxy_keeps_a_grants_tokens_with_one_server(proxied):
    servers, http, _ = proxied
    for number in range(20):
        http.post("/mcp", headers={"Authorization": f"Bearer sk_access{'a' * 16}{number:064}"})
    assert sorted('status="401"' in each.http.get("/metrics").text for each in servers) == [0, 1]


@pytest.mark.parametrize(
    ("by_document", "locale", "width", "words"),
    [(False, "en-US", 1280, "is disconnected"), (True, "ja-JP", 320, "接続を解除しました")],
)
def test_the_sdks_client_signs_in_through_a_browser_on_two_servers(
    proxied, certificate, tmp_path, monkeypatch, by_document, locale, width, words
):
    servers, http, root = proxied
    key, url, seen = servers[0].key(), str(http.base_url).rstrip("/"), []
    chromium = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    )

    async def browse(address):
        person = ["node", MODULES.parent / "consent.mjs", chromium, tmp_path, locale, str(width)]
        environment = cleared_environment(TEAM_KEY=key)
        done = await anyio.run_process([*person, address], env=environment, stderr=None)
        seen.append(done.stdout.decode())

    def connection(**options):
        trust = ssl.create_default_context(cafile=root)
        return httpx2.AsyncClient(verify=trust, trust_env=False, timeout=60, **options)

    async def call(auth, tool, **arguments):
        async with (
            connection(auth=auth) as connected,
            Client(streamable_http_client(f"{url}/mcp?project=shop", http_client=connected)) as mcp,
        ):
            return (await mcp.call_tool(tool, arguments)).structured_content

    async def story(document):
        async with anyio.create_task_group() as browsers:

            async def open_url(address):
                assert not seen, "One sign-in must do."
                browsers.start_soon(browse, address)

            auth = BrowserAuth(
                "Notes",
                client_metadata_url=document,
                http_client_factory=connection,
                open_url=open_url,
            )
            await auth.for_server(f"{url}/mcp?project=shop").authorize()
        stored = await call(auth, "store_node", content="The cache is Redis")
        assert "graph:review" in (await call(auth, "delete_node", node_id=stored["id"]))["error"]
        # Each hour the token has run out, and the client refreshes.
        for hours in (1, 2):
            monkeypatch.setattr(grants, "now", lambda hours=hours: now() + timedelta(hours=hours))
            assert "Redis" in str(await call(auth, "query_graph", query="cache"))
        ((grant, _),) = grants.of_tenant(servers[0].admin, "acme")
        assert (grant.revision, grant.request.client_id == document) == (3, by_document)
        (used,) = [each for each in servers if "tool." in each.http.get("/metrics").text]
        used.stop()
        assert "Redis" in str(await call(auth, "query_graph", query="cache"))
        await browse(f"{url}/connections")

    with document_site(certificate, monkeypatch) as site:
        site.document |= {"client_name": "Notes"}
        site.document["redirect_uris"] = ["http://127.0.0.1/cimd/callback"]
        anyio.run(story, site.url if by_document else None)
    assert ("Notes" in seen[0], "127.0.0.1:" in seen[0], words in seen[1]) == (True, True, True)
    assert "sk_" not in (tmp_path / "caddy.log").read_text()


@pytest.mark.skipif("TEAM_OFFLINE" not in os.environ, reason="needs a network namespace")
@pytest.mark.parametrize("valid", [True, False])
def test_claude_code_connects_through_the_proxy_only_with_a_key(proxied, home, valid):
    servers, http, root = proxied
    key = servers[0].key() if valid else "wrong"
    environment = cleared_environment(
        NODE_EXTRA_CA_CERTS=str(root), CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1", TEAM_KEY=key
    )
    program = next(MODULES.glob("@anthropic-ai/claude-code-linux-*/claude"))

    def claude(*arguments):
        command = [program, "mcp", *arguments]
        done = subprocess.run(command, env=environment, cwd=home, capture_output=True, timeout=90)
        return done.stdout.decode()

    url, header = str(http.base_url.join("/mcp")), "X-API-Key: ${TEAM_KEY}"
    claude("add", "-s", "user", "--transport", "http", "waggle", url, "--header", header)
    listed = claude("list")
    assert (url in listed, "Connected" in listed) == (True, valid), listed


@pytest.mark.parametrize("version", SCENARIOS)
def test_the_conformance_scenarios_that_apply_pass(start_team, tmp_path, version):
    team, port, config = start_team(rate_limit_rpm=10_000), free_port(), tmp_path / "Caddyfile"
    # The suite cannot send a key, so a proxy adds one and changes nothing else.
    config.write_text(
        f"{{\nadmin off\n}}\n:{port} {{\nbind 127.0.0.1\nreverse_proxy 127.0.0.1:{team.port} {{\n"
        f"header_up X-API-Key {team.key()}\n}}\n}}\n"
    )
    suite = [
        MODULES / ".bin/conformance",
        "server",
        "--url",
        f"http://127.0.0.1:{port}/mcp?project=p",
    ]
    with caddy(config, port, tmp_path / "caddy.log"):
        for name in SCENARIOS[version]:
            options = ["--spec-version", version, "--scenario", name, "-o", tmp_path / name]
            subprocess.run([*suite, *options], env=cleared_environment(), timeout=120)
            checks = json.loads(next((tmp_path / name).rglob("checks.json")).read_text())
            failed = {each["id"] for each in checks if each["status"] == "FAILURE"}
            assert failed <= NEED_THE_SUITES_OWN_TOOL, name
            assert any(each["status"] == "SUCCESS" for each in checks), name


def test_the_compose_file_is_valid_and_publishes_only_the_proxy():
    def config(**values):
        command = ["docker-compose", "-f", DEPLOY / "compose.yaml", "--env-file", os.devnull]
        environment = cleared_environment(**values)
        return subprocess.run(
            [*command, "config", "--format=json"], env=environment, capture_output=True
        )

    assert b"Set it in deploy/.env" in config().stderr
    done = config(WAGGLE_DOMAIN="memory.example.com", NEO4J_PASSWORD="a-long-password")
    services = json.loads(done.stdout)["services"]
    assert [name for name, each in services.items() if "ports" in each] == ["proxy"]
    given = services["waggle-a"]["environment"]
    assert given.keys() <= {f"WAGGLE_{each.name.upper()}" for each in fields(Settings)}
    assert "memory.example.com" in Settings.load(given).allowed_hosts
    assert Settings.load(given).public_url == "https://memory.example.com"
