"""Which record replaces which, as either of the two states it: by link, name or number."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from waggle.exchange.documents import languages
from waggle.exchange.documents.dates import written_date
from waggle.exchange.documents.markdown import unlinked
from waggle.exchange.documents.records import PARTLY, DecisionRecord, name_of, number_in

_VERB = re.compile(
    r"(?<![\w/-])(?:(?P<full>super[sc]ee?d(?:e[sd]?|ing)|replace[sd]|replacing|obsolete[sd]"
    r"|deprecate[sd]|reverse[sd]|overrid(?:es|den))"
    r"|(?P<part>amend(?:s|ed)|extend(?:s|ed)|refine[sd]|clarifie[sd]|update[sd]|modifie[sd])"
    r"|relate[sd]|see also|depends on|builds on)(?![\w/]|-(?!by))",
    re.I,
)
_REFERENCE = re.compile(
    r"⟦(?P<words>[^⟦⟧→]*)→(?P<address>[^⟦⟧]*)⟧|(?P<file>(?<![\w.-])[\w.-]+\.md)\b"
    r"|\b(?:(?:adr|decision|record|dr|rfc)s?|entry|(?-i:DEC|AD|D))[-_ #]{0,2}"
    r"(?P<number>\d{1,5})\b(?!-\d)"
    r"|(?<![\w./-])(?P<bare>\d{1,8}(?:-[a-z][\w-]*)?)(?![\w/]|[-.]\d)",
    re.I,
)
_SENTENCE_END = re.compile(r"(?<=[a-z)⟧\d][.;!?])\s+(?=[A-Z](?![^⟦⟧]{0,300}+⟧))")
_OWN_SUBJECT = re.compile(
    r"\W*+(?:(?:note|update|warning|status|important)\b[^a-z]*+)?"
    r"(?:.*\b(?:this|we|it|the current)\b(?: [\w,]+){0,6} |(?:\w+ly |partial |now ))?",
    re.I | re.DOTALL,
)
_DOUBT = re.compile(r"\b(?:not|never|nor|may|might|could|would|should|if|whether)\b|n't", re.I)
_BY_THIS = re.compile(r"\s*by (?:this|the current)\b", re.I)
_FIELDS = (
    r"(?:partially |partly )?(?:super[sc]ee?de[sd]|replace[sd]|amend(?:s|ed)|obsoletes)(?: by)?"
)
_WORDS_BEFORE_REFERENCE = 8
_LONGEST_SENTENCE = 1500
_MOST_SENTENCES = 200


class Succession(NamedTuple):
    new: DecisionRecord
    old: DecisionRecord
    full: bool


class _Register:
    def __init__(self, records: Sequence[DecisionRecord]) -> None:
        self._named = {each.name: each for each in records}
        self._numbered: dict[int, list[DecisionRecord]] = defaultdict(list)
        for record in records:
            for number in set(record.numbers):
                self._numbered[number].append(record)

    def _by_number(self, number: int | None, hint: str) -> DecisionRecord | None:
        """Finds a record by its number. Of two that share it, the closer name wins."""
        found = self._numbered.get(-1 if number is None else number, [])
        return max(found, key=lambda r: SequenceMatcher(None, r.name, hint).ratio(), default=None)

    def find(self, match: re.Match[str]) -> DecisionRecord | None:
        address = unquote(match["address"] or match["file"] or "").partition("#")[0]
        name = name_of(Path(address)) if address else (match["bare"] or "").lower()
        if record := self._named.get(name):
            return record
        if "://" in address and not re.search(r"adr|decision", address, re.I):
            return None
        hints = (name, match["words"] or "", match["number"] or "")
        hint = " ".join(hints).lower()
        return next(filter(None, (self._by_number(number_in(each), hint) for each in hints)), None)

    def all_in(self, text: str, *, bare_numbers: bool) -> list[DecisionRecord]:
        """Finds the records named. In running text a bare number must continue a list."""
        found: list[DecisionRecord] = []
        end = 0
        if "⟦" not in text and ".md" not in text and (date := written_date([text])):
            text = text.replace(date, "")
        for match in _REFERENCE.finditer(text):
            between = text[end : match.start()]
            listed = re.fullmatch(
                r"[\s,&#:\[]*+(?:and|(?:(?:on|since|as of)\s+)?by|)[\s#:\[]*", between
            )
            if match["bare"] and not (
                listed and (found or bare_numbers or match["bare"][0] == "0")
            ):
                continue
            if found and not bare_numbers and not re.search(r"(?:,|\band|&|^)\s*$", between):
                break
            if len(between.split()) > _WORDS_BEFORE_REFERENCE and not bare_numbers:
                break
            if record := self.find(match):
                found.append(record)
                end = match.end()
        return found


def _statements(record: DecisionRecord) -> Iterator[tuple[str, bool]]:
    """Yields each text with whether it is a field, which can only be about this record."""
    outline = record.outline
    lines = "\n".join(record.status_lines)
    # A list of references may continue on the next lines.
    yield from (
        (each, True) for each in re.split(r"\n(?!⟦|ADR|[Ss]ee |[Bb]y |\d{1,4}\b(?!-\d))", lines)
    )
    names = {*outline.fields, *(b.text.lower() for b in outline.blocks if b.kind == "heading")}
    for name in sorted(each for each in names if re.fullmatch(_FIELDS, each)):
        yield from ((f"{name} {value}", True) for value in outline.values(name))
    for block in outline.blocks:
        yield from ((e, True) for e in languages.successions(block.linked[:_LONGEST_SENTENCE]))
        for part in re.split(r"\n(?=[A-Z][a-z]+(?:e[sd]|ly)\b)", block.linked):
            for sentence in _SENTENCE_END.split(part[: 4 * _LONGEST_SENTENCE]):
                yield " ".join(sentence.split()), False


def _stated(record: DecisionRecord, register: _Register) -> Iterator[Succession]:
    telling = (each for each in _statements(record) if _VERB.search(each[0]))
    for text, is_field in islice(telling, _MOST_SENTENCES):
        text = text[:_LONGEST_SENTENCE]
        masked = re.sub(r"⟦[^⟦⟧]*⟧", lambda link: "_" * len(link[0]), text)
        verbs = list(_VERB.finditer(masked)) or list(_VERB.finditer(text) if is_field else ())
        for at, verb in enumerate(verbs):
            start = verbs[at - 1].end() if at else 0
            end = verbs[at + 1].start() if at + 1 < len(verbs) else len(text)
            before, after = text[start : verb.start()], text[verb.end() : end]
            if not verb.lastgroup or _DOUBT.search(masked[start : verb.start()]):
                continue
            around = masked[start:end] if is_field else masked[max(start, verb.start() - 30) : end]
            full = verb.lastgroup == "full" and not PARTLY.search(around)
            passive = verb[0].lower().endswith(("ed", "en"))
            if _BY_THIS.match(after):
                olds = filter(
                    None, (register.find(m) for m in _REFERENCE.finditer(before) if not m["bare"])
                )
                yield from (Succession(record, old, full) for old in olds)
            elif is_field or _is_about_itself(before, after, verb[0]):
                for other in register.all_in(after, bare_numbers=is_field):
                    yield Succession(*((other, record) if passive else (record, other)), full)


def _is_about_itself(before: str, after: str, verb: str) -> bool:
    """Whether a sentence on replacing is about this record, not a tool or two other records."""
    lead = _REFERENCE.split(after, maxsplit=1)[0]
    direct = verb.lower().startswith("super") or re.fullmatch(
        r"(?:\W|by|the|in favou?r of|decision|made|in|from|of|parts?)*", lead, re.I
    )
    passive_without_agent = verb.lower().endswith("ed") and not re.search(
        r"\b(?:by|in|see|with)\b", lead
    )
    return bool(direct and not passive_without_agent and _OWN_SUBJECT.fullmatch(unlinked(before)))


def successions(records: Sequence[DecisionRecord]) -> list[Succession]:
    """Lists them, partial if either side says so. A proposal replaces only a record that agrees."""
    register = _Register(records)
    extents: dict[tuple[DecisionRecord, DecisionRecord], bool] = {}
    for record in records:
        for new, old, full in _stated(record, register):
            if new is not old:
                extents[new, old] = extents.get((new, old), True) and full
    return [
        Succession(
            new,
            old,
            full and (new.standing not in ("proposed", "rejected") or old.standing == "superseded"),
        )
        for (new, old), full in extents.items()
        # Where two records each claim to replace the other, their own statuses decide.
        if (old, new) not in extents or (old.standing == "superseded" != new.standing)
    ]
