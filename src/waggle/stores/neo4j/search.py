"""Candidates from Neo4j's full-text and vector search. The protocol documents each method.

Asked within a transaction, Neo4j's full-text search indexes all of its writes anew each time. So
it is asked about committed passages only, and the transaction's own are added here.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waggle.model.passages import IndexPartition, SearchFilter
from waggle.stores.neo4j.cypher import Cypher
from waggle.stores.neo4j.passages import AT_ADDRESSES, INDEXED_FROM, RETIRED, Neo4jPassages
from waggle.stores.reads import RETIRED_SHARE, Hits, TermCounts, bm25_weight

# Both kinds of index rank roughly, so more is fetched than wanted and then scored exactly.
_SURPLUS = 2
_LEAST_FETCHED = 40
_MOST_TERMS = 500
"""Lucene refuses a query of more than 1,024 clauses."""
_IN_SCOPE = (
    "p.said_at >= $since AND p.said_at <= $until"
    " AND ($session = '' OR p.session_id = $session) AND ($agent = '' OR p.agent_id = $agent)"
)
_HIT = "p.address, p.retired_at <= $retired_by, p.speaker"
_ON_SHELF = "MATCH (p:Passage {shelf: $shelf}) USING INDEX p:Passage(shelf, said_at)"
_NEAR = (
    "CALL () { CALL db.index.vector.queryNodes('waggle_' + $property, $fetched, $vector)"
    f" YIELD node AS p RETURN p UNION {AT_ADDRESSES} RETURN p }} WITH p"
)


def _escaped(keyword: str) -> str:
    return re.sub(r"(\W)", r"\\\1", keyword)


def _bounds(scope: SearchFilter) -> dict[str, Any]:
    return {
        "since": scope.since,
        "until": scope.until,
        "retired_by": scope.retired_by,
        "session": scope.session_id,
        "agent": scope.agent_id,
    }


def _best(rows: Sequence[Sequence[Any]], scores: NDArray[np.float32], limit: int) -> Hits:
    addresses = np.array([row[0] for row in rows], np.int64)
    retired = np.array([row[1] for row in rows], np.bool_)
    order = np.lexsort((-addresses, -scores))
    kept = np.concatenate(
        [order[~retired[order]][:limit], order[retired[order]][: limit // RETIRED_SHARE + 1]]
    )
    return Hits(addresses[kept], scores[kept], retired[kept], [rows[at][2] for at in kept])


class Neo4jSearch(Neo4jPassages):
    def __init__(self, cypher: Cypher) -> None:
        super().__init__(cypher)
        self._holding: defaultdict[IndexPartition, dict[str, int]] = defaultdict(dict)
        self._indexed: dict[IndexPartition, int] = {}
        """How many passages, of every tenant, share a shelf's full-text index."""
        self.wanted_indexes: dict[str, tuple[str, int]] = {}
        """The vector properties that have outgrown exact search: their shelf and dimension."""

    def term_counts(self, shelf: IndexPartition, terms: Collection[str]) -> TermCounts:
        state, known = self._state(shelf), self._holding[shelf]
        if state.passages and (unknown := sorted(set(terms).difference(known))):
            ((self._indexed[shelf], counts),) = self._db.committed(
                f"MATCH (p:{shelf.kind.title()}Passage) WITH count(p) AS indexed"
                " UNWIND $keywords AS keyword CALL (keyword) {"
                " CALL db.index.fulltext.queryNodes($index, keyword) YIELD node"
                " RETURN count(*) AS holding }"
                " WITH indexed, collect(holding) AS counts RETURN [indexed, counts]",
                index=f"waggle_{shelf.kind}_keywords",
                keywords=[_escaped(f"{state.code}:{term}") for term in unknown],
            )
            known.update(zip(unknown, counts, strict=True))
        more = self._changes[shelf].holding
        holding = {term: known[term] + more[term] if state.passages else 0 for term in terms}
        return TermCounts(state.passages, state.total_length, state.last_said_at, holding)

    def keyword_candidates(
        self, shelf: IndexPartition, scope: SearchFilter, terms: Mapping[str, float], limit: int
    ) -> Hits:
        state, counts = self._state(shelf), self.term_counts(shelf, terms)
        weights = {
            term: factor * counts.rarity(term)
            for term, factor in terms.items()
            if factor > 0 and counts.holding[term]
        }
        committed = {term: weights[term] for term in weights if self._holding[shelf][term]}
        rows = self._holding_any(shelf, scope, committed, counts, limit) if committed else []
        rows = [[*row[:3], state.terms(row[3])] for row in rows] + [
            [each.address, each.retired_at <= scope.retired_by, each.speaker, each.terms]
            for each in self._changes[shelf].written.values()
            if scope.admits(each) and not weights.keys().isdisjoint(each.terms.split(" "))
        ]
        # Lucene's scores rest on all tenants' passages, and these on the shelf's alone.
        found = [Counter(row[3].split(" ")) for row in rows]
        occurrences = np.array([[each[term] for each in found] for term in weights], np.float32)
        lengths = np.array([each.total() for each in found], np.float32)
        relative = lengths * np.float32(counts.passages / max(counts.total_length, 1))
        parts = bm25_weight(occurrences.reshape(len(weights), len(rows)), relative)
        return _best(rows, np.array(list(weights.values()), np.float32) @ parts, limit)

    def _holding_any(
        self,
        shelf: IndexPartition,
        scope: SearchFilter,
        weights: Mapping[str, float],
        counts: TermCounts,
        limit: int,
    ) -> list[list[Any]]:
        code = self._state(shelf).code
        # Each boost divides out the rarity that Lucene reckons over the whole index.
        everywhere = counts._replace(passages=max(self._indexed[shelf], *counts.holding.values()))
        query = " ".join(
            f"{_escaped(f'{code}:{term}')}^{weights[term] / everywhere.rarity(term):.6f}"
            for term in sorted(weights, key=lambda term: -weights[term])[:_MOST_TERMS]
        )
        fetched = max(_SURPLUS * limit, _LEAST_FETCHED)
        searches = [{"query": query, "retired": False, "limit": fetched}]
        if scope.retired_by > -math.inf:
            retired = f"+{_escaped(code + RETIRED)}^0 +({query})"
            searches.append({"query": retired, "retired": True, "limit": fetched // RETIRED_SHARE})
        # The hits stream best first, so the scope holds before the limit is taken.
        statement = " UNION ALL ".join(
            f"CALL db.index.fulltext.queryNodes($index, $searches[{at}].query) YIELD node AS p"
            f" WHERE {_IN_SCOPE} AND (p.retired_at <= $retired_by) = $searches[{at}].retired"
            " AND NOT p.address IN $outdated"
            f" WITH p LIMIT $searches[{at}].limit RETURN collect([{_HIT}, p.keywords]) AS hits"
            for at in range(len(searches))
        )
        groups = self._db.committed(
            statement,
            index=f"waggle_{shelf.kind}_keywords",
            searches=searches,
            outdated=list(self._changes[shelf].outdated),
            **_bounds(scope),
        )
        return [row for group in groups for row in group]

    def vector_candidates(
        self,
        shelf: IndexPartition,
        scope: SearchFilter,
        model: str,
        vector: NDArray[np.float32],
        limit: int,
    ) -> Hits:
        state = self._state(shelf)
        name = state.vector_property(model, len(vector))

        def nearest(source: str, **values: Any) -> list[list[Any]]:
            groups = self._db.column(
                f"{source} WHERE {_IN_SCOPE}"
                " WITH p, vector.similarity.cosine(p[$property], $vector) AS score"
                f" WHERE score IS NOT NULL WITH [{_HIT}, score] AS hit ORDER BY hit[3] DESC"
                " WITH hit[1] AS retired, collect(hit) AS hits RETURN hits[..$limit]",
                shelf=state.code,
                property=name,
                vector=vector.tolist(),
                limit=limit,
                **_bounds(scope),
                **values,
            )
            return [row for group in groups for row in group]

        rows: list[list[Any]] = []
        if state.passages and vector.any():
            if name in state.vector_indexes:
                # The index does not see what this transaction wrote.
                own = list(self._changes[shelf].written)
                fetched = max(2 * _SURPLUS * limit, 4 * _LEAST_FETCHED)
                rows = nearest(_NEAR, fetched=fetched, addresses=own)
            elif state.passages >= INDEXED_FROM:
                self.wanted_indexes[name] = (state.code, len(vector))
            # The index knows no scope: where too few of its hits pass, all are compared.
            if sum(not row[1] for row in rows) < limit:
                rows = nearest(_ON_SHELF)
        # Neo4j scales a cosine to run from 0 to 1.
        return _best(rows, np.array([2 * row[3] - 1 for row in rows], np.float32), limit)
