"""What folders and globs cover, checked against git's own matching."""

import subprocess
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import repository
from waggle import WaggleError
from waggle.model.scope import checked_paths, cover, may_overlap

NAMES = st.sampled_from(["a", "b", "ab", "a.py", "b.ts"])
PATHS = st.lists(NAMES, min_size=1, max_size=4).map("/".join)
SEGMENTS = NAMES | st.sampled_from(["*", "**", "*.py", "a*", "?", "[ab]", "{a,b.ts}"])
GLOBS = st.lists(SEGMENTS, min_size=1, max_size=4).map("/".join)


@pytest.mark.parametrize(
    "glob",
    [
        "apps/web",
        "apps/*",
        "apps/**/*.ts",
        "*.sql",
        "**/tests",
        "apps/w?b/src",
        "apps/[aw]*/src/*.ts",
    ],
)
def test_a_glob_covers_the_files_that_git_would_ignore_for_it(tmp_path, glob):
    files = [
        *("apps/web/src/a.ts", "apps/web/a.tsx", "apps/webby/a.ts", "apps/api/tests/a.py"),
        *("a.sql", "db/x/a.sql", "tests/a.py", "lib/apps/web/a.ts", "apps/api/src/x/a.ts"),
    ]
    folder = repository(tmp_path / "globs")
    (folder / ".gitignore").write_text(glob)
    asked = ["git", "-C", folder, "check-ignore", *files]
    ignored = subprocess.run(asked, capture_output=True, text=True, check=True).stdout.split()
    assert [each for each in files if cover(checked_paths([glob]), each)] == ignored


def test_braces_and_names_with_brackets():
    assert cover(["src/*.{ts,tsx}"], "src/a.tsx")
    assert not cover(["src/*.{ts,tsx}"], "src/a.js")
    assert cover(["app/[id]"], "app/[id]/page.tsx")


@given(GLOBS, PATHS, NAMES)
def test_what_covers_a_folder_covers_all_that_is_in_it(glob, folder, name):
    assert cover([glob], f"{folder}/{name}") >= cover([glob], folder)


@given(GLOBS, GLOBS, PATHS)
def test_two_that_cover_one_file_may_overlap(one, other, path):
    assert may_overlap([one], [other]) >= (cover([one], path) and cover([other], path))


@given(st.lists(st.text("ab./\\*{},~ !:", max_size=12), max_size=3))
def test_checked_paths_stay_inside_and_are_checked_for_good(given_paths):
    with suppress(WaggleError):
        paths = checked_paths(given_paths)
        assert not any(each.startswith("/") or ".." in each.split("/") for each in paths)
        try:
            again = checked_paths(paths)
        except WaggleError:
            again = None
        assert again == paths


def test_a_glob_with_too_many_alternatives_is_refused():
    assert checked_paths(["{a,b}" * 6])
    with pytest.raises(WaggleError, match="more than 100 alternatives"):
        checked_paths(["{a,b}" * 40])
