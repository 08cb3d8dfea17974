"""Tells where the words of an erased memory were said again.

Erasing cannot be undone, so it takes only what plainly repeats them. What may do so is listed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from waggle.capture.compare.rarity import rarity_of
from waggle.engine.core import change_log
from waggle.model.records import Memory
from waggle.text.clauses import split_passages
from waggle.text.gist import is_negated, key_terms
from waggle.text.spans import Span
from waggle.text.terms import fingerprint

_RARE = 0.85
"""A term this rare, such as a name, gives the subject away by itself."""
_MOSTLY = 0.6
_SENTENCES_OF_A_TEXT = 50
_FEWEST_TERMS_OF_A_REASON = 3


def sentences(text: str) -> list[Span]:
    """Finds a text's sentences, also those that were pasted or that a program injected."""
    found: list[Span] = []
    for clause in (each for group in split_passages(text, keep_injected=True) for each in group):
        continues = found and not clause.opens_sentence
        found.append((found.pop()[0] if continues else clause.start, clause.end))
    return found


def reasons_of(memory: Memory) -> list[str]:
    """Its reason, and each that it had before."""
    earlier = (each.before.get("reason", "") for each in change_log.changes(memory))
    return list(dict.fromkeys(filter(None, (memory.reason, *earlier))))


class Phrase(NamedTuple):
    """One sentence of a memory or of its reason."""

    text: str
    terms: frozenset[str]
    context: frozenset[str]
    """The terms of the whole memory."""
    is_claim: bool


def _phrases(text: str, context: frozenset[str], *, is_claim: bool) -> Iterator[Phrase]:
    for start, end in sentences(text)[:_SENTENCES_OF_A_TEXT]:
        if terms := frozenset(key_terms(text[start:end])):
            yield Phrase(fingerprint(text[start:end]), terms, context | terms, is_claim)


class ErasedWords:
    def __init__(self) -> None:
        self.phrases: list[Phrase] = []
        self._by_term: dict[str, list[Phrase]] = defaultdict(list)
        self._rarity: dict[str, float] = {}
        self._erasable: set[Phrase] = set()
        self._still_used: set[str] = set()

    def add(self, claim: str, reasons: Iterable[str] = (), *, listed_only: bool = False) -> None:
        """Notes erased words. `listed_only` is for a message, whose sentences may be anyone's."""
        reasons = list(reasons)
        context = frozenset(term for text in (claim, *reasons) for term in key_terms(text))
        found = [*_phrases(claim, context, is_claim=True)]
        found += [each for text in reasons for each in _phrases(text, context, is_claim=False)]
        for phrase in found:
            self.phrases.append(phrase)
            if not listed_only:
                self._erasable.add(phrase)
            self._rarity |= rarity_of(phrase.terms)
            for term in phrase.terms:
                self._by_term[term].append(phrase)

    def spare(self, text: str) -> None:
        """Spares what a memory that stays also says: a message may be about that one."""
        terms = set(key_terms(text))
        self._still_used |= terms & self._rarity.keys()
        self._erasable -= {each for each in self._near(terms) if each.terms <= terms}

    def _near(self, terms: set[str]) -> set[Phrase]:
        return {each for term in terms for each in self._by_term.get(term, ())}

    def _rare(self, terms: Iterable[str]) -> set[str]:
        return {each for each in terms if self._rarity.get(each, 0) >= _RARE}

    def _share(self, phrase: Phrase, terms: set[str]) -> float:
        shared = phrase.terms & terms
        if len(shared) < min(2, len(phrase.terms)):
            return 0.0
        whole = sum(self._rarity[each] for each in phrase.terms)
        return sum(self._rarity[each] for each in shared) / whole if whole else 0.0

    def repeats(self, sentence: str) -> bool:
        """Whether it has all the words of a phrase, and little else."""
        terms = set(key_terms(sentence))

        def is_repeat(phrase: Phrase) -> bool:
            telling = len(phrase.terms) >= _FEWEST_TERMS_OF_A_REASON
            if not (phrase.terms <= terms and (telling or phrase.is_claim)):
                return False
            spare = len(phrase.terms) if self._rare(phrase.terms) else len(phrase.terms) // 2
            return (telling and phrase.text in fingerprint(sentence)) or (
                len(terms - phrase.context) <= spare
                and is_negated(sentence) == is_negated(phrase.text)
            )

        return any(map(is_repeat, self._near(terms) & self._erasable))

    def gives_away(self, sentence: str) -> bool:
        """Whether it has all the words of a phrase, or a rare one that no other memory has."""
        terms = set(key_terms(sentence))
        whole = (each for each in self._near(terms) & self._erasable if each.terms <= terms)
        return bool(self._rare(terms) - self._still_used) or any(len(p.terms) > 1 for p in whole)

    def echoes(self, sentence: str) -> bool:
        """Whether a reply to the memory's own message repeats it. Half of the words suffice."""
        terms = set(key_terms(sentence))
        halves = (
            2 * len(each.terms & terms) >= max(4, len(each.terms)) for each in self._near(terms)
        )
        return any(halves) or self.repeats(sentence) or self.gives_away(sentence)

    def likeness(self, sentence: str) -> float:
        """Scores above zero if it may give the words away, and higher the more it has."""
        terms = set(key_terms(sentence))
        share = max((self._share(each, terms) for each in self._near(terms)), default=0.0)
        return share + 1 if self._rare(terms) else share * (share >= _MOSTLY)

    def closest(self, text: str) -> tuple[float, str]:
        """The sentence that is most like them, with its `likeness`."""
        found = (text[start:end] for start, end in sentences(text))
        return max(((self.likeness(each), each) for each in found), default=(0.0, ""))


def matching(text: str, test: Callable[[str], bool]) -> list[Span]:
    return [(start, end) for start, end in sentences(text) if test(text[start:end])]
