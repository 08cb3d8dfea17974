"""Erases memories of one project with all that holds their words, and accounts for what went."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from waggle.capture.compare.statements import WITHDRAWS_KEY
from waggle.engine.core import change_log
from waggle.engine.core.editor import Editor
from waggle.engine.core.lineage import describe, is_replacement, versions_of
from waggle.engine.write import transitions
from waggle.engine.write.erased_words import ErasedWords, reasons_of
from waggle.engine.write.handoffs import erase_handoffs
from waggle.engine.write.leftovers import LeftoverSearch, copies, replies_to
from waggle.engine.write.message_erasure import erase_messages, erase_words
from waggle.engine.write.standing import MERGED
from waggle.model.passages import IndexPartition
from waggle.model.records import (
    CHANGE_LOG,
    REWORDED_AS,
    Evidence,
    Memory,
    Message,
    Proposal,
    Relation,
)
from waggle.model.results import Erasure
from waggle.text.markers import ERASED, PERSONAL_MARKER
from waggle.text.spans import Span
from waggle.text.terms import fingerprint


def erase_record(editor: Editor, memory: Memory, *, with_project: bool = False) -> None:
    """Erases the memory and its index entries. Only its id stays."""
    editor.tx.erase_memory(memory)
    editor.reindex(IndexPartition(memory.project_id, "memory"), memory.id, [])
    editor.log(memory.project_id, "deleted", memory.id, memory.project_id if with_project else "")


def _says_the_same(other: Memory, memory: Memory, between: Relation) -> bool:
    """Whether `other` is only an earlier wording of `memory`."""
    if other.metadata.get(REWORDED_AS) == memory.id:
        return True
    respelled = fingerprint(other.content) == fingerprint(memory.content)
    replaced = is_replacement(between) and between.target_id == other.id
    return replaced and (respelled or MERGED in between.metadata)


class Eraser:
    def __init__(self, editor: Editor, project_id: str) -> None:
        self._editor, self._tx, self.project_id = editor, editor.tx, project_id
        self.words = ErasedWords()
        self.personal_keys: set[str] = set()
        """Of erased messages that have a twin with personal words."""
        self._memories: dict[str, Memory] = {}
        self._relations: dict[str, Relation] = {}
        self._proposals: dict[str, Proposal] = {}
        self._messages = 0
        self._blanked: set[str] = set()
        self._replies: set[str] = set()
        """To the messages that the memories came from."""
        self._released: set[str] = set()
        self._neighbours_in_line: set[str] = set()

    def messages(self, messages: Sequence[Message]) -> None:
        """Erases messages, with the memories that were drawn from them alone."""
        keys = {each.key for each in messages}
        self._replies |= replies_to(self._tx, self.project_id, keys)
        for message in messages:
            self.words.add(message.text, listed_only=True)

        def began_there(memory: Memory) -> bool:
            drawn = memory.origin in ("captured", "distilled")
            return drawn and any(each.message_key in keys for each in memory.evidence[:1])

        self._conversation(keys, lambda each: each.message_key in keys, began_there)

    def session(self, session_id: str) -> bool:
        """Erases a session, with what came only from it. Returns whether there was any."""

        def is_its(record: Evidence | Memory | Message) -> bool:
            return record.session_id == session_id

        keys = [each.key for each in self._tx.scan_messages(self.project_id) if is_its(each)]
        return self._conversation(keys, is_its, is_its)

    def _conversation(
        self,
        keys: Collection[str],
        is_gone: Callable[[Evidence], bool],
        began_there: Callable[[Memory], bool],
    ) -> bool:
        """Erases messages and their memories. One that was also said elsewhere stays."""
        going, found = [], bool(keys)
        for memory in self._tx.list_memories(self.project_id):
            kept = tuple(each for each in memory.evidence if not is_gone(each))
            again = next((each for each in kept if each.role == "user"), None)
            found = found or began_there(memory)
            if began_there(memory) and not again:
                going.append(memory.id)
            elif kept != memory.evidence or began_there(memory):
                home = again.session_id if again and began_there(memory) else memory.session_id
                self._editor.change(memory, replace(memory, evidence=kept, session_id=home))
        for proposal in self._tx.list_proposals(self.project_id):
            if any(map(is_gone, proposal.evidence)):
                self._proposal(proposal)
        stored = self._tx.messages(self.project_id, keys).values()
        self.personal_keys.update(m.key for m in stored if PERSONAL_MARKER.search(m.text))
        self._messages += erase_messages(self._editor, self.project_id, keys)
        self.memories(going)
        return found

    def proposal_with_words(self, proposal_id: str) -> None:
        if proposal := self._tx.proposal(proposal_id):
            self._proposal(proposal)
            self._editor.log(self.project_id, "deleted", proposal.id)
            self.words.add(proposal.proposed_content, [proposal.reason])
            # Once it is applied, those words are a memory's evidence.
            if proposal.status != "applied":
                self._quotes(proposal)

    def _proposal(self, proposal: Proposal) -> None:
        self._tx.delete_proposal(proposal.id)
        self._proposals[proposal.id] = proposal

    def _quotes(self, quoting: Memory | Proposal) -> None:
        spans: dict[str, list[Span]] = defaultdict(list)
        for each in quoting.evidence:
            spans[each.message_key].append((each.start, each.end))
        self._replies |= replies_to(self._tx, self.project_id, spans)
        for key, message in self._tx.messages(self.project_id, spans).items():
            erase_words(self._editor, message, spans[key])
            self._blanked.add(key)

    def memories(self, ids: Iterable[str]) -> None:
        """Erases memories with their earlier wordings. What each replaced holds again."""
        waiting = list(ids)
        for memory_id in waiting:
            if memory := self._tx.memories([memory_id]).get(memory_id):
                waiting += self.memory(memory)

    def memory(self, memory: Memory) -> list[str]:
        """Erases one memory. Returns the ids of its earlier wordings, which are still there."""
        self._memories[memory.id] = memory
        erase_record(self._editor, memory)
        for proposal in self._tx.list_proposals(self.project_id):
            if memory.id in (proposal.memory_id, proposal.result_memory_id):
                self._proposal(proposal)
        self._quotes(memory)
        return self._unlink(memory)

    def _unlink(self, memory: Memory) -> list[str]:
        editor, relations = self._editor, self._tx.relations_of([memory.id])
        for relation in relations:
            self._tx.delete_relation(relation.id)
            self._relations[relation.id] = relation
        neighbours = self._tx.memories({each.other_end(memory.id) for each in relations})
        for other in neighbours.values():
            # A retraction quotes what it withdrew.
            if other.metadata.get(WITHDRAWS_KEY) == memory.id:
                content = other.content.replace(memory.content, ERASED)
                editor.change(other, replace(other, content=content, label=""))
            transitions.refresh_status(editor, other.id)
        line = (each for each in relations if each.relationship == "updates")
        self._neighbours_in_line.update(each.other_end(memory.id) for each in line)
        chain = [each for each in relations if is_replacement(each)]
        earlier = [neighbours[each.target_id] for each in chain if each.source_id == memory.id]
        for later in (neighbours[each.source_id] for each in chain if each.target_id == memory.id):
            editor.relate_all(later, "updates", earlier, "The version between them was deleted.")
        for old in earlier if memory.holds else ():
            if transitions.release(editor, old.id, after=memory.id):
                self._released.add(old.id)
        pairs = ((neighbours[each.other_end(memory.id)], each) for each in relations)
        return [other.id for other, between in pairs if _says_the_same(other, memory, between)]

    def _drop_from_logs(self, memories: Sequence[Memory]) -> None:
        """Drops the change logs' notes of the relations and proposals that were erased."""
        gone = {*self._memories, *self._relations, *self._proposals}
        for memory in (each for each in memories if CHANGE_LOG in each.metadata):
            log = change_log.entries(memory)
            left = [
                replace(
                    entry,
                    altered={key: each for key, each in entry.altered.items() if key not in gone},
                    removed=tuple(
                        r for r in entry.removed if gone.isdisjoint((r.source_id, r.target_id))
                    ),
                    proposals={
                        key: each for key, each in entry.proposals.items() if key not in gone
                    },
                )
                for entry in log
            ]
            if left != log:
                self._editor.put_log(change_log.with_entries(memory, left))

    def take_words_of(self, other: "Eraser") -> None:
        """Has `finish` also search this project for the memories that another eraser erased."""
        for memory in other._memories.values():
            self.words.add(memory.content, reasons_of(memory))

    def finish(self, *, with_repeats: bool = True) -> Erasure:
        """Gives the account. `with_repeats` also erases the words' repeats, and lists the rest."""
        tx, erased = self._tx, self._memories
        for memory in erased.values() if with_repeats else ():
            self.words.add(memory.content, reasons_of(memory))
        if with_repeats:
            erase_handoffs(tx, self.project_id)
        sweep = LeftoverSearch(self._editor, self.project_id, self.words)
        for proposal in sweep.repeating_proposals():
            self._proposal(proposal)
        self._blanked |= sweep.erase_repeats(self._replies)
        self._drop_from_logs(tx.list_memories(self.project_id))

        def staying(ids: Collection[str]) -> tuple[Memory, ...]:
            found = tx.memories(ids).values()
            return tuple(describe(tx, sorted(found, key=lambda m: (m.valid_from, m.created_at))))

        relations = self._relations.values()
        resting = {r.source_id for r in relations if r.relationship == "depends_on"}
        versions = versions_of(tx, self._neighbours_in_line - erased.keys())
        return Erasure(
            memories=tuple(erased.values()),
            relations=tuple(relations),
            proposals=tuple(self._proposals.values()),
            messages=self._messages,
            blanked_messages=len(self._blanked),
            holding_again=tuple(each for each in staying(self._released) if each.holds),
            dependents=tuple(each for each in staying(resting) if each.holds),
            versions=staying(versions),
            left=(*copies(erased.values()), *sweep.mentions(but=versions)),
        )
