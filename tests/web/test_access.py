import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from waggle.web.access import Access, bearer_token
from waggle.web.app import workspace_app
from waggle.web.errors import Refusal


def data_routes(app):
    return [
        (method, path.replace("{proposal_id}", "c-1"), "write" in operation.get("tags", ()))
        for path, operations in app.openapi()["paths"].items()
        for method, operation in operations.items()
    ]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer another-token"}, 401),
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "http://127.0.0.1:9999"}, 403),
        ({"Authorization": "Basic the-token"}, 401),
        ({"Authorization": "", "Cookie": "token=the-token"}, 401),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:8686.example.com"}, 403),
        ({"Host": "localhost.example.com"}, 400),
        ({"Host": "example.com", "Origin": "http://example.com"}, 400),
        ({"Host": "example.com:8686"}, 400),
    ],
)
def test_every_data_route_refuses_a_stranger(app, client, waggle, headers, status):
    memory = waggle.remember("Builds use Ninja.").memory
    routes = data_routes(app)
    assert len(routes) > 15
    for method, path, _ in routes:
        reply = client.request(method, path, params={"id": memory.id}, headers=headers, content="{")
        assert reply.status_code == status, path
        assert "access-control-allow-origin" not in reply.headers
    assert waggle.memories() == [memory]


def test_a_mounted_workspace_takes_its_engine_and_scope_from_the_key(waggle):
    def admit(request):
        if bearer_token(request) not in ("reader", "writer"):
            raise Refusal(401, "unauthorized", "Give a key.")
        return Access(waggle, can_write=bearer_token(request) == "writer")

    workspace, server = workspace_app(admit, "team"), FastAPI()
    server.mount("/", workspace)
    reader = TestClient(server, headers={"Authorization": "Bearer reader"})
    writer = TestClient(server, headers={"Authorization": "Bearer writer"})

    assert TestClient(server).get("/api/session").status_code == 401
    assert reader.get("/api/session").json()["can_write"] is False
    reads_by_post = ("/query", "/project-brief", "/recall-memory", "/export")
    for method, path, writes in data_routes(workspace):
        assert writes == (method != "get" and not path.endswith(reads_by_post)), path
        assert (reader.request(method, path).status_code == 403) == writes, path
    writer.post("/api/graph/nodes", json={"project": "shop", "content": "Builds use Ninja."})
    assert len(reader.get("/api/graph?project=shop").json()["memories"]) == 1


def test_replies_carry_a_strict_policy_and_are_not_cached(client):
    headers = client.get("/api/session").headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["cache-control"] == "no-store"


@pytest.mark.parametrize("streamed", [False, True])
def test_a_huge_body_is_refused(client, streamed):
    body = b" " * (9 * 2**20)
    reply = client.post("/api/graph/nodes", content=iter([body]) if streamed else body)
    assert (reply.status_code, reply.json()["error"]["code"]) == (413, "payload_too_large")


def test_no_other_route_or_preflight_gives_anything_away(app):
    stranger = TestClient(app, "http://localhost")
    for path in ("/openapi.json", "/docs", "/api/graph/", "/assets/..%2Findex.html"):
        assert stranger.get(path).json()["error"]["code"] == "not_found"
    asking = {"Origin": "https://example.com", "Access-Control-Request-Method": "POST"}
    preflight = stranger.options("/api/graph/nodes", headers=asking)
    assert (preflight.status_code, "access-control" in str(preflight.headers)) == (405, False)


def test_bad_input_names_the_field(client):
    reply = client.post("/api/graph/nodes", json={"project": "shop", "content": 5})
    assert reply.status_code == 400
    assert reply.json()["error"]["message"].startswith("content:")
