"""Picks a message's own clauses from its reading, for the tagger."""

import numpy as np

from waggle.capture.extract.wording import reads_as_document
from waggle.capture.models.network import DIMENSION, TRAINED_ON
from waggle.capture.models.tagger_inputs import Clauses
from waggle.embedding.encoder import EncodedText
from waggle.text.clauses import Clause
from waggle.text.terms import content_terms

_MOST_CLAUSES = 400
"""Plain statements and the reader of a batch see the rest too."""


def own_clauses(role: str, reading: EncodedText) -> Clauses:
    clauses: list[Clause] = []
    numbers, vectors = [], []
    speaks = role == "assistant" or (role == "user" and not reads_as_document(reading.text))
    for number, part in enumerate(reading.parts if speaks else ()):
        embedding = part.embedding if part.model == TRAINED_ON else None
        for at, clause in enumerate(part.clauses):
            if clause.own and len(clauses) < _MOST_CLAUSES:
                clauses.append(clause)
                numbers.append(number)
                known = embedding is not None and embedding.pieces[at].any()
                vectors.append(
                    np.concatenate([embedding.pieces[at], embedding.vector])
                    if embedding is not None and known
                    else np.zeros(2 * DIMENSION, np.float32)
                )
    return Clauses(
        role=role,
        text=reading.text,
        clauses=clauses,
        passage_numbers=numbers,
        terms=[frozenset(content_terms(reading.text[each.start : each.end])) for each in clauses],
        vectors=np.array(vectors, np.float32).reshape(-1, 2 * DIMENSION),
        has_pasted=any(not clause.own for part in reading.parts for clause in part.clauses),
    )
