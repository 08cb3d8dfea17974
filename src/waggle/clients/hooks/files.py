"""The hook that runs as the agent opens or edits a file."""

from waggle.clients.hooks.backlog import Engines
from waggle.clients.hooks.event import Event
from waggle.clients.hooks.state import State
from waggle.replies.budget import Page, memory_forms

FILE_TOKENS = 600
FILE_MEMORIES = 5


def for_files(engines: Engines, state: State, event: Event, paths: list[str]) -> str:
    """The decisions behind these files that the conversation has not seen, or nothing."""
    session = event.session_id
    # A team's server reads no checkout, and a file that was looked up once needs no second look.
    fresh = (
        []
        if engines.settings.url
        else [p for p in paths if f"file:{p}" not in state.shown(session)]
    )
    if not fresh:
        return ""
    reasons, shown = engines.open(event.folder).why(fresh, strict=False), state.shown(session)
    waiting = [each for each in reasons.memories if each.id not in shown]
    marks = [*(each.id for each in waiting[:FILE_MEMORIES]), *(f"file:{each}" for each in fresh)]
    unseen = state.claim(session, marks)
    memories = [each for each in waiting if each.id in unseen]
    if not memories:
        return ""
    more = "Call build_context with files."
    page = Page(FILE_TOKENS, {"memories": "Decisions behind this file"}, more, text_only=True)
    page.omitted = len(waiting[FILE_MEMORIES:])
    share = page.room // len(memories)
    for memory in memories:
        page.add("memories", memory_forms(memory, quotes=False), share)
    return page.reply().text
