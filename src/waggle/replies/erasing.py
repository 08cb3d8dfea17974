"""What an erasure takes, what it leaves, and how to erase that too."""

import shlex

from waggle.model.results import Erasure, Leftover
from waggle.replies import json_shapes
from waggle.replies.budget import (
    DEFAULT_BUDGET,
    Entry,
    Page,
    Reply,
    memory_forms,
    proposal_forms,
    relation_forms,
)
from waggle.replies.json_shapes import Json
from waggle.replies.lines import DETAIL
from waggle.replies.receipts import counted
from waggle.text.quoting import one_line, shorten, wrap

_LISTED = 8
_LEFT_LISTED = 20
_ITEM_TOKENS = 150
_QUOTED_CHARS = 160
_SECTIONS = {
    "memories": "To erase",
    "edges": "Their relations",
    "proposals": "Proposals",
    "holding_again": "Holds again",
    "dependents": "Depended on it, and stays",
    "versions": "Other versions stay; `waggle-mcp forget ID` erases each, --with-history all",
    "left": "May still have its words",
}
_WAYS = {
    "team_file": "waggle-mcp sync empties its file. Git's history keeps the words.",
    "team_folder": "Delete .waggle/memories, or the next sync reads it again.",
    "document": "Edit that file.",
    "section": "Run `waggle-mcp instructions --write` on that file. Git's history keeps the words.",
    "file": "It could not be opened. Delete it, or run this again.",
}


def leftover_json(left: Leftover) -> Json:
    how = _WAYS.get(left.kind) or f"waggle-mcp forget {shlex.quote(left.id)}"
    return {"kind": left.kind, "id": left.id, "text": shorten(left.text, _QUOTED_CHARS), "how": how}


def _leftover(left: Leftover) -> Entry:
    data = leftover_json(left)
    head = one_line(f"{left.kind.replace('_', ' ')} {left.id}").replace("]", ")")
    lines = [f"- [{head}] {one_line(data['text'])}".rstrip(), DETAIL + one_line(data["how"])]
    return Entry(data, lines)


def _summary(erasure: Erasure) -> str:
    counts = {
        "memory": len(erasure.memories),
        "relation": len(erasure.relations),
        "proposal": len(erasure.proposals),
        "message": erasure.messages,
    }
    places = {"message": erasure.blanked_messages, "waiting turn": erasure.waiting_turns}
    parts = [counted(counts)] if any(counts.values()) or not any(places.values()) else []
    parts += [f"words in {counted(places)}"] if any(places.values()) else []
    return f"{'Would erase' if erasure.dry_run else 'Erased'} {', and '.join(parts)}."


def _page(erasure: Erasure, fields: Json, *, with_erased: bool) -> Page:
    sections = _SECTIONS | ({"holding_again": "Would hold again"} if erasure.dry_run else {})
    notices = [_summary(erasure)] if with_erased else []
    page = Page(
        DEFAULT_BUDGET,
        sections,
        "Search for the words to find the rest.",
        fields=fields,
        notices=notices,
    )
    held = {each.id for each in erasure.holding_again}
    memories = {
        "holding_again": erasure.holding_again,
        "dependents": erasure.dependents,
        "versions": [each for each in reversed(erasure.versions) if each.id not in held],
    }
    for section, listed in memories.items():
        for memory in listed[:_LISTED]:
            forms = memory_forms(memory, quotes=False)
            if section == "holding_again":
                how = DETAIL + one_line(
                    f"to erase it too: waggle-mcp forget {shlex.quote(memory.id)}"
                )
                forms = (Entry(each.data, [*each.lines, how]) for each in forms)
            page.add(section, forms, _ITEM_TOKENS)
        page.omitted += len(listed[_LISTED:])
    for left in erasure.left[:_LEFT_LISTED]:
        page.add("left", [_leftover(left)])
    page.omitted += len(erasure.left[_LEFT_LISTED:])
    # Once they are erased, a reply does not say the words again.
    if with_erased and erasure.dry_run:
        for memory in erasure.memories[:_LISTED]:
            page.add("memories", memory_forms(memory, quotes=False), _ITEM_TOKENS)
        for relation in erasure.relations[:_LISTED]:
            page.add("edges", relation_forms(relation))
        for proposal in erasure.proposals[:_LISTED]:
            page.add("proposals", proposal_forms(proposal))
    return page


def _reply(erasure: Erasure, fields: Json) -> Reply:
    counts = {
        "dry_run": erasure.dry_run,
        "deleted_nodes": len(erasure.memories),
        "deleted_edges": len(erasure.relations),
        "deleted_proposals": len(erasure.proposals),
        "deleted_transcripts": erasure.messages,
        "blanked_messages": erasure.blanked_messages,
        "waiting_turns": erasure.waiting_turns,
        "deleted_ids": [each.id for each in erasure.memories[:_LEFT_LISTED]],
    }
    page = _page(erasure, fields | counts, with_erased=True)
    reply = page.reply()
    quotes = any(reply.data[section] for section in _SECTIONS)
    return reply if quotes else Reply(reply.data, _summary(erasure))


def forgotten_reply(erasure: Erasure, given: str, tenant: str) -> Reply:
    named = next((each for each in erasure.memories if each.id.startswith(given.strip())), None)
    label = json_shapes.label_of(named) if named else ""
    return _reply(
        erasure, {"id": named.id if named else given, "label": label, "tenant_id": tenant}
    )


def cleared_reply(erasure: Erasure, project: str | None, session_id: str | None) -> Reply:
    scope = "session" if session_id else "all" if project is None else "project"
    return _reply(erasure, {"scope": scope})


def consequences(erasure: Erasure) -> list[str]:
    """Lines for a reply that names the erased memories itself."""
    wrapper = wrap([]).splitlines()
    text = _page(erasure, {}, with_erased=False).reply().text
    return [line for line in text.splitlines() if line not in wrapper]


def unconfirmed(dry_run: Erasure) -> str:
    again = counted({"memory": len(dry_run.holding_again)})
    return (
        f"{_summary(dry_run)} {f'{again} would hold again. ' * bool(dry_run.holding_again)}"
        "That is for good, and nothing was changed. Confirm it: confirm=true for the tool, once "
        "the user agrees, or --yes for the command."
    )
