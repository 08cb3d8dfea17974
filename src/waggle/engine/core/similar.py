"""Finds the memories that a new one may replace, or rest on."""

from collections.abc import Callable, Collection, Sequence

from waggle.capture.compare.rarity import rarest_terms, rarity_of
from waggle.capture.compare.statements import Statement, statement
from waggle.embedding.base import stored_vectors
from waggle.engine.core.editor import Editor, memory_text
from waggle.engine.core.lineage import overlaps
from waggle.model.passages import IndexPartition, Passage, SearchFilter
from waggle.model.records import Memory
from waggle.stores.protocol import Transaction
from waggle.stores.reads import Hits
from waggle.text.gist import key_terms
from waggle.text.terms import content_terms

NEAREST = 5
_MOST_OF_OTHER_PATHS = 200
_MOST_TERMS = 14
_MOST_CHARS = 2000
_CLOSE_COSINE = 0.45
_CLOSE_SHARE_OF_TERMS = 0.34


def _by_keywords(
    tx: Transaction, partition: IndexPartition, scope: SearchFilter, text: str, count: int
) -> Hits:
    terms = dict.fromkeys(rarest_terms(content_terms(text[:_MOST_CHARS]), _MOST_TERMS), 1.0)
    return tx.keyword_candidates(partition, scope, terms, count)


def worded_like(tx: Transaction, project_id: str, text: str, count: int = NEAREST) -> set[str]:
    """Ids of the memories that hold and share most words with the text."""
    partition = IndexPartition(project_id, "memory")
    hits = _by_keywords(tx, partition, SearchFilter(), text, count)
    return {
        each.owner for each in tx.passages_at(partition, hits.addresses[~hits.retired].tolist())
    }


def _best(
    tx: Transaction, partition: IndexPartition, hits: Hits, fits: Callable[[str], bool]
) -> dict[int, float]:
    holding = ~hits.retired
    scores = dict(zip(hits.addresses[holding].tolist(), hits.scores[holding].tolist(), strict=True))
    if len(scores) > NEAREST:
        scores = {
            p.address: scores[p.address] for p in tx.passages_at(partition, scores) if fits(p.owner)
        }
    return dict(sorted(scores.items(), key=lambda each: -each[1])[:NEAREST])


def nearest(
    tx: Transaction, memory: Memory, own: Sequence[Passage], scope: SearchFilter
) -> dict[str, float]:
    """Ids of the closest memories that the scope does not count as retired, each with a cosine.

    They have this memory's paths, however many other packages have its words.
    """
    partition, paths = (
        IndexPartition(memory.project_id, "memory"),
        tx.applied_paths(memory.project_id),
    )
    spare = _MOST_OF_OTHER_PATHS if memory.applies_to else min(len(paths), _MOST_OF_OTHER_PATHS)

    def fits(memory_id: str) -> bool:
        return paths.get(memory_id, ()) == memory.applies_to

    cosines: dict[int, float] = {}
    if own and own[0].vector:
        vector = stored_vectors([own[0].vector], len(own[0].vector))[0]
        hits = tx.vector_candidates(partition, scope, own[0].model, vector, NEAREST + spare)
        cosines = _best(tx, partition, hits, fits)
    hits = _by_keywords(tx, partition, scope, memory_text(memory), NEAREST + spare)
    cosines = dict.fromkeys(_best(tx, partition, hits, fits), 0.0) | cosines
    found: dict[str, float] = {}
    for passage in tx.passages_at(partition, cosines):
        found[passage.owner] = max(found.get(passage.owner, -1.0), cosines[passage.address])
    return {key: cosine for key, cosine in found.items() if key != memory.id and fits(key)}


def close_memories(editor: Editor, memory: Memory, count: int) -> list[Memory]:
    """Memories that hold and are near enough for the caller to be asked about them."""
    cosines = nearest(editor.tx, memory, editor.memory_passages(memory), SearchFilter())
    terms = set(content_terms(memory.content[:_MOST_CHARS]))
    closeness = {}
    for other in editor.tx.memories(cosines).values():
        theirs = set(content_terms(other.content[:_MOST_CHARS]))
        shared = len(terms & theirs) / max(1, min(len(terms), len(theirs)))
        if cosines[other.id] >= _CLOSE_COSINE or shared >= _CLOSE_SHARE_OF_TERMS:
            closeness[other.id] = (cosines[other.id] + shared, other)
    return [other for _, other in sorted(closeness.values(), key=lambda each: -each[0])[:count]]


def quoted_passages(tx: Transaction, memories: Collection[Memory]) -> dict[str, list[Passage]]:
    """For each memory, the passages of its first messages that it quotes from."""
    keys = {
        memory.id: list(dict.fromkeys(e.message_key for e in memory.evidence))[:4]
        for memory in memories
    }
    project_id = next(iter(memories)).project_id if memories else ""
    by_message: dict[str, list[Passage]] = {}
    for passage in tx.passages_of(
        IndexPartition(project_id, "message"), {k for each in keys.values() for k in each}
    ):
        by_message.setdefault(passage.owner, []).append(passage)
    return {
        memory.id: [
            p for key in keys[memory.id] for p in by_message.get(key, ()) if overlaps(memory, p)
        ]
        for memory in memories
    }


def statements(tx: Transaction, memories: Collection[Memory]) -> list[Statement]:
    if not memories:
        return []
    partition = IndexPartition(next(iter(memories)).project_id, "memory")
    own, talk = (
        tx.passages_of(partition, [each.id for each in memories]),
        quoted_passages(tx, memories),
    )
    return [
        statement(each, [p for p in own if p.owner == each.id], talk[each.id]) for each in memories
    ]


def shared_share(one: str, other: str) -> float:
    """The share of the shorter text's terms that the other has too, by their rarity."""
    ours, theirs = rarity_of(key_terms(one)), rarity_of(key_terms(other))
    shared = sum(ours[term] for term in ours.keys() & theirs.keys())
    return shared / max(min(sum(ours.values()), sum(theirs.values())), 1.0)
