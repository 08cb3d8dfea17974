import json
import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.clients.support import command, setup, snapshot, write
from tests.support import cleared_environment, over_stdio
from waggle import Settings, WaggleError
from waggle.clients.config import jsonc
from waggle.clients.config.edits import Hooks, Server
from waggle.clients.description import SetupTarget
from waggle.clients.known import all_clients, client_named
from waggle.clients.launch import this_program

INSTALL_PAGES = Path(__file__).parents[2] / "docs" / "install"


@pytest.fixture(autouse=True)
def no_clients_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.fixture
def configured(home):
    lint = {"hooks": [{"type": "command", "command": "make lint"}]}
    write(home / ".claude.json", '{"mcpServers": {"other": {"command": "x"}}, "odd": 1}')
    write(home / ".claude/settings.json", json.dumps({"hooks": {"Stop": [lint]}}, indent=4))
    write(home / ".codex/config.toml", '# Mine\r\n[mcp_servers.other]\r\ncommand = "x"\r\n')
    write(home / ".codex/AGENTS.md", "Be brief.")
    write(home / ".gemini/settings.json", '\ufeff{\r\n\t// Mine\r\n\t"mcpServers": {}\r\n}\r\n')
    write(home / ".gemini/config/mcp_config.json", "")
    write(home / ".cursor/hooks.json", '{"version": 1, "hooks": {}}')
    return snapshot(home)


def test_setup_adds_ours_once_and_uninstall_restores_every_byte(home, configured):
    assert setup("--clients", "all").exit_code == 0
    after = snapshot(home)
    assert list(json.loads(after[home / ".claude.json"])["mcpServers"]) == ["other", "waggle"]
    assert len(json.loads(after[home / ".claude/settings.json"])["hooks"]["Stop"]) == 2
    assert "waggle" in tomllib.loads(after[home / ".codex/config.toml"].decode())["mcp_servers"]
    assert after[home / ".gemini/settings.json"].startswith(b"\xef\xbb\xbf{\r\n\t// Mine\r\n")
    for name in (".codex/config.toml", ".gemini/settings.json"):
        assert after[home / name].count(b"\n") == after[home / name].count(b"\r\n")

    assert "No client's files needed a change" in setup("--clients", "all").output
    assert snapshot(home) == after
    for path, content in configured.items():
        assert Path(f"{path}.waggle-backup").read_bytes() == content

    assert setup("--uninstall").exit_code == 0
    assert snapshot(home) == configured


def test_uninstall_takes_away_the_folders_that_setup_made_and_no_others(home):
    (home / ".cursor").mkdir()
    setup("--clients", "all")
    setup("--uninstall")
    assert {each.name for each in home.iterdir()} == {".cursor", ".waggle"}


def test_uninstall_keeps_what_changed_since(home):
    setup("--clients", "claude")
    path = home / ".claude.json"
    write(path, json.dumps(json.loads(path.read_text()) | {"later": 1}))
    setup("--uninstall")
    assert json.loads(path.read_text()) == {"later": 1}


@pytest.mark.parametrize("broken", [b'{"a": ', b"[]", b'{"mcpServers": []}', "{}".encode("utf-16")])
def test_an_unparsable_file_is_named_and_the_others_are_set_up(home, configured, broken):
    path = write(home / ".claude.json", broken)
    done = setup()
    assert done.exit_code == 1
    assert str(path) in done.output
    assert path.read_bytes() == broken
    assert "waggle" in (home / ".codex/config.toml").read_text()


@pytest.mark.parametrize(("flags", "answer"), [(["--dry-run"], None), ([], "n\n"), ([], "")])
def test_nothing_is_written_without_consent(home, configured, flags, answer):
    assert ".claude.json" in command("setup", *flags, stdin=answer).output
    assert snapshot(home) == configured
    assert not (home / ".waggle").exists()


def test_only_installed_clients_are_set_up_and_codex_users_are_told_to_trust(home):
    assert '"mcpServers"' in setup().output
    assert not snapshot(home)
    (home / ".codex").mkdir()
    report = json.loads(setup("--json").stdout)
    assert {each["client"] for each in report["files"]} == {"codex"}
    assert any("/hooks" in each for each in report["next_steps"])
    with pytest.raises(WaggleError, match="claude-code"):
        setup("--clients", "emacs")


def test_the_database_flag_reaches_hooks_too(home, tmp_path):
    flags = ["--no-hooks", "--no-project-instructions", "--model=deterministic"]
    setup("--clients=cursor,gemini", "--db", tmp_path / "elsewhere.db", *flags)
    assert Settings.load({}).db_path == tmp_path / "elsewhere.db"
    assert {each.name for each in snapshot(home)} == {"mcp.json", "settings.json", "SKILL.md"}
    assert "hooks" not in json.loads((home / ".gemini/settings.json").read_text())


def test_a_project_gets_its_own_files_and_clients_share_them(home):
    agents = write(Path.cwd() / "AGENTS.md", "# Shop\n")
    setup("--clients", "all", "--project", ".")
    assert not snapshot(home)
    assert agents.read_text().count("waggle:begin") == 1
    assert not Path("CLAUDE.md").exists()
    setup("--clients", "codex,copilot", "--project", ".", "--uninstall")
    assert "waggle:begin" in agents.read_text()
    assert Path(".mcp.json").exists()
    assert not Path(".codex/config.toml").exists()
    setup("--project", ".", "--uninstall")
    assert snapshot(Path.cwd()) == {agents: b"# Shop\n"}


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_linked_file_stays_linked_and_keeps_its_permissions(home):
    target = write(home / "dotfiles/claude.json", "{}")
    target.chmod(0o640)
    (home / ".claude.json").symlink_to(target)
    setup()
    assert "waggle" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("system", "folder"),
    [
        ("linux", ".config"),
        ("darwin", "Library/Application Support"),
        ("win32", "AppData/Roaming"),
        ("win32", "AppData/Local/Packages/Claude_abc/LocalCache/Roaming"),
    ],
)
def test_claude_desktop_is_found_on_each_system(home, system, folder):
    place, desktop = SetupTarget(system=system, environment={}), client_named("claude-desktop")
    assert not desktop.is_installed(place)
    (home / folder / "Claude").mkdir(parents=True)
    assert desktop.is_installed(place)
    wanted = [each.path for each in desktop.edits(place) if each.wanted]
    assert wanted == [home / folder / "Claude/claude_desktop_config.json"]


@pytest.mark.anyio
@pytest.mark.skipif(os.name == "nt", reason="runs the commands in a POSIX shell")
async def test_commands_run_as_written_from_an_awkward_folder(home, waggle):
    (folder := home / "Test Home 日本 it's").mkdir()
    program = shutil.copy(this_program()[0], folder)
    options = {"env": cleared_environment(), "capture_output": True, "check": True}
    subprocess.run([program, "setup", "-y", "--clients=claude", "--no-run-doctor"], **options)
    waggle.remember("The cache uses SQLite.")

    (group,) = jsonc.loads((home / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
    started = subprocess.run(group["hooks"][0]["command"], shell=True, input=b"{}", **options)
    assert b"The cache uses SQLite." in started.stdout
    entry = json.loads((home / ".claude.json").read_text())["mcpServers"]["waggle"]
    assert entry["command"] == program
    async with over_stdio(command=[entry["command"]]) as call:
        assert (await call("prime_context"))["decisions"]


def mine(edit):
    """A file of the user's in this place, with an entry of their own."""
    if edit.path.suffix == ".toml":
        return '# Mine 日本\nodd = 1\n\n[mcp_servers.other]\ncommand = "x"\n'
    theirs = {"other": {"command": "x"}} if edit.part == "server" else {"Own": [{"command": "x"}]}
    return json.dumps({"odd": "日本", edit.key: theirs}, indent=2, ensure_ascii=False) + "\n"


@pytest.mark.parametrize("scope", [[], ["--project", "."]])
@pytest.mark.parametrize("client", all_clients(), ids=lambda client: client.name)
def test_every_clients_files_survive_as_windows_saves_them(home, client, scope):
    place, flags = (
        SetupTarget(project=Path.cwd() if scope else None),
        ["--clients", client.name, *scope],
    )
    edits = [e for e in client.edits(place) if e.wanted and isinstance(e, Server | Hooks)]
    before = {e.path: mine(e).replace("\n", "\r\n").encode("utf-8-sig") for e in edits}
    for path, content in before.items():
        write(path, content)
    setup(*flags)
    after = {path: path.read_bytes() for path in before}
    for edit in edits:
        content = after[edit.path]
        assert content.startswith(before[edit.path][:20])
        assert content.count(b"\n") == content.count(b"\r\n")
        assert set(edit.programs(content.decode("utf-8-sig"))) == {this_program()[0]}
    setup(*flags)
    assert {path: path.read_bytes() for path in before} == after
    setup("--uninstall", *flags)
    assert {path: path.read_bytes() for path in before} == before

    for path in before:
        write(path, "{oops")
    done = setup(*flags)
    assert done.exit_code == (1 if before else 0)
    assert all(str(path) in done.output and path.read_text() == "{oops" for path in before)


def test_an_entry_that_connects_to_a_url_is_the_users(home):
    entry = '[mcp_servers.waggle]\nurl = "https://memory.example.com/mcp"\n'
    path = write(home / ".codex/config.toml", entry)
    assert "connects to a URL" in setup().output
    setup("--uninstall")
    assert path.read_text() == entry


def test_another_products_entry_is_kept_in_the_backup(home):
    entry = '{"mcpServers": {"waggle": {"command": "python", "args": ["-m", "x"]}}, "odd": 1}'
    write(home / ".cursor/mcp.json", entry)
    setup()
    setup("--uninstall")
    assert (home / ".cursor/mcp.json.waggle-backup").read_text() == entry


@pytest.mark.parametrize("page", sorted(INSTALL_PAGES.glob("*.md")), ids=lambda page: page.stem)
def test_each_install_page_gives_the_command_and_the_files_of_setup(home, page):
    text = page.read_text(encoding="utf-8")
    (line,) = re.findall(r"^waggle-mcp setup(.*)", text, re.MULTILINE)
    assert setup(*line.split()).exit_code == setup(*line.split(), "--project", ".").exit_code == 0
    for path in re.findall(r"(?<=\| )`([~.A-Z][^`]*)`", text if "For the user" in text else ""):
        assert Path(path).expanduser().exists(), path
