"""A text is cut up and embedded once. The index and capture both work from that reading."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from waggle.embedding.base import Embedder, Embedding
from waggle.model.passages import Kind, Passage
from waggle.text.clauses import Clause, split_passages
from waggle.text.markers import without_markers
from waggle.text.terms import index_terms

logger = logging.getLogger(__name__)

_PASSAGES_EMBEDDED_AT_ONCE = 48
"""The rest of a very long text is found by keywords until the backfill reaches it."""


@dataclass(frozen=True, slots=True)
class EncodedPassage:
    clauses: Sequence[Clause]
    model: str
    embedding: Embedding | None


@dataclass(frozen=True, slots=True)
class EncodedText:
    text: str
    parts: Sequence[EncodedPassage]

    def passages(self, template: Passage) -> list[Passage]:
        """Makes index passages with the template's owner, time and speaker."""
        passages = []
        for part in self.parts:
            start, end = part.clauses[0].start, part.clauses[-1].end
            text = self.text[start:end]
            passage = template._replace(
                start=start,
                end=end,
                terms=" ".join(index_terms(text)),
                asks=any(self.text[each.end - 1] in "?？" for each in part.clauses if each.own),
            )
            passages.append(with_embedding(passage, part.model, part.embedding))
        return passages


def with_embedding(passage: Passage, model: str, embedding: Embedding | None) -> Passage:
    if embedding is None:
        return passage._replace(model=model, vector=b"", tokens=b"")
    vector, tokens = embedding.stored_vector(), embedding.tokens.tobytes()
    return passage._replace(model=model, vector=vector, tokens=tokens)


def embed_understood(
    model: Embedder, texts: Sequence[Sequence[str]]
) -> list[Embedding | None] | None:
    """Embeds texts. Gives `None` for each in an unknown language, or for all if it fails."""
    texts = [[without_markers(each) for each in pieces] for pieces in texts]
    understood = [model.understands(" ".join(pieces)) for pieces in texts]
    try:
        found = iter(model.embed([each for each, ok in zip(texts, understood, strict=True) if ok]))
    except Exception as error:  # Keywords still work, so no write or query may fail for this.
        logger.warning("The embedding model failed with %s.", type(error).__name__)
        return None
    return [next(found) if ok else None for ok in understood]


class TextEncoder:
    """Cuts up and embeds texts, and keeps the results, so that the model runs before a write."""

    def __init__(self, model: Embedder | None) -> None:
        self.model = model
        self._readings: dict[tuple[Kind, str], EncodedText] = {}

    def prepare(self, kind: Kind, texts: Iterable[str]) -> None:
        split = {
            text: split_passages(text, keep_injected=kind == "memory")
            for text in texts
            if (kind, text) not in self._readings
        }
        most = _PASSAGES_EMBEDDED_AT_ONCE if self.model else 0
        pieces = [
            [text[clause.start : clause.end] for clause in clauses]
            for text, passages in split.items()
            for clauses in passages[:most]
        ]
        embedded = embed_understood(self.model, pieces) if self.model and pieces else None
        name, most = (self.model.name, most) if self.model and embedded else ("", 0)
        embeddings = iter(embedded or ())
        for text, passages in split.items():
            parts = [EncodedPassage(clauses, name, next(embeddings)) for clauses in passages[:most]]
            parts += [EncodedPassage(clauses, "", None) for clauses in passages[most:]]
            self._readings[kind, text] = EncodedText(text, parts)

    def read(self, kind: Kind, text: str) -> EncodedText:
        self.prepare(kind, [text])
        return self._readings[kind, text]
