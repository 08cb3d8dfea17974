"""Ingesting again follows a file, and undoes nothing that a person did."""

from pathlib import Path

import pytest

from tests.documents.support import by_start, contents, ingest
from tests.repo.support import command
from tests.support import repository
from waggle.engine import Document, DocumentStatement, follow
from waggle.model.records import Anchor
from waggle.text.quoting import shorten

TESTING = "## Testing\n\n- Use pytest\n- Never mock the database\n- Prefer small cases\n"


def as_the_release_stored(waggle, source, *texts, kind="items"):
    """It kept only advice, with no heading and no paths, under ids made from that content."""
    said = [DocumentStatement("preference", each) for each in texts]
    follow(waggle, "", [Document(source, Anchor(source), said, kind, True, None)], [])


@pytest.fixture(autouse=True)
def shop():
    return repository(Path.cwd())


def test_what_the_release_stored_is_updated_and_not_doubled(waggle):
    as_the_release_stored(
        waggle, "web/AGENTS.md", "Use npm.", "Use pytest.", "Run it.", "Add a tag."
    )
    kept = by_start(waggle, "Use npm").id
    text = "- Use npm\n\n## Testing\n\n- Use pytest\n\n## Releasing\n\n1. Run it\n2. Add a tag\n"
    ingest({"web/AGENTS.md": text})
    assert contents(waggle) == [
        "Releasing: (1) Run it. (2) Add a tag.",
        "Testing: Use pytest.",
        "Use npm.",
    ]
    assert {each.applies_to for each in waggle.memories()} == {("web",)}
    assert by_start(waggle, "Use npm").id == kept
    assert len(by_start(waggle, "Releasing").supersedes) == 2
    again = ingest({}, ".")
    assert (again["memories"], again["superseded"]) == (0, 0)


@pytest.mark.parametrize("start", ["release", "another heading"])
def test_what_was_deleted_dismissed_or_corrected_stays_so(waggle, start):
    rules = ("Use pytest.", "Never mock the database.", "Prefer small cases.")
    if start == "release":
        as_the_release_stored(waggle, "AGENTS.md", *rules)
    else:
        ingest({"AGENTS.md": TESTING.replace("Testing", "Checks")})
    ids = [next(m.id for m in waggle.memories() if m.content.endswith(each)) for each in rules]
    waggle.update(ids[0], content="Use ward.")
    waggle.forget(ids[1])
    command("dismiss", ids[2])
    report = ingest({"AGENTS.md": TESTING, "CLAUDE.md": TESTING})
    assert contents(waggle) == ["Use ward."]
    assert "out of date" in report["parts_passed_over"][0]["reason"]


@pytest.mark.parametrize(("first", "second"), [("AGENTS", "CLAUDE"), ("CLAUDE", "AGENTS")])
def test_a_rule_that_moves_to_another_file_goes_on_holding(waggle, first, second):
    ingest({f"{first}.md": "- Use npm\n"})
    ingest({f"{first}.md": "", f"{second}.md": "- Use npm\n"})
    assert [(m.content, m.anchors[0].target) for m in waggle.memories()] == [
        ("Use npm.", f"{second}.md")
    ]


def test_new_globs_move_a_rule_and_a_persons_paths_stay(waggle):
    def paths(globs):
        ingest({".cursor/rules/a.mdc": f"---\nglobs: {globs}\n---\n- Use const\n"})
        return [each.applies_to for each in waggle.memories(include_superseded=True)]

    assert paths("*.ts") == [("*.ts",)]
    assert paths("*.js") == [("*.js",)]
    waggle.update(by_start(waggle, "Use").id, applies_to=["web"])
    assert paths("*.js") == [("web",)]
    assert paths("") == [()]


def test_a_record_that_the_release_cut_is_completed_unless_it_was_corrected(waggle):
    decision = "Orders wait in the queue for their turn. " * 20 + "Refunds do not."
    for name in ("One", "Two"):
        cut = f"{name}. {shorten(decision, 700)}"
        as_the_release_stored(waggle, f"adr/000{len(contents(waggle))}.md", cut, kind="record")
    waggle.update(by_start(waggle, "Two").id, content="Nothing waits.")
    body = f"\n\n## Decision\n\n{decision}"
    ingest({"adr/0000.md": f"# One{body}", "adr/0001.md": f"# Two{body}"})
    assert contents(waggle) == ["Nothing waits.", f"One. {decision}"]
