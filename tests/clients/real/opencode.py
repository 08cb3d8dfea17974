"""A running OpenCode, driven through the API that its terminal and desktop apps use."""

import base64
import json
import platform
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from tests.clients.real.support import installed
from tests.clients.support import write

_PASSWORD = "unused"
_CHIP = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine())


def until(answer):
    """Asks again until there is an answer."""
    for _ in range(300):
        if found := answer():
            return found
        time.sleep(0.2)
    raise AssertionError("OpenCode never got there")


def prepare(clients, version):
    package = "opencode" if version == 1 else "@opencode/cli"
    clients.programs["opencode"] = installed(f"{package}-linux-{_CHIP}/bin/opencode")
    clients.environment |= {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_SERVER_PASSWORD": _PASSWORD,
        # OpenCode 1 first tries to install its plugin library.
        "npm_config_offline": "true",
    }
    options = {"baseURL": f"{clients.model.url}/v1", "apiKey": "unused"}
    mock = {"npm": "@ai-sdk/anthropic", "options": options, "models": {"mock": {}}}
    config = {"model": "mock/mock", "provider": {"mock": mock}, "permission": {"edit": "ask"}}
    write(clients.home / ".config/opencode/opencode.json", json.dumps(config))


class _Api:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def call(self, path, body=None):
        key = base64.b64encode(f"opencode:{_PASSWORD}".encode()).decode()
        headers = {"Content-Type": "application/json", "Authorization": f"Basic {key}"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers)
        with urllib.request.urlopen(request, timeout=240) as answer:
            return json.loads(answer.read() or "null")


class OpenCode1(_Api):
    path_key = "filePath"

    def begin(self):
        self.session = "/session/" + self.call("/session", {"title": "A test"})["id"]

    def say(self, text):
        self.call(f"{self.session}/prompt_async", {"parts": [{"type": "text", "text": text}]})

    def command(self, name, arguments):
        self.call(f"{self.session}/command", {"command": name, "arguments": arguments})

    def answer(self, text):
        (asked,) = until(lambda: self.call("/question"))
        self.call(f"/question/{asked['id']}/reply", {"answers": [[text]]})

    def reject(self, text):
        (asked,) = until(lambda: self.call("/permission"))
        self.call(f"/permission/{asked['id']}/reply", {"reply": "reject", "message": text})

    def compact(self):
        self.call(f"{self.session}/summarize", {"providerID": "mock", "modelID": "mock"})

    def undo(self):
        said = [each["info"] for each in self.call(f"{self.session}/message")]
        last = [each["id"] for each in said if each["role"] == "user"][-1]
        self.call(f"{self.session}/revert", {"messageID": last})

    def is_connected(self):
        return self.call("/mcp")["waggle"]["status"] == "connected"


class OpenCode2(_Api):
    path_key = "path"

    def begin(self):
        given = {"title": "A test", "location": {"directory": str(Path.cwd())}}
        self.session = "/api/session/" + self.call("/api/session", given)["data"]["id"]

    def say(self, text):
        self.call(f"{self.session}/prompt", {"text": text})

    def command(self, name, arguments):
        self.call(f"{self.session}/command", {"name": name, "text": arguments})

    def answer(self, text):
        (asked,) = until(lambda: self.call(f"{self.session}/form")["data"])
        self.call(f"{self.session}/form/{asked['id']}/reply", {"answer": {"q0": text}})

    def reject(self, text):
        (asked,) = until(lambda: self.call(f"{self.session}/permission")["data"])
        reply = {"decision": "reject", "message": text}
        self.call(f"{self.session}/permission/{asked['id']}/reply", reply)

    def compact(self):
        self.call(f"{self.session}/compact", {})
        self._wait()

    def _wait(self):
        self.call(self.session.replace("/api", "/api/experimental") + "/wait", {})

    def undo(self):
        self._wait()
        said = self.call(f"{self.session}/context")["data"]
        last = [each["id"] for each in said if each["type"] == "user"][-1]
        self.call(f"{self.session}/revert/stage", {"messageID": last})

    def is_connected(self):
        servers = {each["name"]: each["status"] for each in self.call("/api/mcp")["data"]}
        return servers.get("waggle") == {"status": "connected"}


@contextmanager
def running(clients, version):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [clients.programs["opencode"], "serve", "--hostname=127.0.0.1", f"--port={port}"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=clients.environment, **pipes) as server:
        try:
            assert any("listening" in line for line in server.stdout)
            yield (OpenCode1 if version == 1 else OpenCode2)(port)
        finally:
            server.terminate()
