"""The reading half of the Python API. The hooks that only recall import no more than this."""

from waggle.engine.read import anchored, brief, handoff, inbox, overview, search
from waggle.engine.why_api import WhyWaggle


class ReadingWaggle(WhyWaggle):
    check = anchored.check
    search = search.search
    brief = brief.brief
    handoff = handoff.handoff
    inbox = inbox.inbox
    memories = overview.memories
    knows_more = overview.knows_more
    sharing_words = overview.sharing_words
    turns_to_distill = overview.turns_to_distill
    history = overview.history
    conflicts = overview.conflicts
    projects = overview.projects
    statistics = overview.statistics
