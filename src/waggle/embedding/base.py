"""What every embedding model gives, and the compact forms that are stored.

The engine imports this, and the file hook has no time for NumPy, so that is imported at its use.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float32]"

# Below this, the number of NumPy calls costs more than their work.
_FEW_PAIRS = 600


def unit(vectors: Floats) -> Floats:
    import numpy as np

    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return np.asarray(vectors / np.maximum(lengths, 1e-9), dtype=np.float32)


def sign_bits(tokens: Floats) -> NDArray[np.uint64]:
    """Packs vectors as one bit a dimension, padded to whole machine words."""
    import numpy as np

    packed = np.packbits(tokens > 0, axis=-1)
    if missing := -packed.shape[-1] % 8:
        packed = np.pad(packed, ((0, 0), (0, missing)))
    return packed.view(np.uint64)


def token_similarities(some: NDArray[np.uint64], others: NDArray[np.uint64]) -> Floats:
    """The share of agreeing bits for each pair of tokens, scaled to run from -1 to 1."""
    import numpy as np

    if len(some) * len(others) < _FEW_PAIRS:
        differing = np.bitwise_count(some[:, None] ^ others).sum(axis=2, dtype=np.uint16)
    else:
        differing = np.zeros((len(some), len(others)), dtype=np.uint16)
        for ours, theirs in zip(some.T, np.ascontiguousarray(others.T), strict=True):
            differing += np.bitwise_count(ours[:, None] ^ theirs)
    return np.asarray(1 - differing * np.float32(2 / (64 * some.shape[1])), dtype=np.float32)


def stored_vectors(blobs: Sequence[bytes], dimension: int) -> Floats:
    """Unit vectors from their stored form, and zeros for the empty ones."""
    import numpy as np

    joined = b"".join([blob or bytes(dimension) for blob in blobs])
    return unit(np.frombuffer(joined, np.int8).reshape(-1, dimension).astype(np.float32))


def stored_tokens(blob: bytes, dimension: int) -> NDArray[np.uint64]:
    import numpy as np

    return np.frombuffer(blob, np.uint64).reshape(-1, -(-dimension // 64))


@dataclass(frozen=True, slots=True)
class Embedding:
    """One forward pass over a text that was given in pieces, such as clauses or words."""

    vector: Floats
    pieces: Floats
    """The mean of each piece's token vectors."""
    tokens: NDArray[np.uint64]
    """The sign bits of each token that is neither punctuation nor a stop word."""
    token_pieces: NDArray[np.intp]
    """The piece that each of those tokens is in."""
    fragmentation: float = 1.0
    """Tokens per word. It is high when the model knows none of them."""

    def stored_vector(self) -> bytes:
        import numpy as np

        scale = 127 / max(float(np.abs(self.vector).max()), 1e-9)
        return bytes(np.rint(self.vector * scale).astype(np.int8))


class Embedder(Protocol):
    name: str
    """Stored with every vector. Vectors with different names are never compared."""
    dimension: int

    def understands(self, text: str) -> bool: ...

    def embed(self, texts: Sequence[Sequence[str]]) -> list[Embedding]: ...
