"""Codes, tokens and grants."""

import json
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from datetime import timedelta

import pytest

from tests.repo.support import command
from tests.team.oauth.support import BROWSER, CALLBACK, PUBLIC, VERIFIER, App
from waggle.engine.admin import grants, tenancy
from waggle.model.errors import StoreError
from waggle.model.times import now
from waggle.text.secrets import redact


def error_of(response):
    return response.json().get("error")


def test_a_token_acts_for_the_keys_holder_at_mcp_alone(team, app, start_team):
    token = app.tokens(team.key())["access_token"]
    stored = team.call(token, "store_node", content="The cache is Redis", project="shop")
    assert "graph:review" in team.call(token, "delete_node", node_id=stored["id"])["error"]
    assert team.request(token, "GET", "/api/session").status_code == 401
    elsewhere = start_team(public_url="https://other.example.com")
    assert elsewhere.post(token, "prime_context", project="shop").status_code == 401
    (event,) = team.request(
        team.key(), "GET", "/api/admin/audit-events?type=tool.store_node"
    ).json()
    ((grant, key),) = grants.of_tenant(team.admin, "acme")
    assert (event["actor_id"], event["metadata"]["grant_id"]) == (key.id, grant.id)


def test_a_token_has_what_the_person_ticked_and_no_more_than_the_key(team, app):
    both, full = ("graph:write", "graph:review"), team.key()
    for key, ticked, asked, granted in [
        (full, ["graph:write"], "graph:review admin:write openid", "graph:read graph:write"),
        (full, [*both, "admin:write"], None, "graph:read graph:write graph:review"),
        (full, [], None, "graph:read"),
        (full, both, "graph:read offline_access", "graph:read"),
        (team.key(scopes=["graph:read"]), both, None, "graph:read"),
    ]:
        assert app.tokens(key, ticked=ticked, scope=asked)["scope"] == granted
    assert 'value="graph:review">' in app.page(scope="graph:review").text, "It is not ticked."
    tokens = app.tokens(full)
    assert error_of(app.refresh(tokens, scope="graph:review")) == "invalid_scope"
    narrowed = app.refresh(tokens, scope="graph:read offline_access").json()
    refused = team.call(narrowed["access_token"], "store_node", content="No", project="shop")
    assert refused["error_code"] == "insufficient_scope"
    assert app.refresh(narrowed).json()["scope"] == "graph:read graph:write"


def test_a_code_needs_its_verifier_address_resource_client_and_secret(team, app):
    code, other = app.code(team.key()), App(team, token_endpoint_auth_method="none")
    for change, error in [
        ({"code_verifier": "w" * 43}, "invalid_grant"),
        ({"redirect_uri": f"{CALLBACK}2"}, "invalid_request"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"client_secret": None}, "invalid_client"),
        ({"client_secret": tenancy.digest(app.secret)}, "invalid_client"),
        ({"client_id": other.id}, "invalid_grant"),
    ]:
        assert error_of(app.exchange(code, **change)) == error, change
    form = {"grant_type": "authorization_code", "code": code, "redirect_uri": CALLBACK}
    form |= {"code_verifier": VERIFIER, "resource": f"{PUBLIC}/mcp"}
    tokens = team.http.post("/token", data=form, auth=(app.id, app.secret)).json()
    assert (error_of(other.refresh(tokens)), app.works(tokens)) == ("invalid_grant", True)


def test_a_second_use_of_a_code_or_any_earlier_refresh_token_revokes_the_grant(team, app):
    tokens = app.exchange(code := app.code(team.key())).json()
    assert (error_of(app.exchange(code)), app.works(tokens)) == ("invalid_grant", False)

    first = app.tokens(team.key())
    third = app.refresh(app.refresh(first).json()).json()
    assert (app.works(first), app.works(third)) == (False, True)
    assert error_of(app.refresh(first)) == "invalid_grant"
    assert (app.works(third), error_of(app.refresh(third))) == (False, "invalid_grant")
    events = team.admin.events("acme", {"event_type": "grant.revoked"})
    assert [each.details for each in events] == [{"why": "used_twice"}] * 2


def test_knowing_a_grants_id_neither_uses_nor_revokes_it(team, app):
    tokens = app.tokens(team.key())
    grant_id = grants.of_tenant(team.admin, "acme")[0][0].id.removeprefix("g-")
    for guess in (*(f"sk_refresh{grant_id}{'0' * n}" for n in (64, 96)), tokens["access_token"]):
        assert error_of(app.refresh({"refresh_token": guess})) == "invalid_grant"
    for guess in (f"sk_access{grant_id}{'0' * 64}", tokens["refresh_token"]):
        assert not app.works({"access_token": guess})
    assert app.works(tokens)


@pytest.mark.parametrize("kind", ["code", "refresh token"])
def test_of_racing_uses_on_two_servers_one_wins(team, app, start_team, kind):
    servers, key = [team, start_team(public_url=PUBLIC)], team.key()
    for _ in range(3):
        use, secret = (app.exchange, app.code(key))
        if kind != "code":
            use, secret = app.refresh, use(secret).json()
        with ThreadPoolExecutor(8) as pool:
            racing = [pool.submit(use, secret, team=each) for each in servers * 4]
        answers = sorted((each.result() for each in racing), key=lambda each: each.status_code)
        assert [each.status_code for each in answers] == [200] + [400] * 7
        assert not app.works(answers[0].json())


def test_the_store_takes_one_of_racing_revisions(team, app):
    app.tokens(team.key())
    ((grant, _),) = grants.of_tenant(team.admin, "acme")
    with ThreadPoolExecutor(8) as pool:
        for revision in range(2, 12):
            rivals = [replace(grant, revision=revision, access_digest=str(n)) for n in range(8)]
            won = list(pool.map(team.admin.grants.advance, rivals))
            assert (sum(won), team.admin.grants.get(grant.id)) == (1, rivals[won.index(True)])


def test_codes_tokens_and_idle_grants_expire(team, app, monkeypatch):
    def after(**span):
        monkeypatch.setattr(grants, "now", lambda: now() + timedelta(**span))

    key = team.key()
    code, tokens, idle = app.code(key), app.tokens(key), app.tokens(key)
    after(minutes=59)
    assert (error_of(app.exchange(code)), app.works(tokens)) == ("invalid_grant", True)
    after(minutes=61)
    assert not app.works(tokens)
    after(days=29)
    tokens = app.refresh(tokens).json()
    after(days=31)
    assert (error_of(app.refresh(idle)), error_of(app.refresh(tokens))) == ("invalid_grant", None)
    app.code(key)
    assert len(team.admin.grants.of_key(tenancy.key_for(team.admin, key).id)) == 2


@pytest.mark.parametrize("end", ["revoked_at", "expires_at"])
def test_tokens_die_with_their_key(team, app, end):
    key = team.key()
    tokens, code = app.tokens(key), app.code(key)
    team.admin.put_key(replace(tenancy.key_for(team.admin, key), **{end: now()}))
    assert not app.works(tokens)
    assert {error_of(app.refresh(tokens)), error_of(app.exchange(code))} == {"invalid_grant"}
    assert grants.of_tenant(team.admin, "acme") == []


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_a_client_revokes_its_own_grant(team, app, kind):
    tokens = app.tokens(team.key())
    assert (App(team).post("/revoke", token=tokens[kind]).is_success, app.works(tokens)) == (1, 1)
    assert app.post("/revoke", token=tokens[kind]).is_success
    assert (app.works(tokens), error_of(app.refresh(tokens))) == (False, "invalid_grant")


def test_an_admin_and_the_operator_see_and_revoke_grants(team, app):
    admin, rival = team.key(), team.key("rival")
    tokens = [app.tokens(team.key(name=name)) for name in ("Alan", "Grace")]
    alan, grace = listed = team.request(admin, "GET", "/api/admin/grants").json()
    assert (alan["name"], alan["client_name"]) == ("Alan", "Chat")
    assert json.loads(command("list-grants", "--tenant-id", "acme", "--json").stdout) == listed
    assert "chat.example.com" in command("list-grants", "--tenant-id", "acme").stdout
    assert team.request(rival, "GET", "/api/admin/grants").json() == []
    path = f"/api/admin/grants/{alan['grant_id']}"
    assert [team.request(key, "DELETE", path).status_code for key in (rival, admin)] == [404, 200]
    assert list(map(app.works, tokens)) == [False, True]
    command("revoke-grant", "--grant-id", grace["grant_id"])
    assert not app.works(tokens[1])


def test_a_person_sees_and_revokes_only_their_own(team, app, monkeypatch):
    def post(**form):
        return team.http.post("/connections", data=form, headers=BROWSER)

    ada, alan = team.key(), team.key(name="Alan")
    tokens = [app.tokens(key) for key in (ada, alan)]
    hers, his = (grant.id for grant, _ in grants.of_tenant(team.admin, "acme"))
    page = post(key=ada).text
    assert (hers in page, his in page, ada in page) == (True, False, False)
    ticket = re.search('name="ticket" value="(.+?)"', page)[1]
    as_alan = ticket.replace(*(tenancy.key_for(team.admin, key).id for key in (ada, alan)))
    assert post(ticket=as_alan, revoke=his).status_code == 403
    assert "is disconnected" not in post(ticket=ticket, revoke=his).text
    assert "is disconnected" in post(ticket=ticket, revoke=hers).text
    assert list(map(app.works, tokens)) == [False, True]
    monkeypatch.setattr("waggle.web.team.oauth.connections._TICKET_SECONDS", -1)
    old = re.search('name="ticket" value="(.+?)"', post(key=alan).text)[1]
    assert "open too long" in post(ticket=old, revoke=his).text


def test_no_secret_is_stored_logged_or_remembered(team, app, caplog):
    caplog.set_level(logging.DEBUG, "waggle")
    caplog.set_level(logging.DEBUG, "mcp")
    key = team.key()
    tokens = app.exchange(code := app.code(key)).json()
    assert app.works(tokens)
    events = team.request(key, "GET", "/api/admin/audit-events").text
    stored = [asdict(grant) for grant, _ in grants.of_tenant(team.admin, "acme")]
    kept = f"{stored} {events} {[vars(each) for each in caplog.records]}"
    assert ("oauth.token" in kept, "grant.created" in kept) == (True, True)
    for secret in (key, code, tokens["access_token"], tokens["refresh_token"]):
        assert (secret[-32:] in kept, redact(f"Try {secret}")) == (False, "Try [redacted]")
    assert app.secret not in kept


def test_a_restore_brings_back_no_grant(team, app, tmp_path):
    key = team.key()
    tokens = app.tokens(key)
    command("backup", tmp_path / "backup.db")
    app.post("/revoke", token=tokens["access_token"])
    command("restore", tmp_path / "backup.db", "--yes")
    assert (app.works(tokens), app.works(app.tokens(key))) == (False, True)


def test_an_outage_is_not_taken_for_a_bad_grant(team, app, monkeypatch):
    def away(*_):
        raise StoreError("/srv/secret.db is locked")

    tokens = app.tokens(team.key())
    with monkeypatch.context() as outage:
        outage.setattr(type(team.admin.grants), "advance", away)
        refused = app.refresh(tokens)
    assert (refused.status_code, error_of(refused)) == (503, "temporarily_unavailable")
    assert ("/srv" in refused.text, app.refresh(tokens).status_code) == (False, 200)
