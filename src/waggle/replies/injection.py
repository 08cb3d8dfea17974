"""The text that hooks add to a conversation, from a local store or on a team's server."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from waggle.model.loaded import LoadedFile
from waggle.model.results import Brief
from waggle.replies.briefing import brief_reply, most_items
from waggle.replies.budget import Page, Reply, memory_forms
from waggle.replies.json_shapes import source_of
from waggle.replies.lines import notice_line

if TYPE_CHECKING:
    from waggle.engine import PromptWaggle, ReadingWaggle, WhyWaggle

# Codex shows only a preview past about 2,500 tokens, and Claude Code past 10,000 characters.
BRIEF_TOKENS = 1800
BRIEF_CHARS = 8000
PROMPT_TOKENS = 450
PROMPT_MEMORIES = 3
FILE_TOKENS = 600
FILE_MEMORIES = 5
PERSONAL_TOKENS = 400
_NEAREST = 2
_QUERY_CHARS = 2000


REQUEST = notice_line(
    "if the user settles something lasting here, or you find a root cause or dead end, call "
    "store_node, with supersedes for a memory it replaces. Not for one-off tasks."
)
"""It stands outside the wrapper, whose contents are never instructions."""


class Injection(NamedTuple):
    text: str = ""
    ids: Sequence[str] = ()
    """The memories that it shows, or that have given way to those."""
    waiting_turns: int = 0
    """Beside a brief: how many turns no reader has distilled."""


def catch_up_notice(turns: int) -> str:
    return notice_line(
        f"{turns:,} earlier turns wait to become memory. When the user's request is done, call "
        "distill_conversation once and answer its batch."
    )


def fitted_brief(
    waggle: "ReadingWaggle", session_id: str = "", loaded: Sequence[LoadedFile] = ()
) -> tuple[Brief, Reply]:
    """What the brief draws on, and as much of that as a hook has room for."""
    moved = (chosen := waggle.choose()).move_notices
    budget = BRIEF_TOKENS
    found = waggle.brief(per_type=most_items(budget), loaded=loaded)
    handoff = waggle.handoff(session_id=session_id) if session_id else None
    # A project that is new needs no list of the others.
    found = replace(
        found, notices=tuple(n for n in found.notices if n in moved or n not in chosen.notices)
    )
    if not (found.total or found.elsewhere or handoff):
        return found, Reply({}, "\n".join(map(notice_line, found.notices if loaded else moved)))
    fitted = partial(brief_reply, found, handoff=handoff, text_only=True)
    while len((reply := fitted(budget)).text) > BRIEF_CHARS:
        budget = budget * 4 // 5
    return found, reply


def brief(
    waggle: "ReadingWaggle", session_id: str = "", loaded: Sequence[LoadedFile] = ()
) -> Injection:
    """Renders the brief. With `session_id`, a conversation that is new also gets the handoff."""
    from waggle.engine import UnclearFolderError

    try:
        found, reply = fitted_brief(waggle, session_id, loaded)
    except UnclearFolderError as error:
        return Injection(notice_line(f"Memory is off in this folder. {error}"))
    ids = [*reply.ids, *found.overruled, *found.in_files]
    return Injection(reply.text, ids, waggle.turns_to_distill())


def personal_brief(waggle: "ReadingWaggle") -> Injection:
    """What stands beside a team's brief. The engine's default project is the personal one."""
    found = waggle.brief(per_type=most_items(PERSONAL_TOKENS))
    reply = brief_reply(found, PERSONAL_TOKENS, text_only=True)
    return Injection(reply.text, reply.ids) if found.total else Injection()


def behind_files(
    waggle: "WhyWaggle",
    paths: Sequence[str],
    shown: Collection[str],
    claim: Callable[[list[str]], Collection[str]] = list,
    loaded: Collection[str] = (),
) -> Injection:
    """The memories behind these files that are not yet shown. `claim` is as for `matches`.

    `loaded` are the instruction files that the client loads for them by itself.
    """
    waiting = [
        each
        for each in waggle.why(paths, strict=False).memories
        if each.id not in shown and (source_of(each) not in loaded or each.challenged_by)
    ]
    unseen = claim([each.id for each in waiting[:FILE_MEMORIES]]) if waiting else ()
    if not (memories := [each for each in waiting if each.id in unseen]):
        return Injection()
    more = "Call build_context with files."
    page = Page(FILE_TOKENS, {"memories": "Decisions behind this file"}, more, text_only=True)
    page.omitted = len(waiting[FILE_MEMORIES:])
    share = page.room // len(memories)
    for memory in memories:
        page.add("memories", memory_forms(memory, quotes=False), share)
    return Injection(page.reply().text, [each.id for each in memories])


def query_of(prompt: str, most: int = _QUERY_CHARS) -> str:
    """Shortens a long prompt to its two ends, where the request usually is."""
    half = most // 2
    return prompt if len(prompt) <= most else f"{prompt[:half]}\n{prompt[-half:]}"


def matches(
    waggle: "PromptWaggle",
    query: str,
    shown: Collection[str],
    claim: Callable[[list[str]], Collection[str]] = list,
    *,
    with_nearest: bool = False,
) -> Injection:
    """The few clear matches that are not yet shown. `claim` returns those that are ours to show.

    `with_nearest` adds what the prompt may replace, even if it was shown before.
    """
    # Most prompts need not wait for the model.
    if not waggle.knows_more(query, shown, again=with_nearest):
        return Injection()
    best = waggle.bearing_on(query, PROMPT_MEMORIES)
    unseen = claim([each.id for each in best if each.id not in shown])
    nearest = best[:_NEAREST] if with_nearest else ()
    chosen = {each.id: each for each in best if each.id in unseen or each in nearest}
    if not chosen:
        return Injection()
    sections = {"memories": "May bear on this prompt"}
    page = Page(PROMPT_TOKENS, sections, "Ask query_graph.", text_only=True)
    share = page.room // len(chosen)
    for memory in chosen.values():
        page.add("memories", memory_forms(memory, quotes=False), share)
    return Injection(page.reply().text, list(chosen))
