"""A stand-in that needs no download. Texts are close only when they share terms."""

import hashlib
from collections.abc import Sequence

from waggle.embedding.base import Embedding, sign_bits, unit
from waggle.text.terms import content_terms

DETERMINISTIC = "deterministic"


class DeterministicEmbedder:
    name = DETERMINISTIC
    dimension = 512

    def understands(self, text: str) -> bool:
        return True

    def embed(self, texts: Sequence[Sequence[str]]) -> list[Embedding]:
        return [self._embed(pieces) for pieces in texts]

    def _embed(self, pieces: Sequence[str]) -> Embedding:
        import numpy as np

        terms = [content_terms(piece) for piece in pieces]
        digests = b"".join(
            hashlib.blake2b(term.encode()).digest() for each in terms for term in each
        )
        bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, self.dimension)
        tokens = bits.astype(np.float32) * 2 - 1
        token_pieces = np.repeat(np.arange(len(pieces)), [len(each) for each in terms])
        sums = (np.arange(len(pieces))[:, None] == token_pieces).astype(np.float32) @ tokens
        return Embedding(unit(sums.sum(axis=0)), unit(sums), sign_bits(tokens), token_pieces)
