"""Finds where the secrets and the private passages of a text are."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from waggle.text.secrets.patterns import KINDS, RULES, SecretRule, compiled, pattern
from waggle.text.secrets.values import passes
from waggle.text.spans import Span

# One character for one, so that what is found in the plain text has the same place in the text.
_PLAIN = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys((0xA0, 0x1680, *range(0x2000, 0x200B), 0x2028, 0x2029), 0x20)
    | dict.fromkeys((0x202F, 0x205F, 0x3000, 0xFEFF), 0x20)
    | str.maketrans("“”„«»「」『』‘’", '"""""""""\'\'')
)
_LOOK_BACK = 80
_LONGEST_BARE_VALUE = 200
_SHORT_NAME = 4
"""A name up to this long may be the end of another word, as in "bypass"."""
_CLOSING_CHARS = 600
"""A reply asks its question near its end."""
_RULES_AFTER = {kind: [each for each in RULES if kind in (each.names or ())] for kind in KINDS}


def plain(text: str) -> str:
    """Puts ASCII in place of full-width forms, curly quotes and odd spaces."""
    return text if text.isascii() else text.translate(_PLAIN)


def _follows(source: re.Pattern[str], text: str, at: int) -> bool:
    return source.search(text[max(0, at - _LOOK_BACK) : at]) is not None


def _value(rule: SecretRule, match: re.Match[str], text: str, offset: int = 0) -> Iterator[Span]:
    start, end = (offset + each for each in match.span(match.lastindex or 0))
    if not passes(rule.needs, text[start:end]):
        return
    if rule.unless_after and _follows(compiled(rule.unless_after), text, start):
        return
    if rule.only_after and not _follows(compiled(rule.only_after), text, start):
        return
    cut_short = end - start == _LONGEST_BARE_VALUE or offset + len(match.string) == end
    rest = pattern("rest_of_value").match(text, end) if cut_short else None
    yield start, rest.end() if rest else end


def _anywhere(rule: SecretRule, text: str) -> Iterator[Span]:
    if rule.hint and not compiled(rule.hint).search(text):
        return
    covered = 0
    for match in compiled(rule.find).finditer(text):
        for span in _value(rule, match, text) if match.end() > covered else ():
            covered = span[1]
            yield span


def _after_name(rule: SecretRule, text: str, at: int) -> Iterator[Span]:
    if not rule.within:
        if match := compiled(rule.find).match(text, at):
            yield from _value(rule, match, text)
    elif stretch := compiled(rule.within).match(text, at):
        for match in compiled(rule.find).finditer(stretch[0]):
            yield from _value(rule, match, text, at)


def _kind(name: re.Match[str], text: str) -> str:
    """Says which kind of secret a name announces: none if it is part of another name."""
    edge, kind = pattern("edge").match, KINDS[(name.lastindex or 0) - 1]
    if not edge(text, name.end()) or (len(name[0]) <= _SHORT_NAME and not edge(text, name.start())):
        return ""
    if (about := pattern("about").match(text, name.end())) and edge(text, about.end()):
        return ""
    other = kind in ("key", "token") and _follows(pattern(f"other_{kind}"), text, name.start())
    return "" if other else kind


def secret_spans(text: str, *, guess: bool) -> Iterator[Span]:
    """Finds secrets, whose spans may overlap. Without `guess`, looking random is not enough."""
    text, covered = plain(text), 0
    for rule in RULES:
        if not rule.names and (guess or not rule.guess):
            yield from _anywhere(rule, text)
    for name in pattern("name").finditer(text):
        kind = _kind(name, text) if name.start() >= covered else ""
        for rule in _RULES_AFTER.get(kind, ()):
            for span in _after_name(rule, text, name.end()):
                if span[0] >= covered and (guess or not rule.guess):
                    covered = span[1]
                    yield span


def asks_for_secret(text: str) -> bool:
    """Whether a message ends by asking for a password, a code or a key."""
    text = plain(text[-_CLOSING_CHARS:])
    return any(
        _kind(name, text) in ("code", "password", "secret", "token")
        and (
            _follows(pattern("asks_before"), text, name.start())
            or pattern("asks_after").match(text, name.end())
        )
        for name in pattern("name").finditer(text)
    )


def answer_span(text: str) -> Span | None:
    """Finds the value in a message that gives nothing else, such as "it's hunter2"."""
    found = pattern("answer").match(plain(text))
    return found.span(1) if found and (found[1].isdigit() or passes("mixed", found[1])) else None


def private_spans(text: str) -> Iterator[Span]:
    """From `<private>` to its closing tag. One that is never closed hides the rest of the text,
    unless it stands in code or is only spoken of."""
    text = plain(text)
    opened: list[re.Match[str]] = []
    closed: list[Span] = []
    for tag in pattern("tag").finditer(text):
        if tag[2] and not tag[1]:
            opened.append(tag)
        elif tag[2] and opened:
            closed.append((opened.pop().start(), tag.end()))
    yield from closed
    code = [each.span() for each in pattern("code_span").finditer(text)] if opened else []
    for tag in opened:
        before = bisect_right(code, tag.span())
        in_code = before and code[before - 1][1] > tag.start()
        if not (in_code or pattern("called_a_tag").match(text, tag.end())):
            yield tag.start(), len(text)
            return
