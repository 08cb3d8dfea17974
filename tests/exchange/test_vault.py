import shutil
from pathlib import Path

import pytest

from tests.repo.support import write
from tests.support import files_holding, statuses
from waggle.engine.transfer.exporter import Selection
from waggle.engine.transfer.import_plan import Policy
from waggle.exchange.vault import export_vault, import_vault
from waggle.model.errors import InvalidInputError

ROOT = Path("保管 庫")


@pytest.fixture
def note(waggle):
    waggle.remember("Retry 3 times.", reason="Flaky\n\nat night", tags=["a", "b"])
    export_vault(waggle, ROOT, Selection())
    return next(ROOT.glob("decision/*.md"))


def take(waggle, project=""):
    return import_vault(waggle, ROOT, project, Policy())


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff\r\n" + text.replace("\n", "  \r\n"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("tags:\n- a\n- b", "Tags: b, a"),
        lambda text: text.replace("type: decision", "type: Decision\ncssclasses:\n  - wide"),
    ],
)
def test_saving_a_note_another_way_is_no_edit(waggle, note, saved):
    write(note, saved(note.read_text(encoding="utf-8")))
    assert not any(take(waggle).added.values())


def test_a_note_with_a_secret_arrives_once_and_without_it(waggle, note, home):
    token = "ghp_" + "a1B2" * 9
    write(ROOT / "Deploy.md", f"---\nproject: '[[Spring]]'\nreason: {token}\n---\nUse {token}")
    assert [take(waggle).added["memory"] for _ in range(2)] == [1, 0]
    assert "Use [redacted]" in statuses(waggle)
    assert not files_holding(home, token)


def test_a_copy_or_an_unfinished_merge_is_named_and_changes_nothing(waggle, note):
    copy = Path(shutil.copy(note, ROOT / "Copy.md"))
    with pytest.raises(InvalidInputError, match=r"Copy\.md"):
        take(waggle)
    write(copy, "<<<<<<< HEAD\nA\n=======\nB\n>>>>>>> other\n")
    with pytest.raises(InvalidInputError, match=r"Copy\.md holds merge markers"):
        take(waggle)
    assert list(statuses(waggle)) == ["Retry 3 times."]


def test_links_as_obsidian_writes_them(waggle, note):
    write(ROOT / "ideas/Budget.md", "Calls are limited.")
    links = "- Depends_on:: [[ideas/budget|it]]\n- needs: [[Budget]]\n- part_of: [[Gone]]\n"
    write(note, note.read_text(encoding="utf-8") + links)
    receipt = take(waggle)
    assert receipt.added["relation"] == 1
    assert "called needs" in receipt.notices[0]
    assert "links to Gone" in receipt.notices[1]
