"""The text that hooks add to a conversation."""

import hashlib
from typing import TYPE_CHECKING

from waggle.clients.hooks.state import State
from waggle.model.records import Memory
from waggle.replies.briefing import brief_reply, most_items
from waggle.replies.budget import Page, memory_forms

if TYPE_CHECKING:
    from waggle.engine.api import Waggle

# Codex shows only a preview past about 2,500 tokens, and Claude Code past 10,000 characters.
BRIEF_TOKENS = 1800
BRIEF_CHARS = 8000
PROMPT_TOKENS = 450
PROMPT_MEMORIES = 3
_CANDIDATES = 8
_QUERY_CHARS = 2000


def brief(waggle: "Waggle", state: State, session: str, occasion: str) -> str:
    budget = BRIEF_TOKENS
    found = waggle.brief(per_type=most_items(budget))
    while len((reply := brief_reply(found, budget, text_only=True)).text) > BRIEF_CHARS:
        budget = budget * 4 // 5
    mark = hashlib.sha256(f"{occasion} {reply.text}".encode()).hexdigest()
    if not state.claim_brief(session, mark) or not found.total:
        return ""
    held = (each.id for memories in found.memories.values() for each in memories)
    state.claim(session, [each for each in held if f" {each} · " in reply.text])
    return reply.text


def for_prompt(waggle: "Waggle", state: State, session: str, prompt: str) -> str:
    """The few clear matches that this conversation has not seen, or nothing."""
    shown = state.shown(session)
    # Where the brief held everything, there is no need to load the model.
    if all(each.id in shown for each in waggle.memories(limit=len(shown) + 1)):
        return ""
    half = _QUERY_CHARS // 2
    # A long prompt has its request before or after what was pasted.
    query = prompt if len(prompt) <= _QUERY_CHARS else f"{prompt[:half]}\n{prompt[-half:]}"
    results = waggle.search(query, mode="graph", limit=_CANDIDATES, max_depth=0).results
    matches = [each.record for each in results if each.strong and isinstance(each.record, Memory)]
    best = matches[:PROMPT_MEMORIES]
    unseen = state.claim(session, [each.id for each in best])
    if not unseen:
        return ""
    sections = {"memories": "May bear on this prompt"}
    page = Page(PROMPT_TOKENS, sections, "Ask query_graph.", text_only=True)
    share = page.room // len(unseen)
    for memory in best:
        if memory.id in unseen:
            page.add("memories", memory_forms(memory, quotes=False), share)
    return page.reply().text
