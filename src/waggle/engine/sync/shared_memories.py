"""The memories that may be written into a file of the repository, for people without Waggle."""

from typing import NamedTuple

from waggle.engine.core.document_source import SOURCE, is_from_a_document
from waggle.engine.core.engine import Engine
from waggle.engine.read.brief import worth
from waggle.engine.read.view import View, read_project
from waggle.engine.sync.left_out import left_out_ids
from waggle.model.records import Memory
from waggle.model.times import now
from waggle.repo.moves import tracked


class SharedMemories(NamedTuple):
    memories: list[Memory]
    """The weightiest first."""
    disputed: int
    """How many more are in an open conflict."""
    project_exists: bool


def shared_memories(engine: Engine, *, project: str = "") -> SharedMemories:
    """What is established for the whole team, and the decision records that git tracks.

    That leaves out what is personal, a branch's, kept out of the team folder or in a conflict,
    and the items of instruction and memory files.
    """

    def work(view: View) -> SharedMemories:
        tx, moment = view.without_branches(), now()
        stored = {each.id: each for each in tx.list_memories(view.project_id)}
        kept_out = left_out_ids(stored, tx.list_relations(view.project_id))
        sources = {str(m.metadata.get(SOURCE)) for m in stored.values() if "accepted" in m.tags}
        in_git = set(tracked(view.checkout, sources) if view.checkout and sources else ())

        def is_shared(memory: Memory) -> bool:
            if is_from_a_document(memory):
                return "accepted" in memory.tags and memory.metadata.get(SOURCE) in in_git
            return not (memory.personal or memory.branch or memory.id in kept_out)

        holding = [each for each in stored.values() if each.holds and each.established]
        shared = [each for each in holding if is_shared(each) and each.held_at(moment)]
        settled = [each for each in shared if each.status != "disputed"]
        settled.sort(key=lambda each: (worth(each), each.valid_from, each.id), reverse=True)
        return SharedMemories(settled, len(shared) - len(settled), view.choice.exists)

    return read_project(engine, project, work)
