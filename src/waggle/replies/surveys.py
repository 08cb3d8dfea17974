"""Replies about many memories at once. Tools and commands share them, reads included."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from waggle.engine import inputs, survey
from waggle.model import limits
from waggle.model.records import Memory, Relation
from waggle.model.times import day_of
from waggle.replies.budget import DEFAULT_BUDGET, Entry, Page, Reply, memory_forms, relation_forms
from waggle.replies.json_shapes import Json
from waggle.replies.lines import NOTHING_RELEVANT
from waggle.text.quoting import one_line, shorten

if TYPE_CHECKING:
    from waggle.engine import Waggle

_MORE = "Narrow the request, or raise token_budget."
_EXAMPLES = 3
_FIRST_WORDS_CHARS = 80


def _listing(
    groups: Mapping[str, Sequence[Memory | Relation]],
    budget: int,
    *,
    omitted: int = 0,
    fields: Json | None = None,
    quotes: bool = False,
) -> Reply:
    headings = {name: name.replace("_", " ").capitalize() * (len(groups) > 1) for name in groups}
    page = Page(budget, headings, _MORE, fields=fields)
    page.omitted = omitted
    # In turns, so that a long list does not crowd out the others.
    for rank in range(max(map(len, groups.values()))):
        for name, records in groups.items():
            for each in records[rank : rank + 1]:
                if isinstance(each, Memory):
                    page.add(name, memory_forms(each, quotes=quotes), budget // 8)
                else:
                    page.add(name, relation_forms(each))
    return page.reply(NOTHING_RELEVANT)


def _found(
    waggle: "Waggle", query: str, project: str, history: bool, as_of: str = ""
) -> list[Memory]:
    if not query:
        return waggle.memories(project=project, include_superseded=history or bool(as_of))
    found = waggle.search(
        query,
        project=project,
        limit=limits.RESULTS,
        mode="graph",
        include_superseded=history,
        as_of=as_of,
    )
    return [each.record for each in found.results if isinstance(each.record, Memory)]


def related(waggle: "Waggle", memory_id: str, depth: int, budget: int = DEFAULT_BUDGET) -> Reply:
    history = waggle.history(memory_id, max_depth=depth)
    memories = sorted((*history.versions, *history.related), key=lambda each: not each.holds)
    return _listing({"nodes": memories, "edges": history.relations}, budget)


def timeline(
    waggle: "Waggle",
    project: str,
    memory_id: str,
    query: str,
    limit: int,
    budget: int,
    *,
    depth: int = 2,
    quotes: bool = True,
) -> Reply:
    inputs.count(limit, "limit", 1, limits.LISTED)
    if memory_id:
        history = waggle.history(memory_id, max_depth=depth)
        memories = [*history.versions, *history.related]
    else:
        memories = _found(waggle, query, project, history=True)
    latest = sorted(memories, key=lambda each: each.valid_from, reverse=True)
    return _listing({"items": latest[:limit]}, budget, omitted=len(latest[limit:]), quotes=quotes)


def aggregate(
    waggle: "Waggle",
    project: str,
    query: str,
    types: Sequence[str],
    tags: Sequence[str],
    *,
    history: bool,
    as_of: str,
    limit: int,
    budget: int,
) -> Reply:
    inputs.count(limit, "max_nodes", 1, limits.LISTED)
    memories = survey.filtered(_found(waggle, query, project, history, as_of), types, tags, as_of)
    return _listing({"nodes": memories[:limit]}, budget, omitted=len(memories[limit:]))


def changes(waggle: "Waggle", since: str, project: str, budget: int) -> Reply:
    found = survey.changes(waggle, since, project)
    groups: dict[str, Sequence[Memory | Relation]] = {
        "added_nodes": found.added,
        "updated_nodes": found.superseded,
        "created_edges": [each for each in found.relations if each.relationship != "contradicts"],
        "contradiction_edges": [r for r in found.relations if r.relationship == "contradicts"],
    }
    return _listing(groups, budget, fields={"since": found.since.isoformat()})


def _session(session: "survey.Session") -> Entry:
    opening = session.opening
    words = shorten(" ".join(opening.text[:1000].split()), _FIRST_WORDS_CHARS) if opening else ""
    replaced = bool(opening and opening.superseded)
    data = {
        "session_id": session.id,
        "project": session.project,
        "started_at": session.started_at.isoformat(),
        "first_words": words,
        "status": "superseded" if replaced else "current",
    }
    notes = [session.id, str(day_of(session.started_at)), session.project, *["HISTORY"] * replaced]
    head = " · ".join(notes).replace("]", ")")
    # `name` holds the id's place in `session_ids`.
    return Entry(data | {"name": session.id}, [one_line(f"- [session {head}] {words}")])


def scopes(waggle: "Waggle", project: str, budget: int) -> Reply:
    found = survey.scopes(waggle, project)
    headings = {"projects": "Projects", "agent_ids": "Agents", "sessions": "Conversations"}
    page = Page(budget, headings, _MORE, fields={"session_ids": []})
    names = {"projects": found.projects, "agent_ids": found.agent_ids}
    for section, listed in names.items():
        for name in listed:
            page.add(section, [Entry({"name": name}, [f"- {one_line(name)}"])])
    for session in found.sessions:
        page.add("sessions", [_session(session)])
    reply = page.reply("The store is empty.")
    data = {section: [each["name"] for each in reply.data[section]] for section in names}
    data["session_ids"] = sorted({each.pop("name") for each in reply.data["sessions"]})
    return Reply(reply.data | data, reply.text)


def _briefly(memory: Memory) -> Entry:
    return list(memory_forms(memory, quotes=False))[-1]


def topics(waggle: "Waggle", project: str, budget: int) -> Reply:
    found = survey.topics(waggle.memories(project=project))
    page = Page(budget, {"clusters": ""}, _MORE, fields={"total_clusters": len(found)})
    for name, members in found.items():
        examples, label = [_briefly(each) for each in members[:_EXAMPLES]], shorten(name, 60)
        data = {"label": label, "node_count": len(members), "nodes": [e.data for e in examples]}
        text = [f"## {one_line(label)} ({len(members):,})", *(x for e in examples for x in e.lines)]
        page.add("clusters", [Entry(data, text)])
    return page.reply("No two memories share a subject yet.")


def duplicates(waggle: "Waggle", threshold: float, project: str, budget: int) -> Reply:
    pairs, scanned, waiting = survey.duplicates(waggle, threshold, project)
    fields = {"threshold": threshold, "total_nodes_scanned": scanned}
    notice = f"Compared {scanned:,} memories. Close wording may still say different things."
    unread = [f"{waiting:,} more have no vectors yet. Run `waggle-mcp reindex`."] if waiting else []
    page = Page(budget, {"pairs": ""}, _MORE, fields=fields, notices=[notice, *unread])
    for cosine, *pair in pairs[: limits.RESULTS]:
        one, other = map(_briefly, pair)
        data = {"similarity": round(cosine, 3), "nodes": [one.data, other.data]}
        page.add("pairs", [Entry(data, [f"## Similarity {cosine:.2f}", *one.lines, *other.lines])])
    page.omitted += len(pairs[limits.RESULTS :])
    return page.reply("No two memories are that close.")


def merged_reply(kept: Memory, others: Sequence[str]) -> Reply:
    reply = _listing({"nodes": [kept]}, DEFAULT_BUDGET)
    ids = [each for each in others if not kept.id.startswith(each)]
    return Reply({"canonical_node": reply.data["nodes"][0], "merged_node_ids": ids}, reply.text)
