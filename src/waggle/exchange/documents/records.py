"""Reads one decision record: Nygard's template, MADR, and their many relatives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal, TypeAlias

from waggle.exchange.documents import languages
from waggle.exchange.documents.dates import written_date
from waggle.exchange.documents.markdown import (
    LINK,
    MarkdownBlock,
    prose,
    unlinked,
    whole_sentences,
    with_sentences_completed,
)
from waggle.exchange.documents.outline import Outline, fields_as_sections, is_a_part
from waggle.model import limits
from waggle.text.quoting import shorten

Standing: TypeAlias = Literal["superseded", "deprecated", "rejected", "accepted", "proposed"]

PARTLY = re.compile(
    r"\b(?:partial|partly|in part|parts? of|portions?|some of|sections?|aspects?|only)", re.I
)
# Where a record lists the states it went through, the earliest of these wins.
_STANDINGS: dict[Standing, str] = {
    "superseded": r"super[sc]ee?ded|replaced|obsoleted by",
    "deprecated": r"deprecated|obsolete|retired|reverted|reversed|outdated|archived|revoked",
    "rejected": r"rejected|declined|withdrawn|abandoned|cancell?ed"
    r"|not (?:accepted|adopted|approved)",
    "accepted": r"accepted|approved|adopted|decided|agreed|implemented|active|final|done|amended"
    r"|completed?|in use",
    "proposed": r"propos(?:ed|al)|draft|pending|review|open|wip|in progress|discussion|deferred"
    r"|postponed|on hold|rfc|undecided|not yet \w+|under consideration",
}
_STANDING = re.compile("|".join(rf"\b(?P<{k}>{v})\b" for k, v in _STANDINGS.items()), re.I)
_BUILDS_ON = re.compile(r"super[sc]ee?des|replaces|amends|extends", re.I)
_UNFILLED = re.compile(r"(?:\bby|:)[\s:(]*(?:none|n/?a|nothing|no|[-–—])\W{0,3}$", re.I)
_FIRST_LEAD = re.compile(r"\W*(?:\w+\W+){0,6}")
_LEAD = re.compile(r"\W*(?:(?:x|status|now|\w+ly|this .{0,30}(?:is|was|been))\W+){0,3}", re.I)
_THEN = re.compile(r"[-–—.,;(→>]\s*(?:(?:now|later|then|but|partly|partially) )*$", re.I)
_REPLACED = re.compile(r"\W*super[sc]ee?ded by\W*(?:⟦|[A-Za-z]{0,8}[-_ #]{0,2}\d)", re.I)
_NUMBER = re.compile(r"\W*(?:[a-z]{1,8}[-_ #]{0,2}){0,2}?(\d{1,5})(?![\d])", re.I)
_TITLE_NUMBER = re.compile(
    r"\W*(?:(?:[A-Z]+-)?(?i:adr|decision(?: record)?|dr|rfc)[-_ #:]{0,3}(\d{1,9})\W+"
    r"|(\d{1,5})\s*(?:[-.:–—)]\s+|[．：])|(0\d{1,8})\s+|(?i:adr|decision(?: record)?):\s+)"
)
_INDEX_NAMES = {"readme", "index", "_index", "toc", "summary", "contents", "contributing"}
_TEMPLATE_WORDS = re.compile(
    r"template|skeleton|example|m?adr|architectur\w+|decisions?|records?|short|long|full|minimal"
    r"|bare|title|[xn]{2,}|y{4}|mm|dd|0+|9{3,}|[\W_]"
)
_PLACEHOLDER = re.compile(r"[\[{<].*[\]}>]|(?:short )?title(?: of .*)?|template", re.I)
_FOLDERS = re.compile(r"adrs?\b|d[eé]cisi|decisões|entscheidung|決定", re.I)
_ALTERNATIVES = 3
_DECISION = (
    r"decision outcome|(?:the |our |final )?decisions?(?: made| taken)?",
    r"decisions? (?!drivers?|makers?|date|record|log|status|criteria).*|.* decision",
    r"outcome|resolution|conclusion|chosen .*|(?:proposed )?(?:solution|design|approach)|proposal",
    r"summary|abstract",
)
_WHY = r"(?:decision )?(?:rationale|justification|reasoning|reasons?)|why\b.*|arguments?"
_CONTEXT = (r"context.*|.* context", r"problem.*|motivation|background|issue|decision drivers")
_BECAUSE = re.compile(r",? because:? ", re.I)
DECISION_CHARS = 2000
_OPENING_CHARS, _REASON_CHARS = 700, 600
_TOP_BLOCKS = 6


@dataclass(frozen=True, slots=True, eq=False)
class DecisionRecord:
    path: Path
    name: str
    """What links call it."""
    outline: Outline
    title: str
    numbers: tuple[int, ...]
    """In its name, then in its title or front matter."""
    standing: Standing
    status_lines: Sequence[str]
    status_understood: bool
    """False where it has a status in words that are not known, and is taken for accepted."""
    date: str
    decision: str
    opening: str
    """The decision's first words, which identify its memory."""
    reason: str


def name_of(path: Path) -> str:
    """Names a record after its file, or after its folder if it is that folder's README."""
    return (path.parent.name if path.stem.lower() in _INDEX_NAMES else path.stem).lower()


def number_in(name: str) -> int | None:
    date = written_date([name])
    match = _NUMBER.match(name.removeprefix(date).lstrip("_"))
    return int(match[1]) if match else None


def standing_of(lines: Sequence[str]) -> Standing | None:
    found: set[str | None] = set()
    for line in lines:
        words = LINK.sub("link", line) if _STANDING.search(LINK.sub("", line)) else unlinked(line)
        if line.startswith("[ ]") or _UNFILLED.search(words):
            continue
        date = written_date([words])
        for number, match in enumerate(_STANDING.finditer(words)):
            before = words[: match.start()].replace(date, "")
            ended = match.lastgroup in ("superseded", "deprecated")
            # Once the status is known, a remark that only uses such a word does not change it.
            leads = (_LEAD if found else _FIRST_LEAD).fullmatch(before)
            if (leads and not number) or (ended and _THEN.search(before)):
                found.add("accepted" if ended and PARTLY.search(words) else match.lastgroup)
    return next((each for each in _STANDINGS if each in found), None)


def _is_template(path: Path, title: str, status_lines: Sequence[str]) -> bool:
    name = path.stem.lower()
    offered = {m.lastgroup for line in status_lines[:1] for m in _STANDING.finditer(line)}
    return (
        (
            "template" in name
            and (
                not _TEMPLATE_WORDS.sub("", name)
                or (name.endswith("template") and not number_in(name))
            )
            and not written_date([name])
        )
        or path.parent.name.lower() in ("template", "templates")
        or bool(_PLACEHOLDER.fullmatch(title))
        or (len(offered) >= _ALTERNATIVES and bool(re.search(r"[|/]| or ", status_lines[0])))
    )


def _as_text(blocks: Sequence[MarkdownBlock]) -> list[MarkdownBlock]:
    """Lets headings lead into their text, up to one such as "Consequences"."""
    own = takewhile(lambda each: each.kind != "heading" or not is_a_part(each.text), blocks)
    return [
        each._replace(kind="paragraph", text=f"{each.text.rstrip(':.')}:")
        if each.kind == "heading"
        else each
        for each in own
    ]


def _decision_and_reason(outline: Outline, *, is_entry: bool) -> tuple[str, str, str]:
    """Reads the decision in whole sentences, its first words, and the reason."""
    if not outline.section(*_DECISION):
        outline = Outline(outline.fields, list(fields_as_sections(outline.blocks)))
    blocks = outline.section(*_DECISION)
    own = next((at for at, each in enumerate(blocks) if at and each.kind == "heading"), len(blocks))
    first = prose(blocks[:own])
    # Where the first words only announce the subsections, the decision is in those.
    subsections = _as_text(blocks[own:]) if first.endswith((":", "：")) else []
    whole = [*blocks[:own], *subsections] if first else _as_text(blocks)
    blocks = blocks[:own] if first else blocks
    context = prose(outline.section(*_CONTEXT)) or " ".join(outline.fields["context"])
    stated = "" if prose(blocks) else " ".join(outline.fields["decision"])
    if not (prose(blocks) or stated):
        if is_entry:
            whole = blocks = list(takewhile(lambda b: b.kind != "heading", outline.blocks))
        elif not context:
            whole = blocks = [each for each in outline.blocks if ":" not in each.text[:30]]
    plain = unlinked(stated) or prose(blocks)
    decision = unlinked(stated) or prose(with_sentences_completed(whole)) or plain
    reason = prose(outline.section(_WHY))
    if not reason and (because := _BECAUSE.search(plain, 0, _OPENING_CHARS)):
        reason = plain[because.end() :]
        if plain.lower().startswith("chosen option"):
            decision = plain = plain[: because.start()].rstrip(".") + "."
    if len(kept := whole_sentences(decision, DECISION_CHARS)) < len(decision):
        decision = f"{kept} The record says more."
    reason = whole_sentences(unlinked(" ".join(filter(None, (reason, context)))), _REASON_CHARS)
    return decision, shorten(plain, _OPENING_CHARS), shorten(reason, limits.REASON_CHARS)


def _status_lines(outline: Outline) -> list[str]:
    """Its status in English, and any line on top that says only what replaced it."""
    stated = outline.values(r"(?:(?:adr|decision|current) )?status", "state")
    above = (line for each in outline.head[:_TOP_BLOCKS] for line in each.linked.split("\n"))
    replaced = (languages.status(each[:200]) for each in above if each not in stated)
    return [*map(languages.status, stated), *filter(_REPLACED.match, replaced)]


def _is_understood(standing: Standing | None, status_lines: Sequence[str]) -> bool:
    return bool(standing or not status_lines or _BUILDS_ON.search(status_lines[0]))


def _date(path: Path, outline: Outline, status_lines: Sequence[str]) -> str:
    stated = outline.values(
        r"(?:decision )?date(?: decided| accepted| of decision)?",
        r"(?:decided|accepted|approved|created|published)(?: on| at| date)?|date .*|.* date",
    )
    rest = [
        *map(unlinked, status_lines),
        name_of(path),
        *outline.values(r"change ?log|history", r"(?:last )?(?:updated|modified)(?: on| at)?"),
        *(each.text for each in outline.head[:4] if len(each.text) < 40),
    ]
    return written_date([*stated, *rest]) or "".join(stated[:1])


def read_record(path: Path, outline: Outline, *, named: bool = False) -> DecisionRecord | None:
    """Reads a record, or `None` for another kind of file. If `named`, less proof will do."""
    name = name_of(path)
    status_lines = _status_lines(outline)
    standing = standing_of(status_lines) or standing_of(
        [each for each in outline.fields["tags"] if _STANDING.fullmatch(each)]
    )
    numbered = _TITLE_NUMBER.match(outline.title)
    title = outline.title[numbered.end() if numbered else 0 :]
    counted = number_in(name) is not None or bool(written_date([name]))
    if _is_template(path, title, status_lines) or (
        path.stem.lower() in _INDEX_NAMES and not counted
    ):
        return None
    decides, filed = bool(outline.section(_DECISION[0])), bool(_FOLDERS.search(path.parent.name))
    signs = (
        standing,
        decides,
        counted or numbered,
        filed or named,
        decides and outline.section(*_CONTEXT),
    )
    if sum(map(bool, signs)) < 2 or not (standing or decides or filed) or not outline.blocks:
        return None
    given = [
        *(numbered.groups() if numbered else ()),
        *outline.fields["id"],
        *outline.fields["slug"],
    ]
    numbers = (number_in(each) for each in (name, *filter(None, given)))
    understood = _is_understood(standing, status_lines)
    return DecisionRecord(
        path,
        name,
        outline,
        title or re.sub(r"[\W_]+", " ", name).strip(),
        tuple(each for each in numbers if each is not None),
        standing or ("accepted" if understood else "proposed"),
        status_lines,
        understood,
        _date(path, outline, status_lines),
        *_decision_and_reason(outline, is_entry=False),
    )


def entry_record(
    path: Path,
    name: str,
    blocks: Sequence[MarkdownBlock],
    title: str,
    number: int | None,
    date: str,
) -> DecisionRecord:
    """Reads one entry of a log. `date` stands in if the entry has no field for it."""
    outline = Outline({}, blocks)
    standing = standing_of(status_lines := _status_lines(outline))
    understood = _is_understood(standing, status_lines)
    return DecisionRecord(
        path,
        name,
        outline,
        title,
        () if number is None else (number,),
        standing or ("accepted" if understood else "proposed"),
        status_lines,
        understood,
        written_date([*outline.values("date"), date, *map(unlinked, status_lines)]),
        *_decision_and_reason(outline, is_entry=True),
    )
