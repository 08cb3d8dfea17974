"""Searches the replica's copy of a shelf, which the first search reads in.

The protocol documents each method. Neo4j's full-text and vector indexes took several times as long,
and know neither a search's filter nor a transaction's own writes.
"""

from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from waggle.model.passages import IndexPartition, SearchFilter
from waggle.stores.neo4j.passages import Neo4jPassages, listed
from waggle.stores.neo4j.shelf_cache import Searched, ShelfCache
from waggle.stores.reads import Hits, TermCounts

_PAGE_ROWS = 5000
_PAGE = (
    "CALL (code) { MATCH (p:Passage {shelf: code}) USING INDEX p:Passage(shelf, address)"
    " WHERE p.address > $after RETURN p ORDER BY p.shelf, p.address LIMIT $limit }"
    f" {listed(Searched._fields)}"
)


class Neo4jSearch(Neo4jPassages):
    def _page(self, shelf: IndexPartition, after: int) -> list[Searched]:
        ((rows,),) = self._on(shelf, _PAGE, after=after, limit=_PAGE_ROWS)
        return sorted(map(Searched._make, rows))

    def _read_in(self, shelf: IndexPartition, model: str = "", dimension: int = 0) -> ShelfCache:
        """Without a model, it takes the vectors of whichever read the first passages."""
        page = self._page(shelf, -1)
        if not model and (read := next((each for each in page if each.vector), None)):
            model, dimension = read.model, len(read.vector)
        cache = ShelfCache(model, dimension)
        cache.take(page)
        while len(page) == _PAGE_ROWS:
            cache.take(page := self._page(shelf, page[-1].address))
        self._db.replica.shelves[shelf] = cache
        return cache

    def term_counts(self, shelf: IndexPartition, terms: Collection[str]) -> TermCounts:
        cache = self._held(shelf) or self._read_in(shelf)
        return cache.catalog.term_counts(terms, cache.instances)

    def keyword_candidates(
        self, shelf: IndexPartition, scope: SearchFilter, terms: Mapping[str, float], limit: int
    ) -> Hits:
        cache = self._held(shelf) or self._read_in(shelf)
        return cache.catalog.matching(terms, cache.instances, scope, limit)

    def vector_candidates(
        self,
        shelf: IndexPartition,
        scope: SearchFilter,
        model: str,
        vector: NDArray[np.float32],
        limit: int,
    ) -> Hits:
        cache = self._held(shelf)
        if not cache or (cache.catalog.model, cache.dimension) != (model, len(vector)):
            cache = self._read_in(shelf, model, len(vector))
        return cache.catalog.nearest(vector, scope, limit)
