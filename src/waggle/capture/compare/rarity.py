"""How rare a term is in talk about software."""

import zlib
from collections.abc import Collection
from functools import lru_cache

from waggle.capture.models.network import load_weights

RARITY_BUCKETS = 1 << 16


@lru_cache(maxsize=20_000)
def bucket(term: str) -> int:
    return zlib.crc32(term.encode()) % RARITY_BUCKETS


def rarity_of(terms: Collection[str]) -> dict[str, float]:
    """Rates each term from 0, if every training message has it, to 1, if none does."""
    rarities = load_weights("judge")["rarities"]
    return {term: float(rarities[bucket(term)]) for term in terms}


def rarest_terms(terms: Collection[str], count: int) -> list[str]:
    rarity = rarity_of(terms)
    return sorted(rarity, key=lambda term: (-rarity[term], term))[:count]
