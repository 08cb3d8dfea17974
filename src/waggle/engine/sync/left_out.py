"""Memories that a person keeps out of the team folder for good."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.engine import Engine
from waggle.model.errors import InvalidInputError
from waggle.model.records import REWORDED_AS, SHARED_AS, Memory, Relation

LEFT_OUT = "left_out"
"""In a memory's metadata."""


def with_unshared_versions(
    ids: Iterable[str], memories: Mapping[str, Memory], relations: Iterable[Relation]
) -> set[str]:
    """These, and their earlier and later versions that have no file, which say nearly the same."""
    if not (line := list(ids)):
        return set()
    pairs = [(r.source_id, r.target_id) for r in relations if r.relationship == "updates"]
    pairs += [(m.id, str(m.metadata.get(REWORDED_AS))) for m in memories.values() if not m.holds]
    neighbours = defaultdict(list)
    for one, other in (each for each in pairs if each[1] in memories):
        neighbours[one].append(other)
        neighbours[other].append(one)
    found = set(line)
    for memory_id in line:
        more = {e for e in neighbours[memory_id] if SHARED_AS not in memories[e].metadata} - found
        found |= more
        line += more
    return found


def left_out_ids(memories: Mapping[str, Memory], relations: Iterable[Relation]) -> set[str]:
    marked = (each.id for each in memories.values() if LEFT_OUT in each.metadata)
    return with_unshared_versions(marked, memories, relations)


def let_in(editor: Editor, project_id: str, ids: Collection[str]) -> None:
    """Lets these memories be shared again, with their other versions."""
    memories = {each.id: each for each in editor.tx.list_memories(project_id)}
    for each in with_unshared_versions(ids, memories, editor.tx.list_relations(project_id)):
        if LEFT_OUT in (memory := memories[each]).metadata:
            metadata = {key: value for key, value in memory.metadata.items() if key != LEFT_OUT}
            editor.change(memory, replace(memory, metadata=metadata))
            editor.log(project_id, "let_in", memory.id)


def choose_shared(
    engine: Engine,
    project_id: str,
    *,
    leave_out: Collection[str] = (),
    share: Collection[str] = (),
    files: Mapping[str, str],
) -> None:
    """Marks memories to be left out, and unmarks others. `files` has the folder's paths by id."""
    if both := set(leave_out).intersection(share):
        raise InvalidInputError(f"{min(both)} cannot be both shared and left out. Give it once.")

    def work(editor: Editor) -> None:
        for memory in (require_memory(editor.tx, each) for each in (*leave_out, *share)):
            if memory.project_id != project_id:
                raise InvalidInputError(f"The memory {memory.id} belongs to another project.")
        if share:
            let_in(editor, project_id, share)
        for memory in (require_memory(editor.tx, each) for each in leave_out):
            if memory.id in files:
                raise InvalidInputError(
                    f"{memory.id} is already in the team folder. If you have not committed "
                    f"{files[memory.id]}, remove it and run this again. Otherwise dismiss or "
                    "forget the memory, which takes it back for everyone."
                )
            metadata = {key: value for key, value in memory.metadata.items() if key != SHARED_AS}
            editor.change(memory, replace(memory, metadata=metadata | {LEFT_OUT: True}))
            editor.log(project_id, "left_out", memory.id)

    engine.edit(work)
