import threading
import time
from contextlib import ExitStack
from datetime import timedelta
from ipaddress import ip_address

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from waggle import Settings
from waggle.embedding.deterministic import DeterministicEmbedder
from waggle.engine.admin import tenancy
from waggle.model.times import now
from waggle.web.sockets import address_of, listen
from waggle.web.team.run import http_server
from waggle.web.team.tenants import Tenants

EVERY_SCOPE = ("graph:read", "graph:write", "graph:review", "admin:read", "admin:write")


class Team:
    """A real server on a loopback port, in a thread of this process."""

    def __init__(self, store, load=DeterministicEmbedder, **settings):
        self.admin = store.admin
        self.tenants = Tenants(Settings(**settings), store, load)
        self.server = http_server(self.tenants)
        listeners = listen(self.tenants.settings.http_host, 0)
        self.port = listeners[0].getsockname()[1]
        self.url = f"http://{address_of(listeners)}"
        self.http = httpx2.Client(base_url=self.url, trust_env=False, timeout=60)
        self.thread = threading.Thread(target=self.server.run, args=(listeners,))
        self.thread.start()
        while not self.server.started and self.thread.is_alive():
            time.sleep(0.01)

    def stop(self):
        self.http.close()
        self.server.should_exit = True
        self.thread.join()

    def key(self, tenant="acme", scopes=EVERY_SCOPE, name="Ada", **options):
        tenancy.create_tenant(self.admin, tenant, "", "test")
        return tenancy.create_key(self.admin, tenant, name, "test", scopes, **options)[1]

    def request(self, key, method, path, headers=(), **options):
        headers = {
            "X-API-Key": key,
            "Accept": "application/json, text/event-stream",
            **dict(headers),
        }
        return self.http.request(method, path, headers=headers, **options)

    def post(self, key, tool, **arguments):
        params = {"name": tool, "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return self.request(key, "POST", "/mcp", json=body)

    def call(self, key, tool, **arguments):
        return self.post(key, tool, **arguments).json()["result"]["structuredContent"]


@pytest.fixture
def start_team(store):
    with ExitStack() as running:

        def start(**settings):
            team = Team(settings.pop("store", store), **settings)
            running.callback(team.stop)
            return team

        yield start


@pytest.fixture
def team(start_team):
    return start_team()


@pytest.fixture
def certificate(tmp_path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1)
        .not_valid_before(now() - timedelta(1))
        .not_valid_after(now() + timedelta(1))
        .add_extension(
            x509.SubjectAlternativeName(
                [x509.IPAddress(ip_address("127.0.0.1")), x509.DNSName("waggle.test")]
            ),
            False,
        )
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (tmp_path / "cert.pem").write_bytes(signed.public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    return tmp_path / "cert.pem", tmp_path / "key.pem"
