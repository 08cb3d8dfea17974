"""Finds the words of a message that a memory in other words was drawn from."""

from waggle.capture.compare.rarity import rarity_of
from waggle.model.records import Evidence, Message
from waggle.text.clauses import own_sentences
from waggle.text.gist import key_terms

QUOTE_CHARS = 400


def quoted_from(message: Message, content: str) -> Evidence:
    """The sentence that shares most with `content`, or else the message's first."""
    rarity = rarity_of(key_terms(content))

    def shared(span: tuple[int, int]) -> float:
        return sum(rarity.get(term, 0.0) for term in set(key_terms(message.text[slice(*span)])))

    start, end = max(own_sentences(message.text) or [(0, len(message.text))], key=shared)
    end = min(end, start + QUOTE_CHARS)
    place = (message.session_id, message.id, start, end)
    return Evidence(*place, message.text[start:end], message.role, message.timestamp)
