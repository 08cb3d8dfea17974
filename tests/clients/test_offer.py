"""Setup offers what this machine has for the project. It reads nothing else, and only if asked."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.clients import past
from tests.clients.support import command, setup, stored, write
from tests.support import git, repository, run_in_terminal

DECISION = "We chose SQLite for the cache because it needs no server."
RULE, RECORD, NOTE = "Never log card numbers.", "Use Celery for jobs.", "Staging is in Dublin."
ALL = {"conversations": 1, "instruction_files": 1, "decision_records": 1, "memory_files": 1}

in_terminal = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")


@pytest.fixture
def shop(monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    return repository(Path.cwd())


@pytest.fixture
def full_shop(shop, home):
    past.claude_code(home, shop, DECISION)
    write(shop / "CLAUDE.md", f"- {RULE}\n")
    record = f"# 1. Jobs\n\n## Status\n\nAccepted\n\n## Decision\n\n{RECORD}\n"
    write(shop / "docs/adr/0001-jobs.md", record)
    write(past.claude_folder(home, shop) / "memory/MEMORY.md", f"- {NOTE}\n")
    return shop


def _reported(*options):
    return json.loads(setup("--json", *options).stdout)


def _memories(*options):
    listed = json.loads(command("list", "--all", "--json", *options).stdout)
    return " ".join(each["content"] for each in listed["memories"])


def _setup_in_terminal(answers, *options):
    options = ("--no-run-doctor", "--no-auto-distill", *options)
    return run_in_terminal("setup", *options, typed="".join(f"{each}\n" for each in answers))


@in_terminal
def test_it_counts_asks_reads_and_ends_with_the_brief(full_shop):
    before, _, brief = _setup_in_terminal("yyy").partition("The brief")
    for count in ("1 conversation ", "1 instruction file ", "1 decision record ", "1 memory file "):
        assert before.index(count) < before.index("Read the 1 conversation")
    assert "distill" in before
    assert [each for each in ("SQLite", RULE, RECORD, NOTE) if each not in brief] == []


@in_terminal
@pytest.mark.parametrize(("answers", "read"), [("ynn", []), ("yyn", ["SQLite"]), ("yny", [RULE])])
def test_only_what_was_agreed_to_is_read(full_shop, answers, read):
    _setup_in_terminal(answers)
    assert [each for each in ("SQLite", RULE) if each in _memories()] == read


@in_terminal
def test_yes_agrees_to_setup_and_to_no_reading(full_shop, waggle):
    assert "`waggle-mcp ingest`" in _setup_in_terminal("yyy", "--yes")
    assert (stored(waggle), _memories()) == ([], "")


def test_without_a_terminal_a_piped_yes_reads_nothing(full_shop, waggle):
    done = command("setup", "--no-run-doctor", "--json", stdin="y\ny\ny\n")
    assert json.loads(done.stdout)["existing"] == ALL
    refused = command("ingest", stdin="y\ny\n")
    assert (refused.exit_code, "--yes" in refused.output) == (1, True)
    assert (stored(waggle), _memories()) == ([], "")


@pytest.mark.parametrize("options", [["--no-ingest"], ["--dry-run", "--ingest"], ["--uninstall"]])
def test_these_do_not_even_count(full_shop, options):
    assert "existing" not in _reported(*options)
    assert _memories() == ""


def test_a_script_can_ask_for_it_and_repeat_it(full_shop):
    first = _reported("--ingest")["ingested"]
    assert (first["messages"], first["memories"], list(first["projects"])) == (1, 4, ["shop"])
    again = json.loads(command("ingest", "--yes", "--json").stdout)
    assert (again["messages"], again["memories"], again["already_stored"]) == (0, 0, 1)


@in_terminal
@pytest.mark.parametrize(("answer", "calls"), [("y", 1), ("", 0)])
def test_distilling_takes_its_own_yes_and_a_failure_still_ends_with_the_brief(
    full_shop, home, monkeypatch, answer, calls
):
    called = home / "called"
    script = f"#!{sys.executable}\nopen({str(called)!r}, 'w')\nraise SystemExit('Not logged in')\n"
    write(home / "bin/claude", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.defpath}")
    screen = _setup_in_terminal(["y", answer], "--ingest")
    assert screen.index("tokens") < screen.index("Have claude read them?") < screen.index("SQLite")
    assert called.exists() == screen.count("Not logged in") == calls


@pytest.mark.parametrize("converse", past.CLIENTS)
def test_only_this_projects_conversations_are_read(shop, home, waggle, converse):
    git(shop, "worktree", "add", "-b", "feature", str(shop.parent / "elsewhere"))
    (shop / "web").mkdir()
    ours = [shop, shop / "web", shop.parent / "elsewhere"]
    others = [repository(shop.with_name("shop-api")), repository(shop / "nested"), shop.parent]
    for folder in (*ours, *others):
        converse(home, folder, f"Look at {folder.name}, please.")
    report = _reported("--ingest")
    assert report["existing"]["conversations"] == 3
    assert report["ingested"]["projects"] == {"shop": 3}
    assert sorted(stored(waggle)) == sorted(f"Look at {each.name}, please." for each in ours)


def test_memory_files_of_other_projects_are_not_offered(shop, home):
    ours, twin = repository(shop.with_name("開発")), repository(shop.with_name("個人"))
    past.claude_code(home, twin, DECISION)
    write(past.claude_folder(home, ours) / "memory/MEMORY.md", f"- {NOTE}\n")
    write(past.claude_folder(home, shop) / "memory/MEMORY.md", f"- {NOTE}\n")
    write(home / ".codex/memories/MEMORY.md", f"- {NOTE}\n")
    assert not any(_reported("--project", ours)["existing"].values())
    write(past.gemini_cli(home, ours, DECISION).parents[1] / "memory/MEMORY.md", f"- {RULE}\n")
    setup("--project", ours, "--ingest")
    assert RULE in _memories("--project", ours)
    assert NOTE not in _memories("--project", ours)
    assert _memories() == ""


def test_a_folder_of_projects_offers_none_of_theirs(home):
    write(repository(Path.cwd() / "one") / "CLAUDE.md", f"- {RULE}\n")
    past.claude_code(home, Path.cwd() / "one", DECISION)
    assert not any(_reported()["existing"].values())
    write(Path.cwd() / "AGENTS.md", f"- {NOTE}\n")
    setup("--ingest")
    assert _memories() == NOTE


@pytest.mark.parametrize("kept_out", ["pause", "exclude"])
def test_nothing_is_offered_where_capture_is_kept_out(full_shop, kept_out):
    command(kept_out)
    assert "existing" not in _reported("--ingest")
    assert _memories() == ""


def test_the_home_folder_is_no_project(full_shop, home, monkeypatch):
    monkeypatch.chdir(home)
    assert "no project" in setup("--ingest").output
    assert f"ingest --project {full_shop}" in setup("--project", full_shop).output


def test_damaged_files_do_not_stop_the_rest(full_shop, home):
    write(home / ".local/share/opencode/opencode.db", "not a database")
    write(home / ".codex/sessions/rollout-1.jsonl.zst", "not compressed")
    write(past.claude_folder(home, full_shop) / "cut.jsonl", b'\xff{"type": "us')
    shutil.copytree(full_shop / "docs", past.claude_folder(home, full_shop) / "folder.jsonl")
    assert _reported("--ingest")["existing"] == ALL
