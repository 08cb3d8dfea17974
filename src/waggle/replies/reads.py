"""Replies to searches and other reads."""

from collections.abc import Iterable, Iterator, Sequence

from waggle.model.records import Memory
from waggle.model.results import Conflict, Found, History, Result, Statistics
from waggle.replies import json_shapes, lines
from waggle.replies.budget import (
    DEFAULT_BUDGET,
    Entry,
    Page,
    Reply,
    conflict_forms,
    memory_forms,
    message_forms,
    relation_forms,
)
from waggle.replies.changes import change_forms
from waggle.replies.handoff import HEADING, add_handoff
from waggle.replies.lines import NOTHING_KNOWN, NOTHING_RELEVANT
from waggle.text.quoting import one_line, wrap

_LEAST_SHARE = 90
_WITH_HANDOFFS = {"handoffs": HEADING, "results": "What was said"}
_VERSIONS_BEFORE_RELATIONS = _CHANGES_BEFORE_RELATIONS = 12


def _explained(forms: Iterable[Entry], result: Result) -> Iterator[Entry]:
    parts = sorted(result.why.items(), key=lambda part: -abs(part[1]))
    summary = ", ".join(f"{name} {value:+.2f}" for name, value in parts)
    via = f" through {result.via}" if result.via else ""
    line = lines.DETAIL + one_line(f"score {result.score:.2f}{via}: {summary}".rstrip(": "))
    explanation = {"score": round(result.score, 3), "signals": dict(parts), "via": result.via}
    for entry in forms:
        yield Entry(entry.data | {"explanation": explanation}, [*entry.lines, line])


def search_reply(found: Found, budget: int = DEFAULT_BUDGET, *, explain: bool = False) -> Reply:
    as_of = [f"This is what held at {found.as_of:%Y-%m-%d %H:%M %z}."] if found.as_of else []
    page = Page(
        budget,
        (_WITH_HANDOFFS if found.handoffs else {"results": ""}) | {"edges": "Relations"},
        "Raise max_nodes or token_budget.",
        notices=[*as_of, *found.notices],
    )
    page.omitted = found.omitted
    for handoff in found.handoffs:
        add_handoff(page, handoff, page.room)
    shown = set()
    for rank, result in enumerate(found.results):
        record = result.record
        forms = memory_forms(record) if isinstance(record, Memory) else message_forms(record)
        # Each result may take what the later ones can spare.
        later = len(found.results) - rank - 1
        share = max(
            page.room - later * _LEAST_SHARE * 2, page.room * 2 // (later + 2), _LEAST_SHARE
        )
        if page.add("results", _explained(forms, result) if explain else forms, share):
            shown.add(record.id)
    for relation in found.relations:
        if {relation.source_id, relation.target_id} <= shown:
            page.add("edges", relation_forms(relation))
    return page.reply(NOTHING_RELEVANT)


def _versioned(entry: Entry, memory: Memory) -> Entry:
    line = f"{lines.DETAIL}version: {memory.version}"
    return Entry(entry.data | {"version": memory.version}, [*entry.lines, line])


def history_reply(history: History, budget: int = DEFAULT_BUDGET) -> Reply:
    sections = {
        "node": "",
        "related_nodes": "Other versions, oldest first, and related memories",
        "changes": "Changes, the latest first",
        "edges": "Relations",
    }
    page = Page(budget, sections, "Raise token_budget.")
    others = [each for each in history.versions if each.id != history.memory.id]
    forms = (_versioned(each, history.memory) for each in memory_forms(history.memory))
    page.add("node", forms, page.room * 3 // 4 if history.relations or history.changes else None)
    for memory in others[-_VERSIONS_BEFORE_RELATIONS:]:
        page.add("related_nodes", memory_forms(memory), page.room // 4)
    # Where room is short, what a change overwrote is the part that nothing else shows.
    latest = sorted(history.changes, key=lambda c: ("reason" in c.before, c.at), reverse=True)
    for change in sorted(latest[:_CHANGES_BEFORE_RELATIONS], key=lambda c: c.at, reverse=True):
        page.add("changes", change_forms(change), page.room // 2)
    for relation in sorted(history.relations, key=lambda each: each.relationship != "updates")[
        : 2 * _VERSIONS_BEFORE_RELATIONS
    ]:
        page.add("edges", relation_forms(relation))
    for memory in (*history.related, *others[:-_VERSIONS_BEFORE_RELATIONS]):
        page.add("related_nodes", memory_forms(memory, quotes=False), page.room // 4)
    for change in latest[_CHANGES_BEFORE_RELATIONS:]:
        page.add("changes", change_forms(change), page.room // 4)
    page.omitted += max(0, len(history.relations) - 2 * _VERSIONS_BEFORE_RELATIONS)
    reply = page.reply()
    node = next(iter(reply.data["node"]), {"id": history.memory.id})
    return Reply(reply.data | {"node": node}, reply.text)


def conflicts_reply(
    conflicts: Sequence[Conflict], limit: int, include_resolved: bool, budget: int = DEFAULT_BUDGET
) -> Reply:
    page = Page(
        budget,
        {"conflicts": ""},
        "Settle these first, or raise limit and token_budget.",
        fields={"include_resolved": include_resolved},
    )
    page.omitted = len(conflicts[limit:])
    for conflict in conflicts[:limit]:
        page.add("conflicts", conflict_forms(conflict), budget // 5)
    return page.reply("There are no conflicts." if include_resolved else "No conflict is open.")


def list_reply(memories: Sequence[Memory], notices: Sequence[str] = ()) -> Reply:
    text = [line for each in memories for line in lines.memory_lines(each, quotes=False)]
    return Reply(
        {
            "memories": [
                json_shapes.memory_json(each) | {"version": each.version} for each in memories
            ]
        },
        wrap(text or [lines.notice_line(" ".join(notices) or NOTHING_KNOWN)]),
    )


def statistics_reply(counts: Statistics) -> Reply:
    def spelled(by_name: dict[str, int]) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in sorted(by_name.items())) or "none"

    passages = dict(counts.passages_by_model)
    waiting = passages.pop("", 0)
    data = {
        "project": counts.project,
        "total_nodes": sum(counts.by_type.values()),
        "total_edges": sum(counts.relations.values()),
        "total_messages": counts.messages,
        "total_sessions": counts.sessions,
        "node_type_breakdown": dict(counts.by_type),
        "status_breakdown": dict(counts.by_status),
        "edge_type_breakdown": dict(counts.relations),
        "passages_by_model": passages,
        "passages_without_vectors": waiting,
        "noticed_nodes": counts.noticed,
        "turns_to_distill": counts.waiting_turns,
        "total_projects": len(counts.projects),
        "notices": list(counts.notices),
    }
    text = [
        f"Project: {counts.project} (the store has {len(counts.projects):,} in all)",
        f"Memories: {spelled(dict(counts.by_status))}",
        f"Only noticed: {counts.noticed:,}; turns to distill: {counts.waiting_turns:,}",
        f"By type: {spelled(dict(counts.by_type))}",
        f"Relations: {spelled(dict(counts.relations))}",
        f"Messages: {counts.messages:,} in {counts.sessions:,} sessions",
        f"Embedded passages: {spelled(passages)}; {waiting:,} still wait",
    ]
    return Reply(data, "\n".join([*map(one_line, text), *map(lines.notice_line, counts.notices)]))


def recent_reply(memories: Sequence[Memory]) -> Reply:
    page = Page(DEFAULT_BUDGET, {"memories": ""}, "Ask query_graph.")
    for memory in memories:
        page.add("memories", memory_forms(memory, quotes=False), DEFAULT_BUDGET // 12)
    return page.reply(NOTHING_KNOWN)
