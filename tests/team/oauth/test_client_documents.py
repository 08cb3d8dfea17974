"""Clients known by a metadata document. Every fetch goes to a site of the test's, on loopback."""

import random
import socket
import ssl
from ipaddress import ip_network

import pytest

from tests.team.oauth.support import CALLBACK, PUBLIC, App, document_site
from waggle.web.team.oauth import public_fetch
from waggle.web.team.oauth.client_documents import is_document_address
from waggle.web.team.oauth.public_fetch import is_public

NOT_PUBLIC = """
0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12
192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 224.0.0.0/4 240.0.0.0/4
::/96 ::ffff:0:0/96 64:ff9b::/96 64:ff9b:1::/48 2001::/32 2001:db8::/32 2002::/16 fc00::/7 fe80::/10
fec0::/10 ff00::/8
"""


@pytest.fixture
def site(certificate, monkeypatch):
    with document_site(certificate, monkeypatch) as site:
        yield site


@pytest.fixture
def app(team, site):
    return App(team, site.url)


def test_the_address_rule():
    """A function of text, which opens no connection."""
    chance = random.Random(1)
    for network in map(ip_network, NOT_PUBLIC.split()):
        places = [0, -1, *(chance.randrange(network.num_addresses) for _ in range(50))]
        assert not any(is_public(str(network[each])) for each in places), network
    assert all(map(is_public, ["11.0.0.0", "172.32.0.0", "100.128.0.0", "2600::1"]))


def test_what_counts_as_a_documents_address():
    assert is_document_address("https://a.example/oauth/client.json")
    wrong = [
        "http://a.example/c",
        "https://a.example",
        "https://a.example/",
        "https://u@a.example/c",
    ]
    wrong += [f"https://a.example/{each}" for each in ("c#f", "../c", "c/%2E", "c d", "c" * 2000)]
    assert not any(map(is_document_address, wrong))


def test_a_client_shaped_like_chatgpt_signs_in_with_one_fetch(team, app, site):
    site.document["token_endpoint_auth_method"] = "private_key_jwt"
    site.document["token_endpoint_auth_methods_supported"] = ["none", "private_key_jwt"]
    assert f"<bdi>{site.url.split('/')[2]}</bdi>" in app.page().text
    assert app.page(redirect_uri=f"{CALLBACK}2").status_code == 400
    assert app.works(app.refresh(app.tokens(team.key())).json())
    assert len(site.requests) == 1


def test_a_wrong_document_is_refused_and_not_kept(app, site):
    good = site.document
    for change, cause in [
        ({"client_id": f"{site.url}2"}, "not its own address"),
        ({"redirect_uris": ["javascript:alert(1)"]}, "needs an https address"),
        ({"redirect_uris": None}, "must be JSON"),
        ({"token_endpoint_auth_method": "client_secret_post"}, "must allow"),
    ]:
        site.document = good | change
        assert cause in app.page().text
    site.document = good
    assert app.page().status_code == 200


def test_a_redirect_is_not_followed(app, site):
    site.status = 302
    assert ("answered 302" in app.page().text, len(site.requests)) == (True, 1)


def test_a_private_address_is_not_connected_to(team, site, monkeypatch):
    monkeypatch.setattr(public_fetch, "is_public", is_public)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for host in ("127.0.0.1", "localhost", "2130706433"):
            page = App(team, f"https://{host}:{listener.getsockname()[1]}/client.json").page()
            assert "No public host" in page.text
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_name_is_looked_up_once_and_its_certificate_checked(team, site, monkeypatch):
    looked_up, resolve = [], socket.getaddrinfo

    def to_the_site(host, *rest, **options):
        looked_up.append(host.decode() if isinstance(host, bytes) else host)
        return resolve("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", to_the_site)
    for name, status in (("other.test", 400), ("waggle.test", 200)):
        site.document["client_id"] = url = site.url.replace("127.0.0.1", name)
        assert (App(team, url).page().status_code, looked_up.count(name)) == (status, 1)
    assert site.requests == [(url.split("/")[2], "/client.json")]


def test_an_untrusted_certificate_is_refused(app, site, monkeypatch):
    monkeypatch.setattr(public_fetch, "_trust", ssl.create_default_context)
    assert (app.page().status_code, site.requests) == (400, [])


def test_a_server_can_do_without(start_team, site):
    team = start_team(public_url=PUBLIC, oauth_client_documents=False)
    metadata = team.http.get("/.well-known/oauth-authorization-server").json()
    assert metadata["client_id_metadata_document_supported"] is False
    assert (App(team, site.url).page().status_code, site.requests) == (400, [])
