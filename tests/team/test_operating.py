import json
import logging
import os
import signal
import socket
import ssl
import subprocess
import sys
import time
from contextlib import suppress

import httpx2
import pytest

from waggle.engine.admin import tenancy
from waggle.model.errors import StoreError
from waggle.stores.sqlite import SqliteStore
from waggle.web.team.logs import JsonFormatter

CLAIM = "We chose Zanzibar for the cache."


def test_the_audit_log_and_metrics_say_what_happened_without_its_text(team):
    key, reader = team.key(), team.key(scopes=["graph:read"])
    memory_id = team.call(key, "store_node", content=CLAIM, project="shop")["id"]
    team.call(reader, "delete_node", node_id=memory_id)
    team.call(key, "delete_node", node_id=CLAIM)
    team.call(key, CLAIM)
    pin = {"steps": [{"act": "pin", "ids": [memory_id]}]}
    team.request(key, "POST", "/api/review?project=shop", json=pin)
    team.request(key, "DELETE", "/api/graph/nodes", params={"id": memory_id})
    log = team.request(key, "GET", "/api/admin/audit-events?limit=5")
    assert [(e["event_type"], e["status"], e["resource_id"]) for e in log.json()[::-1]] == [
        ("tool.store_node", "success", memory_id),
        ("tool.delete_node", "denied", ""),
        ("tool.delete_node", "failed", ""),
        ("api.tend", "success", memory_id),
        ("api.delete_memory", "success", memory_id),
    ]
    team.request(key, "DELETE", "/api/graph/nodes", params={"id": CLAIM})
    metrics = team.http.get("/metrics").text
    assert 'waggle_requests_total{error="",operation="tool.store_node",status="200"} 1.0' in metrics
    assert 'error="not_found",operation="api.delete_memory",status="404"' in metrics
    assert "Zanzibar" not in log.text + metrics


@pytest.mark.sqlite
def test_a_broken_store_gets_503_without_its_path_and_service_resumes(start_team, tmp_path):
    path = tmp_path / "team.db"
    store = SqliteStore(path)
    team = start_team(store=store)
    key = team.key()
    store.close()
    sound = path.read_bytes()
    path.write_bytes(b"not a database" * 100)
    refused = team.post(key, "prime_context", project="shop")
    assert (refused.status_code, "Try again" in refused.text) == (503, True)
    assert "team.db" not in refused.text
    assert [team.http.get(f"/health/{each}").status_code for each in ("live", "ready")] == [
        200,
        503,
    ]
    path.write_bytes(sound)
    assert team.call(key, "store_node", content=CLAIM, project="shop")["content"] == CLAIM
    assert team.http.get("/health/ready").status_code == 200


@pytest.mark.parametrize("path", ["/api/admin/retention", "/api/admin/audit-events"])
def test_a_store_that_fails_after_the_key_was_read_is_not_named(team, monkeypatch, path):
    def fail(*_):
        raise StoreError("/srv/team.db is damaged")

    key = team.key()
    monkeypatch.setattr(type(team.admin), "events", fail)
    refused = team.request(key, "GET", path)
    assert (refused.status_code, "team.db" in refused.text) == (503, False)


@pytest.mark.parametrize("name", ["waggle.mcp.server", "mcp.server.runner"])
def test_a_logged_exception_keeps_its_place_and_loses_its_words(name, caplog):
    try:
        raise ValueError(CLAIM)
    except ValueError:
        logging.getLogger(name).exception(CLAIM if name.startswith("mcp") else "A tool failed.")
    line = JsonFormatter().format(caplog.records[0])
    assert "Zanzibar" not in line
    assert json.loads(line)["stack"][0].startswith("test_operating.py:")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
def test_a_real_process_serves_tls_logs_json_and_finishes_its_work_on_sigterm(db_path, certificate):
    store = SqliteStore(db_path)
    tenancy.create_tenant(store.admin, "acme", "", "test")
    key = tenancy.create_key(store.admin, "acme", "Ada", "test")[1]
    settings = {
        "TLS_CERT_FILE": certificate[0],
        "TLS_KEY_FILE": certificate[1],
        "LOG_LEVEL": "debug",
    }
    server = subprocess.Popen(
        [sys.executable, "-m", "waggle", "serve", "--transport", "http", "--port", "0"],
        env=os.environ | {f"WAGGLE_{name}": str(value) for name, value in settings.items()},
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        url = httpx2.URL(json.loads(server.stderr.readline())["url"])
        params = {"name": "store_node", "arguments": {"content": CLAIM, "project": "shop"}}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        trust = ssl.create_default_context(cafile=certificate[0])
        http = httpx2.Client(base_url=url, verify=trust, trust_env=False, timeout=60)

        def interrupted():
            yield body[:20].encode()
            while "waggle_requests_in_flight 2.0" not in http.get("/metrics").text:
                time.sleep(0.02)
            server.send_signal(signal.SIGTERM)
            with suppress(ConnectionError):
                while True:
                    socket.create_connection((url.host, url.port)).close()
                    time.sleep(0.02)
            yield body[20:].encode()

        with http:
            http.get(f"/api/graph/query?q=Zanzibar&key={key}")
            headers = {"X-API-Key": key, "Content-Type": "application/json"}
            reply = http.post("/mcp", content=interrupted(), headers=headers)
        log = server.communicate(timeout=60)[1]
    finally:
        server.kill()
    assert reply.json()["result"]["structuredContent"]["content"] == CLAIM
    assert "max-age" in reply.headers["strict-transport-security"]
    lines = [json.loads(each) for each in log.splitlines()]
    assert (server.returncode, lines[-1]["message"]) == (0, "stopped")
    assert reply.headers["x-request-id"] in [each.get("request_id") for each in lines]
    assert "Zanzibar" not in log
    assert key[-64:] not in log
    assert store.admin.events("acme", limit=1)[0].event_type == "tool.store_node"
    store.close()
