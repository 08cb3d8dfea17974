"""A pattern from the hooks' cache is the one that `re` would compile, and holds nobody's words."""

import re
import sys
from importlib.util import module_from_spec, spec_from_file_location

import pytest

from waggle.clients.hooks.pattern_cache import cached_patterns
from waggle.text import blocks, terms
from waggle.text.secrets import patterns

pytestmark = pytest.mark.skipif(sys.version_info >= (3, 15), reason="It is not used there.")


@pytest.fixture
def path(home):
    return home / "patterns.cache"


def compiled(path, sources):
    """Compiles them as a module does while it is imported."""
    re.purge()
    (source := path.with_name("imported.py")).write_text("found = [make(*e) for e in sources]")
    module = module_from_spec(spec := spec_from_file_location("imported", source))
    module.make, module.sources = re.compile, sources
    with cached_patterns(path):
        spec.loader.exec_module(module)
    return module.found


def test_cached_patterns_equal_fresh_ones_and_are_not_parsed_again(path, monkeypatch):
    fresh = [each for m in (blocks, terms) for each in vars(m).values() if type(each) is re.Pattern]
    fresh += [*(patterns.compiled(each.find) for each in patterns.RULES[:8]), re.compile(b"[a-z]")]
    fresh += [re.compile("(?P<word>é)", flags) for flags in (0, re.IGNORECASE)]
    sources = [(each.pattern, each.flags) for each in fresh]
    assert compiled(path, sources) == fresh
    with monkeypatch.context() as patch:
        patch.delattr(re._parser, "parse")
        again = compiled(path, sources)
    assert again == fresh
    assert [(e.groups, e.groupindex) for e in again] == [(e.groups, e.groupindex) for e in fresh]
    assert path.stat().st_mode & 0o077 == 0 or sys.platform == "win32"


def test_a_pattern_that_is_made_later_is_not_kept(path):
    re.purge()
    with cached_patterns(path):
        re.compile("hunter2")
    assert not path.exists()


@pytest.mark.parametrize("fault", ["a flipped bit", "cut short", "another Python"])
def test_a_file_that_cannot_be_trusted_is_replaced(path, monkeypatch, fault):
    compiled(path, [("a+b",)])
    sound = path.read_bytes()
    if fault == "another Python":
        monkeypatch.setattr(sys, "version", "3.0")
    else:
        path.write_bytes(sound[:-9] if fault == "cut short" else sound.replace(b"b\0\0", b"c\0\0"))
    spoiled = path.read_bytes()
    assert compiled(path, [("a+b",)])[0].fullmatch("aab")
    assert path.read_bytes() != spoiled
