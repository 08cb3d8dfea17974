"""The manual says what the product does."""

import re
from dataclasses import fields
from pathlib import Path

import pytest

from scripts import reference
from waggle import Settings, Waggle
from waggle.engine.core.engine import Engine

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])


def text_of(page):
    return page.read_text(encoding="utf-8")


def test_the_reference_pages_match_the_code():
    for path, text in reference.pages().items():
        assert text_of(path) == text, "Run python scripts/reference.py"


def test_the_python_page_runs_and_names_every_method():
    page = text_of(ROOT / "docs" / "python-api.md")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    own = set(dir(Waggle)) - set(dir(Engine))
    assert [name for name in own if name[0] != "_" and f"`{name}(" not in page] == []


def test_every_setting_is_documented():
    manual = "".join(map(text_of, PAGES)).lower()
    names = [each.name for each in fields(Settings)]
    assert [
        name for name in names if f"waggle_{name}" not in manual and f"`{name}`" not in manual
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(page), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]
