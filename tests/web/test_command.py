import json
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, Request, build_opener

import pytest

UI = [sys.executable, "-m", "waggle", "ui", "--no-open"]


@pytest.mark.parametrize(("folder", "project"), [("shop", "shop"), ("home", "default")])
def test_the_printed_link_works(tmp_path, monkeypatch, folder, project):
    monkeypatch.chdir(tmp_path / folder)
    with subprocess.Popen([*UI, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            address, token = server.stdout.readline().strip().split("#token=")
            request = Request(f"{address}api/session", headers={"Authorization": f"Bearer {token}"})
            with build_opener(ProxyHandler({})).open(request, timeout=30) as reply:
                assert json.load(reply)["default_project"] == project
            assert address.startswith("http://127.0.0.1:")
        finally:
            server.terminate()


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        done = subprocess.run([*UI, "--port", port], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert port in done.stderr and "--port" in done.stderr


def test_only_the_sample_may_be_served_beyond_loopback():
    done = subprocess.run([*UI, "--host", "0.0.0.0"], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "--demo" in done.stderr
