"""The Python API. `docs/python-api.md` describes it."""

from waggle.engine.admin import reindex
from waggle.engine.core.engine import Engine
from waggle.engine.observe import messages
from waggle.engine.read import code, overview, search
from waggle.engine.write import confirm, forget, memories, proposals, relations


class Waggle(Engine):
    """A project memory. Every method raises a `WaggleError` that names the cause of a failure."""

    observe = messages.observe
    remember = memories.remember
    update = memories.update
    forget = forget.forget
    link = relations.link
    unlink = relations.unlink
    resolve = relations.resolve
    restore = relations.restore

    propose = proposals.propose
    review = proposals.review
    apply = proposals.apply

    why = code.why
    check = code.check
    confirm = confirm.confirm

    search = search.search
    brief = overview.brief
    memories = overview.memories
    history = overview.history
    conflicts = overview.conflicts
    projects = overview.projects
    statistics = overview.statistics
    reindex = reindex.reindex
