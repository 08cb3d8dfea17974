"""What setup writes for Windows, and a system for which there is no ONNX Runtime."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import cleared_environment
from waggle.clients.config.edits import Hooks
from waggle.clients.description import SetupTarget
from waggle.clients.known import client_named
from waggle.clients.launch import Launch, this_program
from waggle.settings import DEFAULT_MODEL

POWERSHELL = shutil.which("pwsh")
DECIDED = "We chose SQLite for the キャッシュ because it needs no server."
WITHOUT_RUNTIME = "import sys; sys.modules['onnxruntime'] = None; import waggle.__main__"


@pytest.fixture
def windows(home):
    (folder := home / "Test Home 日本 it's Zoë’s $x (1)").mkdir()
    return SetupTarget(Launch((shutil.copy(this_program()[0], folder),)), system="win32")


def hooks_of(client, place):
    (edit,) = (each for each in client_named(client).edits(place) if isinstance(each, Hooks))
    return edit


def hook_for(edit, event):
    written = json.loads(edit.install(""))[edit.key]
    hooks = [each.get("hooks", [each])[0] for (each,) in written.values()]
    return next(each for each in hooks if f"hook {event}" in " ".join(started_by(each)))


def started_by(hook):
    return [hook["command"], *hook.get("args", ())]


def fire(command, **payload):
    dotnet = {name: value for name, value in os.environ.items() if name.startswith("DOTNET_")}
    done = subprocess.run(
        command,
        input=json.dumps({"cwd": str(Path.cwd())} | payload, ensure_ascii=False).encode(),
        env=cleared_environment(POWERSHELL_TELEMETRY_OPTOUT="1", **dotnet),
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def assert_a_turn_is_briefed(command_for):
    fire(command_for("prompt"), session_id="one", prompt=DECIDED)
    fire(command_for("stop"), session_id="one", last_assistant_message="OK.", text="OK.")
    told = json.dumps(json.loads(fire(command_for("start"), session_id="two")), ensure_ascii=False)
    assert "[decision m-" in told
    assert "SQLite for the キャッシュ" in told


@pytest.mark.skipif(not POWERSHELL, reason="needs PowerShell: run .ci/checks/systems")
@pytest.mark.parametrize("client", ["codex", "gemini-cli", "copilot", "cursor"])
def test_a_hook_for_windows_runs_in_powershell(windows, client):
    edit = hooks_of(client, windows)
    assert set(edit.programs(edit.install(""))) == {windows.launch.program[0].replace("\\", "/")}
    assert_a_turn_is_briefed(
        lambda event: [POWERSHELL, "-NoProfile", "-Command", hook_for(edit, event)["command"]]
    )


def test_claude_codes_hooks_for_windows_need_no_shell(windows):
    edit = hooks_of("claude-code", windows)
    assert set(edit.programs(edit.install(""))) == set(windows.launch.program)
    assert_a_turn_is_briefed(lambda event: started_by(hook_for(edit, event)))


def test_a_hook_that_was_a_line_for_git_bash_is_rewritten_and_removed(windows):
    edit = hooks_of("claude-code", windows)
    before = hooks_of("claude-code", SetupTarget(windows.launch, system="linux")).install("{}")
    assert json.loads(edit.install(before)) == json.loads(edit.install("{}"))
    assert json.loads(edit.remove(edit.install(before))) == {}


def test_antigravity_gets_no_quotes_where_a_command_can_do_without(windows, monkeypatch):
    plain = Launch(("C:\\tools\\waggle-mcp.exe",)).hook("stop", "x", "cmd", windows=True)
    assert plain == "C:\\tools\\waggle-mcp.exe hook stop --client x"
    monkeypatch.setenv("PATH", str(Path(windows.launch.program[0]).parent))
    assert windows.hook("stop", "x", "cmd") == "waggle-mcp hook stop --client x"


def test_without_onnx_runtime_it_works_by_keywords_and_says_so(tmp_path):
    def waggle(*arguments):
        environment = cleared_environment(WAGGLE_MODEL=DEFAULT_MODEL, PATH="")
        environment["HF_HUB_CACHE"] = str(tmp_path / "models")
        command = [sys.executable, "-c", WITHOUT_RUNTIME, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    assert b"keywords only" in waggle("setup", "--yes", "--clients=claude-code", "--no-run-doctor")
    assert b"ONNX Runtime is not installed" in waggle("doctor", "--fix")
    waggle("remember", DECIDED)
    found = waggle("search", "SQLite")
    assert b"needs no server" in found
    assert b"keywords only" in found
    assert not (tmp_path / "models").exists()
