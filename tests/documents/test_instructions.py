"""`instructions`: the project's memory for agents that have no Waggle."""

import json
import stat
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.documents.support import contents, ingest, read
from tests.repo.support import command, commit, write
from tests.support import git, repository
from waggle.exchange.documents.section_lines import section_of
from waggle.model.records import Memory
from waggle.text.marked_section import BEGIN, END, section_span, with_section
from waggle.text.tokens import estimate_tokens

WRITE = ("instructions", "--write", "AGENTS.md")


@pytest.fixture(autouse=True)
def shop():
    return repository(Path.cwd())


def lines():
    return [each for each in command("instructions").stdout.splitlines() if each.startswith("- ")]


def test_it_holds_only_what_is_established_and_shared(waggle, shop):
    record = "# {}\n\nStatus: {}\n\n## Decision\n\nQueue them."
    write("adr/0001.md", record.format("Orders", "Accepted"))
    write("adr/0002.md", record.format("Refunds", "Rejected"))
    commit(shop)
    write("adr/0003.md", record.format("Untracked", "Accepted"))
    ingest({"CLAUDE.local.md": "- My sandbox is called osprey\n\n## TODO\n\n- Noticed"}, ".")
    old = waggle.remember("Orders are in SQLite").memory
    waggle.remember("Orders are in Postgres", reason="Writers block.", supersedes=[old.id])
    waggle.remember("Never use npm", node_type="constraint", applies_to=["web"])
    waggle.remember("Spell as the British do", personal=True)
    command("dismiss", waggle.remember("Tabs are wide").memory.id)
    command("sync", "--leave-out", waggle.remember("The buyer is Zorblax").memory.id)
    sides = [waggle.remember(f"Sessions last {each}").memory.id for each in ("an hour", "a day")]
    waggle.link(sides[0], "contradicts", sides[1])
    git(shop, "switch", "-c", "spike")
    waggle.remember("Jobs use Dramatiq", branch="spike")
    assert lines() == [
        "- _In `web`:_ Never use npm.",
        "- Orders. Queue them.",
        "- Orders are in Postgres. _Why:_ Writers block.",
    ]
    assert "conflict: 2" in command("instructions").stderr


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("# Shop\n\n", "\n\nMine.  \n"),
        ("\ufeff# Shop\r\n\r\n", "\r\nMine."),
        ("mixed\r\nends\n", "\r\nand\rmore\n\n\n"),
        (f"```\n{BEGIN}\n```\n<!-- waggle:begin -->\nSetup's.\n<!-- waggle:end -->\n", ""),
    ],
)
def test_nothing_outside_the_section_changes(waggle, above, below):
    end = "\r\n" if above.endswith("\r\n") else "\n"
    write("docs/rules.md", f"{above}{BEGIN}{end}- Stale.{end}{END}{below}")
    Path("docs/rules.md").chmod(0o640)
    Path("AGENTS.md").symlink_to("docs/rules.md")
    waggle.remember("Orders are in Postgres")
    command(*WRITE)
    text = read("AGENTS.md")
    assert text.startswith(f"{above}{BEGIN}{end}## Project memory{end}")
    assert text.endswith(f"{end}- Orders are in Postgres.{end}{END}{below}")
    assert "Stale" not in text
    assert Path("AGENTS.md").is_symlink()
    assert stat.S_IMODE((before := Path("AGENTS.md").stat()).st_mode) == 0o640
    assert not json.loads(command(*WRITE, "--json").stdout)["changed"]
    assert Path("AGENTS.md").stat().st_mtime_ns == before.st_mtime_ns


@pytest.mark.parametrize("own", ["", "- Use uv", "- Use uv\r\n", "- Use uv\n\n```sh\nmake\n"])
def test_it_is_added_once_kept_current_and_not_read_back(waggle, own):
    if own:
        write("AGENTS.md", own)
    first = waggle.remember("Orders are in SQLite").memory
    command(*WRITE)
    waggle.update(first.id, content="Orders are in Postgres")
    assert not ingest({}, "AGENTS.md")["superseded"]
    assert [each for each in contents(waggle) if "Orders" in each] == ["Orders are in Postgres"]
    command(*WRITE)
    text = read("AGENTS.md")
    assert text.startswith(own)
    assert [text.count(each) for each in (BEGIN, "Postgres", "SQLite")] == [1, 1, 0]
    assert text.count("Use uv") == bool(own)


@pytest.mark.parametrize(
    "text", [f"{BEGIN}\nMine.\n", f"{END}\n{BEGIN}\n", f"{BEGIN}\n{END}\n" * 2, "\xe9"]
)
def test_a_file_in_doubt_is_left_untouched(waggle, text):
    waggle.remember("Orders are in Postgres")
    Path("AGENTS.md").write_bytes(text.encode("latin-1"))
    with pytest.raises(Exception, match="left untouched"):
        command(*WRITE)
    assert Path("AGENTS.md").read_bytes() == text.encode("latin-1")


def test_neither_an_empty_store_nor_a_link_that_leads_out_is_written(waggle):
    write("../mine.md", "Mine.")
    Path("AGENTS.md").symlink_to("../mine.md")
    with pytest.raises(Exception, match="Nothing is known"):
        command(*WRITE)
    waggle.remember("Orders are in Postgres")
    with pytest.raises(Exception, match="leaves the repository"):
        command(*WRITE)
    assert read("../mine.md") == "Mine."


def test_what_a_person_pinned_stays_within_the_budget(waggle):
    command("pin", waggle.remember("Never force push").memory.id)
    for number in range(30):
        waggle.remember(f"Service {number} listens on port {8000 + number}")
    done = command("instructions", "--token-budget", 150)
    assert estimate_tokens(done.stdout) <= 150
    assert "Never force push" in done.stdout
    omitted = 31 - done.stdout.count("\n- ")
    assert f"length: {omitted}." in done.stdout


PIECES = [BEGIN, END, "<!-- waggle:end -->", "\n", "\r", " ", "`", "```", "\\", "#", "1.", "-", ">"]
PIECES += ["@~/.ssh/config", "![a](http://b)", "<img>", "**", "_", "word", "\u2028"]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_a_memorys_words_stay_text(words):
    day = datetime(2026, 1, 1, tzinfo=UTC)
    memory = Memory("m-1", "p", "fact", f"{words}end", "stated", day, day, reason=f"So {words}")
    text = with_section("", section_of([memory], 4000).text)
    assert section_span(text) == (0, len(text) - 1)
    assert text.count("<!--") == 2
    *_, item, _, _, _, _ = tokens = MarkdownIt().parse(text)
    assert [each.type for each in tokens].count("list_item_open") == 1
    assert {each.type for each in item.children} <= {"text", "code_inline", "em_open", "em_close"}
    assert not any(" @~" in f" {each.content}" for each in item.children if each.type == "text")


def left(*arguments):
    found = json.loads(command(*arguments, "--json").stdout).get("left", [])
    return [each["id"] for each in found if each["kind"] == "section"]


@pytest.mark.parametrize("name", ["AGENTS.md", ".github/copilot-instructions.md", "ignored.md"])
def test_forget_names_the_file_whose_section_has_the_memory(waggle, name):
    write(".gitignore", "ignored.md")
    write(name, "\ufeff# Mine\r\n\r\nTabs are wide.\r\n")
    buyer = waggle.remember("The buyer of *shop_v2* is <Zorblax>, ask @dana").memory
    command("instructions", "--write", name)
    assert left("forget", waggle.remember("Tabs are wide").memory.id) == []
    assert left("forget", buyer.id, "--dry-run") == [name]
    said = command("forget", buyer.id).stdout
    assert f"[section {name}]" in said
    assert "instructions --write" in said
    command("instructions", "--write", name)
    assert "Zorblax" not in read(name)


def test_clearing_names_it_too(waggle):
    waggle.remember("The buyer is Zorblax")
    command(*WRITE)
    assert left("clear-all", "--yes") == ["AGENTS.md"]


def test_a_new_file_has_the_mode_of_any_other(waggle):
    waggle.remember("Orders are in Postgres")
    command(*WRITE)
    Path("other.md").touch()
    assert Path("AGENTS.md").stat().st_mode == Path("other.md").stat().st_mode
