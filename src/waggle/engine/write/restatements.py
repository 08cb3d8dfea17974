"""Finds where the assistant repeated a memory while it held, so that those words end with it."""

from dataclasses import replace

from waggle.model.passages import IndexPartition, SearchFilter
from waggle.model.records import Evidence, Memory, Message
from waggle.stores.protocol import Transaction
from waggle.text.clauses import own_sentences
from waggle.text.gist import is_negated
from waggle.text.terms import content_terms

_FEWEST_TERMS, _MOST_TERMS = 2, 30
_MESSAGES_SEARCHED = 24
_SPARE_TERMS = 6


def _repeat_in(message: Message, old: Memory, terms: set[str], news: set[str]) -> Evidence | None:
    for start, end in own_sentences(message.text):
        quote = message.text[start:end]
        said = set(content_terms(quote))
        repeats = terms <= said and len(said) <= len(terms) + _SPARE_TERMS
        if repeats and said.isdisjoint(news) and is_negated(quote) == is_negated(old.content):
            place = (message.session_id, message.id, start, end)
            return Evidence(*place, quote, message.role, message.timestamp)
    return None


def with_restatements(tx: Transaction, old: Memory, new: Memory) -> Memory:
    """Adds its repeats to an ended memory's evidence, so that they are labelled as history."""
    terms = set(content_terms(old.content))
    if not old.valid_to or not _FEWEST_TERMS <= len(terms) <= _MOST_TERMS:
        return old
    partition = IndexPartition(old.project_id, "message")
    scope = SearchFilter(since=old.valid_from.timestamp(), until=old.valid_to.timestamp())
    hits = tx.keyword_candidates(partition, scope, dict.fromkeys(terms, 1.0), _MESSAGES_SEARCHED)
    keys = {
        each.owner
        for each in tx.passages_at(partition, hits.addresses[~hits.retired].tolist())
        if each.role == "assistant" and terms.issubset(each.terms.split())
    }.difference(each.message_key for each in (*old.evidence, *new.evidence))
    if not keys:
        return old
    news, messages = set(content_terms(new.content)) - terms, tx.messages(old.project_id, keys)
    repeats = (_repeat_in(messages[key], old, terms, news) for key in sorted(messages))
    return replace(old, evidence=(*old.evidence, *filter(None, repeats)))
