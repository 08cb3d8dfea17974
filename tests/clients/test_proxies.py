"""The model and the team's server through a SOCKS proxy. Only the proxy knows their names."""

import hashlib
import json
import select
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from tests.support import cleared_environment, run
from waggle.embedding import files
from waggle.settings import DEFAULT_MODEL


class Socks(BaseRequestHandler):
    """Notes the name that is asked for, and always connects to this test's own server."""

    def handle(self):
        def take(count):
            return self.request.recv(count, socket.MSG_WAITALL)

        take(take(2)[1])
        self.request.sendall(b"\5\0")
        self.server.names.append(take(take(5)[4] + 2)[:-2].decode())
        with socket.create_connection(self.server.target) as far, suppress(OSError):
            self.request.sendall(b"\5\0\0\1" + bytes(6))
            other = {far: self.request, self.request: far}
            while data := (near := select.select(list(other), [], [])[0][0]).recv(2**16):
                other[near].sendall(data)


class Mock(BaseHTTPRequestHandler):
    """A hub with the default model, and a team's server that answers any call alike."""

    def send(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_GET(self):
        model = files.local_files(DEFAULT_MODEL)
        body = (model.tokenizer if self.path.endswith(".json") else model.network).read_bytes()
        names = {"ETag": hashlib.sha256(body).hexdigest(), "X-Repo-Commit": files.DEFAULT_REVISION}
        self.send(body, **names)

    do_HEAD = do_GET  # noqa: N815

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Authorization"] != "Bearer good":
            error = {"code": "unauthorized", "message": "This key is revoked."}
            return self.send(json.dumps({"error": error}).encode(), 401)
        result = {"text": "From the team", "data": {}}
        return self.send(json.dumps({"result": result}).encode())


@pytest.fixture
def proxy(tmp_path):
    pem = tmp_path / "mock.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=mock -addext subjectAltName=DNS:mock.test"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with ExitStack() as running:
        mock = running.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Mock))
        mock.socket = tls.wrap_socket(mock.socket, server_side=True)
        socks = running.enter_context(ThreadingTCPServer(("127.0.0.1", 0), Socks))
        socks.names, socks.target, socks.pem = [], mock.server_address, str(pem)
        for server in (mock, socks):
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            running.callback(server.shutdown)
        yield socks


SPELLINGS = pytest.mark.parametrize(
    ("variable", "scheme"),
    [("ALL_PROXY", "socks5h"), ("https_proxy", "socks5"), ("all_proxy", "socks")],
)


def through(proxy, variable, scheme):
    return {
        variable: f"{scheme}://127.0.0.1:{proxy.server_address[1]}/",
        "NO_PROXY": "localhost,127.0.0.0/8,::1,fd00::/8",
        "SSL_CERT_FILE": proxy.pem,
    }


@SPELLINGS
def test_the_model_is_fetched(proxy, real_model, tmp_path, variable, scheme):
    hub = {"HF_ENDPOINT": "https://mock.test", "HF_HUB_CACHE": str(tmp_path / "cache")}
    environment = cleared_environment(
        WAGGLE_MODEL=DEFAULT_MODEL, HF_HUB_OFFLINE="0", **hub, **through(proxy, variable, scheme)
    )
    script = "from waggle import Waggle; w = Waggle(); assert w.model(), w.models.failure"
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert set(proxy.names) == {"mock.test"}


@SPELLINGS
def test_the_teams_server_is_reached(proxy, variable, scheme):
    laptop = {"WAGGLE_URL": "https://mock.test", **through(proxy, variable, scheme)}
    asked = ("search", "orders", "-p", "shop")
    assert "From the team" in run(*asked, WAGGLE_API_KEY="good", **laptop).stdout
    assert (
        "401. This key is revoked" in run(*asked, check=False, WAGGLE_API_KEY="x", **laptop).stderr
    )
