"""Fills a reply item by item, so that its data and its text each stay within a token budget."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple, TypeVar

from waggle.model import limits
from waggle.model.errors import InvalidInputError
from waggle.model.records import Memory, Message, Proposal, Relation
from waggle.model.results import Conflict
from waggle.replies import json_shapes, lines
from waggle.replies.json_shapes import Json
from waggle.text.quoting import one_line, shorten, wrap
from waggle.text.tokens import estimate_tokens

T = TypeVar("T")

DEFAULT_BUDGET = 4000
_SHORTER_FORMS = (1500, 400, 120)
_MOST_QUOTES = 4
_MOST_IDS = 8
_PROPOSAL_CHARS = 400
_MISSES_BEFORE_FULL = 5
_as_json = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True, slots=True)
class Reply:
    data: Json
    text: str
    ids: Sequence[str] = ()
    """Of the records that it shows."""


class Entry(NamedTuple):
    data: Json
    lines: Sequence[str]


def json_tokens(value: object) -> int:
    return estimate_tokens(_as_json(value))


def _cut(entry: Entry, how: str) -> Entry:
    return Entry(
        entry.data | {"truncated": True}, [*entry.lines, f"{lines.DETAIL}cut short; {how}"]
    )


def _first(items: tuple[T, ...], chars: int, text: Callable[[T], str] = str) -> tuple[T, ...]:
    """Keeps a few whole items: an id or a path is of no use once it is cut."""
    totals = accumulate(len(text(each)) for each in items[:_MOST_IDS])
    return items[: sum(total <= chars for total in totals)]


def memory_forms(memory: Memory, *, quotes: bool = True) -> Iterator[Entry]:
    """Renders a memory in each of its forms, from the fullest to the shortest."""
    if quotes and memory.evidence:
        quoted = replace(memory, evidence=memory.evidence[:_MOST_QUOTES])
        data = json_shapes.memory_json(quoted) | {"message_ids": list(memory.message_ids)}
        yield Entry(data, lines.memory_lines(quoted))
    bare = replace(memory, evidence=tuple(replace(each, quote="") for each in memory.evidence))
    yield Entry(json_shapes.memory_json(bare), lines.memory_lines(bare))
    for most in _SHORTER_FORMS:
        short = replace(
            bare,
            content=shorten(bare.content, most),
            reason=shorten(bare.reason, most // 2),
            label=shorten(bare.label, most // 2),
            tags=_first(bare.tags, most),
            evidence=_first(bare.evidence, most, lambda each: each.message_id),
            anchors=_first(bare.anchors, most, lambda each: each.target),
            supersedes=_first(bare.supersedes, most),
            # Without one of each it would not read as history, or as in doubt.
            superseded_by=_first(bare.superseded_by, most) or bare.superseded_by[:1],
            conflicts_with=_first(bare.conflicts_with, most) or bare.conflicts_with[:1],
            challenged_by=bare.challenged_by[:1],
            later_words=tuple(shorten(each, most) for each in bare.later_words[:1]),
            needs_review=_first(bare.needs_review, most) or bare.needs_review[:1],
        )
        if short != bare:
            entry = Entry(json_shapes.memory_json(short), lines.memory_lines(short))
            yield _cut(entry, "get_node_history with a larger token_budget has more")


def message_forms(message: Message) -> Iterator[Entry]:
    yield Entry(json_shapes.message_json(message), lines.message_lines(message))
    for most in _SHORTER_FORMS:
        if len(message.text) > most:
            short = replace(message, text=shorten(message.text, most))
            entry = Entry(json_shapes.message_json(short), lines.message_lines(short))
            yield _cut(entry, "a larger token_budget shows more")


def relation_forms(relation: Relation) -> Iterator[Entry]:
    yield Entry(json_shapes.relation_json(relation), [lines.relation_line(relation)])


def proposal_forms(proposal: Proposal) -> Iterator[Entry]:
    short = replace(
        proposal,
        proposed_content=shorten(proposal.proposed_content, _PROPOSAL_CHARS),
        reason=shorten(proposal.reason, _PROPOSAL_CHARS),
    )
    line = one_line(f"{short.id} for {short.memory_id}: {short.proposed_content}")
    yield Entry(json_shapes.proposal_json(short), [lines.DETAIL + line])


def conflict_forms(conflict: Conflict) -> Iterator[Entry]:
    sources, targets = (
        list(memory_forms(m, quotes=False)) for m in (conflict.source, conflict.target)
    )
    for level in range(max(len(sources), len(targets))):
        source, target = (forms[min(level, len(forms) - 1)] for forms in (sources, targets))
        yield Entry(
            json_shapes.conflict_json(conflict, source.data, target.data),
            [*source.lines, *target.lines, lines.relation_line(conflict.relation)],
        )


def check_budget(budget: int) -> None:
    if not limits.MIN_TOKEN_BUDGET <= budget <= limits.MAX_TOKEN_BUDGET:
        raise InvalidInputError(
            f"token_budget must be from {limits.MIN_TOKEN_BUDGET} to {limits.MAX_TOKEN_BUDGET:,}."
        )


class Page:
    """A reply being filled. `sections` maps each list of the data to its heading, in order."""

    def __init__(
        self,
        budget: int,
        sections: Mapping[str, str],
        how_to_get_more: str,
        *,
        fields: Json | None = None,
        notices: Sequence[str] = (),
        text_only: bool = False,
    ) -> None:
        check_budget(budget)
        self.budget = budget
        self._headings, self._more, self._text_only = sections, how_to_get_more, text_only
        self._entries: dict[str, list[Entry]] = {name: [] for name in sections}
        self.fields: Json = fields or {}
        self._notices = [shorten(each, budget // len(notices)) for each in notices]
        self._misses = 0
        self.omitted = 0
        empty = self._reply(omitted=10_000)
        self._used = (0 if text_only else json_tokens(empty.data), json_tokens(empty.text))

    @property
    def room(self) -> int:
        return self.budget - max(self._used)

    def _tokens(self, entry: Entry) -> tuple[int, int]:
        # The text is measured as JSON too, since build_context carries it inside its data.
        data = 0 if self._text_only else json_tokens(entry.data) + 1
        return data, json_tokens("\n".join(entry.lines))

    def cost(self, entry: Entry) -> int:
        return max(self._tokens(entry))

    def _used_with(self, section: str, entry: Entry) -> tuple[int, int]:
        heading = 0 if self._entries[section] else json_tokens(f"## {self._headings[section]}")
        data, text = self._tokens(entry)
        return self._used[0] + data, self._used[1] + text + heading

    def _ids(self) -> list[str]:
        """Lists the memories that an entry shows. A conflict has its two sides."""
        entries = (each.data for section in self._entries.values() for each in section)
        sides = (
            data.get(side, data) for data in entries for side in ("source_node", "target_node")
        )
        return list(dict.fromkeys(each["id"] for each in sides if "id" in each))

    def add(self, section: str, forms: Iterable[Entry], most: int | None = None) -> bool:
        """Takes the fullest form that costs at most `most`, or else the shortest, if it fits."""
        chosen = None
        for entry in forms if self._misses < _MISSES_BEFORE_FULL else ():
            chosen = entry, self._used_with(section, entry)
            if max(chosen[1]) - max(self._used) <= min(self.room, most or self.room):
                break
        if chosen is None or max(chosen[1]) > self.budget:
            self._misses += 1
            self.omitted += 1
            return False
        self._entries[section].append(chosen[0])
        self._used = chosen[1]
        return True

    def reply(self, if_empty: str = "") -> Reply:
        if if_empty and not self.omitted and not any(self._entries.values()):
            self._notices.insert(0, if_empty)
        return self._reply(self.omitted)

    def _reply(self, omitted: int) -> Reply:
        notices = [*self._notices, *([f"{omitted} left out. {self._more}"] if omitted else [])]
        data = self.fields | {
            name: [each.data for each in found] for name, found in self._entries.items()
        }
        data |= {"omitted": omitted, "notices": notices}
        body: list[str] = []
        for name, found in self._entries.items():
            if found and self._headings[name]:
                body.append(f"## {self._headings[name]}")
            body += [line for each in found for line in each.lines]
        return Reply(data, wrap([*body, *map(lines.notice_line, notices)]), self._ids())
