"""Writing and reading passages. The protocol documents each method.

Each shelf has a short code. Every keyword carries it, and so does the name of the property that
holds a vector. That keeps Neo4j's searches inside one tenant's project from their first step.
"""

import hashlib
import math
import secrets
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from waggle.model.batches import batches
from waggle.model.passages import POSITION_BITS, IndexPartition, Kind, Passage
from waggle.stores.neo4j.cypher import Cypher

RETIRED = "!retired"
"""After a shelf's code, the keyword of every passage that has a `retired_at`."""
INDEXED_FROM = 2000
"""A shelf of this many passages gets a vector index. A smaller one is compared exactly."""

_SHELF = "(s:Shelf {tenant: $tenant, project_id: $project, kind: kind})"
_SHELF_COLUMNS = "s.code, s.passages, s.total_length, s.last_said_at, s.vector_indexes"
_OLD = "[p.address, p.keywords] AS old"
_SPECIAL = {"terms": "p.keywords", "vector": "p[p.vector_property]"}
_PASSAGE = f"[{', '.join(_SPECIAL.get(name, f'p.{name}') for name in Passage._fields)}]"
AT_ADDRESSES = "UNWIND $addresses AS address MATCH (p:Passage {shelf: $shelf, address: address})"


@dataclass
class ShelfState:
    code: str = ""
    passages: int = 0
    total_length: int = 0
    last_said_at: float = 0.0
    vector_indexes: Sequence[str] = ()
    """The vector properties whose index is ready."""

    def vector_property(self, model: str, dimension: int) -> str:
        digest = hashlib.blake2b(f"{model} {dimension}".encode(), digest_size=4).hexdigest()
        return f"vector_{self.code}_{digest}"

    def keywords(self, passage: Passage) -> str:
        shelved = [f"{self.code}:{term}" for term in passage.terms.split(" ") if term]
        return " ".join(shelved + [self.code + RETIRED] * (passage.retired_at < math.inf))

    def terms(self, keywords: str) -> str:
        shelved = f" {keywords}".removesuffix(f" {self.code}{RETIRED}")
        return shelved.replace(f" {self.code}:", " ")[1:]

    def properties(self, passage: Passage) -> dict[str, Any]:
        values = passage._asdict() | {"shelf": self.code, "length": passage.length}
        del values["terms"], values["vector"]
        # A vector of zeros has no cosine, so it stays out of the searched property.
        searchable = any(passage.vector)
        name = self.vector_property(passage.model, len(passage.vector)) if searchable else "vector"
        return values | {
            "keywords": self.keywords(passage),
            "vector_property": name,
            name: passage.vector,
        }


@dataclass
class IndexChanges:
    """What a transaction did to a shelf. Neo4j's indexes learn of it at the commit."""

    written: dict[int, Passage] = field(default_factory=dict)
    outdated: set[int] = field(default_factory=set)
    holding: Counter[str] = field(default_factory=Counter)
    """How many more passages hold each term."""

    def forget(self, address: int, terms: str) -> None:
        self.written.pop(address, None)
        self.outdated.add(address)
        self.holding.subtract(set(terms.split(" ")))

    def note(self, passage: Passage) -> None:
        self.written[passage.address] = passage._replace(vector=b"", tokens=b"")
        self.holding.update(set(passage.terms.split(" ")))


class Neo4jPassages:
    def __init__(self, cypher: Cypher) -> None:
        self._db = cypher
        self._shelves: dict[IndexPartition, ShelfState] = {}
        self._changes: defaultdict[IndexPartition, IndexChanges] = defaultdict(IndexChanges)

    def _state(self, shelf: IndexPartition) -> ShelfState:
        if shelf not in self._shelves:
            # Both of the project's shelves, since a search needs the other one next.
            statement = f"UNWIND $kinds AS kind MATCH {_SHELF} RETURN kind, {_SHELF_COLUMNS}"
            rows = self._db.rows(statement, project=shelf.project_id, kinds=list(get_args(Kind)))
            found = {kind: ShelfState(*row) for kind, *row in rows}
            for kind in get_args(Kind):
                self._shelves[IndexPartition(shelf.project_id, kind)] = found.get(
                    kind, ShelfState()
                )
        return self._shelves[shelf]

    def _created(self, shelf: IndexPartition) -> ShelfState:
        state = self._state(shelf)
        while not state.code:
            created = self._db.column(
                "OPTIONAL MATCH (taken:Shelf {code: $code}) WITH taken, $kind AS kind"
                " WHERE taken IS NULL"
                f" CREATE {_SHELF} SET s += {{code: $code, passages: 0, total_length: 0,"
                " last_said_at: 0.0, threads: 0, vector_indexes: []} RETURN s.code",
                project=shelf.project_id,
                kind=shelf.kind,
                code=secrets.token_hex(4),
            )
            state.code = "".join(created)
        return state

    def _change(
        self, shelf: IndexPartition, statement: str, passages: Sequence[Passage] = (), **values: Any
    ) -> None:
        """Runs `statement`, which yields passages `added`, terms `lengthened` and the `gone`."""
        state, changes = self._state(shelf), self._changes[shelf]
        ((gone, added, *row),) = self._db.rows(
            f"{statement} MATCH (s:Shelf {{code: $shelf}}) SET s.passages = s.passages + added,"
            " s.total_length = s.total_length + lengthened, s.last_said_at = $last"
            f" RETURN gone, added, {_SHELF_COLUMNS}",
            shelf=state.code,
            rows=[state.properties(each) for each in passages],
            last=max([state.last_said_at, *(each.said_at for each in passages)]),
            **values,
        )
        self._shelves[shelf] = ShelfState(*row)
        replaced = dict(gone)
        for address, keywords in gone:
            changes.forget(address, state.terms(keywords))
        for passage in passages:
            if added or passage.address in replaced:
                changes.note(passage)

    def add_passages(self, shelf: IndexPartition, passages: Sequence[Passage]) -> None:
        for batch in batches(passages):
            sessions = [each.session_id if shelf.kind == "message" else "" for each in batch]
            threads = self._db.rows(
                "MATCH (s:Shelf {code: $shelf}) UNWIND $runs AS run CALL (s, run) {"
                " MERGE (t:Thread {shelf: $shelf, session_id: run[0]})"
                " ON CREATE SET s.threads = s.threads + 1, t.number = s.threads, t.length = 0"
                " SET t.length = t.length + run[1] RETURN t }"
                " RETURN run[0], t.number, t.length - run[1]",
                shelf=self._created(shelf).code,
                runs=[list(each) for each in Counter(sessions).items()],
            )
            free = {name: (number << POSITION_BITS) + used for name, number, used in threads}
            addressed = []
            for session, passage in zip(sessions, batch, strict=True):
                addressed.append(passage._replace(address=free[session]))
                free[session] += 1
            self._change(
                shelf,
                f"UNWIND $rows AS row CREATE (p:Passage:{shelf.kind.title()}Passage) SET p = row"
                " WITH count(*) AS added, sum(row.length) AS lengthened, [] AS gone",
                addressed,
            )

    def replace_passages(self, shelf: IndexPartition, passages: Sequence[Passage]) -> None:
        for batch in batches(passages):
            if self._state(shelf).code:
                self._change(
                    shelf,
                    "UNWIND $rows AS row MATCH (p:Passage {shelf: $shelf, address: row.address})"
                    f" WITH p, row, row.length - p.length AS longer, {_OLD} SET p = row"
                    " WITH 0 AS added, sum(longer) AS lengthened, collect(old) AS gone",
                    batch,
                )

    def drop_passages(self, shelf: IndexPartition, addresses: Collection[int]) -> None:
        for batch in batches(set(addresses)):
            if self._state(shelf).code:
                self._change(
                    shelf,
                    f"{AT_ADDRESSES} WITH p, p.length AS length, {_OLD} DELETE p"
                    " WITH -count(*) AS added, -sum(length) AS lengthened, collect(old) AS gone",
                    addresses=batch,
                )

    def _passages(self, shelf: IndexPartition, match: str, **values: Any) -> list[Passage]:
        state = self._state(shelf)
        (rows,) = self._db.column(f"{match} RETURN collect({_PASSAGE})", shelf=state.code, **values)
        found = sorted(map(Passage._make, rows), key=lambda passage: passage.address)
        return [each._replace(terms=state.terms(each.terms)) for each in found]

    def passages_at(self, shelf: IndexPartition, addresses: Collection[int]) -> list[Passage]:
        wanted = list(set(map(int, addresses)))
        return self._passages(shelf, AT_ADDRESSES, addresses=wanted) if wanted else []

    def passages_of(self, shelf: IndexPartition, owners: Collection[str]) -> list[Passage]:
        match = "UNWIND $owners AS owner MATCH (p:Passage {shelf: $shelf, owner: owner})"
        return self._passages(shelf, match, owners=list(set(owners))) if owners else []

    def passages_unread_by(
        self, shelf: IndexPartition, model: str | None, limit: int
    ) -> list[Passage]:
        # Two ranges, because "<>" would walk the whole index.
        ranges = " UNION ALL ".join(
            f"MATCH (p:Passage {{shelf: $shelf}}) WHERE p.model {sign} $model RETURN p LIMIT $limit"
            for sign in ("=" if model is None else "<>")
        )
        match = f"CALL () {{ {ranges} }} WITH p LIMIT $limit"
        return self._passages(shelf, match, model=model or "", limit=limit)

    def count_passages(self, shelf: IndexPartition) -> dict[str, int]:
        statement = (
            "MATCH (p:Passage {shelf: $shelf}) WHERE p.model IS NOT NULL RETURN p.model, count(*)"
        )
        return dict(self._db.rows(statement, shelf=self._state(shelf).code))
