"""The workspace, the sample and the team server."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace

from fastapi.testclient import TestClient

from tests.exchange.support import foreign, node, zipped
from tests.limits.rows import FULL, prose, refused, row, value
from tests.team.conftest import start_team, team  # noqa: F401
from tests.web.conftest import app, client  # noqa: F401
from waggle import Settings
from waggle.embedding.deterministic import DeterministicEmbedder
from waggle.embedding.loader import ModelLoader
from waggle.engine.admin import audit, retention
from waggle.exchange.archive import import_bytes
from waggle.web import demo, sample

# ruff: noqa: F811
NODES, IMPORT = "/api/graph/nodes", "/api/graph/import"
JSON = {"Content-Type": "application/json"}


def body(size, project="shop"):
    return (b'{"project": "%s", "content": "The cache is Redis."}' % project.encode()).ljust(size)


@row("A request to `ui`", "web.access.BODY_BYTES")
@row("A file imported there", "web.access.FILE_BYTES")
def test_the_workspace_takes_so_much(client):
    most = value("web.access.BODY_BYTES")
    assert client.post(NODES, content=body(most), headers=JSON).status_code == 200
    assert client.post(NODES, content=body(most + 1), headers=JSON).status_code == 413
    declared = {"Content-Length": str(value("web.access.FILE_BYTES") + 1)}
    assert client.post(IMPORT, content=b"WGL", headers=declared).status_code == 413


@row("Memories in the lists and graph", "web.graph_routes.MEMORIES_SHOWN")
@row("Entries of activity", "web.graph_routes.ACTIVITY_SHOWN")
def test_the_workspace_shows_so_much(waggle, client, lowered):
    most = lowered("web.graph_routes.MEMORIES_SHOWN", 20)
    entries = lowered("web.graph_routes.ACTIVITY_SHOWN", 5)
    import_bytes(waggle, foreign([node(f"n{n}", f"Crate {n}") for n in range(most)]))
    for number in range(entries + 1):
        waggle.remember(f"Bay {number}")
    shown = client.get("/api/graph").json()
    assert (len(shown["memories"]), shown["omitted"]) == (most, entries + 1)
    assert len(shown["activity"]) == entries


@row("Visitors of the sample", "web.demo.MOST_VISITS")
@row("A visitor's idle time", "web.demo.IDLE_SECONDS")
@row("A visitor's copy", "web.demo.STORE_BYTES")
@row("A visitor's request", "web.demo.BODY_BYTES")
def test_the_sample(lowered):
    clock = SimpleNamespace(now=0.0)
    visits = demo.Visits(ModelLoader(DeterministicEmbedder), lambda: clock.now)
    with TestClient(demo.demo_app(visits)) as server:
        tokens = [server.post("/visits").json() for _ in range(lowered("web.demo.MOST_VISITS", 3))]
        assert server.post("/visits").json()["error"]["code"] == "demo_full"
        server.headers.update({"Authorization": f"Bearer {tokens[0]}", **JSON})
        for more, status in enumerate([200, 413]):
            content = body(demo.BODY_BYTES + more, sample.PROJECT)
            assert server.post(NODES, content=content).status_code == status
        most = lowered("web.demo.STORE_BYTES", (visits.folder / "sample.db").stat().st_size + 10**6)
        notes = ({"project": sample.PROJECT, "content": f"{n} {prose(9000)}"} for n in range(most))
        answers = (server.post(NODES, json=each) for each in notes)
        assert "Reset Demo" in next(each for each in answers if each.is_error).text
        clock.now = demo.IDLE_SECONDS + 1
        visits.sweep()
        assert server.get("/api/session").status_code == 401


@row("Requests a minute for a key", "settings.Settings.rate_limit_rpm")
@row("Writes among them", "settings.Settings.write_rate_limit_rpm")
@row("Bad keys a minute from an address", "web.team.rate_limits.FAILURES_PER_MINUTE")
@row("Polls a minute for a key", "web.team.rate_limits.POLLS_PER_MINUTE")
def test_rates(start_team, lowered):
    settings = Settings() if FULL else Settings(rate_limit_rpm=6, write_rate_limit_rpm=3)
    requests, writes = settings.rate_limit_rpm, settings.write_rate_limit_rpm
    team = start_team(rate_limit_rpm=requests, write_rate_limit_rpm=writes)
    polls = lowered("web.team.rate_limits.POLLS_PER_MINUTE", 8)
    for most, key, method, path in [
        (requests, team.key(), "GET", "/api/session"),
        (writes, team.key(), "POST", NODES),
        (lowered("web.team.rate_limits.FAILURES_PER_MINUTE", 4), "wrong", "GET", "/api/session"),
        (polls, team.key(), "GET", "/api/revision?project=shop"),
    ]:
        sent = [team.request(key, method, path, JSON, content=body(0)) for _ in range(most + 1)]
        assert [each.status_code == 429 for each in sent] == [False] * most + [True]


@row("A request's body", "settings.Settings.max_payload_bytes")
@row("An `.abhi` upload", "web.team.app.UPLOAD_BYTES")
@row("What an upload expands to", "web.file_routes.EXPANSION")
def test_sizes(start_team, lowered):
    upload = lowered("web.team.app.UPLOAD_BYTES", 2**20)
    team = start_team()
    key, most = team.key(), Settings().max_payload_bytes
    assert team.request(key, "POST", NODES, JSON, content=body(most)).status_code == 200
    for path, length in [(NODES, most + 1), (IMPORT, upload + 1)]:
        with closing(HTTPConnection("127.0.0.1", team.port)) as connection:
            connection.request("POST", path, b"{", {"X-API-Key": key, "Content-Length": length})
            assert connection.getresponse().status == 413
    expanded = value("web.file_routes.EXPANSION") * upload
    bomb = bytes(upload // 2) + zipped({"nodes.jsonl": bytes(expanded + 1)})[4:]
    answer = team.request(key, "POST", IMPORT, content=b"WGL\1" + bomb)
    assert (answer.status_code, f"{expanded // 2**20} MiB" in answer.text) == (413, True)


@row("Requests at once", "settings.Settings.max_concurrent_requests")
@row("A request's time", "settings.Settings.request_timeout_seconds")
@row(
    "Requests that wait for each place",
    "web.team.gate.WAITING_PER_PLACE",
    "web.team.gate.WAIT_SECONDS",
)
def test_a_crowd_at_a_stalled_server(start_team):
    settings = (
        Settings() if FULL else Settings(max_concurrent_requests=2, request_timeout_seconds=2)
    )
    places, release = settings.max_concurrent_requests, threading.Event()
    team = start_team(
        load=lambda: release.wait() and DeterministicEmbedder(),
        startup_mode="strict",
        max_concurrent_requests=places,
        request_timeout_seconds=settings.request_timeout_seconds,
    )
    key, crowd = team.key(), places * (1 + value("web.team.gate.WAITING_PER_PLACE")) + 1
    try:
        with ThreadPoolExecutor(crowd) as pool:
            answers = list(
                pool.map(lambda _: team.post(key, "query_graph", query="a"), range(crowd))
            )
    finally:
        release.set()
    assert {each.status_code for each in answers} == {503}
    assert {each.json()["error"]["data"]["code"] for each in answers} == {"timeout", "server_busy"}


@row("Audit events listed", "engine.admin.audit.MOST_EVENTS_LISTED")
@row("Days of a key or of retention", "engine.admin.tenancy.MOST_DAYS")
def test_administration(team):
    days = value("engine.admin.tenancy.MOST_DAYS")
    for most, attempt in [
        (days, lambda count: team.key(expires_in_days=count)),
        (days, lambda count: retention.set_policy(team.admin, "acme", "test", True, count, None)),
        (audit.MOST_EVENTS_LISTED, lambda count: audit.events(team.admin, "acme", {}, count)),
    ]:
        attempt(most)
        with refused(most):
            attempt(most + 1)
