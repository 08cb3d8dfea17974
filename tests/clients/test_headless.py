import json
import os
import select
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.clients.support import write
from waggle.clients import headless
from waggle.clients.headless import installed_readers, reader_named
from waggle.clients.headless.run import ReaderError
from waggle.repo.consent import READER_FOLDER_PREFIX, READER_VARIABLE

PYTHON = shlex.quote(sys.executable)


@pytest.fixture(autouse=True)
def path(tmp_path, monkeypatch):
    """No client of the machine's is found."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "bin"


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert list(folder.iterdir()) == []


def program(path, code=""):
    write(path, f"#!{sys.executable}\nimport json, os, sys\n{code}\n").chmod(0o755)
    return path


def reader(code, arguments=""):
    program(Path("my reader.py"), code)
    return reader_named(f"{PYTHON} 'my reader.py' {arguments}")


def failure(code):
    with pytest.raises(ReaderError) as raised:
        reader(code).ask("prompt")
    assert raised.value.code == "reader_failed"
    return str(raised.value)


def test_a_command_gets_the_prompt_and_gives_its_output():
    prompt = "/決定 @a $b 🐝\n" * 20_000
    echo = reader("sys.stdout.buffer.write(sys.stdin.buffer.read()); print('x', file=sys.stderr)")
    assert echo.ask(prompt) == prompt
    assert (echo.title, echo.client) == (Path(sys.executable).name, "")


def test_broken_text_is_no_failure():
    echo = reader("sys.stdout.buffer.write(sys.stdin.buffer.read() + b'\\xff')")
    assert echo.ask("a\ud800") == "a?\ufffd"


def test_a_command_runs_in_an_empty_folder_apart_from_its_parent(monkeypatch):
    for name in ("CLAUDECODE", "CLAUDE_PROJECT_DIR", "GIT_DIR", "CLAUDE_CODE_OAUTH_TOKEN"):
        monkeypatch.setenv(name, "set")
    look = reader("print(json.dumps([os.getcwd(), os.listdir(), dict(os.environ)]))")
    folder, files, variables = json.loads(look.ask(""))
    assert Path(folder).name.startswith(READER_FOLDER_PREFIX)
    assert files == []
    assert (variables[READER_VARIABLE], variables["PWD"]) == ("1", folder)
    assert [name for name in variables if variables[name] == "set"] == ["CLAUDE_CODE_OAUTH_TOKEN"]


def test_arguments_are_split_and_no_shell_reads_them(home):
    write(Path("run"), "")
    long = "x." * 3000
    show = reader("print(json.dumps(sys.argv[1:]))", f"'a b' $HOME ';' '#' run . ./run ~/a {long}")
    expected = ["a b", "$HOME", ";", "#", "run", ".", str(Path.cwd() / "run"), f"{home}/a", long]
    assert json.loads(show.ask("")) == expected


@pytest.mark.parametrize("line", ["./tools/read", "tools/read", "read", "~/../shop/tools/read"])
def test_a_relative_program_is_found(monkeypatch, line):
    program(Path("tools/read"), "print('found')")
    monkeypatch.setenv("PATH", "tools")
    assert reader_named(line).ask("") == "found\n"


def test_clients_are_found_by_any_of_their_names(path):
    assert installed_readers() == []
    for name in ("gemini", "claude"):
        program(path / name)
    assert installed_readers() == ["claude", "gemini"]
    for name in ("claude", "Claude-Code"):
        assert (reader_named(name).title, reader_named(name).client) == (
            "Claude Code",
            "claude-code",
        )
    assert {reader_named(each).client for each in ("GEMINI", "gemini-cli")} == {"gemini-cli"}
    assert reader_named("claude --print").client == ""


def test_on_windows_a_shim_is_found_and_backslashes_stay(path, monkeypatch):
    monkeypatch.setattr(headless, "WINDOWS", True)
    monkeypatch.setenv("PATHEXT", ".exe;.cmd")
    program(path / "codex")
    program(Path("codex.exe"))
    shim = str(program(path / "codex.cmd"))
    assert reader_named("codex").command == (shim,)
    assert reader_named(r'codex.cmd C:\it\s "D:\a b"').command == (shim, r"C:\it\s", r"D:\a b")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("codex", "Codex is not installed.*Install it"),
        ("absent --flag", '"absent" is not installed'),
        (".", "is not installed"),
        (" ", "is empty"),
        ("read 'open", "quote open"),
    ],
)
def test_a_reader_that_cannot_be_had_is_refused(name, said):
    with pytest.raises(ReaderError, match=said):
        reader_named(name)


def test_a_program_that_cannot_start_is_named():
    write(Path("read"), "No program.").chmod(0o755)
    with pytest.raises(ReaderError, match="read could not be run"):
        reader_named("./read").ask("")


def test_a_failure_quotes_the_end_of_stderr_safely():
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    said = failure(f"sys.exit('first ' + 'noise ' * 9999 + '\\x1b[2Jbad key\\n{key} last')")
    assert "exited with status 1" in said
    assert "bad key" in said and "last" in said
    assert [each for each in ("first", "\x1b", "\n", key[-12:]) if each in said] == []
    assert len(said) < 600


def test_a_failure_with_no_stderr_quotes_stdout():
    assert 'status 3: "Sign in"' in failure("print('Sign in'); sys.exit(3)")


@pytest.mark.parametrize(
    "code", ["print('x' * 1000)", "while True: print('x', file=sys.stderr, flush=True)"]
)
def test_too_much_output_is_refused(monkeypatch, code):
    monkeypatch.setattr("waggle.clients.headless.run.OUTPUT_BYTES", 1000)
    assert "more than 1,000 bytes" in failure(code)


def test_codex_is_not_asked_when_its_tools_cannot_be_turned_off(path, tmp_path):
    asked = tmp_path / "asked"
    program(path / "codex", f"'exec' in sys.argv and open({str(asked)!r}, 'w'); print('{{}}')")
    with pytest.raises(ReaderError, match="tools cannot be turned off"):
        reader_named("codex").ask("prompt")
    assert not asked.exists()


@pytest.mark.parametrize("cause", [ReaderError, KeyboardInterrupt])
def test_a_time_out_or_an_interrupt_ends_the_children_too(tmp_path, monkeypatch, cause):
    os.mkfifo(pipe := tmp_path / "pipe")
    # Only the reader's child opens the pipe, which then stays open for as long as it lives.
    forked = reader(f"import time; held = os.fork() or open({str(pipe)!r}, 'w'); time.sleep(600)")
    held = []

    class Started(subprocess.Popen):
        def wait(self, timeout=None):
            if not held:
                held.append(pipe.open("rb"))
                if cause is KeyboardInterrupt:
                    signal.default_int_handler(signal.SIGINT, None)
            return super().wait(timeout)

    monkeypatch.setattr(subprocess, "Popen", Started)
    monkeypatch.setattr("waggle.clients.headless.run.ANSWER_SECONDS", 0)
    with pytest.raises(cause, match="timed out" if cause is ReaderError else None):
        forked.ask("")
    with held[0] as end:
        assert select.select([end], [], [], 120)[0]
        assert end.read() == b""
