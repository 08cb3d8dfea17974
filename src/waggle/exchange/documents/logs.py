"""Reads a file that holds many decisions: under headings, in a list or in a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from waggle.exchange.documents import languages
from waggle.exchange.documents.dates import written_date
from waggle.exchange.documents.kinds import is_named_as_a_log
from waggle.exchange.documents.markdown import CELL, LINK, MarkdownBlock, prose, unlinked
from waggle.exchange.documents.outline import Outline, field_name, is_a_part, key_of
from waggle.exchange.documents.records import DecisionRecord, entry_record, number_in, standing_of

_NUMBER = re.compile(
    r"\W*(?:(?i:adr|decision|dec|dr|ad|d|entry)[-_ #]{0,2}(\d{1,5})\b|#(\d{1,5})\b"
    r"|(\d{1,5})(?:[.:)]|\s+[-–—])(?=\s|$)|(0\d{1,4})(?=\s))"
)
_JOINT = r"[\s\-–—:：|·.,\])]*"
_TIME = r"(?:[T ]+\d\d?:\d\d(?::\d\d)?(?: ?(?:[AP]M|Z|UTC))?)?"
_DECISION_LABEL = re.compile(r"(?:decision|decided)\s*[:：]\s*", re.I)
_STATUS_IN_TITLE = re.compile(r"[(\[]([^()\[\]]{3,80})[)\]]$|^\[([^\[\]]{3,30})\]| [-–—] (\w+)$")
_NO_DECISION = re.compile(
    r"(?:(?:update|change) ?log|notes?|foot ?notes?|index|(?:table of )?contents"
    r"|(?:entry )?template|(?:entry )?format"
    r"|how to .*|about.*|purpose|overview|legend|instructions|references"
    r"|open questions|see also)"
)
_GROUP = re.compile(r"(?:\w+ )?decisions|(?:decision )?log(?: entries)?|entries|")
_KINDS_OF_ENTRY = re.compile(" (?:decisions|ideas|options|alternatives|approaches|proposals)$")
_UNFILLED = re.compile(r"YYYY|^\[[^\[\]]*\]$|^<[^<>]*>$|^\W*$|^Log of updates made")
_ANOTHER_FILE = re.compile(r"→(?!\w+://)[^⟦⟧#]+\.(?:md|rst|adoc)⟧")
_REPLACING = re.compile(r"\b(?:super[sc]ee?d|replac|revers|overrid|amend|obsolet)\w*", re.I)
_SHORTEST_TITLE = 6
_MOST_REFERRING = 2000


@dataclass
class _Entry:
    title: str
    blocks: list[MarkdownBlock] = field(default_factory=list)
    status: str = ""
    date: str = ""
    number: int | None = None
    linked: str = ""
    """Its title with its links."""


def _titled(written: str, blocks: Sequence[MarkdownBlock], group: _Entry) -> _Entry:
    """Takes the number, date and status out of an entry's title."""
    title, status = " ".join(unlinked(written).split()), group.status
    if date := written_date([title]):
        stamp = rf"[(\[]?{re.escape(date)}{_TIME}"
        title = re.sub(rf"^\W*{stamp}{_JOINT}|[\s\-–—,]{{0,5}}{stamp}[)\]]?$", "", title)
    if numbered := _NUMBER.match(title):
        title = re.sub(f"^{_JOINT}", "", title[numbered.end() :])
        title = re.sub(rf"^[(\[]?{re.escape(date)}{_JOINT}", "", title) if date else title
    if marked := _STATUS_IN_TITLE.search(title):
        words = next(filter(None, marked.groups()))
        if _REPLACING.match(said := languages.status(words)) or _is_a_status(said):
            title, status = title.replace(marked[0], "").strip(), words
    if label := _DECISION_LABEL.match(title):
        title = title[label.end() :]
    number = int(next(filter(None, numbered.groups()))) if numbered else None
    return _Entry(title, list(blocks), status, date or group.date, number, written)


def _is_a_status(words: str) -> bool:
    return len(words.split()) == 1 and standing_of([languages.status(words)]) is not None


def _listed(blocks: Sequence[MarkdownBlock], group: _Entry) -> Iterator[_Entry]:
    """Reads the entries that have no heading: rows, list items and lines that start with a date."""
    for is_table, run in groupby(blocks, lambda each: each.kind == "row"):
        if is_table:
            yield from _tabled(list(run), group)
            continue
        entries, in_prose = list[_Entry](), False
        for block in run:
            is_listed = block.kind == "item" and block.level == 1
            lines = block.linked.split("\n")
            for at, line in enumerate(lines):
                is_dated = block.level <= 1 and _starts_with_a_date(line)
                is_field = field_name(line) and not _DECISION_LABEL.match(line)
                if is_dated or (is_listed and not (at or is_field or in_prose)):
                    rest = next(
                        (n for n in range(at + 1, len(lines)) if _starts_a_part(lines[n])), None
                    )
                    entries.append(_titled(" ".join(lines[at:rest]), [], group))
                    in_prose = not is_listed  # Then the list below belongs to it.
                    if rest and field_name(lines[rest]):
                        text = "\n".join(lines[rest:])
                        entries[-1].blocks.append(block._replace(text=unlinked(text), linked=text))
                        break
                elif entries and not at:
                    entries[-1].blocks.append(block)
                    break
        yield from entries


def _starts_with_a_date(line: str) -> bool:
    date = written_date([line[:30]])
    return bool(date) and line.lstrip("[(").startswith(date)


def _starts_a_part(line: str) -> bool:
    return bool(field_name(line)) or _starts_with_a_date(line)


def _tabled(rows: Sequence[MarkdownBlock], group: _Entry) -> Iterator[_Entry]:
    names = rows[0].text.split(CELL)
    keys = [key_of(each) for each in names]
    main = next(
        (keys.index(k) for k in ("title", "topic", "decision", "choice") if k in keys), None
    )
    for row in rows[1:] if main is not None else ():
        cells = row.linked.split(CELL)
        fields = [f"{n}: {c}" for n, c in zip(names, cells, strict=False) if field_name(f"{n}:")]
        fields = [each for each in fields if not each.startswith(f"{names[main or 0]}:")]
        blocks = [MarkdownBlock("paragraph", unlinked(each), each) for each in fields]
        entry = _titled(cells[(main or 0) % len(cells)], blocks, group)
        number = number_in(unlinked(cells[0])) if keys[0] in ("", "id", "no", "adr") else None
        entry.blocks *= bool(entry.title)
        yield replace(entry, number=number or entry.number, linked=row.linked)


def _under_headings(blocks: Sequence[MarkdownBlock]) -> list[list[MarkdownBlock]]:
    """Splits blocks at their highest headings. The first run is what stands above those."""
    top = min((each.level for each in blocks if each.kind == "heading"), default=0)
    runs: list[list[MarkdownBlock]] = [[]]
    for block in blocks:
        if block.kind == "heading" and block.level == top:
            runs.append([])
        runs[-1].append(block)
    return runs


def _has_fields(blocks: Sequence[MarkdownBlock]) -> bool:
    """Whether they are one entry's parts, as its status and its decision are."""
    above, *sections = _under_headings(blocks)
    lines = (line for each in above if each.level <= 1 for line in each.text.split("\n"))
    return any(map(field_name, lines)) or any(is_a_part(each[0].text) for each in sections)


def _untitled(sections: Sequence[list[MarkdownBlock]], group: _Entry) -> Iterator[_Entry]:
    """Reads a memory bank's "Decision" with the "Rationale" after it. It may list several."""
    (_, *decided), *others = sections
    rest = [block for each in others for block in each]
    # Later entries are added at the file's end, below whichever heading is last.
    end = next((at for at, each in enumerate(rest) if _is_stamped(each)), len(rest))
    rest, later = rest[:end], rest[end:]
    entries = list(_listed(decided, group))
    if not entries and (text := prose(decided)):
        entries = [_titled(text, [], group)]
    why = [each for each in Outline({}, rest).section("rationale") if each.level == 1]
    for at, entry in enumerate(entries):
        if len(entries) == 1:
            entry.blocks += rest
        elif len(why) == len(entries):
            entry.blocks += [MarkdownBlock("heading", "Rationale", "Rationale", 2), why[at]]
    yield from entries
    yield from _listed(later, group)


def _is_stamped(block: MarkdownBlock) -> bool:
    return block.kind == "paragraph" and _starts_with_a_date(block.text)


def _entries(blocks: Sequence[MarkdownBlock], group: _Entry) -> Iterator[_Entry]:
    above, *sections = _under_headings(blocks)
    if not sections or any(each.kind == "row" or _starts_a_part(each.text) for each in above):
        yield from _listed(above, group)
    # A heading such as "Rationale" goes with the one before it.
    joined: list[list[list[MarkdownBlock]]] = []
    for section in sections:
        key = key_of(section[0].text)
        if joined and is_a_part(key) and key != "decision":
            joined[-1].append(section)
        else:
            joined.append([section])
    for run in joined:
        heading, *body = (block for each in run for block in each)
        entry, key = _titled(heading.linked, body, group), key_of(heading.text)
        words = key_of(entry.title)
        is_status = _is_a_status(_KINDS_OF_ENTRY.sub("", words))
        has_entries = any(each.kind == "heading" for each in body) and not _has_fields(body)
        if heading.struck and (not entry.title or _REPLACING.search(entry.title)):
            yield replace(entry, title="", status=entry.status or "Deprecated")
        elif key == "decision" and entry.number is None:
            yield from _untitled(run, entry)
        elif _NO_DECISION.fullmatch(key) or is_a_part(key):
            yield replace(entry, title="", blocks=[])
        elif is_status or (has_entries and entry.number is None):
            yield from _entries(body, replace(entry, status=words if is_status else entry.status))
        elif _GROUP.fullmatch(words) and entry.number is None:
            listed = [] if _has_fields(body) and not words else list(_entries(body, entry))
            yield from listed or [entry]
        else:
            yield entry


def _with_references(entry: _Entry, names: dict[str, str]) -> list[MarkdownBlock]:
    """Turns the title, date or heading link by which it names another entry into a link."""

    def link(text: str) -> str:
        if not (verb := _REPLACING.search(text)):
            return text
        before, after = text[: verb.end()], text[verb.end() :]
        after = re.sub(r"^((?: by)?:? )#(?=\d)", r"\1entry ", after)
        plain = LINK.sub(lambda m: m[1] if m[2].startswith("#") else m[0], after)
        for words, name in names.items():
            if (at := plain.lower().find(words)) < 0 or words == entry.title.lower():
                continue
            rest = plain[:at] + plain[at + len(words) :]
            is_a_day = written_date([words]) == words
            if not (is_a_day and re.search(r"\d|\b(?:on|since)\s*$", rest[: at + 40])):
                return f"{before}{plain[:at]}⟦{words}→{name}⟧{plain[at + len(words) :]}"
        return before + plain

    blocks, status = entry.blocks, f"Status: {entry.status}"
    if entry.status and not Outline({}, blocks).values("status"):
        blocks = [MarkdownBlock("paragraph", status, status), *blocks]
    return [b._replace(linked="\n".join(map(link, b.linked.split("\n")))) for b in blocks]


def _names(entries: Sequence[_Entry]) -> dict[str, str]:
    """By each title or date that only one entry has, that entry's name. The longest come first."""
    found: dict[str, list[str]] = {}
    for at, entry in enumerate(entries[:_MOST_REFERRING]):
        date = entry.date or written_date(Outline({}, entry.blocks).values("date"))
        for words in (entry.title.lower().rstrip("."), date.lower()):
            if len(words) >= _SHORTEST_TITLE:
                found.setdefault(words, []).append(f"entry-{at}")
    ordered = sorted(found, key=lambda each: (written_date([each]) == each, -len(each)))
    return {words: found[words][0] for words in ordered if len(found[words]) == 1}


def read_log(
    path: Path, blocks: Sequence[MarkdownBlock]
) -> tuple[list[DecisionRecord], list[str]] | None:
    """Reads a log's records, and the titles of what it passes over. `None` if it is no log."""
    above, *sections = _under_headings(blocks)
    if len(sections) == 1 and sections[0][0].level == 1:
        blocks = sections[0][1:]
        above, *sections = _under_headings(blocks)
    keys = [key_of(each[0].text) for each in sections]
    parts = {*keys, *(field_name(line) for each in above for line in each.text.split("\n"))}
    if keys.count("decision") == 1 and not parts.isdisjoint(("status", "context", "consequences")):
        return None
    entries = list(_entries(blocks, _Entry("")))
    if not is_named_as_a_log(path):
        numbered = [e for e in entries if re.match(r"\W*(?:ADR|Decision|DEC)[-_ #]*\d", e.linked)]
        if sum(_has_fields(each.blocks) for each in numbered) < 2 or "decision" in keys:
            return None
        entries = numbered
    kept, passed_over = [], []
    for entry in entries:
        is_filled = not _UNFILLED.search(entry.title) or (not entry.title and prose(entry.blocks))
        if is_filled and not _ANOTHER_FILE.search(entry.linked):
            kept.append(entry)
        else:
            passed_over.append(unlinked(entry.linked).strip())
    names = _names(kept)
    records = [
        entry_record(
            path, f"entry-{at}", _with_references(each, names), each.title, each.number, each.date
        )
        for at, each in enumerate(kept)
    ]
    return records, passed_over
