"""The records of a transaction. The protocol documents each method.

A relationship needs both its ends. So a memory or message that is referred to, but was erased or
has not come yet, is a bare node: its id and no `written`. It goes with its last relationship.
"""

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import get_args

from waggle.model.batches import batches
from waggle.model.records import (
    HOLDING,
    Activity,
    Memory,
    Message,
    NodeType,
    Project,
    Proposal,
    Relation,
    RelationKind,
    Role,
    Standing,
    Status,
)
from waggle.stores.neo4j import merging
from waggle.stores.neo4j.cypher import NO_LIMIT, ROWS_AT_ONCE, Cypher
from waggle.stores.neo4j.properties import (
    ACTIVITY,
    MEMORIES,
    MESSAGES,
    PROJECTS,
    PROPOSALS,
    RELATIONS,
)
from waggle.stores.reads import Erasable
from waggle.text.terms import fingerprint

_TYPES: dict[RelationKind, str] = {name: name.upper() for name in get_args(RelationKind)}
_ANY_TYPE = "|".join(_TYPES.values())
_IN_PROJECT = "{tenant: $tenant, project_id: $project}"
_BY_ID = "{tenant: $tenant, id: $id}"
_MEMORIES = f"MATCH (n:Memory {_IN_PROJECT}) WHERE n.began IS NOT NULL"
_MESSAGES = f"MATCH (n:Message {_IN_PROJECT}) WHERE n.written IS NOT NULL"
_UNDISTILLED = (
    f"MATCH (n:Message {_IN_PROJECT}) WHERE n.waits_since IS NOT NULL"
    " AND $agent IN ['', n.agent_id]"
)
_MESSAGES_BY_KEY = (
    "UNWIND $keys AS key MATCH (n:Message {tenant: $tenant, project_id: $project, key: key})"
    " USING INDEX n:Message(tenant, project_id, key)"
)
_RELATIONS = f"MATCH (m:Memory {_IN_PROJECT})-[n:{_ANY_TYPE}]->() WHERE m.began IS NOT NULL"
# Each type of relationship has its own index.
_RELATION = "CALL () {{ {} }}".format(
    " UNION ALL ".join(f"MATCH ()-[n:{each} {_BY_ID}]->() RETURN n" for each in _TYPES.values())
)
_NEWEST_FIRST = "RETURN properties(n) ORDER BY n.written DESC LIMIT $limit"
_DROP_IF_BARE = "WHERE bare.written IS NULL AND NOT EXISTS { (bare)--() } DELETE bare"


def _wording(content: str) -> str:
    return hashlib.blake2b(fingerprint(content).encode(), digest_size=16).hexdigest()


def _indexed(message: Message) -> dict[str, object]:
    """Only a message that waits for a reader is in that index."""
    waits_since = None if message.distilled else message.timestamp.timestamp()
    own_since = message.timestamp.timestamp() if message.own else None
    return {"key": message.key, "waits_since": waits_since, "own_since": own_since}


def _most(limit: int | None) -> int:
    return NO_LIMIT if limit is None else limit


class Neo4jRecords:
    def __init__(self, cypher: Cypher) -> None:
        self._db = cypher

    def projects(self) -> list[Project]:
        statement = "MATCH (n:Project {tenant: $tenant}) RETURN properties(n) ORDER BY n.written"
        return self._db.records(PROJECTS, statement)

    def put_project(self, project: Project) -> None:
        merge = "MERGE (n:Project {tenant: $tenant, id: row.id})"
        self._db.put(merge, [PROJECTS.properties(project)])

    def merge_projects(self, source_id: str, target_id: str) -> None:
        for statement in merging.STATEMENTS:
            self._db.rows(statement, project=source_id, target=target_id)
        self._db.has_rewritten = True

    def put_messages(self, messages: Sequence[Message]) -> None:
        self._db.put(
            "MERGE (n:Message {tenant: $tenant, project_id: row.project_id, key: row.key})",
            (MESSAGES.properties(each) | _indexed(each) for each in messages),
        )

    def messages(self, project_id: str, keys: Collection[str]) -> dict[str, Message]:
        if not keys:
            return {}
        statement = f"{_MESSAGES_BY_KEY} WHERE n.written IS NOT NULL RETURN properties(n)"
        found = self._db.records(MESSAGES, statement, project=project_id, keys=list(keys))
        return {each.key: each for each in found}

    def last_messages(self, project_id: str, session_id: str, count: int) -> list[Message]:
        statement = (
            f"MATCH (n:Message {_IN_PROJECT})"
            " USING INDEX n:Message(tenant, project_id, session_id, written)"
            " WHERE n.session_id = $session AND n.written IS NOT NULL WITH n"
            " ORDER BY n.tenant DESC, n.project_id DESC, n.session_id DESC, n.written DESC"
            " LIMIT $limit RETURN properties(n)"
        )
        return self._db.records(
            MESSAGES, statement, project=project_id, session=session_id, limit=count
        )[::-1]

    def last_own_message(
        self,
        project_id: str,
        branches: Collection[str],
        since: datetime,
        until: datetime,
        but_sessions: Collection[str],
        person: str = "",
    ) -> Message | None:
        found = self._db.records(
            MESSAGES,
            f"MATCH (n:Message {_IN_PROJECT}) WHERE $since <= n.own_since <= $until"
            " AND ($branches = [] OR n.branch IN $branches) AND NOT n.session_id IN $sessions"
            " AND coalesce(n.person, '') = $person"
            " WITH n ORDER BY n.own_since DESC, n.written DESC LIMIT 1 RETURN properties(n)",
            project=project_id,
            since=since.timestamp(),
            until=until.timestamp(),
            branches=list(branches),
            sessions=list(but_sessions),
            person=person,
        )
        return next(iter(found), None)

    def scan_messages(self, project_id: str) -> Iterator[Message]:
        statement = (
            f"MATCH (n:Message {_IN_PROJECT}) WHERE n.written > $after"
            f" WITH n ORDER BY n.tenant, n.project_id, n.written LIMIT {ROWS_AT_ONCE}"
            " RETURN properties(n)"
        )
        after = -1
        while page := self._db.column(statement, project=project_id, after=after):
            yield from map(MESSAGES.record, page)
            after = page[-1]["written"]

    def undistilled_messages(self, project_id: str, agent_id: str, limit: int) -> list[Message]:
        statement = (
            f"{_UNDISTILLED} WITH n ORDER BY n.waits_since, n.written LIMIT $limit"
            " RETURN properties(n)"
        )
        return self._db.records(
            MESSAGES, statement, project=project_id, agent=agent_id, limit=limit
        )

    def count_undistilled(self, project_id: str, agent_id: str = "") -> dict[Role, int]:
        statement = f"{_UNDISTILLED} RETURN n.role, count(*)"
        return dict(sorted(self._db.rows(statement, project=project_id, agent=agent_id)))

    def batch_messages(self, project_id: str, batch: str) -> list[Message]:
        statement = (
            f"MATCH (n:Message {_IN_PROJECT}) WHERE n.batch = $batch"
            " RETURN properties(n) ORDER BY n.written"
        )
        return self._db.records(MESSAGES, statement, project=project_id, batch=batch)

    def erase_messages(self, project_id: str, keys: Collection[str]) -> None:
        removed = self._db.column(
            f"{_MESSAGES_BY_KEY} WHERE n.written IS NOT NULL"
            " SET n = n {.tenant, .project_id, .key}"
            f" WITH n AS bare, key CALL (bare) {{ WITH bare {_DROP_IF_BARE} }} RETURN key",
            project=project_id,
            keys=list(set(keys)),
        )
        self.put_tombstones(project_id, "message", removed)
        self._db.has_rewritten |= bool(removed)

    def put_memory(self, memory: Memory) -> None:
        keys = sorted({each.message_key for each in memory.evidence})
        indexed = {"began": memory.valid_from.timestamp(), "wording": _wording(memory.content)}
        self._db.put(
            "MERGE (n:Memory {tenant: $tenant, id: row.id})",
            [
                MEMORIES.properties(memory)
                | indexed
                | {"cites": keys, "has_paths": bool(memory.applies_to)}
            ],
            "CALL (n) { MATCH (t:Tombstone {tenant: $tenant, kind: 'memory', id: n.id}) DELETE t }"
            " CALL (n) { MATCH (n)-[old:IN_PROJECT]->(p) WHERE p.id <> n.project_id DELETE old }"
            " CALL (n) { MATCH (p:Project {tenant: $tenant, id: n.project_id})"
            "  MERGE (n)-[:IN_PROJECT]->(p) }"
            " CALL (n) { MATCH (n)-[old:CITES]->(bare)"
            "  WHERE NOT bare.key IN n.cites OR bare.project_id <> n.project_id"
            f"  DELETE old WITH bare {_DROP_IF_BARE} }}"
            " CALL (n) { UNWIND n.cites AS key"
            "  MERGE (m:Message {tenant: $tenant, project_id: n.project_id, key: key})"
            "  MERGE (n)-[:CITES]->(m) }",
        )

    def memories(self, ids: Collection[str]) -> dict[str, Memory]:
        if not ids:
            return {}
        statement = (
            "UNWIND $ids AS id MATCH (n:Memory {tenant: $tenant, id: id})"
            " WHERE n.written IS NOT NULL RETURN properties(n)"
        )
        return {each.id: each for each in self._db.records(MEMORIES, statement, ids=sorted(ids))}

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
        return self._db.records(
            MEMORIES,
            f"{_MEMORIES} AND n.status IN $statuses AND n.node_type IN $types"
            " AND n.standing = coalesce($standing, n.standing)"
            " AND NOT ($without_paths AND coalesce(n.has_paths, false)) WITH n"
            " ORDER BY n.tenant DESC, n.project_id DESC, n.began DESC, n.written DESC"
            " LIMIT $limit RETURN properties(n)",
            project=project_id,
            statuses=list(statuses or get_args(Status)),
            types=list(node_types or get_args(NodeType)),
            standing=standing,
            without_paths=without_paths,
            limit=_most(limit),
        )

    def weightiest_memories(self, project_id: str, limit: int) -> list[Memory]:
        statement = (
            f"{_MEMORIES} AND n.standing = 'established' AND n.status IN $statuses WITH n"
            " ORDER BY n.pinned DESC, n.origin = 'approved' DESC, size(n.cites) DESC,"
            " n.began DESC, n.written DESC LIMIT $limit RETURN properties(n)"
        )
        return self._db.records(
            MEMORIES, statement, project=project_id, statuses=list(HOLDING), limit=limit
        )

    def unjudged_memories(self, limit: int) -> list[Memory]:
        statement = (
            "MATCH (n:Memory {tenant: $tenant, standing: 'unjudged'})"
            " WITH n ORDER BY n.began, n.written LIMIT $limit RETURN properties(n)"
        )
        return self._db.records(MEMORIES, statement, limit=limit)

    def branch_memories(self, project_id: str | None = None) -> list[Memory]:
        statement = (
            "MATCH (n:Memory {tenant: $tenant}) WHERE n.branch > ''"
            " AND n.status IN ['current', 'disputed']"
            " AND coalesce(n.project_id = $project_id, true)"
            " WITH n ORDER BY n.began, n.written RETURN properties(n)"
        )
        return self._db.records(MEMORIES, statement, project_id=project_id)

    def memory_ids_starting(self, prefix: str, limit: int) -> list[str]:
        statement = (
            "MATCH (n:Memory {tenant: $tenant}) WHERE n.id STARTS WITH $prefix"
            " AND n.written IS NOT NULL RETURN n.id ORDER BY n.id LIMIT $limit"
        )
        return self._db.column(statement, prefix=prefix, limit=limit)

    def memories_worded(self, project_id: str, content: str) -> list[Memory]:
        statement = (
            f"MATCH (n:Memory {_IN_PROJECT}) WHERE n.wording = $wording"
            " RETURN properties(n) ORDER BY n.written"
        )
        return self._db.records(MEMORIES, statement, project=project_id, wording=_wording(content))

    def memories_citing(self, project_id: str, message_keys: Collection[str]) -> list[Memory]:
        if not message_keys:
            return []
        found = self._db.records(
            MEMORIES,
            f"{_MESSAGES_BY_KEY} MATCH (n)<-[:CITES]-(m) WITH DISTINCT m"
            " RETURN properties(m) ORDER BY m.id",
            project=project_id,
            keys=list(message_keys),
        )
        return sorted(found, key=lambda memory: memory.created_at)

    def anchor_targets(self, project_id: str) -> list[tuple[str, str]]:
        statement = f"{_MEMORIES} AND n.anchors <> '[]' RETURN n.id, n.anchors"
        rows = self._db.rows(statement, project=project_id)
        return [(key, each["target"]) for key, anchors in rows for each in json.loads(anchors)]

    def applied_paths(
        self, project_id: str, *, established: bool = False
    ) -> dict[str, tuple[str, ...]]:
        rows = self._db.rows(
            f"MATCH (n:Memory {_IN_PROJECT}) WHERE n.has_paths = true AND (NOT $established"
            " OR (n.standing = 'established' AND n.status IN $statuses)) RETURN n.id, n.applies_to",
            project=project_id,
            established=established,
            statuses=list(HOLDING),
        )
        return {key: tuple(paths) for key, paths in rows}

    def erase_memory(self, memory: Memory) -> None:
        self._db.rows(
            f"MATCH (n:Memory {_BY_ID}) SET n = n {{.tenant, .id}} WITH n"
            " CALL (n) { MATCH (n)-[link:CITES|IN_PROJECT]->(bare)"
            f"  DELETE link WITH bare {_DROP_IF_BARE} }} WITH n AS bare {_DROP_IF_BARE}",
            id=memory.id,
        )
        self.put_tombstones(memory.project_id, "memory", [memory.id])
        self._db.has_rewritten = True

    def scrub(self) -> None:
        """Does nothing: Neo4j has no way to."""

    def erased_ids(self, ids: Collection[str]) -> set[str]:
        statement = (
            "UNWIND $ids AS id MATCH (:Tombstone {tenant: $tenant, kind: 'memory', id: id})"
            " RETURN id"
        )
        return set(self._db.column(statement, ids=list(ids)))

    def snapshot_mark(self) -> object:
        """Equals no other, since a reader sees each commit as it lands."""
        return object()

    def memory_digest(self, project_id: str) -> str:
        records = self.list_memories(project_id), self.list_relations(project_id)
        return hashlib.sha256(ascii(records).encode()).hexdigest()

    def tombstones(self, project_id: str, kind: Erasable) -> set[str]:
        statement = f"MATCH (n:Tombstone {_IN_PROJECT}) WHERE n.kind = $kind RETURN n.id"
        return set(self._db.column(statement, project=project_id, kind=kind))

    def put_tombstones(self, project_id: str, kind: Erasable, ids: Collection[str]) -> None:
        statement = (
            "UNWIND $ids AS id"
            " MERGE (:Tombstone {tenant: $tenant, kind: $kind, id: id, project_id: $project})"
        )
        for batch in batches(ids):
            self._db.rows(statement, project=project_id, kind=kind, ids=batch)

    def put_relation(self, relation: Relation) -> None:
        # A relationship's type and ends cannot change, so it is made anew in its old place.
        properties = RELATIONS.properties(relation) | {"written": next(self._db.order)}
        for _, written in self._remove_relation(relation.id):
            properties["written"] = written
        self._db.rows(
            "MERGE (source:Memory {tenant: $tenant, id: $row.source_id})"
            " MERGE (target:Memory {tenant: $tenant, id: $row.target_id})"
            f" CREATE (source)-[n:{_TYPES[relation.relationship]} {{tenant: $tenant}}]->(target)"
            " SET n += $row",
            row=properties,
        )

    def _remove_relation(self, relation_id: str) -> list[list[str | int]]:
        removed = self._db.rows(
            f"{_RELATION} WITH n, n.project_id AS project, n.written AS written,"
            " [startNode(n), endNode(n)] AS ends DELETE n WITH project, written, ends"
            f" CALL (ends) {{ UNWIND ends AS bare WITH DISTINCT bare {_DROP_IF_BARE} }}"
            " RETURN project, written",
            id=relation_id,
        )
        self._db.has_rewritten |= bool(removed)
        return removed

    def relation(self, relation_id: str) -> Relation | None:
        found = self._db.records(RELATIONS, f"{_RELATION} RETURN properties(n)", id=relation_id)
        return next(iter(found), None)

    def relations_of(self, memory_ids: Collection[str]) -> list[Relation]:
        if not memory_ids:
            return []
        statement = (
            f"UNWIND $ids AS id MATCH (:Memory {{tenant: $tenant, id: id}})-[n:{_ANY_TYPE}]-()"
            " WITH DISTINCT n RETURN properties(n) ORDER BY n.written"
        )
        found = self._db.records(RELATIONS, statement, ids=list(memory_ids))
        return sorted(found, key=lambda relation: relation.created_at)

    def list_relations(
        self, project_id: str, relationship: RelationKind | None = None, limit: int | None = None
    ) -> list[Relation]:
        return self._db.records(
            RELATIONS,
            f"{_RELATIONS} AND type(n) IN $types {_NEWEST_FIRST}",
            project=project_id,
            types=[_TYPES[relationship]] if relationship else list(_TYPES.values()),
            limit=_most(limit),
        )

    def delete_relation(self, relation_id: str) -> None:
        for project_id, _ in self._remove_relation(relation_id):
            self.put_tombstones(str(project_id), "relation", [relation_id])

    def put_proposal(self, proposal: Proposal) -> None:
        self._db.put(
            "MERGE (n:Proposal {tenant: $tenant, id: row.id})",
            [PROPOSALS.properties(proposal)],
            "CALL (n) { MATCH (m:Memory {tenant: $tenant, id: n.memory_id})"
            " MERGE (n)-[:WOULD_CORRECT]->(m) }",
        )

    def proposal(self, proposal_id: str) -> Proposal | None:
        statement = f"MATCH (n:Proposal {_BY_ID}) RETURN properties(n)"
        return next(iter(self._db.records(PROPOSALS, statement, id=proposal_id)), None)

    def list_proposals(self, project_id: str, memory_id: str | None = None) -> list[Proposal]:
        return self._db.records(
            PROPOSALS,
            f"MATCH (n:Proposal {_IN_PROJECT})"
            f" WHERE n.memory_id = coalesce($memory, n.memory_id) {_NEWEST_FIRST}",
            project=project_id,
            memory=memory_id,
            limit=NO_LIMIT,
        )

    def delete_proposal(self, proposal_id: str) -> None:
        self._db.rows(
            f"MATCH (n:Proposal {_BY_ID}) OPTIONAL MATCH (n)-->(bare)"
            f" DETACH DELETE n WITH bare {_DROP_IF_BARE}",
            id=proposal_id,
        )
        self._db.has_rewritten = True

    def add_activity(self, activity: Activity) -> None:
        row = ACTIVITY.properties(activity) | {"written": next(self._db.order)}
        self._db.rows("CREATE (n:Activity {tenant: $tenant}) SET n += $row", row=row)

    def list_activity(self, project_id: str, limit: int | None = None) -> list[Activity]:
        statement = (
            f"MATCH (n:Activity {_IN_PROJECT}) WHERE n.written IS NOT NULL WITH n"
            " ORDER BY n.tenant DESC, n.project_id DESC, n.written DESC"
            " LIMIT $limit RETURN properties(n)"
        )
        return self._db.records(ACTIVITY, statement, project=project_id, limit=_most(limit))

    def count_memories(self, project_id: str) -> dict[tuple[NodeType, Status, Standing], int]:
        statement = f"{_MEMORIES} RETURN n.node_type, n.status, n.standing, count(*)"
        rows = self._db.rows(statement, project=project_id)
        return {(kind, status, standing): count for kind, status, standing, count in sorted(rows)}

    def count_messages(self, project_id: str) -> dict[str, int]:
        statement = f"{_MESSAGES} RETURN n.session_id, count(*)"
        return dict(sorted(self._db.rows(statement, project=project_id)))

    def count_relations(self, project_id: str) -> dict[RelationKind, int]:
        statement = f"{_RELATIONS} RETURN n.relationship, count(*)"
        return dict(sorted(self._db.rows(statement, project=project_id)))
