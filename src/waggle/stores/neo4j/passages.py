"""Writing and reading passages. The protocol documents each method.

A passage names its `Shelf` by a code. A shelf's `Thread` nodes give each session its addresses.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from waggle.model.batches import batches
from waggle.model.passages import POSITION_BITS, IndexPartition, Passage
from waggle.stores.neo4j.cypher import Cypher
from waggle.stores.neo4j.ledger import Changes
from waggle.stores.neo4j.pending import SET_ROW
from waggle.stores.neo4j.shelf_cache import ShelfCache

_SHELF = "MATCH (s:Shelf {tenant: $tenant, project_id: $project, kind: $kind}) WITH s.code AS code"
_AT = "MATCH (p:Passage {shelf: code, address: address}) USING INDEX p:Passage(shelf, address)"
_AT_ADDRESSES = f"UNWIND $addresses AS address {_AT}"
_THREADS = (
    "MATCH (s:Shelf {tenant: $tenant, project_id: $project, kind: $kind})"
    " RETURN s.threads, COLLECT { UNWIND $sessions AS session"
    " MATCH (t:Thread {shelf: s.code, session_id: session}) RETURN [session, t.number, t.length] }"
)


def listed(fields: Sequence[str]) -> str:
    """Returns these fields of every `p` in a single row, which is the quickest to decode."""
    return f"RETURN collect([{', '.join(f'p.{name}' for name in fields)}])"


def _touched(shelf: IndexPartition, addresses: Collection[int]) -> Changes:
    return Changes(passages={(*shelf, address) for address in addresses})


class Neo4jPassages:
    _db: Cypher

    def _on(self, shelf: IndexPartition, statement: str, **values: Any) -> list[list[Any]]:
        """Runs a statement that is given the shelf's `code`."""
        return self._db.rows(
            f"{_SHELF} {statement}", project=shelf.project_id, kind=shelf.kind, **values
        )

    def _passages(self, shelf: IndexPartition, match: str, **values: Any) -> list[Passage]:
        ((rows,),) = self._on(shelf, f"{match} {listed(Passage._fields)}", **values)
        return sorted(map(Passage._make, rows), key=lambda passage: passage.address)

    def _held(self, shelf: IndexPartition) -> ShelfCache | None:
        """The replica's copy of the shelf, brought up to date, if it has one."""
        if cache := self._db.replica.shelves.get(shelf):
            self._db.replica.shelves.move_to_end(shelf)
            for stale in batches(list(cache.stale)):
                found = self._passages(shelf, _AT_ADDRESSES, addresses=stale)
                cache.take(found, set(stale).difference(each.address for each in found))
                cache.keep_whole(found)
        return cache

    def _number_threads(self, shelf: IndexPartition, sessions: Collection[str]) -> None:
        replica = self._db.replica
        if unknown := [each for each in sessions if (shelf, each) not in replica.threads]:
            rows = self._db.rows(
                _THREADS, project=shelf.project_id, kind=shelf.kind, sessions=unknown
            )
            last, stored = rows[0] if rows else (0, [])
            found = {session: (number, length) for session, number, length in stored}
            for session in unknown:
                number, length = found.get(session) or (last := last + 1, 0)
                replica.threads[shelf, session], replica.lengths[shelf, number] = number, length

    def add_passages(self, shelf: IndexPartition, passages: Sequence[Passage]) -> None:
        db, replica = self._db, self._db.replica
        for batch in batches(passages):
            runs = defaultdict(list)
            for each in batch:
                runs[each.session_id if shelf.kind == "message" else ""].append(each)
            self._number_threads(shelf, runs)
            added = []
            for session, run in runs.items():
                number = replica.threads[shelf, session]
                first = (number << POSITION_BITS) + replica.lengths[shelf, number]
                replica.lengths[shelf, number] += len(run)
                addressed = [each._replace(address=at) for at, each in enumerate(run, first)]
                added += addressed
                db.pending.runs.append(
                    {"project": shelf.project_id, "kind": shelf.kind, "session": session}
                    | {"number": number, "length": replica.lengths[shelf, number]}
                    | {"passages": [each._asdict() for each in addressed]}
                )
            db.changes.add(_touched(shelf, [each.address for each in added]))
            db.deferred(len(added))
            if cache := replica.shelves.get(shelf):
                cache.take(added)
                cache.keep_whole(added)

    def replace_passages(self, shelf: IndexPartition, passages: Sequence[Passage]) -> None:
        statement = (
            f"UNWIND $rows AS row WITH code, row, row.address AS address {_AT}"
            f" WITH p AS n, row, address {SET_ROW} RETURN collect(address)"
        )
        for batch in batches(passages):
            ((found,),) = self._on(shelf, statement, rows=[each._asdict() for each in batch])
            self._db.wrote(_touched(shelf, found))

    def drop_passages(self, shelf: IndexPartition, addresses: Collection[int]) -> None:
        statement = f"{_AT_ADDRESSES} DELETE p RETURN collect(address)"
        for batch in batches(set(addresses)):
            ((found,),) = self._on(shelf, statement, addresses=batch)
            self._db.wrote(_touched(shelf, found))

    def passages_at(self, shelf: IndexPartition, addresses: Collection[int]) -> list[Passage]:
        if not (wanted := sorted(set(map(int, addresses)))):
            return []
        if (cache := self._held(shelf)) is None:
            return self._passages(shelf, _AT_ADDRESSES, addresses=wanted)
        found = {each: cache.whole.get(each) for each in wanted if each in cache.slots}
        if missing := [address for address, passage in found.items() if passage is None]:
            fetched = self._passages(shelf, _AT_ADDRESSES, addresses=missing)
            cache.keep_whole(fetched)
            found.update((each.address, each) for each in fetched)
        return [passage for passage in found.values() if passage]

    def passages_of(self, shelf: IndexPartition, owners: Collection[str]) -> list[Passage]:
        if not owners:
            return []
        if cache := self._held(shelf):
            return self.passages_at(shelf, [a for one in owners for a in cache.owned.get(one, ())])
        match = (
            "UNWIND $owners AS owner MATCH (p:Passage {shelf: code, owner: owner})"
            " USING INDEX p:Passage(shelf, owner)"
        )
        return self._passages(shelf, match, owners=list(set(owners)))

    def passages_unread_by(
        self, shelf: IndexPartition, model: str | None, limit: int
    ) -> list[Passage]:
        if cache := self._held(shelf):
            unread = cache.models[""] if model is None else len(cache.slots) - cache.models[model]
            if not unread:
                return []
        # Two ranges, because "<>" would walk the whole index.
        ranges = " UNION ALL ".join(
            "MATCH (p:Passage {shelf: code}) USING INDEX p:Passage(shelf, model)"
            f" WHERE p.model {sign} $model RETURN p LIMIT $limit"
            for sign in ("=" if model is None else "<>")
        )
        match = f"CALL (code) {{ {ranges} }} WITH p LIMIT $limit"
        return self._passages(shelf, match, model=model or "", limit=limit)

    def count_passages(self, shelf: IndexPartition) -> dict[str, int]:
        statement = (
            "MATCH (p:Passage {shelf: code}) USING INDEX p:Passage(shelf, model)"
            " WHERE p.model IS NOT NULL RETURN p.model, count(*)"
        )
        return dict(self._on(shelf, statement))
