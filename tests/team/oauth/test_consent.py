"""From the first 401 to the code."""

import random
import re
from base64 import urlsafe_b64encode

import pytest

from tests.team.oauth.support import BROWSER, CALLBACK, PUBLIC, App, query_of
from waggle.engine.admin import grants, tenancy
from waggle.model.errors import SettingsError
from waggle.web.team.oauth import clients
from waggle.web.team.oauth.issuer import Issuer

METADATA = "/.well-known/oauth-authorization-server"


def test_a_401_leads_to_the_metadata_whatever_the_host_header_says(start_team):
    team = start_team(public_url=f"{PUBLIC}:443/", allowed_hosts=("*",))
    forged = {"Host": "evil.example", "X-Forwarded-Host": "evil.example"}
    challenge = team.http.post("/mcp", headers=forged).headers["www-authenticate"]
    path = re.search(f'resource_metadata="{PUBLIC}(.+?)"', challenge)[1]
    assert challenge.endswith('scope="graph:read graph:write"')
    resource, server = (team.http.get(each, headers=forged).json() for each in (path, METADATA))
    assert (resource["resource"], resource["authorization_servers"]) == (f"{PUBLIC}/mcp", [PUBLIC])
    assert (server["issuer"], server["token_endpoint"]) == (PUBLIC, f"{PUBLIC}/token")
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert server["client_id_metadata_document_supported"]
    assert server["authorization_response_iss_parameter_supported"]
    assert 'error="invalid_token"' in team.post("old", "prime_context").headers["www-authenticate"]
    assert team.post(team.key(), "prime_context", project="shop").status_code == 200


def test_without_a_public_address_there_is_no_oauth(start_team):
    team = start_team()
    assert {team.http.get(each).status_code for each in (METADATA, "/authorize")} == {404}


@pytest.mark.parametrize(
    "given",
    ["memory.example.com", "http://example.com", f"{PUBLIC}/mcp", "https://a@b", "https://b?"],
)
def test_the_public_address_is_an_https_origin(given):
    with pytest.raises(SettingsError, match="WAGGLE_PUBLIC_URL"):
        Issuer.of(given)


def test_allowing_and_denying_return_the_state_and_the_issuer(team, app):
    allowed, denied = app.answer(team.key()), app.answer("", answer="deny")
    assert (allowed.status_code, allowed.headers["location"].partition("?")[0]) == (303, CALLBACK)
    told = query_of(allowed.headers["location"])
    assert told == {"code": told["code"], "state": "a b&c", "iss": PUBLIC}
    expected = {"error": "access_denied", "state": "a b&c", "iss": PUBLIC}
    assert query_of(denied.headers["location"]) == expected


def test_the_page_names_the_client_as_text_and_cannot_be_framed(team):
    app = App(team, client_name='<img src=x>\u202e"{host}\nChat')
    page = app.page()
    assert '<bdi>&lt;img src=x&gt;"{host} Chat</bdi>' in page.text
    assert "<bdi>chat.example.com</bdi>" in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert (page.headers["x-frame-options"], page.headers["cache-control"]) == ("DENY", "no-store")
    languages = {"Accept-Language": "fr, ja-JP;q=0.9, en;q=0.8"}
    japanese = team.http.get("/authorize", params=app.asking(), headers=languages).text
    assert ('lang="ja"' in japanese, "許可する" in japanese) == (True, True)


@pytest.mark.parametrize("origin", [None, "null", "https://inspector.example"])
def test_a_form_from_elsewhere_is_refused(start_team, origin):
    team = start_team(public_url=PUBLIC, allowed_origins=("https://inspector.example",))
    headers = {"Host": BROWSER["Host"]} | ({"Origin": origin} if origin else {})
    assert App(team).answer(team.key(), headers=headers).status_code == 403
    assert grants.of_tenant(team.admin, "acme") == []


def test_a_bad_key_is_asked_for_again_and_guessing_is_limited(team, app, monkeypatch):
    monkeypatch.setattr("waggle.web.team.rate_limits.FAILURES_PER_MINUTE", 3)
    revoked, token = team.key(), app.tokens(team.key())["access_token"]
    tenancy.revoke_key(team.admin, tenancy.key_for(team.admin, revoked).id, "test")
    causes = {"guess": "not known", token: "not known", revoked: "This key is revoked"}
    for key, cause in (causes | {team.key(scopes=["admin:read"]): "graph:read scope"}).items():
        page = app.answer(key, ticked=())
        assert (page.status_code, cause in page.text, key in page.text) == (403, True, False)
        assert 'value="graph:write">' in page.text, "The box stays as the person left it."
    assert [app.answer(each).status_code for each in ("guess", team.key())] == [429, 303]


def test_a_redirect_address_must_match_exactly(team, app):
    near = ["/", "/../callback", "?a=b", "#a", "2", " ", "\n"]
    for address in (
        *(CALLBACK + each for each in near),
        CALLBACK.replace(".com", ".com:443"),
        CALLBACK.replace(".com", ".com.evil.example"),
        CALLBACK.replace("chat", "CHAT"),
        CALLBACK.replace("https", "http"),
    ):
        refused = app.answer(team.key(), redirect_uri=address)
        assert (refused.status_code, "href" in refused.text) == (400, False), address
    code = app.code(team.key(), redirect_uri=None)
    assert app.exchange(code, redirect_uri=None).is_success


def test_only_a_loopback_port_may_differ(team):
    app = App(team, redirect_uris=["http://localhost/callback", "http://127.0.0.1:33418"])
    statuses = {
        "http://localhost:50123/callback": 200,
        "http://127.0.0.1:1": 200,
        "http://localhost:50123/other": 400,
        "http://localhost:80@evil.example/callback": 400,
        "http://localhost:99999/callback": 400,
        None: 400,
    }
    assert {each: app.page(redirect_uri=each).status_code for each in statuses} == statuses
    assert "your own computer" in app.page(redirect_uri="http://127.0.0.1:1").text


def test_a_wrong_request_is_shown_and_sends_nobody_anywhere(team, app):
    for change, error in [
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ]:
        page = app.answer(team.key(), **change)
        link = query_of(re.search('href="(.+?)"', page.text)[1].replace("&amp;", "&"))
        assert (page.status_code, link["error"], link["iss"]) == (400, error, PUBLIC), change
    assert app.page(state=["a", "b"]).status_code == 400
    assert app.page(resource=f"{PUBLIC}/mcp?project=shop").status_code == 200


def test_registering_stores_nothing_and_takes_only_safe_addresses(team):
    unsafe = ["javascript:alert(1)", "http://a.example/", "https://a@b.example/", f"{CALLBACK}#a"]
    for address in unsafe:
        refused = team.http.post("/register", json={"redirect_uris": [address]})
        assert refused.json()["error"] == "invalid_redirect_uri"
    mixed = team.http.post("/register", json={"redirect_uris": [*unsafe, CALLBACK]}).json()
    assert mixed["redirect_uris"] == [CALLBACK]
    assert team.admin.tenant_ids() == []
    made_up = urlsafe_b64encode(b'["Chat",["javascript:alert(1)"],""]').decode().rstrip("=")
    assert App(team, f"c-{made_up}").page(redirect_uri="javascript:alert(1)").status_code == 400


def test_a_clients_id_reads_back_and_a_changed_one_is_another_clients():
    chance = random.Random(1)
    for _ in range(300):
        name = "".join(chance.choices('aあ😀 "\\<\n\u202e', k=chance.randrange(120)))
        client = clients.Client.checked(name, [f"{CALLBACK}{chance.random()}"], "ab" * 32)
        client_id = clients.id_of(client)
        assert clients.registered(client_id) == client
        at = chance.randrange(len(client_id))
        changed = client_id[:at] + chance.choice("Az=é/\0") + client_id[at + chance.randrange(2) :]
        assert changed == client_id or clients.registered(changed) != client


def test_any_input_gets_an_answer_and_no_crash(team, app):
    chance, key = random.Random(2), team.key()
    odd = ["", "\0", "é" * 500, "%", "https://[", "http://", "sk_refresh" + "0" * 80, "a b", "{}"]
    form = {"grant_type": "refresh_token", "refresh_token": "x", "token": "x", "scope": "x"}
    for _ in range(40):
        change = {chance.choice([*app.asking(), "scope"]): chance.choice(odd)}
        assert app.answer(key, **change).status_code < 500, change
        change = {chance.choice([*form, "client_id", "resource"]): chance.choice(odd)}
        assert app.post(chance.choice(["/token", "/revoke"]), **form | change).status_code < 500
    for path in ("/token", "/revoke", "/register", "/connections", "/authorize"):
        assert team.http.post(path, content=b"[" * 9000, headers=BROWSER).status_code == 400
    for basic in ("Basic", "Basic !", "Basic /w==", "Basic YQ=="):
        refused = team.http.post("/token", data=form, headers={"Authorization": basic})
        assert refused.json()["error"] == "invalid_client"
