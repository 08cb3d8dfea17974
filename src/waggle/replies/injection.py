"""The text that hooks add to a conversation, from a local store or on a team's server."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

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


class Injection(NamedTuple):
    text: str = ""
    ids: Sequence[str] = ()
    """The memories that it shows."""


def brief(waggle: "Waggle") -> Injection:
    budget = BRIEF_TOKENS
    found = waggle.brief(per_type=most_items(budget))
    if not found.total:
        return Injection()
    while len((reply := brief_reply(found, budget, text_only=True)).text) > BRIEF_CHARS:
        budget = budget * 4 // 5
    held = (each.id for memories in found.memories.values() for each in memories)
    return Injection(reply.text, [each for each in held if f" {each} · " in reply.text])


def query_of(prompt: str) -> str:
    """A long prompt has its request before or after what was pasted."""
    half = _QUERY_CHARS // 2
    return prompt if len(prompt) <= _QUERY_CHARS else f"{prompt[:half]}\n{prompt[-half:]}"


def matches(
    waggle: "Waggle",
    query: str,
    shown: Collection[str],
    claim: Callable[[list[str]], Collection[str]] = list,
) -> Injection:
    """The few clear matches that are not yet shown. `claim` returns those that are ours to show."""
    # Where the brief held everything, there is no need to load the model.
    if all(each.id in shown for each in waggle.memories(limit=len(shown) + 1)):
        return Injection()
    results = waggle.search(query, mode="graph", limit=_CANDIDATES, max_depth=0).results
    strong = [each.record for each in results if each.strong and isinstance(each.record, Memory)]
    best = strong[:PROMPT_MEMORIES]
    unseen = claim([each.id for each in best if each.id not in shown])
    if not unseen:
        return Injection()
    sections = {"memories": "May bear on this prompt"}
    page = Page(PROMPT_TOKENS, sections, "Ask query_graph.", text_only=True)
    share = page.room // len(unseen)
    for memory in best:
        if memory.id in unseen:
            page.add("memories", memory_forms(memory, quotes=False), share)
    return Injection(page.reply().text, list(unseen))
