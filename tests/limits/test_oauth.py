"""OAuth on the team server."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.limits.rows import FULL, row, value
from tests.team.conftest import certificate, start_team  # noqa: F401
from tests.team.oauth.conftest import app, team  # noqa: F401
from tests.team.oauth.support import CALLBACK, App, document_site
from waggle.engine.admin import grants

# ruff: noqa: F811
OAUTH = "web.team.oauth"


@pytest.fixture
def site(certificate, monkeypatch):
    with document_site(certificate, monkeypatch) as site:
        yield site


@row("OAuth requests a minute from an address", "web.team.rate_limits.SIGN_INS_PER_MINUTE")
def test_a_flood_of_registrations(team, monkeypatch):
    if not FULL:
        monkeypatch.setattr("waggle.web.team.rate_limits.SIGN_INS_PER_MINUTE", 5)
    for _ in range(value("web.team.rate_limits.SIGN_INS_PER_MINUTE")):
        App(team)
    refused = team.http.post("/register", json={})
    assert (refused.status_code, "retry-after" in refused.headers) == (429, True)


@row("An OAuth request", f"{OAUTH}.routes.REQUEST_BYTES")
@row("A client's id, which holds its addresses", f"{OAUTH}.clients.CLIENT_ID_CHARS")
def test_a_large_registration(team):
    most, body = value(f"{OAUTH}.routes.REQUEST_BYTES"), json.dumps({"redirect_uris": [CALLBACK]})
    sent = (team.http.post("/register", content=body.ljust(n)) for n in (most, most + 1))
    assert [each.status_code for each in sent] == [201, 413]
    many = [f"{CALLBACK}{n}" for n in range(50)]
    assert App(team, redirect_uris=many[:30]).page(redirect_uri=many[0]).status_code == 200
    assert "2,000" in team.http.post("/register", json={"redirect_uris": many}).text


@row("Grants of a key", "engine.admin.grants.GRANTS_PER_KEY")
def test_one_grant_too_many(team, app, monkeypatch):
    if not FULL:
        monkeypatch.setattr(grants, "GRANTS_PER_KEY", 3)
    key = team.key()
    tokens = [app.tokens(key) for _ in range(grants.GRANTS_PER_KEY + 1)]
    assert list(map(app.works, tokens)) == [False] + [True] * grants.GRANTS_PER_KEY


@row("A client's metadata document", f"{OAUTH}.public_fetch.DOCUMENT_BYTES")
def test_a_large_document(team, site):
    most = value(f"{OAUTH}.public_fetch.DOCUMENT_BYTES")
    for size, status in ((most + 1, 400), (most, 200)):
        site.body = json.dumps(site.document).ljust(size).encode()
        assert App(team, site.url).page().status_code == status


@row(
    "Fetches of such documents",
    f"{OAUTH}.client_documents.FETCHES_AT_ONCE",
    f"{OAUTH}.public_fetch.FETCH_SECONDS",
)
def test_documents_that_never_arrive(team, site):
    most, site.stall = value(f"{OAUTH}.client_documents.FETCHES_AT_ONCE"), True
    with ThreadPoolExecutor(most) as pool:
        waiting = [pool.submit(App(team, site.url).page) for _ in range(most)]
        while len(site.requests) < most and not waiting[0].done():
            time.sleep(0.01)
        assert "too many others" in App(team, site.url).page().text
    assert all("within 5 s" in each.result().text for each in waiting)
