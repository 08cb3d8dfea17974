"""An OAuth client and a browser as plain requests, and a site with a client's document."""

import json
import ssl
import threading
from base64 import urlsafe_b64encode
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from waggle.web.team.oauth import public_fetch

PUBLIC, CALLBACK = "https://memory.example.com", "https://chat.example.com/callback"
BROWSER = {"Host": "memory.example.com", "Origin": PUBLIC}
VERIFIER = "v" * 43
CHALLENGE = urlsafe_b64encode(sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


def query_of(address):
    return dict(parse_qsl(urlsplit(address).query))


class App:
    def __init__(self, team, client_id=None, **metadata):
        self.team, self.secret = team, None
        if client_id is None:
            usual = {"client_name": "Chat", "redirect_uris": [CALLBACK]}
            registered = (
                team.http.post("/register", json=usual | metadata).raise_for_status().json()
            )
            client_id, self.secret = registered["client_id"], registered.get("client_secret")
        self.id = client_id

    def asking(self, **changes):
        usual = {
            "client_id": self.id,
            "redirect_uri": CALLBACK,
            "response_type": "code",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "state": "a b&c",
            "resource": f"{PUBLIC}/mcp",
        }
        return {name: each for name, each in (usual | changes).items() if each is not None}

    def page(self, **changes):
        return self.team.http.get("/authorize", params=self.asking(**changes))

    def answer(self, key, ticked=("graph:write",), answer="allow", headers=BROWSER, **changes):
        form = {"key": key, "scope": list(ticked), "answer": answer}
        params = self.asking(**changes)
        return self.team.http.post("/authorize", params=params, data=form, headers=headers)

    def code(self, key, **options):
        return query_of(self.answer(key, **options).headers["location"])["code"]

    def post(self, path, team=None, **form):
        form = {"client_id": self.id, "client_secret": self.secret} | form
        given = {name: each for name, each in form.items() if each is not None}
        return (team or self.team).http.post(path, data=given)

    def exchange(self, code, **changes):
        usual = {"code": code, "code_verifier": VERIFIER, "redirect_uri": CALLBACK}
        return self.post("/token", grant_type="authorization_code", **usual | changes)

    def tokens(self, key, **options):
        return self.exchange(self.code(key, **options)).raise_for_status().json()

    def refresh(self, tokens, **changes):
        token = tokens["refresh_token"]
        return self.post("/token", grant_type="refresh_token", refresh_token=token, **changes)

    def works(self, tokens):
        called = self.team.post(tokens["access_token"], "prime_context", project="shop")
        return {200: True, 401: False}[called.status_code]


@contextmanager
def document_site(certificate, monkeypatch):
    """Serves `site.document` by HTTPS on loopback, which the server takes for public meanwhile."""
    site = SimpleNamespace(requests=[], status=200, body=None, stall=False)
    release = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append((self.headers["Host"], self.path))
            self.send_response(site.status)
            self.send_header("Location", f"{site.url}?moved")
            self.end_headers()
            if site.stall:
                release.wait()
            else:
                self.wfile.write(site.body or json.dumps(site.document).encode())

        def log_message(self, *_):
            pass

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate)
    trust = ssl.create_default_context(cafile=certificate[0])
    monkeypatch.setattr(public_fetch, "_trust", lambda: trust)
    monkeypatch.setattr(public_fetch, "is_public", "127.0.0.1".__eq__)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        site.url = f"https://127.0.0.1:{server.server_port}/client.json"
        site.document = {"client_id": site.url, "client_name": "Chat", "redirect_uris": [CALLBACK]}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield site
        finally:
            release.set()
            server.shutdown()
