"""The reads that the start hook needs, and their kin. It imports neither search nor NumPy."""

from waggle.engine.prompt_api import PromptWaggle
from waggle.engine.read import anchored, brief, handoff, overview


class ReadingWaggle(PromptWaggle):
    check = anchored.check
    brief = brief.brief
    handoff = handoff.handoff
    memories = overview.memories
    turns_to_distill = overview.turns_to_distill
    history = overview.history
    conflicts = overview.conflicts
    projects = overview.projects
    statistics = overview.statistics
