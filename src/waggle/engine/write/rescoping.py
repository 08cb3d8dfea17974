"""Makes a project's memory personal, or a personal one a project's. It keeps its id and history."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from waggle.capture import thresholds
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.lineage import versions_of
from waggle.engine.core.projects import personal_project
from waggle.engine.core.similar import shared_share
from waggle.engine.write import standing, transitions
from waggle.engine.write.leftovers import replies_to
from waggle.engine.write.personal_words import (
    echo_spans,
    echo_test,
    located,
    put_back,
    set_apart,
)
from waggle.model.errors import StateError
from waggle.model.records import (
    MOVED_FROM,
    NOT_PERSONAL,
    PERSONAL,
    REWORDED_AS,
    SHARED_AS,
    Evidence,
    Memory,
    Message,
    new_id,
)
from waggle.model.scope import OVERRULES, may_overlap, overruled_ids
from waggle.stores.protocol import Transaction
from waggle.text.spans import Span


def _with_history(tx: Transaction, memory: Memory) -> list[Memory]:
    """It, its earlier versions, and the guesses that they put in other words."""
    ids = versions_of(tx, [memory.id])
    related = tx.memories({end for r in tx.relations_of(ids) for end in (r.source_id, r.target_id)})
    earlier = (m for m in related.values() if m.id in ids or m.metadata.get(REWORDED_AS) in ids)
    return [memory, *(each for each in earlier if not each.holds and each.id != memory.id)]


def _set_words_apart(editor: Editor, memories: Sequence[Memory], source: str) -> dict[str, Message]:
    """Returns the personal twins of the messages that they quote."""
    tx = editor.tx
    spans: dict[str, list[Span]] = defaultdict(list)
    for each in (e for memory in memories for e in memory.evidence if e.start < e.end):
        spans[each.message_key].append((each.start, each.end))
    for key, reply in tx.messages(source, replies_to(tx, source, spans)).items():
        spans[key] += echo_spans(reply.text, (each.content for each in memories))
    messages = tx.messages(source, [key for key, found in spans.items() if found])
    return {key: set_apart(editor, message, spans[key]) for key, message in messages.items()}


def _put_words_back(editor: Editor, memories: Sequence[Memory], home: str) -> dict[str, Message]:
    """Returns the project's messages that they quote."""
    tx, echoes = editor.tx, echo_test(each.content for each in memories)
    evidence = [each for memory in memories for each in memory.evidence if each.quote]
    keys = {each.message_key for each in evidence}
    for message in tx.messages(home, keys | replies_to(tx, home, keys)).values():

        def wanted(piece: str, role: str = message.role) -> bool:
            return any(e.quote in piece for e in evidence) or (role != "user" and echoes(piece))

        put_back(editor, message, wanted)
    return tx.messages(home, keys)


def _evidence_in(messages: dict[str, Message], memory: Memory) -> tuple[Evidence, ...]:
    found = (located(e, m) for e in memory.evidence if (m := messages.get(e.message_key)))
    return tuple(filter(None, found))


def _move(editor: Editor, memories: Sequence[Memory], destination: str) -> None:
    """Relations and proposals among them go along, and those to what stays behind end."""
    tx, source, ids = editor.tx, memories[0].project_id, {each.id for each in memories}
    for relation in tx.relations_of(ids):
        if {relation.source_id, relation.target_id} <= ids:
            tx.delete_relation(relation.id)
            tx.put_relation(replace(relation, project_id=destination))
        else:
            editor.delete_relation(relation.id)
            for end in (relation.source_id, relation.target_id):
                transitions.refresh_status(editor, end)
    for proposal in (each for each in tx.list_proposals(source) if each.memory_id in ids):
        tx.delete_proposal(proposal.id)
        tx.put_proposal(replace(proposal, project_id=destination, evidence=()))
    if destination == PERSONAL:
        messages = _set_words_apart(editor, memories, source)
    else:
        messages = _put_words_back(editor, memories, destination)
    for memory in memories:
        stored = require_memory(tx, memory.id)
        moved = replace(
            stored,
            project_id=destination,
            evidence=_evidence_in(messages, memory),
            metadata={**stored.metadata, MOVED_FROM: source},
        )
        if destination == PERSONAL:
            moved = replace(moved, anchors=(), applies_to=(), branch="")
        editor.change(stored, moved)
        editor.log(destination, "moved", memory.id)


def _copy(editor: Editor, memory: Memory) -> Memory:
    new = Memory(
        *(new_id("m"), PERSONAL, memory.node_type, memory.content, "stated"),
        *(editor.now, editor.now),
        label=memory.label,
        reason=memory.reason,
        tags=memory.tags,
    )
    with editor.recording("edited", new.id):
        return editor.add(new)


def make_personal(editor: Editor, memory: Memory) -> Memory:
    """Makes a memory personal. What the team or a document has too stays, and is copied."""
    personal_project(editor.tx)
    line = _with_history(editor.tx, memory)
    same = editor.tx.memories_worded(PERSONAL, memory.content)
    known = next((each for each in same if each.holds and each.established), None)
    if any(SHARED_AS in each.metadata or "source" in each.metadata for each in line):
        return known or _copy(editor, memory)
    with editor.recording("moved", memory.id):
        _move(editor, line, PERSONAL)
        standing.vouch_for(editor, memory.id)
    if known:
        with editor.recording("merged", memory.id):
            standing.give_way(editor, memory.id, known.id)
    return require_memory(editor.tx, (known or memory).id)


def give_to_project(editor: Editor, memory: Memory, project_id: str) -> Memory:
    with editor.recording("moved", memory.id):
        _move(editor, _with_history(editor.tx, memory), project_id)
    return require_memory(editor.tx, memory.id)


def decline_promotion(editor: Editor, memory: Memory) -> Memory:
    """Notes that the person wants it to stay the project's, so that review stops offering it."""
    with editor.recording("edited", memory.id):
        return editor.change(
            memory, replace(memory, metadata={**memory.metadata, NOT_PERSONAL: True})
        )


def move_back(editor: Editor, memory: Memory) -> Memory:
    """The first step of undoing a move."""
    home = str(memory.metadata.get(MOVED_FROM)) if memory.personal else PERSONAL
    if all(each.id != home for each in editor.tx.projects()):
        raise StateError(
            f"The project that {memory.id} came from is not here. In the project that is to have "
            "it, correct it with --no-personal."
        )
    return give_to_project(editor, memory, home)


def move_guesses(editor: Editor, content: str, memories: Sequence[Memory]) -> list[Memory]:
    """Takes what capture made of a personal memory's words out of a project, and returns it."""
    moved = []
    for guess in memories:
        alike = shared_share(guess.content, content) >= thresholds.SAME_CLAIM_IN_A_TURN
        if alike and guess.is_guess and guess.holds and SHARED_AS not in guess.metadata:
            personal_project(editor.tx)
            # What it had replaced is the project's own rule, which wins.
            standing.demote(editor, guess.id, "It was meant for all projects.")
            _move(editor, [require_memory(editor.tx, guess.id)], PERSONAL)
            moved.append(require_memory(editor.tx, guess.id))
    return moved


def take_guesses(editor: Editor, personal: Memory, guesses: Sequence[Memory]) -> Memory:
    """Moves guesses out of their project, to give way to the personal memory."""
    for guess in move_guesses(editor, personal.content, guesses):
        personal = require_memory(editor.tx, personal.id)
        evidence = tuple(dict.fromkeys((*personal.evidence, *guess.evidence)))
        editor.change(personal, replace(personal, evidence=evidence))
        standing.give_way(editor, guess.id, personal.id)
    return require_memory(editor.tx, personal.id)


def overrule(editor: Editor, memory_id: str, named: Sequence[Memory]) -> None:
    """Has a project's memory take the place of the personal ones among `named`, there only."""
    memory = require_memory(editor.tx, memory_id)
    ids = sorted({*overruled_ids(memory), *(each.id for each in named if each.personal)})
    if not memory.personal and ids != overruled_ids(memory):
        editor.change(memory, replace(memory, metadata={**memory.metadata, OVERRULES: ids}))


def end_doubts_across_paths(editor: Editor, memory: Memory) -> None:
    """Closes its conflicts and challenges with memories that now hold elsewhere."""
    for relation in editor.tx.relations_of([memory.id]):
        if relation.is_open_conflict or relation.is_open_challenge:
            other = require_memory(editor.tx, relation.other_end(memory.id))
            if not may_overlap(memory.applies_to, other.applies_to):
                transitions.close(editor, relation, "They hold for different paths.")
