"""Searches a project for the words of erased memories: erases repeats, and lists the rest."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from waggle.engine.core.editor import Editor, memory_text
from waggle.engine.write.erased_words import ErasedWords, matching, reasons_of
from waggle.engine.write.message_erasure import blanked, erase_words
from waggle.model.passages import IndexPartition, Kind, SearchFilter
from waggle.model.records import CHANGE_LOG, SHARED_AS, Memory, Message, Proposal
from waggle.model.results import Leftover
from waggle.stores.protocol import Transaction
from waggle.text.quoting import TAG

PASSAGES_SEARCHED = 1000
"""For each sentence of an erased memory, the passages that share most words with it."""
_MESSAGES_OF_A_REPLY = 20
_RECALLED = re.compile(rf"{TAG}|\[[a-z]+ m-[0-9a-f]{{6}}")


def replies_to(tx: Transaction, project_id: str, keys: Collection[str]) -> set[str]:
    """The keys of what answered these messages, and of those that are answers themselves."""
    partition, found = IndexPartition(project_id, "message"), set[str]()
    for _ in range(_MESSAGES_OF_A_REPLY):
        last = {each.owner: each for each in tx.passages_of(partition, keys)} if keys else {}
        found.update(key for key, each in last.items() if each.role != "user")
        following = tx.passages_at(partition, [each.address + 1 for each in last.values()])
        if not (keys := {each.owner for each in following if each.role != "user"} - found):
            break
    return found


def _texts(proposal: Proposal) -> str:
    said = (proposal.proposed_content, proposal.approved_content)
    return "\n".join((*said, proposal.reason, proposal.review_note))


class LeftoverSearch:
    """One search for erased words. It runs once the memories themselves are gone."""

    def __init__(self, editor: Editor, project_id: str, words: ErasedWords) -> None:
        self._editor, self._tx, self._project_id, self._words = editor, editor.tx, project_id, words
        for memory in self._memories():
            words.spare(f"{memory.content}\n{memory.reason}")

    def _owners(self, kind: Kind) -> set[str]:
        partition, addresses = IndexPartition(self._project_id, kind), set[int]()
        for terms in {each.terms for each in self._words.phrases}:
            weights = dict.fromkeys(terms, 1.0)
            hits = self._tx.keyword_candidates(
                partition, SearchFilter(), weights, PASSAGES_SEARCHED
            )
            addresses.update(hits.addresses.tolist())
        return {each.owner for each in self._tx.passages_at(partition, addresses)}

    @cached_property
    def _memory_ids(self) -> set[str]:
        if not self._words.phrases:
            return set()
        # The index has neither dismissed memories nor earlier reasons.
        listed = self._tx.list_memories(self._project_id)
        unindexed = {m.id for m in listed if m.status == "dismissed" or CHANGE_LOG in m.metadata}
        return self._owners("memory") | unindexed

    @cached_property
    def _quoting_keys(self) -> set[str]:
        """Messages that quote Waggle's own replies, which the index leaves out."""
        messages = self._tx.scan_messages(self._project_id) if self._words.phrases else ()
        return {each.key for each in messages if _RECALLED.search(each.text)}

    def _memories(self) -> list[Memory]:
        return list(self._tx.memories(self._memory_ids).values())

    def _messages(self, more: Collection[str] = ()) -> list[Message]:
        keys = {*self._owners("message"), *self._quoting_keys, *more}
        return list(self._tx.messages(self._project_id, keys).values())

    def repeating_proposals(self) -> list[Proposal]:
        proposals = self._tx.list_proposals(self._project_id) if self._words.phrases else []
        return [each for each in proposals if matching(each.proposed_content, self._words.repeats)]

    def erase_repeats(self, replies: Collection[str]) -> set[str]:
        """Erases repeats that no other memory quotes. Returns the changed messages' keys."""
        tx, words, changed = self._tx, self._words, set[str]()
        if not words.phrases:
            return changed
        for message in self._messages(replies):
            spans = matching(
                message.text, words.echoes if message.key in replies else words.repeats
            )
            citing = tx.memories_citing(self._project_id, [message.key]) if spans else []
            quoted = [e for each in citing for e in each.evidence if e.message_key == message.key]
            if spans := [
                s for s in spans if not any(e.start < s[1] and s[0] < e.end for e in quoted)
            ]:
                erase_words(self._editor, message, spans)
                changed.add(message.key)
        for relation in tx.list_relations(self._project_id):
            why, note = (
                blanked(each, matching(each, words.gives_away)) if each else each
                for each in (relation.why, relation.resolution_note)
            )
            if (why, note) != (relation.why, relation.resolution_note):
                tx.put_relation(replace(relation, why=why, resolution_note=note))
        return changed

    def mentions(self, but: Collection[str]) -> list[Leftover]:
        """What may still give the words away, the likeliest first."""
        if not self._words.phrases:
            return []
        places = [
            *(
                Leftover("memory", each.id, "\n".join((memory_text(each), *reasons_of(each))))
                for each in self._memories()
                if each.id not in but
            ),
            *(Leftover("message", f"{m.session_id}/{m.id}", m.text) for m in self._messages()),
            *(
                Leftover("proposal", p.id, _texts(p))
                for p in self._tx.list_proposals(self._project_id)
            ),
        ]
        scored = sorted(
            ((self._words.closest(each.text), each) for each in places),
            key=lambda pair: (-pair[0][0], pair[1].id),
        )
        return [replace(each, text=sentence) for (likeness, sentence), each in scored if likeness]


def copies(erased: Iterable[Memory]) -> Iterator[Leftover]:
    """Files that have the words, which erasing does not change."""
    for memory in erased:
        if SHARED_AS in memory.metadata:
            yield Leftover("team_file", memory.id)
        elif isinstance(source := memory.metadata.get("source"), str) and source:
            yield Leftover("document", source)
