"""The reading half of the Python API. The start hook imports no more than this."""

from waggle.engine.prompt_api import PromptWaggle
from waggle.engine.read import anchored, brief, handoff, inbox, overview, search


class ReadingWaggle(PromptWaggle):
    check = anchored.check
    search = search.search
    brief = brief.brief
    handoff = handoff.handoff
    inbox = inbox.inbox
    memories = overview.memories
    turns_to_distill = overview.turns_to_distill
    history = overview.history
    conflicts = overview.conflicts
    projects = overview.projects
    statistics = overview.statistics
