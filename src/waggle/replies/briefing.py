"""The brief for a new conversation, and the context for a task."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TypeAlias

from waggle.model.handoff import Handoff
from waggle.model.limits import MAX_TOKEN_BUDGET
from waggle.model.records import Memory, NodeType
from waggle.model.results import Brief, Conflict, Found
from waggle.replies.budget import (
    Entry,
    Page,
    Reply,
    conflict_forms,
    memory_forms,
    message_forms,
)
from waggle.replies.handoff import HEADING, add_handoff
from waggle.replies.lines import NOTHING_KNOWN
from waggle.text.quoting import shorten
from waggle.text.tokens import estimate_tokens

BRIEF_BUDGET = 3000
CONTEXT_BUDGET = 1200

_CONFLICTS = "Open conflicts: ask which holds, then call resolve_conflict"
_BRIEF_SECTIONS = {
    "goals": "Goals",
    "constraints": "Constraints",
    "decisions": "Decisions",
    "preferences": "Preferences",
    "open_questions": "Open questions",
    "conflicts": _CONFLICTS,
    "facts": "Facts and notes",
    "recent_changes": "",
}
_CONTEXT_SECTIONS = {
    "files": "Behind these files",
    "relevant": "Relevant to the task",
    "constraints": "Constraints",
    "goals": "Goals",
    "conflicts": _CONFLICTS,
    "preferences": "Preferences",
    "messages": "From past conversations",
}
_SECTION_OF: dict[NodeType, str] = {
    "goal": "goals",
    "constraint": "constraints",
    "decision": "decisions",
    "preference": "preferences",
    "question": "open_questions",
}
_TURNS: dict[NodeType, int] = {
    "constraint": 12,
    "goal": 8,
    "decision": 6,
    "preference": 4,
    "fact": 2,
}
"""How many memories of a type go into the brief for each one of an unlisted type."""
_ONLY_NOTICED = (
    "Nothing is established yet. query_graph finds what was said, and distill_conversation turns "
    "it into memories."
)
# No one item takes more than this, unless it is the shortest form it has.
_ITEM_TOKENS = 260
_FEWEST_TOKENS_AN_ITEM = 15
# When the rules alone would overflow the budget, they leave this share to everything else.
_SHARE_BESIDE_RULES = 0.3
_SHARE_FOR_CONFLICTS = 0.25
_HANDOFF_SHARE = 3
_SHARE_BESIDE_FILES = 0.5
_RECENT_CHANGES_SHOWN = 3
_CONTEXT_FIELDS_TOKENS = 25
_BEST_MATCHES = 2
_MESSAGES_IN_CONTEXT = 4

Item: TypeAlias = tuple[str, Iterator[Entry]]


def most_items(budget: int) -> int:
    """A number of memories of one type that is sure to be more than fits the budget."""
    return min(max(budget, 0), MAX_TOKEN_BUDGET) // _FEWEST_TOKENS_AN_ITEM + 1


def _items(section: str, memories: Sequence[Memory]) -> list[Item]:
    return [(section, memory_forms(each, quotes=False)) for each in memories]


def _in_turn(*queues: Sequence[Item]) -> list[Item]:
    return [item for items in zip_longest(*queues) for item in items if item]


def _add_all(page: Page, items: Sequence[Item]) -> None:
    for section, forms in items:
        page.add(section, forms, _ITEM_TOKENS)


def _add_rules(page: Page, brief: Brief, shown: Sequence[str] = ()) -> list[Item]:
    """Adds goals and constraints before anything can crowd them out. Returns those still to add."""
    rules = _in_turn(
        *(
            _items(
                f"{kind}s", [each for each in brief.memories.get(kind, ()) if each.id not in shown]
            )
            for kind in ("constraint", "goal")
        )
    )
    listed = [(section, list(forms)) for section, forms in rules]
    all_fit = sum(min(_ITEM_TOKENS, page.cost(forms[0])) for _, forms in listed) <= page.room
    reserve = 0 if all_fit else page.room * _SHARE_BESIDE_RULES
    waiting = [(section, iter(forms)) for section, forms in listed]
    while waiting and page.room > reserve:
        _add_all(page, [waiting.pop(0)])
    return waiting


def _data_only(section: str, memory: Memory) -> Item:
    """Keeps an entry out of the text, which has it under another heading."""
    return section, (Entry(form.data, []) for form in memory_forms(memory, quotes=False))


def _in_order_of_worth(brief: Brief) -> list[Memory]:
    """Lets the types take turns, so that many memories of one cannot crowd out the rest.

    What a person pinned or approved comes before all.
    """
    places = {memory_id: place for place, memory_id in enumerate(brief.by_worth)}

    def turn(entry: tuple[int, Memory]) -> tuple[bool, float, int]:
        rank, memory = entry
        return not memory.protected, (rank + 1) / _TURNS.get(memory.node_type, 1), places[memory.id]

    ranked = (entry for memories in brief.memories.values() for entry in enumerate(memories))
    return [memory for _, memory in sorted(ranked, key=turn)]


def brief_reply(
    brief: Brief,
    budget: int = BRIEF_BUDGET,
    *,
    handoff: Handoff | None = None,
    text_only: bool = False,
) -> Reply:
    """Renders the brief. With `text_only`, for a hook, the budget holds for the text alone."""
    page = Page(
        budget,
        ({"handoffs": HEADING} if handoff else {}) | _BRIEF_SECTIONS,
        "Ask query_graph.",
        fields={"project": shorten(brief.project, budget // 4)},
        notices=brief.notices,
        text_only=text_only,
    )
    if handoff:
        add_handoff(page, handoff, page.room // _HANDOFF_SHARE if brief.total else page.room)
    memories = _in_order_of_worth(brief)
    page.omitted = brief.total - len(memories)
    shown: set[str] = set()

    def add_conflicts(conflicts: Sequence[Conflict], reserve: float) -> None:
        for each in conflicts:
            if page.room <= reserve:
                page.omitted += 1
            elif page.add("conflicts", conflict_forms(each), _ITEM_TOKENS):
                shown.update((each.source.id, each.target.id))

    add_conflicts(brief.conflicts, page.room * (1 - _SHARE_FOR_CONFLICTS))
    for memory in memories:
        section = _SECTION_OF.get(memory.node_type, "facts")
        if memory.id not in shown:
            _add_all(page, _items(section, [memory]))
        elif not text_only:
            _add_all(page, [_data_only(section, memory)])
    omitted = page.omitted
    if not text_only:
        latest = brief.recent_changes[:_RECENT_CHANGES_SHOWN]
        _add_all(page, [_data_only("recent_changes", each) for each in latest])
    page.omitted = omitted
    # A project that does not exist has a notice that says so, and names those that do.
    return page.reply("" if brief.notices else _ONLY_NOTICED if brief.noticed else NOTHING_KNOWN)


def context_reply(
    found: Found, brief: Brief, budget: int = CONTEXT_BUDGET, anchored: Sequence[Memory] = ()
) -> Reply:
    """Renders a task's context. `anchored`, the memories behind its files, come first."""
    notices = [
        *found.notices,
        *([] if found.results or anchored else ["Nothing known matches this task."]),
    ]
    page = Page(budget, _CONTEXT_SECTIONS, "Raise token_budget.", notices=notices, text_only=True)
    page.budget -= _CONTEXT_FIELDS_TOKENS
    records = [each.record for each in found.results]
    waiting, reserve = list(anchored), page.room * _SHARE_BESIDE_FILES
    while waiting and page.room > reserve:
        _add_all(page, _items("files", [waiting.pop(0)]))
    behind = {each.id for each in anchored}
    relevant = [each for each in records if isinstance(each, Memory) and each.id not in behind]
    best = relevant[:_BEST_MATCHES]
    for memory in best:
        page.add("relevant", memory_forms(memory), page.room // 4)
    more_rules = _add_rules(page, brief, [*behind, *(each.id for each in best)])
    rest = [
        each for each in relevant[_BEST_MATCHES:] if each.node_type not in ("constraint", "goal")
    ]
    ids = behind | {each.id for each in relevant}
    conflicts = sorted(
        brief.conflicts, key=lambda each: ids.isdisjoint((each.source.id, each.target.id))
    )
    messages = [each for each in records if not isinstance(each, Memory)][:_MESSAGES_IN_CONTEXT]
    _add_all(
        page,
        _in_turn(
            [("conflicts", conflict_forms(each)) for each in conflicts],
            _items("files", waiting),
            _items("relevant", rest),
            [("messages", message_forms(each)) for each in messages],
            more_rules,
        ),
    )
    preferences = [each for each in brief.memories.get("preference", ()) if each.id not in ids]
    _add_all(page, _items("preferences", preferences))
    text = page.reply().text
    data = {"context_pack": text, "token_estimate": estimate_tokens(text), "omitted": page.omitted}
    return Reply(data, text)
