"""What spares a hook from compiling patterns changes no result."""

import gc
import re
from importlib import import_module
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

import waggle
from waggle.text import lazy_patterns
from waggle.text.secrets.patterns import RULES, compiled
from waggle.text.terms import words


def test_every_lazy_pattern_compiles():
    root = Path(waggle.__file__).parent
    for path in root.rglob("*.py"):
        if "lazy_pattern(" in path.read_text(encoding="utf-8"):
            import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))
    lazy = [each for each in gc.get_objects() if type(each) is lazy_patterns._LazyPattern]
    assert len(lazy) > 50
    assert all(isinstance(each.search.__self__, re.Pattern) for each in lazy)


def _example(items, choose):
    """A text that takes one way through a parsed pattern. It leaves out what is optional."""
    text = ""
    for kind, value in items:
        match str(kind), value:
            case "LITERAL", code:
                text += chr(code)
            case "BRANCH", (_, ways):
                text += _example(choose(ways), choose)
            case ("SUBPATTERN", (*_, inner)) | ("ASSERT", (-1, inner)):
                text += _example(inner, choose)
            case ("MAX_REPEAT" | "MIN_REPEAT", (least, _, inner)):
                text += _example(inner, choose) * least
            case "IN", members:
                text += _example([choose(members)], choose)
            case "CATEGORY", category:
                text += " " if str(category) == "CATEGORY_SPACE" else "a"
            case "RANGE", (first, _):
                text += chr(first)
    return text


@settings(max_examples=50)
@given(st.randoms(use_true_random=True))
def test_a_rules_hint_is_in_all_that_the_rule_finds(random):
    hinted = [each for each in RULES if each.hint]
    assert hinted
    for rule in hinted:
        [(_, (_, ways))] = re._parser.parse(compiled(rule.find).pattern)
        for text in (_example(way, random.choice) for way in ways):
            assert compiled(rule.hint).search(text), text


@given(st.text(st.sampled_from("aZ09_-./\\:'\"@,+#=!<>&|?` \n"), max_size=30))
def test_ascii_has_the_same_words_beside_other_letters(text):
    assert words(f"{text} é") == [*words(text), "é"]
