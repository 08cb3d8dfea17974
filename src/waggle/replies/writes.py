"""Replies to writes."""

from collections.abc import Sequence

from waggle.model.records import Memory, Relation
from waggle.model.results import Conflict, Observation, Remembered, Undone
from waggle.replies import json_shapes, lines
from waggle.replies.budget import (
    DEFAULT_BUDGET,
    Page,
    Reply,
    conflict_forms,
    memory_forms,
    proposal_forms,
)
from waggle.replies.changes import CHANGE_NAMES
from waggle.replies.json_shapes import Json
from waggle.text.quoting import wrap

_ITEM_TOKENS = 600
# A bulk write lists only this much of each kind, so that every kind gets some room.
_CONFLICTS_LISTED, _REPLACED_LISTED, _QUOTED_UP_TO = 3, 8, 10


def _flattened(reply: Reply, section: str, least: Json) -> Reply:
    """Makes the section's one entry the reply itself."""
    data = dict(reply.data)
    # The write is done by now, so an entry that did not fit must not make it look failed.
    entry = next(iter(data.pop(section)), least)
    return Reply(entry | data, reply.text)


def remembered_reply(remembered: Remembered) -> Reply:
    page = Page(
        DEFAULT_BUDGET,
        {
            "memory": "Stored" if remembered.created else "Already known",
            "may_replace": "Does it replace one of these? Then store it again with supersedes",
        },
        "Ask query_graph.",
        fields={"created": remembered.created, "version": remembered.memory.version},
    )
    page.add("memory", memory_forms(remembered.memory), 3 * _ITEM_TOKENS)
    for memory in remembered.may_replace:
        page.add("may_replace", memory_forms(memory, quotes=False), _ITEM_TOKENS)
    return _flattened(page.reply(), "memory", {"id": remembered.memory.id})


def memory_reply(memory: Memory, notices: Sequence[str] = ()) -> Reply:
    fields = {"version": memory.version}
    page = Page(DEFAULT_BUDGET, {"memory": "Holds now"}, "", fields=fields, notices=notices)
    page.add("memory", memory_forms(memory), 3 * _ITEM_TOKENS)
    return _flattened(page.reply(), "memory", {"id": memory.id})


def corrected_reply(new: Memory, old: Memory) -> Reply:
    notice = (
        "The old reason stayed with the old wording. Give it as the reason if it still applies."
    )
    return memory_reply(new, [notice] if old.reason and not new.reason else [])


def undone_reply(undone: Undone) -> Reply:
    memory, proposal = undone.memory, undone.proposal
    if undone.action:
        notice = f"Took back {CHANGE_NAMES[undone.action]}."
    elif proposal:
        notice = "It has no verdict to take back. `waggle-mcp review` gives one."
    else:
        notice = "It has no change to take back. `waggle-mcp dismiss` takes it out of recall."
    sections = {
        "memory": "Holds now" if memory.holds else "No longer holds",
        "holding": "Also holds" if memory.holds else "Holds now",
        "superseded": "History",
        "dismissed": "Dismissed; undo its id to bring it back",
    }
    fields: Json = {"undone": undone.action, "version": memory.version}
    if proposal:
        fields |= {"proposal": next(proposal_forms(proposal)).data}
        notice += f" The proposal is {proposal.status}."
    page = Page(DEFAULT_BUDGET, sections, "List them.", fields=fields, notices=[notice])
    page.add("memory", memory_forms(memory), 3 * _ITEM_TOKENS)
    for other in undone.others:
        section = "holding" if other.holds else other.status
        page.add(section, memory_forms(other, quotes=False), _ITEM_TOKENS)
    return _flattened(page.reply(), "memory", {"id": memory.id})


def conflict_reply(conflict: Conflict) -> Reply:
    page = Page(DEFAULT_BUDGET, {"conflict": "Settled"}, "")
    page.add("conflict", conflict_forms(conflict), 3 * _ITEM_TOKENS)
    return _flattened(page.reply(), "conflict", {"edge": {"id": conflict.relation.id}})


def relation_reply(relation: Relation) -> Reply:
    return Reply(json_shapes.relation_json(relation), wrap([lines.relation_line(relation)]))


def observation_reply(observation: Observation) -> Reply:
    repeated = observation.repeated_messages
    summary = f"Messages stored: {observation.stored_messages}."
    summary += f" Already known: {repeated}." if repeated else ""
    page = Page(
        DEFAULT_BUDGET,
        {
            "stored_nodes": "Remembered",
            "superseded": "Replaced; if wrongly, call update_node with restore",
            "challenged": "May have changed: if so, call store_node with supersedes",
            "conflicts": "In doubt: ask which holds, then call resolve_conflict",
            "proposals": "Waiting for a person, who pinned or approved what they would replace",
        },
        "They are stored; query_graph finds them.",
        fields={
            "project": observation.project,
            "stored_messages": observation.stored_messages,
            "repeated_messages": repeated,
        },
        notices=[summary, *observation.notices],
    )
    quotes = len(observation.stored) <= _QUOTED_UP_TO
    for proposal in observation.proposals:
        page.add("proposals", proposal_forms(proposal))
    for conflict in observation.conflicts[:_CONFLICTS_LISTED]:
        page.add("conflicts", conflict_forms(conflict), _ITEM_TOKENS)
    for memory in observation.superseded[:_REPLACED_LISTED]:
        page.add("superseded", memory_forms(memory, quotes=False), _ITEM_TOKENS)
    for memory in observation.challenged[:_CONFLICTS_LISTED]:
        page.add("challenged", memory_forms(memory, quotes=False), _ITEM_TOKENS)
    for memory in sorted(observation.stored, key=lambda each: not each.established):
        page.add("stored_nodes", memory_forms(memory, quotes=quotes), _ITEM_TOKENS)
    page.omitted += len(observation.conflicts[_CONFLICTS_LISTED:]) + len(
        observation.superseded[_REPLACED_LISTED:]
    )
    return page.reply()
