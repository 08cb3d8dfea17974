"""Finds the sentences in which a reply repeats a personal memory, so that they do not leave.

Every brief shows personal memory, so any reply may quote it. The store keeps the reply whole.
"""

from collections.abc import Iterable

from waggle.engine.write.erased_words import ErasedWords, matching, reasons_of
from waggle.engine.write.message_erasure import rewritten
from waggle.model.records import Memory
from waggle.text.gist import key_terms
from waggle.text.markers import personal_marker
from waggle.text.spans import merged_spans
from waggle.text.terms import fingerprint


class PersonalRepeats:
    def __init__(self, personal: Iterable[Memory], shared: Iterable[Memory] = ()) -> None:
        """A rule that one of `shared` has in the same words is the project's too, and stays."""
        told = {fingerprint(each.content) for each in shared}
        self._words = ErasedWords()
        for memory in personal:
            # One word, such as a tool's name, is in many a reply that repeats no rule.
            if len(set(key_terms(memory.content))) > 1 and fingerprint(memory.content) not in told:
                self._words.add(memory.content, reasons_of(memory))
        self._claims = [p.text for p in self._words.phrases if p.is_claim and len(p.terms) > 1]

    def _repeats(self, sentence: str) -> bool:
        words = fingerprint(sentence)
        return any(each in words for each in self._claims) or self._words.repeats(sentence)

    def hidden(self, reply: str) -> str:
        """The reply with a marker for each such sentence."""
        spans = merged_spans(matching(reply, self._repeats)) if self._claims else ()
        return rewritten(reply, {span: personal_marker(reply[slice(*span)]) for span in spans})
