"""A hook repeats nothing that the client loads by itself, and says where that is out of date."""

import json
from pathlib import Path

import pytest

from tests.clients.support import added, command, hook, write
from tests.support import repository

FILES = {
    "CLAUDE.md": "alpha",
    "AGENTS.md": "bravo",
    "GEMINI.md": "charlie",
    ".github/copilot-instructions.md": "delta",
    ".claude/rules/all.md": "echo",
    ".cursor/rules/all.mdc": "foxtrot",
    ".cursor/rules/asked.mdc": "golf",
}


@pytest.fixture(autouse=True)
def shop():
    return repository(Path.cwd())


def ingest(files):
    for name, text in files.items():
        write(Path(name), text)
    command("ingest", ".")


@pytest.mark.parametrize(
    ("client", "loaded"),
    [
        ("claude-code", "alpha echo"),
        ("codex", "bravo"),
        ("gemini-cli", "charlie"),
        ("copilot", "alpha bravo delta"),
        ("cursor", "bravo foxtrot"),
    ],
)
def test_the_brief_has_only_the_other_clients_files(client, loaded):
    always = {"foxtrot": "---\nalwaysApply: true\n---\n"}
    ingest({name: f"{always.get(w, '')}- Never restart {w}" for name, w in FILES.items()})
    brief = json.dumps(hook("start", client))
    assert [each for each in FILES.values() if each not in brief] == loaded.split()
    assert all(each in command("brief").stdout for each in FILES.values())


@pytest.mark.parametrize("claude", [None, "@AGENTS.md\n", "link"])
def test_claude_code_may_load_agents_md(waggle, claude):
    ingest({"AGENTS.md": "- Never restart the queue"})
    if claude == "link":
        Path("CLAUDE.md").symlink_to("AGENTS.md")
    elif claude:
        write(Path("CLAUDE.md"), claude)
    assert added("start") == ""
    assert "restart" not in added("prompt", prompt="How do I restart the queue?")


def test_what_codex_cuts_off_stays_in_the_brief():
    padding = "```py\n" + "x = 1\n" * 6000 + "```\n"
    ingest({"AGENTS.md": f"- Never restart alpha\n\n{padding}\n- Never restart bravo\n"})
    brief = added("start", client="codex")
    assert "alpha" not in brief
    assert "bravo" in brief


def test_the_file_hook_repeats_no_nested_file(waggle):
    ingest({"web/CLAUDE.md": "- Never use npm", "web/GEMINI.md": "- Never use var", "web/a.ts": ""})
    text = added("file", tool_name="Read", tool_input={"file_path": "web/a.ts"})
    assert "use var" in text
    assert "npm" not in text


def test_a_replaced_rule_is_named_until_the_file_is_mended(waggle):
    ingest({"CLAUDE.md": "## Jobs\n\n- Queue mail through Celery\n- Never retry payments\n"})
    (old,) = (each for each in waggle.memories() if "Celery" in each.content)
    new = waggle.remember("Dramatiq sends our mail", supersedes=[old.id]).memory
    brief = added("start")
    assert (
        f'CLAUDE.md says "Jobs: Queue mail through Celery.", which {new.id} has replaced' in brief
    )
    assert "Dramatiq sends our mail" in brief
    assert "payments" not in brief
    assert "Celery" not in added("start", client="codex", session="two")
    write(Path("CLAUDE.md"), "## Jobs\n\n- Never retry payments\n")
    assert "CLAUDE.md" not in added("start", session="three")


@pytest.mark.parametrize("ingested", [False, True])
@pytest.mark.parametrize(
    ("rule", "decision", "warns"),
    [
        ("- Always use npm.", "We use pnpm", True),
        ("## Tools\n- Always use npm.", "Use pnpm instead of npm", True),
        ("- Use npm to install packages.", "We switched from npm to pnpm because it is fast", True),
        ("- Use npm for package management.", "Never use npm", True),
        ("## API\n- The request timeout is 5 seconds.", "The request timeout is 9 seconds", True),
        ("- Always squash commits.", "Never squash commits", True),
        ("## Anti-patterns\n- Use npm.", "We use pnpm", False),
        ("- Never use npm.", "Use pnpm instead of npm", False),
        ("- Use pnpm, not npm.", "We switched from npm to pnpm", False),
        ("- Always use npm.", "We use Postgres", False),
        ("- Use Redis for the cache.", "We moved the queue from Redis to RabbitMQ", False),
    ],
)
def test_a_newer_decision_that_contradicts_the_file(waggle, rule, decision, warns, ingested):
    ingest({"CLAUDE.md": rule}) if ingested else write(Path("CLAUDE.md"), rule)
    memory = waggle.remember(decision).memory
    brief = added("start")
    assert decision in brief
    assert ("CLAUDE.md" in brief) == (f"the newer {memory.id} contradicts it" in brief) == warns


def test_an_exception_for_one_folder_contradicts_nothing(waggle):
    ingest({"CLAUDE.md": "- Always use npm.", "web/a.ts": ""})
    waggle.remember("We use pnpm", applies_to=["web"])
    brief = added("start", cwd=str(Path("web").absolute()))
    assert "pnpm" in brief
    assert "CLAUDE.md" not in brief


def test_words_that_were_edited_out_are_not_briefed():
    ingest({"CLAUDE.md": "- Always use npm."})
    write(Path("CLAUDE.md"), "- Always use bun.")
    brief = added("start")
    assert "npm" not in brief
    assert "earlier reading of CLAUDE.md" in brief


def test_the_written_section_is_not_repeated_and_may_be_out_of_date(waggle):
    waggle.remember("Never drop *_old tables", reason="Audits need them.")
    old = waggle.remember("Orders are in SQLite").memory
    command("instructions", "--write", "AGENTS.md")
    assert added("start", client="codex") == ""
    waggle.update(old.id, content="Orders are in Postgres")
    brief = added("start", client="codex", session="two")
    assert "instructions --write" in brief
    assert "Postgres" in brief
    assert "drop" not in brief
    assert "drop" in added("start", client="gemini-cli", session="three")


def test_a_file_that_cannot_be_read_hides_nothing():
    ingest({"CLAUDE.md": "- Never restart the queue"})
    write(Path("CLAUDE.md"), b"\xff\xfe")
    assert "Never restart" in added("start")
