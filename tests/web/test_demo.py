from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from waggle.embedding.deterministic import DeterministicEmbedder
from waggle.embedding.loader import ModelLoader
from waggle.web import demo
from waggle.web.sample import PROJECT

NOTE = {"project": PROJECT, "content": "A visitor was here."}


@pytest.fixture
def clock():
    return SimpleNamespace(now=0.0)


@pytest.fixture
def visits(clock):
    return demo.Visits(ModelLoader(DeterministicEmbedder), lambda: clock.now)


@pytest.fixture
def server(visits):
    with TestClient(demo.demo_app(visits)) as client:
        yield client
    assert not visits.folder.exists()


def visit(server, headers=None):
    return {"Authorization": f"Bearer {server.post('/visits', headers=headers).json()}"}


def test_visitors_are_kept_apart_and_the_users_store_is_never_opened(server, db_path):
    one, other = visit(server), visit(server)
    assert server.post("/api/graph/nodes", json=NOTE, headers=one).status_code == 200
    assert NOTE["content"] in server.get("/api/graph", headers=one).text
    assert NOTE["content"] not in server.get("/api/graph", headers=other).text
    assert NOTE["content"] not in server.get("/api/graph", headers=visit(server, one)).text
    assert server.get("/api/graph", headers=one).status_code == 401
    assert not db_path.parent.exists()


def test_the_sample_recalls_the_storage_decision_that_holds(server):
    asked = {"project_id": PROJECT, "query": "storage"}
    found = server.post("/api/webmcp/recall-memory", json=asked, headers=visit(server)).json()
    assert "SQLite" in found["memories"][0]["content"]
    assert "superseded" not in {each["status"] for each in found["memories"]}


def test_a_full_server_refuses_newcomers_until_someone_is_idle(server, visits, clock):
    visitors = [visit(server) for _ in range(128)]
    assert server.post("/visits").json()["error"]["code"] == "demo_full"
    assert all(server.get("/api/session", headers=each).status_code == 200 for each in visitors)

    active, polling = visitors[:2]
    clock.now = demo.IDLE_SECONDS - 1
    server.get("/api/graph", headers=active)
    server.get("/api/revision", params={"project": PROJECT}, headers=polling)
    clock.now += 2
    visits.sweep()
    assert len(list(visits.folder.glob("*/visit.db"))) == 1
    assert server.get("/api/session", headers=active).status_code == 200
    assert server.get("/api/session", headers=polling).status_code == 401
    assert server.post("/visits").status_code == 200


def test_a_copy_stops_growing_at_its_limit(server, visits, monkeypatch):
    visitor = visit(server)
    monkeypatch.setattr(demo, "STORE_BYTES", (visits.folder / "sample.db").stat().st_size + 1)
    large = NOTE | {"content": "many words " * 9000}
    assert server.post("/api/graph/nodes", json=large, headers=visitor).status_code == 200
    refused = server.post("/api/graph/nodes", json=NOTE, headers=visitor)
    assert "Reset Demo" in refused.json()["error"]["message"]
    assert server.get("/api/graph", headers=visitor).status_code == 200


def test_the_sample_takes_no_uploads(server):
    reply = server.post("/api/graph/import", content=b"WGL", headers=visit(server))
    assert reply.json()["error"]["code"] == "no_uploads"
