"""The reading half of the Python API. The hooks that only recall import no more than this."""

from waggle.engine.read import anchored, brief, for_prompt, handoff, inbox, overview, search
from waggle.engine.why_api import WhyWaggle


class ReadingWaggle(WhyWaggle):
    check = anchored.check
    search = search.search
    brief = brief.brief
    handoff = handoff.handoff
    inbox = inbox.inbox
    memories = overview.memories
    knows_more = for_prompt.knows_more
    bearing_on = for_prompt.bearing_on
    turns_to_distill = overview.turns_to_distill
    history = overview.history
    conflicts = overview.conflicts
    projects = overview.projects
    statistics = overview.statistics
