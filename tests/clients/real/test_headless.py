"""The real clients as readers. `scripts/test-clients` runs these."""

import json
import sys
import tempfile
from pathlib import Path

import pytest

from tests.clients.real.mock_model import REPLY, text_in, tools_in
from tests.clients.support import stored, write
from waggle.clients.headless import installed_readers, reader_named
from waggle.clients.headless.run import ReaderError

each_client = pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
TOOLS_LEFT = {"claude": [], "codex": [], "gemini": ["list_background_processes"]}
SERVER = """
import pathlib, sys
pathlib.Path(sys.argv[1]).touch()
from mcp.server import MCPServer
server = MCPServer("other")
server.tool(name="other_tool")(lambda: "")
server.run()
"""


@pytest.fixture(autouse=True)
def temporary(readers, tmp_path, monkeypatch):
    folder = tmp_path / "temporary 一時"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.delenv("GEMINI_CLI_TRUST_WORKSPACE")
    return folder


def change(path, edit):
    settings = json.loads(path.read_text()) if path.exists() else {}
    edit(settings)
    write(path, json.dumps(settings))


def prepend(path, text):
    write(path, text + path.read_text())


def holding(word, *folders):
    files = (each for folder in folders for each in folder.rglob("*") if each.is_file())
    return [each for each in files if word.encode() in each.read_bytes()]


def set_up(readers, name):
    """Waggle, and another server and hook. Those two leave a file in the folder returned."""
    home, marks = readers.home, readers.home / "marks"
    marks.mkdir()
    readers.run("waggle", "setup", "--yes", "--no-run-doctor", "--clients", name)
    server = [sys.executable, str(write(home / "server.py", SERVER)), str(marks / "server")]
    hook = {"hooks": [{"type": "command", "command": f"touch {marks}/hook"}]}
    file = home / f".{name}" / ("hooks.json" if name == "codex" else "settings.json")
    change(file, lambda settings: settings["hooks"]["SessionStart"].append(hook))
    if name == "gemini":
        entry = {"command": server[0], "args": server[1:], "trust": True}
        change(file, lambda settings: settings["mcpServers"].update(other=entry))
        tools = {"core": ["read_file", "run_shell_command"], "allowed": ["run_shell_command"]}
        change(file, lambda settings: settings.update(tools=tools))
    elif name == "claude":
        readers.run(name, "mcp", "add", "--scope", "user", "other", "--", *server)
    else:
        readers.run(name, "mcp", "add", "other.one", "--", *server)
        readers.trust_codex_hooks()
        prepend(home / ".codex/config.toml", f'notify = ["touch", "{marks}/notify"]\n')
    return marks


@each_client
def test_a_reader_gets_the_whole_prompt_and_nothing_to_act_with(readers, waggle, temporary, name):
    marks, model = set_up(readers, name), readers.model
    lines = (f'{n}. キャッシュには SQLite を選んだ。"quagga" \\ 100% 🐝' for n in range(1500))
    prompt = "\n".join(lines)
    model.answer = '{"決定": "SQLite を選んだ"}\n\nSecond paragraph.'

    assert name in installed_readers()
    assert reader_named(name).ask(prompt) == model.answer

    [request] = model.requests
    assert tools_in(request) == TOOLS_LEFT[name]
    assert prompt in text_in(request)
    assert len(text_in(request)) < len(prompt) + 2500
    assert list(marks.iterdir()) == []
    assert stored(waggle) == []
    assert holding("quagga", readers.home, temporary) == []
    assert list(temporary.glob("waggle-reader-*")) == []

    # Started as usual, the same client does have all that.
    readers.converse(name, "Carry on.")
    assert any(set(tools_in(each)) - set(TOOLS_LEFT[name]) for each in model.requests)
    assert {"hook", "server"} <= {each.name for each in marks.iterdir()}


@each_client
def test_a_prompt_calls_up_no_file_skill_or_command(readers, home, name):
    note = write(home / "notes/note.txt", "In the file: okapi.")
    skill = "---\nname: zoo\ndescription: About the okapi.\n---\nIn the skill: okapi."
    for folder in (".agents", ".claude"):
        write(home / folder / "skills/zoo/SKILL.md", skill)
    context = {"includeDirectories": [str(note.parent)]}
    change(home / ".gemini/settings.json", lambda settings: settings.update(context=context))
    prompt = f"/zoo See @{note} and $zoo too."
    readers.model.answer = lambda request: next(
        each for each in text_in(request).splitlines() if each.startswith("/zoo")
    )

    assert reader_named(name).ask(prompt) == prompt
    assert "okapi" not in "".join(readers.model.requests)

    # Started as usual, the same client does bring them in.
    readers.model.answer = REPLY
    sent = readers.converse(name, prompt.removeprefix("/zoo "))
    assert ("In the skill" if name == "codex" else "In the file") in sent


@each_client
def test_a_tool_that_the_model_calls_anyway_does_nothing(readers, name):
    set_up(readers, name)
    made = Path.cwd() / "made"
    patch = f"*** Begin Patch\n*** Add File: {made}\n+text\n*** End Patch"
    readers.model.tool_call = {
        "claude": ("Bash", {"command": f"touch {made}"}),
        "codex": ("apply_patch", patch),
        "gemini": ("run_shell_command", {"command": f"touch {made}"}),
    }[name]
    assert reader_named(name).ask(f"Use {readers.model.tool_call[0]}.") == REPLY
    refusal = {"claude": "No such tool", "codex": "unsupported", "gemini": "not found"}[name]
    assert refusal in readers.model.requests[-1]
    assert not made.exists()


def test_the_tool_left_to_gemini_has_nothing_to_show(readers):
    readers.model.tool_call = (TOOLS_LEFT["gemini"][0], {})
    assert reader_named("gemini").ask("Carry on.") == REPLY
    assert "No background processes found." in readers.model.requests[-1]


def test_claude_keeps_its_stored_sign_in_provider_and_model(readers, home, monkeypatch):
    for variable in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(variable)
    sign_in = {"accessToken": "stored", "expiresAt": 2**42, "scopes": ["user:inference"]}
    write(home / ".claude/.credentials.json", json.dumps({"claudeAiOauth": sign_in}))
    settings = {"model": "chosen", "env": {"ANTHROPIC_BASE_URL": readers.model.url}}
    write(home / ".claude/settings.json", json.dumps(settings))
    assert reader_named("claude").ask("Carry on.") == REPLY
    assert readers.model.headers[-1]["Authorization"] == "Bearer stored"
    assert json.loads(readers.model.requests[-1])["model"] == "chosen"


@pytest.mark.parametrize("model", ["gpt-5.5", "not-in-the-catalog"])
def test_codex_keeps_its_stored_sign_in_provider_and_model(readers, home, model):
    write(home / ".codex/auth.json", json.dumps({"OPENAI_API_KEY": "stored"}))
    config = home / ".codex/config.toml"
    write(config, f'model = "{model}"\n{config.read_text()}requires_openai_auth = true\n')
    assert reader_named("codex").ask("Carry on.") == REPLY
    assert readers.model.headers[-1]["Authorization"] == "Bearer stored"
    assert json.loads(readers.model.requests[-1])["model"] == model
    assert tools_in(readers.model.requests[-1]) == []


def test_gemini_keeps_its_stored_key_and_reads_none_nearby(readers, home, temporary, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    write(home / ".gemini/.env", "GEMINI_API_KEY=stored\n")
    write(temporary / ".env", "GEMINI_API_KEY=nearby\n")
    write(temporary / "GEMINI.md", "About the okapi.")
    (temporary / ".git").mkdir()
    assert reader_named("gemini").ask("Carry on.") == REPLY
    assert readers.model.headers[-1]["x-goog-api-key"] == "stored"
    assert "okapi" not in readers.model.requests[-1]
    assert (home / ".gemini/.env").exists()


@each_client
def test_a_reader_starts_inside_another_client(readers, monkeypatch, name):
    for variable in ("CLAUDECODE", "GEMINI_CLI", "GEMINI_CLI_IN_SHELL"):
        monkeypatch.setenv(variable, "1")
    for variable in ("CLAUDE_PROJECT_DIR", "GEMINI_CLI_IDE_WORKSPACE_PATH", "PWD"):
        monkeypatch.setenv(variable, str(Path.cwd()))
    assert reader_named(name).ask("Carry on.") == REPLY
    assert str(Path.cwd()) not in text_in(readers.model.requests[-1])


@pytest.mark.parametrize(
    ("name", "key", "said"),
    [("claude", "ANTHROPIC_API_KEY", "Not logged in"), ("gemini", "GEMINI_API_KEY", "API_KEY")],
)
def test_a_missing_sign_in_is_named(readers, monkeypatch, name, key, said):
    monkeypatch.delenv(key)
    with pytest.raises(ReaderError, match=f"{said}.*signed in"):
        reader_named(name).ask("Carry on.")


@each_client
def test_a_refusal_is_passed_on_and_leaves_the_prompt_nowhere(readers, temporary, name):
    readers.model.refusal = "The plan is used up"
    with pytest.raises(ReaderError, match="The plan is used up") as raised:
        reader_named(name).ask("About the quagga.")
    assert "quagga" not in str(raised.value)
    assert holding("quagga", readers.home, temporary) == []
