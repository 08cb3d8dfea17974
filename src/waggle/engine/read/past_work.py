"""Search's answers to "where did I leave off?" and "what did we try that failed?"."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from waggle.engine.core.lineage import label_messages
from waggle.engine.core.neighbours import neighbour
from waggle.engine.read import handoff
from waggle.engine.read.view import View
from waggle.model.handoff import Handoff
from waggle.model.passages import IndexPartition, Kind, Passage, SearchFilter
from waggle.model.records import Memory, Message
from waggle.model.results import Found, Result
from waggle.recall.dead_ends import CUE_TERMS, dead_end_strength, may_tell_of_dead_end
from waggle.recall.questions import asks_for_dead_ends, asks_for_handoff, subject_of
from waggle.recall.work_summary import sentences_of
from waggle.text.clauses import PASSAGE_CHARS, own_sentences
from waggle.text.gist import key_terms
from waggle.text.quoting import shorten
from waggle.text.terms import fingerprint, index_terms

_NO_DEAD_END = "Nothing plainly tells of a failed attempt. Search for the approach by its name."
_HANDOFFS = 2
_CANDIDATES = 500
_DROPPED = 3
"""As sure a dead end as the plainest wording."""
_SUBJECT_WEIGHT = 3.0
_NEAR_THE_BEST = 0.6
_TERMS_THAT_NAME_AN_ATTEMPT = 5
_REPLY_CHARS = 300


def _last_word_on(view: View, subject: Sequence[str]) -> Message | None:
    """The end of the latest turn among those that match the subject best."""
    partition = IndexPartition(view.project_id, "message")
    hits = view.tx.keyword_candidates(
        partition, SearchFilter(), dict.fromkeys(subject, 1.0), _CANDIDATES
    )
    best = hits.addresses[hits.scores >= _NEAR_THE_BEST * hits.scores.max(initial=0)]
    owners = {each.owner: each for each in view.tx.passages_at(partition, best.tolist())}
    found = view.tx.messages(view.project_id, owners).values()
    own = [each for each in found if handoff.is_callers(view, each)]
    last = max(own, key=lambda each: (each.timestamp, owners[each.key].address), default=None)
    if last is None or last.role != "user":
        return last
    reply = neighbour(view.tx, last, after=True)
    return (
        reply if reply and handoff.is_callers(view, reply) and reply.role == "assistant" else last
    )


def _last_turn(view: View, last: Message) -> list[Result]:
    """Its reply and prompt at more length, unless they tell of something since replaced."""
    messages = handoff.conversation_until(view, last)
    quotable = handoff.outdated_filter(view, messages)
    excerpts = [replace(m, text=shorten(m.text, PASSAGE_CHARS)) for m in reversed(messages[-2:])]
    return [
        Result(each, 1.0, via="the last conversation")
        for each in excerpts
        if all(quotable(each, sentence.text) for sentence in sentences_of(each.text))
        and not asks_for_handoff(each.text)
    ]


def _handoffs(view: View, subject: Sequence[str]) -> list[tuple[Handoff, Message]]:
    last = _last_word_on(view, subject) if subject else None
    if last and (found := handoff.handoff_at(view, last)):
        return [(found, last)]
    # The asker's own conversation may be the latest, so the one before it comes along.
    here = list(islice(handoff.latest_handoffs(view, handoff.branches_here(view)), _HANDOFFS))
    return here or list(islice(handoff.latest_handoffs(view, ()), _HANDOFFS))


def _candidates(
    view: View, kind: Kind, scope: SearchFilter, subject: Sequence[str]
) -> list[Passage]:
    partition = IndexPartition(view.project_id, kind)
    weights = dict.fromkeys(CUE_TERMS, 1.0) | dict.fromkeys(subject, _SUBJECT_WEIGHT)
    hits = view.tx.keyword_candidates(partition, scope, weights, _CANDIDATES)
    return view.tx.passages_at(partition, hits.addresses.tolist())


def _shared(text: str, subject: Collection[str]) -> int:
    return len(set(index_terms(text)).intersection(subject))


def _failed_memories(view: View, scope: SearchFilter, subject: Sequence[str]) -> Iterator[Result]:
    owners = {each.owner for each in _candidates(view, "memory", scope, subject)}
    for memory in view.memories(owners).values():
        text = shorten(f"{memory.content} {memory.reason}", 2 * PASSAGE_CHARS)
        strength, shared = dead_end_strength(text), _shared(text, subject)
        if strength and view.holds(memory) and (shared or not subject):
            # Someone chose to keep it, so it comes before what was only said.
            score = strength + 2 * memory.established + shared
            yield Result(memory, score, via="a dead end")


def _dropped_with_a_branch(view: View, subject: Sequence[str]) -> Iterator[Result]:
    for memory in view.list_memories(["superseded"], limit=_CANDIDATES):
        shared = _shared(shorten(memory.content, PASSAGE_CHARS), subject)
        # Where git cannot tell, the work may have landed.
        dropped = view.was_tried(memory) and memory.branch_state != "unknown"
        if dropped and (shared or not subject):
            yield Result(memory, _DROPPED + 2 * memory.established + shared, via="a dead end")


def _failed_messages(
    view: View, scope: SearchFilter, subject: Sequence[str]
) -> Iterator[list[Result]]:
    """Each alone, or after the reply that it answers if it says only that something failed."""
    passages = _candidates(view, "message", scope, subject)
    messages = view.tx.messages(view.project_id, {each.owner for each in passages})
    for passage in passages:
        message = messages[passage.owner]
        text = message.text[passage.start : passage.end]
        spans = own_sentences(text) if may_tell_of_dead_end(text) else []
        strengths = [dead_end_strength(text[start:end]) for start, end in spans]
        if max(strengths, default=0) < (1 if subject else 2):
            continue
        at = strengths.index(strength := max(strengths))
        # The sentence before may name the attempt, and the next one the cause.
        named = len(key_terms(text[slice(*spans[at])])) >= _TERMS_THAT_NAME_AN_ATTEMPT
        start, end = spans[at if named else max(0, at - 1)][0], spans[: at + 2][-1][1]
        told = [replace(message, text=text[start:end])]
        if not (named or at or passage.start) and message.role == "user":
            reply = neighbour(view.tx, message, after=False)
            told[:0] = [replace(reply, text=shorten(reply.text, _REPLY_CHARS))] if reply else []
        shared = _shared(" ".join(each.text for each in told), subject)
        if shared or not subject:
            yield [Result(each, strength + shared, via="a dead end") for each in told]


def _dead_ends(view: View, scope: SearchFilter, subject: Sequence[str], mode: str) -> list[Result]:
    def rank(group: Sequence[Result]) -> tuple[float, float]:
        record = group[-1].record
        said = record.valid_from if isinstance(record, Memory) else record.timestamp
        return group[-1].score, said.timestamp()

    memories = [] if mode == "verbatim" else list(_failed_memories(view, scope, subject))
    if mode != "verbatim" and not (scope.session_id or scope.agent_id):
        memories += _dropped_with_a_branch(view, subject)
    messages = [] if mode == "graph" else list(_failed_messages(view, scope, subject))
    groups = sorted([*([each] for each in memories), *messages], key=rank, reverse=True)
    return [each for group in groups for each in group]


def _shown(view: View, results: Sequence[Result]) -> list[Result]:
    records = [each.record for each in results]
    memories = iter(view.show(each for each in records if isinstance(each, Memory)))
    said = [each for each in records if isinstance(each, Message)]
    messages = iter(label_messages(view, view.project_id, said))
    shown: Iterator[Memory | Message] = (
        next(memories) if isinstance(each, Memory) else next(messages) for each in records
    )
    return [replace(each, record=record) for each, record in zip(results, shown, strict=True)]


def _first(view: View, ahead: Sequence[Result], found: Found, limit: int, narrow: bool) -> Found:
    """Messages that only share the question's own words are no answer, unless it is `narrow`."""

    def words(record: Memory | Message) -> str:
        return record.id if isinstance(record, Memory) else fingerprint(record.text)

    def key(record: Memory | Message) -> str:
        return record.id if isinstance(record, Memory) else record.key

    rest = [r for r in found.results if narrow or (isinstance(r.record, Memory) and r.strong)]
    seen: set[str] = set()
    results = []
    for each in (*ahead, *rest):
        if seen.isdisjoint(marks := (key(each.record), words(each.record))):
            results.append(each)
            seen.update(marks)
    shown = _shown(view, results[:limit])
    return replace(found, results=tuple(shown), omitted=len(results[limit:]))


def looking_back(
    view: View, question: str, found: Found, scope: SearchFilter, mode: str, limit: int
) -> Found:
    """Puts the answer first if the question is one of the two. `found` is what its words match."""
    if asks_for_dead_ends(question):
        subject = subject_of(question)
        ahead = _dead_ends(view, scope, subject, mode)
        notices = found.notices if ahead else (*found.notices, _NO_DEAD_END)
        return _first(view, ahead, replace(found, notices=notices), limit, bool(subject))
    wanted = mode != "graph" and scope == SearchFilter()
    if not (wanted and asks_for_handoff(question)):
        return found
    subject = subject_of(question)
    if not (latest := _handoffs(view, subject)):
        return found
    found = _first(view, _last_turn(view, latest[0][1]), found, limit, bool(subject))
    return replace(found, handoffs=tuple(each for each, _ in latest))
