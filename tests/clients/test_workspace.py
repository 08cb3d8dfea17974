"""Clients that start the server or a hook somewhere else than where the agent works."""

import json
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, types

from tests.clients.support import added, hook, setup, write
from tests.repo.support import commit
from tests.support import WAGGLE, cleared_environment, git, repository
from waggle.clients.doctor.project import this_folder
from waggle.settings import Settings

CLAIM = "We chose SQLite for the cache."


async def store_from(folder, arguments=("serve",), roots=None, mode="auto", **environment):
    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=each.as_uri()) for each in roots])

    program, *start = WAGGLE
    server = StdioServerParameters(
        command=program,
        args=[*start, *arguments],
        cwd=folder,
        env=cleared_environment(**environment),
    )
    async with Client(server, mode=mode, list_roots_callback=roots and list_roots) as client:
        return await client.call_tool("store_node", {"content": CLAIM})


@pytest.mark.anyio
@pytest.mark.parametrize("told_by", ["setup", "variable", "roots", "roots of old"])
async def test_a_server_started_at_home_uses_the_workspace(waggle, home, tmp_path, told_by):
    folder = repository(tmp_path / "my api, 2")
    setup("--clients", "cursor")
    entry = json.loads((home / ".cursor" / "mcp.json").read_text())["mcpServers"]["waggle"]
    as_written = entry["args"][entry["args"].index("serve") :]
    options = {
        "setup": {"arguments": [a.replace("${workspaceFolder}", str(folder)) for a in as_written]},
        "variable": {"WORKSPACE_FOLDER_PATHS": f"{folder},{tmp_path / 'shop'}"},
        "roots": {"roots": [folder]},
        "roots of old": {"roots": [folder], "mode": "legacy"},
    }
    await store_from(home, **{"arguments": as_written} | options[told_by])
    assert [each.root for each in waggle.projects()] == [str(folder)]


@pytest.mark.anyio
async def test_the_home_folder_is_no_project(waggle, home):
    assert "Give `project`" in (await store_from(home)).content[0].text
    hook("prompt", prompt=CLAIM, cwd=str(home))
    hook("stop", last_assistant_message="Done.", cwd=str(home))
    assert waggle.projects() == []


@pytest.fixture(params=[".claude/worktrees/feat", "../feat"])
def tree(request, home, monkeypatch):
    main = repository(Path.cwd())
    write(main / "src" / "cache.py", "a\n")
    commit(main)
    git(main, "worktree", "add", request.param)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(main))
    return (main / request.param).resolve()


@pytest.mark.parametrize("follows", [True, False])
def test_a_worktree_is_like_the_main_checkout(waggle, tree, follows):
    waggle.remember("Entries live for an hour.", anchors=["src/cache.py"])
    where = {"cwd": str(tree if follows else Path.cwd())}
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(tree / "src" / "cache.py")}}
    hook("prompt", prompt=CLAIM, **where)
    assert "an hour" in added("file", session="two", **edit, **where)
    hook("file", **edit, **where)
    hook("stop", last_assistant_message="Done.", **where)
    assert [a.target for each in waggle.memories() for a in each.anchors] == ["src/cache.py"] * 2


def test_lines_are_anchored_as_the_named_worktree_has_them(waggle, tree, open_waggle):
    write(tree / "src" / "cache.py", "a\nb\n")
    waggle.remember(CLAIM, anchors=[f"{tree / 'src' / 'cache.py'}:2"])
    (anchor,) = open_waggle(None, folder=tree).memories()[0].anchors
    assert (anchor.target, anchor.state) == ("src/cache.py:2", "intact")


def test_doctor_says_which_project_and_why(waggle, home, monkeypatch):
    def said():
        return " ".join(f"{each.message} {each.mend}" for each in this_folder(Settings.load()))

    repository(Path.cwd(), "git@example.com:acme/store.git")
    assert "project store: no project knows it yet" in said()
    waggle.remember(CLAIM)
    assert "it has the same remote. Its remote is example.com/acme/store" in said()
    assert "safe.directory" not in said()
    monkeypatch.chdir(repository(home / "other"))
    monkeypatch.setenv("PATH", "")
    assert "safe.directory" in said()
    monkeypatch.chdir(home)
    assert "is no project" in said()
