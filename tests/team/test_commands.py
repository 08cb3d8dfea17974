import json

import pytest
from typer.testing import CliRunner

from waggle.cli.app import app
from waggle.model.errors import WaggleError
from waggle.text.secrets import redact


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def data(line):
    return json.loads(run(f"{line} --json"))


def test_a_key_is_shown_once_and_stored_nowhere(db_path):
    run("create-tenant --tenant-id acme --name Acme")
    made = data("create-api-key --tenant-id acme --name ci --scopes graph:read,ADMIN:READ")
    assert made["scopes"] == ["graph:read", "admin:read"]
    run(f"revoke-api-key --api-key-id {made['api_key_id']}")
    assert [each["status"] for each in data("list-api-keys --tenant-id acme")] == ["revoked"]
    events = data("list-audit-events --tenant-id acme --resource-type api_key")
    assert [each["event_type"] for each in events] == ["api_key.revoked", "api_key.created"]
    shown = run("list-api-keys --tenant-id acme") + run("list-audit-events --tenant-id acme")
    assert made["api_key_id"] in shown
    secret = made["key"][-64:]
    assert secret not in shown + redact(f"Use {made['key']} today.")
    assert not any(secret.encode() in each.read_bytes() for each in db_path.parent.iterdir())


def test_retention_is_set_run_and_listed():
    run("create-tenant --tenant-id acme")
    assert "keeps everything" in run("retention-status --tenant-id acme")
    assert "Would erase" in run("prune-retention --tenant-id acme --dry-run")
    run("set-retention --tenant-id acme --enabled --days 7")
    run("create-tenant --tenant-id acme --name Renamed")
    policy = data("set-retention --tenant-id acme --interval-hours 6")
    assert (policy["enabled"], policy["retention_days"]) == (True, 7)
    done = data("prune-retention --tenant-id acme")
    assert data("list-retention-runs --tenant-id acme") == [done]
    assert "Renamed" in run("list-tenants")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("create-tenant --tenant-id a/b", "letters, digits"),
        ("create-api-key --tenant-id acne", "no tenant acne"),
        ("create-api-key --tenant-id acme --scopes graph:all", "one of: graph:read"),
        ("create-api-key --tenant-id acme --scopes ,", "one of: graph:read"),
        ("create-api-key --tenant-id acme --expires-in-days 0", "more than 0"),
        ("revoke-api-key --api-key-id k-1", "No key has that id"),
        ("set-retention --tenant-id acme --days 0", "from 1 to"),
        ("list-audit-events --tenant-id acme --limit -1", "from 1 to"),
        ("serve --port 8080", "--transport http"),
    ],
)
def test_bad_input_names_its_cause(line, cause):
    run("create-tenant --tenant-id acme")
    with pytest.raises(WaggleError, match=cause):
        run(line)
    assert data("list-api-keys --tenant-id acme") == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("WAGGLE_RATE_LIMIT_RPM", "many"),
        ("WAGGLE_RETENTION_ENABLED", "maybe"),
        ("WAGGLE_TRUSTED_PROXIES", "proxy"),
        ("WAGGLE_ALLOWED_ORIGINS", "example.com"),
        ("WAGGLE_TLS_CERT_FILE", "missing.pem"),
    ],
)
def test_a_server_with_a_bad_setting_does_not_start(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(WaggleError, match=name):
        run("serve --transport http --port 0")
