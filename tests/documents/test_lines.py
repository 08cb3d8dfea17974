"""How a document's memories read to an agent."""

from pathlib import Path

import pytest

from tests.documents.support import contents, ingest
from tests.repo.support import command
from tests.support import repository


@pytest.fixture(autouse=True)
def shop():
    return repository(Path.cwd())


def briefed():
    return [each for each in command("brief").stdout.splitlines() if each.startswith(("- ", " "))]


def test_an_item_takes_one_line_that_names_its_file():
    ingest({"CLAUDE.md": "## Rules\n\n- Pin exact versions."})
    (line,) = briefed()
    assert line.endswith(" · imported from CLAUDE.md] Pin exact versions.")


def test_a_file_that_is_gone_is_still_flagged():
    ingest({"CLAUDE.md": "- Pin exact versions."})
    Path("CLAUDE.md").unlink()
    assert "CLAUDE.md is missing: CHECK THIS" in briefed()[-1]


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("Jobs", "Use Celery for jobs."),
        ("Use Celery", "Use Celery for jobs."),
        ("Nightly jobs", "Nightly jobs. Use Celery for jobs."),
    ],
)
def test_a_records_title_is_shown_where_it_adds_a_word(title, shown):
    ingest({"adr/0001.md": f"# {title}\n\nStatus: Accepted\n\n## Decision\n\nUse Celery for jobs."})
    (line,) = briefed()
    assert line.endswith(f"] {shown}")


def test_an_item_ends_with_its_languages_stop(waggle):
    ingest({"CLAUDE.md": "- 탭을 사용한다\n- タブを使う"})
    assert contents(waggle) == ["タブを使う。", "탭을 사용한다."]
