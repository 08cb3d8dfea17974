"""How much a value looks like a secret. Each rule in `patterns.toml` names one of these tests."""

from collections.abc import Callable, Mapping

from waggle.text.secrets.patterns import pattern

_JUDGED_CHARS = 200


def _is(name: str, value: str) -> bool:
    return pattern(name).search(value) is not None


def _count(name: str, value: str) -> int:
    """Counts the characters that match."""
    return sum(map(len, pattern(name).findall(value)))


def _filled_in(value: str) -> bool:
    """Whether it is neither a placeholder nor the name of where the secret is."""
    return len(value) >= 3 and not _is("placeholder", value) and not _is("variable_or_path", value)


def _no_label(value: str) -> bool:
    return _filled_in(value) and not _is("label", value) and not _is("description", value)


def _mixed(value: str) -> bool:
    """Whether it has letters with digits or signs, and is no expression or technical term."""
    others = ("code", "technical", "ticket")
    return (
        len(value) >= 4
        and _is("mixed", value)
        and _no_label(value)
        and not any(_is(each, value) for each in others)
    ) or _random(value)


def _chosen(value: str) -> bool:
    """Whether a person might choose it as a password, be it only a word."""
    return _mixed(value) or (_is("word", value) and _no_label(value))


def _unusual(value: str) -> bool:
    """Whether it is mixed in a way that names in programs and of products are not."""
    named = _is("name_with_number", value)
    return (len(value) >= 6 and _is("unusual", value) and _mixed(value) and not named) or _random(
        value
    )


def _typed(value: str) -> bool:
    """Whether it is built the way that people make up a password."""
    return _is("typed", value) and _unusual(value)


def _random(value: str) -> bool:
    """Whether it changes case and digits too often for a name, or lacks vowels."""
    if len(value) < 16 or value in (value.lower(), value.upper()) or " " in value:
        return False
    size, changes = len(value), _count("change_of_kind", value)
    jumbled = 5 * changes >= size > 2 * _count("spelled", value)
    unspeakable = 8 * changes >= size > max(23, 5 * _count("vowel", value))
    return (jumbled or unspeakable) and _filled_in(value) and not _is("id", value)


def _key(value: str) -> bool:
    """Whether a machine made it, in any alphabet."""
    return _random(value) or ((_is("hex", value) or _is("one_case", value)) and _filled_in(value))


def _lone_token(value: str) -> bool:
    return _random(value) or (_is("prefixed", value) and not _is("id", value))


_TESTS: Mapping[str, Callable[[str], bool]] = {
    "": bool,
    "filled_in": _filled_in,
    "no_label": _no_label,
    "chosen": _chosen,
    "mixed": _mixed,
    "unusual": _unusual,
    "typed": _typed,
    "key": _key,
    "random": _random,
    "lone_token": _lone_token,
}


def passes(test: str, value: str) -> bool:
    return _TESTS[test](value[:_JUDGED_CHARS])
