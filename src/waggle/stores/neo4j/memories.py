"""The memories and relations of a transaction. The protocol documents each method.

A relationship needs both its ends. So a memory or message that is referred to, but was erased or
has not come yet, is a bare node: its id and no `written`. It goes with its last relationship.
"""

import hashlib
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any

from waggle.model.batches import batches
from waggle.model.records import Memory, NodeType, Relation, RelationKind, Standing, Status
from waggle.stores.neo4j.ledger import Changes
from waggle.stores.neo4j.memory_cache import Entry, Link, MemoryCache, entry_from, links_from
from waggle.stores.neo4j.pending import ANY_TYPE, DROP_IF_BARE, MAKE_BARE, TYPES
from waggle.stores.neo4j.properties import MEMORIES, RELATIONS
from waggle.stores.neo4j.records import BY_ID, IN_PROJECT, Neo4jRecords
from waggle.text.terms import fingerprint

_OF_PROJECT = f"MATCH (n:Memory {IN_PROJECT}) WHERE n.began IS NOT NULL"
_WITH_IDS = "UNWIND $ids AS id MATCH (n:Memory {tenant: $tenant, id: id})"
_ON_BRANCHES = (
    "MATCH (n:Memory {tenant: $tenant}) WHERE n.branch > '' AND n.status IN ['current', 'disputed']"
)
_ENTRY = f"RETURN properties(n), [(n)-[link:{ANY_TYPE}]-() | properties(link)]"
# Each type of relationship has its own index.
_RELATION = "CALL () {{ {} }}".format(
    " UNION ALL ".join(f"MATCH ()-[n:{each} {BY_ID}]->() RETURN n" for each in TYPES.values())
)


def _wording(content: str) -> str:
    return hashlib.blake2b(fingerprint(content).encode(), digest_size=16).hexdigest()


def _in_order(links: Iterable[Link]) -> list[Relation]:
    distinct = {each.relation.id: each for each in links}
    return [each.relation for each in sorted(distinct.values(), key=lambda each: each.written)]


class Neo4jMemories(Neo4jRecords):
    def _fetch(self, match: str, **values: Any) -> set[str]:
        rows = self._db.rows(f"{match} {_ENTRY}", **values)
        for properties, relations in rows:
            entry = entry_from(properties, links_from(relations))
            self._db.replica.memories.keep(properties["id"], entry)
        return {properties["id"] for properties, _ in rows}

    def _cache(self, ids: Iterable[str] = ()) -> MemoryCache:
        """The replica's memories, up to date, and with an entry for each of these ids."""
        cache = self._db.replica.memories
        if (unknown := {each for each in ids if each not in cache.entries}) or cache.stale:
            # Sending can show more of them to be stale.
            self._db.send_pending()
            for batch in batches(unknown | cache.stale):
                for absent in set(batch) - self._fetch(_WITH_IDS, ids=batch):
                    cache.keep(absent, Entry())
        return cache

    def _whole(self, project_id: str) -> MemoryCache:
        """The same, with every memory of the project."""
        if project_id not in self._db.replica.memories.projects:
            self._fetch(_OF_PROJECT, project=project_id)
            self._db.replica.memories.projects.add(project_id)
        return self._cache()

    def put_memory(self, memory: Memory) -> None:
        db, cache = self._db, self._db.replica.memories
        before = (self._cache() if memory.id in cache.stale else cache).entries.get(memory.id)
        stored = before if before and before.memory else None
        row = MEMORIES.properties(memory) | {
            "began": memory.valid_from.timestamp(),
            "wording": _wording(memory.content),
            "cites": sorted({each.message_key for each in memory.evidence}),
            "written": stored.written if stored else next(db.order),
        }
        entry = entry_from(row, before.links if before else ())
        if before is None:
            db.pending.guessed.add(memory.id)
        db.pending.memories[memory.id] = row
        db.changes.memories.add(memory.id)
        cache.keep(memory.id, entry)
        db.deferred(1, rewrites=stored is not None)

    def memories(self, ids: Collection[str]) -> dict[str, Memory]:
        entries = self._cache(ids).entries if ids else {}
        return {each: memory for each in sorted(ids) if (memory := entries[each].memory)}

    def list_memories(
        self,
        project_id: str,
        statuses: Collection[Status] = (),
        node_types: Collection[NodeType] = (),
        limit: int | None = None,
        standing: Standing | None = None,
        *,
        without_paths: bool = False,
    ) -> list[Memory]:
        found = (
            each
            for each in reversed(self._whole(project_id).earliest_first("project", project_id))
            if (not statuses or each.status in statuses)
            and (not node_types or each.node_type in node_types)
            and standing in (None, each.standing)
            and not (without_paths and each.applies_to)
        )
        return list(islice(found, limit))

    def weightiest_memories(self, project_id: str, limit: int) -> list[Memory]:
        found = self.list_memories(project_id, ("current", "disputed"), standing="established")
        found.sort(key=lambda m: (m.pinned, m.origin == "approved", len(m.evidence)), reverse=True)
        return found[:limit]

    def unjudged_memories(self, limit: int) -> list[Memory]:
        statement = (
            "MATCH (n:Memory {tenant: $tenant, standing: 'unjudged'})"
            " WITH n ORDER BY n.began, n.written LIMIT $limit RETURN properties(n)"
        )
        return self._db.records(MEMORIES, statement, limit=limit)

    def branch_memories(self, project_id: str | None = None) -> list[Memory]:
        if not self._db.replica.memories.has_branches:
            self._fetch(_ON_BRANCHES)
            self._db.replica.memories.has_branches = True
        found = self._cache().earliest_first("branch")
        return [each for each in found if project_id in (None, each.project_id)]

    def memory_ids_starting(self, prefix: str, limit: int) -> list[str]:
        statement = (
            "MATCH (n:Memory {tenant: $tenant}) WHERE n.id STARTS WITH $prefix"
            " AND n.written IS NOT NULL RETURN n.id ORDER BY n.id LIMIT $limit"
        )
        return self._db.column(statement, prefix=prefix, limit=limit)

    def memories_worded(self, project_id: str, content: str) -> list[Memory]:
        cache = self._whole(project_id)
        found = cache.among("wording", project_id, _wording(content))
        return sorted(found, key=lambda each: cache.entries[each.id].written)

    def memories_citing(self, project_id: str, message_keys: Collection[str]) -> list[Memory]:
        if not message_keys:
            return []
        cache = self._whole(project_id)
        found = {m.id: m for key in message_keys for m in cache.among("cites", project_id, key)}
        return sorted(found.values(), key=lambda each: (each.created_at, each.id))

    def anchor_targets(self, project_id: str) -> list[tuple[str, str]]:
        anchored = self._whole(project_id).among("anchors", project_id)
        return [(memory.id, each.target) for memory in anchored for each in memory.anchors]

    def applied_paths(
        self, project_id: str, *, established: bool = False
    ) -> dict[str, tuple[str, ...]]:
        return {
            each.id: each.applies_to
            for each in self._whole(project_id).among("paths", project_id)
            if not established or (each.established and each.holds)
        }

    def erase_memory(self, memory: Memory) -> None:
        self._db.rows(
            f"MATCH (n:Memory {BY_ID}) {MAKE_BARE} WITH n"
            " CALL (n) { MATCH (n)-[link:CITES|IN_PROJECT]->(bare)"
            f"  DELETE link WITH bare {DROP_IF_BARE} }} WITH n AS bare {DROP_IF_BARE}",
            id=memory.id,
            kept=["tenant", "id"],
        )
        self._db.wrote(Changes(memories={memory.id}), rewrites=True)
        self.put_tombstones(memory.project_id, "memory", [memory.id])

    def memory_digest(self, project_id: str) -> str:
        records = self.list_memories(project_id), self.list_relations(project_id)
        return hashlib.sha256(ascii(records).encode()).hexdigest()

    def count_memories(self, project_id: str) -> dict[tuple[NodeType, Status, Standing], int]:
        statement = f"{_OF_PROJECT} RETURN n.node_type, n.status, n.standing, count(*)"
        rows = self._db.rows(statement, project=project_id)
        return {(kind, status, standing): count for kind, status, standing, count in sorted(rows)}

    def put_relation(self, relation: Relation) -> None:
        # A relationship's type and ends cannot change, so it is made anew in its old place.
        properties = RELATIONS.properties(relation) | {"written": next(self._db.order)}
        for _, written in self._remove_relation(relation.id):
            properties["written"] = written
        self._db.rows(
            "MERGE (source:Memory {tenant: $tenant, id: $row.source_id})"
            " MERGE (target:Memory {tenant: $tenant, id: $row.target_id})"
            f" CREATE (source)-[n:{TYPES[relation.relationship]} {{tenant: $tenant}}]->(target)"
            " SET n += $row",
            row=properties,
        )
        self._db.wrote(Changes(memories={relation.source_id, relation.target_id}))

    def _remove_relation(self, relation_id: str) -> list[tuple[str, int]]:
        """Returns its project and its place in the order, if it existed."""
        removed = self._db.rows(
            f"{_RELATION} WITH n, n.project_id AS project, n.written AS written,"
            " [n.source_id, n.target_id] AS ids, [startNode(n), endNode(n)] AS ends"
            " DELETE n WITH project, written, ids, ends"
            f" CALL (ends) {{ UNWIND ends AS bare WITH DISTINCT bare {DROP_IF_BARE} }}"
            " RETURN project, written, ids",
            id=relation_id,
        )
        for *_, ends in removed:
            self._db.wrote(Changes(memories=set(ends)), rewrites=True)
        return [(project, written) for project, written, _ in removed]

    def delete_relation(self, relation_id: str) -> None:
        for project_id, _ in self._remove_relation(relation_id):
            self.put_tombstones(project_id, "relation", [relation_id])

    def relation(self, relation_id: str) -> Relation | None:
        found = self._db.records(RELATIONS, f"{_RELATION} RETURN properties(n)", id=relation_id)
        return next(iter(found), None)

    def relations_of(self, memory_ids: Collection[str]) -> list[Relation]:
        if not memory_ids:
            return []
        if not self._db.pending.guessed.isdisjoint(memory_ids):
            self._db.send_pending()
        entries = self._cache(memory_ids).entries
        found = _in_order(link for each in memory_ids for link in entries[each].links)
        return sorted(found, key=lambda relation: relation.created_at)

    def list_relations(
        self, project_id: str, relationship: RelationKind | None = None, limit: int | None = None
    ) -> list[Relation]:
        self._db.send_pending()
        cache = self._whole(project_id)
        found = _in_order(
            link
            for memory in cache.among("project", project_id)
            for link in cache.entries[memory.id].links
            if link.relation.source_id == memory.id
            and relationship in (None, link.relation.relationship)
        )
        return found[::-1][:limit]

    def count_relations(self, project_id: str) -> dict[RelationKind, int]:
        statement = f"{_OF_PROJECT} MATCH (n)-[r:{ANY_TYPE}]->() RETURN r.relationship, count(*)"
        return dict(sorted(self._db.rows(statement, project=project_id)))
