"""The records of a transaction. The protocol documents each method."""

import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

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
from waggle.stores.reads import Erasable
from waggle.stores.sqlite.rows import (
    ACTIVITY,
    AMONG,
    MEMORIES,
    MESSAGES,
    PROJECTS,
    PROPOSALS,
    RELATIONS,
    R,
    Table,
    listed,
)
from waggle.text.terms import fingerprint

_UNDISTILLED = "AND project_id = ? AND distilled = 0 AND ? IN ('', agent_id)"
_OF_A_PROJECT = (
    "messages",
    "memories",
    "citations",
    "erased",
    "relations",
    "proposals",
    "activity",
)
_SHELVES = "WHERE shelf IN (?1, ?1 + 1)"
_DROP_SHELVES = (
    f"DELETE FROM passage_details WHERE id IN (SELECT id FROM passages {_SHELVES})",
    f"DELETE FROM passages {_SHELVES}",
    f"DELETE FROM threads {_SHELVES}",
)


def _wording(content: str) -> bytes:
    return hashlib.blake2b(fingerprint(content).encode(), digest_size=16).digest()


def _newest_first(limit: int | None, by: str = "") -> str:
    return f"ORDER BY {by} rowid DESC LIMIT {-1 if limit is None else int(limit)}"


class SqliteRecords:
    def __init__(self, connection: sqlite3.Connection, tenant: str) -> None:
        self._db = connection
        self._tenant = tenant
        self.has_erased = False

    def _execute(self, statement: str, *values: Any) -> sqlite3.Cursor:
        """Runs a statement, whose first parameter is the tenant."""
        return self._db.execute(statement, (self._tenant, *values))

    def _select(self, table: Table[R], rest: str, *values: Any) -> list[R]:
        return [table.record(row) for row in self._execute(f"{table.select} {rest}", *values)]

    def projects(self) -> list[Project]:
        return self._select(PROJECTS, "ORDER BY number")

    def put_project(self, project: Project) -> None:
        self._execute(PROJECTS.put, *PROJECTS.row(project))

    def merge_projects(self, source_id: str, target_id: str) -> None:
        self._execute(
            "UPDATE activity SET other_id = ?3 WHERE tenant = ?1 AND project_id = ?2"
            " AND other_id = ?2",
            source_id,
            target_id,
        )
        for table in _OF_A_PROJECT:
            # Both may have kept the key of one erased message.
            self._execute(
                f"UPDATE {'OR REPLACE' * (table == 'erased')} {table} SET project_id = ?3"
                " WHERE tenant = ?1 AND project_id = ?2",
                source_id,
                target_id,
            )
        self._execute(
            "DELETE FROM erased WHERE tenant = ?1 AND kind = 'message' AND project_id = ?2"
            " AND id IN (SELECT key FROM messages WHERE tenant = ?1 AND project_id = ?2)",
            target_id,
        )
        statement = "DELETE FROM projects WHERE tenant = ? AND id = ? RETURNING 2 * number"
        for (shelf,) in self._execute(statement, source_id).fetchall():
            for statement in _DROP_SHELVES:
                self._db.execute(statement, (shelf,))

    def put_messages(self, messages: Sequence[Message]) -> None:
        rows = ((self._tenant, each.key, *MESSAGES.row(each)) for each in messages)
        self._db.executemany(MESSAGES.put, rows)

    def messages(self, project_id: str, keys: Collection[str]) -> dict[str, Message]:
        rest = f"AND project_id = ? AND key {AMONG}"
        return {each.key: each for each in self._select(MESSAGES, rest, project_id, listed(keys))}

    def last_messages(self, project_id: str, session_id: str, count: int) -> list[Message]:
        rest = f"AND project_id = ? AND session_id = ? {_newest_first(count)}"
        return self._select(MESSAGES, rest, project_id, session_id)[::-1]

    def last_own_message(
        self,
        project_id: str,
        branches: Collection[str],
        since: datetime,
        until: datetime,
        but_sessions: Collection[str],
        person: str = "",
    ) -> Message | None:
        rest = (
            "AND project_id = ? AND own = 1 AND person = ?"
            " AND julianday(timestamp) BETWEEN julianday(?) AND julianday(?)"
            f" AND (? OR branch {AMONG}) AND session_id NOT {AMONG}"
            f" {_newest_first(1, 'julianday(timestamp) DESC,')}"
        )
        period, places = (since.isoformat(), until.isoformat()), (not branches, listed(branches))
        given = (project_id, person, *period, *places, listed(but_sessions))
        found = self._select(MESSAGES, rest, *given)
        return next(iter(found), None)

    def scan_messages(self, project_id: str) -> Iterator[Message]:
        statement = f"{MESSAGES.select} AND project_id = ? ORDER BY rowid"
        return map(MESSAGES.record, self._execute(statement, project_id))

    def undistilled_messages(self, project_id: str, agent_id: str, limit: int) -> list[Message]:
        rest = f"{_UNDISTILLED} ORDER BY julianday(timestamp), rowid LIMIT ?"
        return self._select(MESSAGES, rest, project_id, agent_id, limit)

    def count_undistilled(self, project_id: str, agent_id: str = "") -> dict[Role, int]:
        statement = (
            "SELECT role, count(*) FROM messages INDEXED BY messages_undistilled"
            f" WHERE tenant = ? {_UNDISTILLED} GROUP BY role"
        )
        return dict(self._execute(statement, project_id, agent_id))

    def batch_messages(self, project_id: str, batch: str) -> list[Message]:
        rest = "AND project_id = ? AND batch = ? AND batch != '' ORDER BY rowid"
        return self._select(MESSAGES, rest, project_id, batch)

    def erase_messages(self, project_id: str, keys: Collection[str]) -> None:
        removed = self._execute(
            f"DELETE FROM messages WHERE tenant = ? AND project_id = ? AND key {AMONG}"
            " RETURNING key",
            project_id,
            listed(keys),
        ).fetchall()
        self.put_tombstones(project_id, "message", [key for (key,) in removed])
        self.has_erased |= bool(removed)

    def put_memory(self, memory: Memory) -> None:
        began = memory.valid_from.timestamp()
        self._execute(MEMORIES.put, began, _wording(memory.content), *MEMORIES.row(memory))
        self._execute(
            "DELETE FROM erased WHERE tenant = ? AND kind = 'memory' AND id = ?", memory.id
        )
        self._drop_citations(memory)
        for key in {each.message_key for each in memory.evidence}:
            self._execute(
                "INSERT INTO citations VALUES (?,?,?,?)", memory.project_id, key, memory.id
            )

    def _drop_citations(self, memory: Memory) -> None:
        self._execute(
            "DELETE FROM citations INDEXED BY citations_by_memory"
            " WHERE tenant = ? AND memory_id = ?",
            memory.id,
        )

    def memories(self, ids: Collection[str]) -> dict[str, Memory]:
        if not ids:
            return {}
        return {each.id: each for each in self._select(MEMORIES, f"AND id {AMONG}", listed(ids))}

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
        standings = [standing] if standing else []
        filters = {"status": statuses, "node_type": node_types, "standing": standings}
        conditions = "".join(f"AND {name} {AMONG} " for name, given in filters.items() if given)
        conditions += "AND applies_to = '[]' " * without_paths
        rest = f"AND project_id = ? {conditions}{_newest_first(limit, 'began DESC,')}"
        return self._select(
            MEMORIES, rest, project_id, *map(listed, filter(None, filters.values()))
        )

    def weightiest_memories(self, project_id: str, limit: int) -> list[Memory]:
        by = "pinned DESC, origin = 'approved' DESC, json_array_length(evidence) DESC, began DESC,"
        rest = f"AND project_id = ? AND standing = 'established' AND status {AMONG}"
        return self._select(
            MEMORIES, f"{rest} {_newest_first(limit, by)}", project_id, listed(HOLDING)
        )

    def unjudged_memories(self, limit: int) -> list[Memory]:
        return self._select(MEMORIES, "AND standing = 'unjudged' ORDER BY began LIMIT ?", limit)

    def branch_memories(self, project_id: str | None = None) -> list[Memory]:
        rest = (
            "AND branch != '' AND status IN ('current', 'disputed') AND ifnull(project_id = ?, 1)"
        )
        return sorted(self._select(MEMORIES, rest, project_id), key=lambda each: each.valid_from)

    def memory_ids_starting(self, prefix: str, limit: int) -> list[str]:
        statement = "SELECT id FROM memories WHERE tenant = ? AND id >= ? AND id < ? LIMIT ?"
        return [each for (each,) in self._execute(statement, prefix, f"{prefix}\uffff", limit)]

    def memories_worded(self, project_id: str, content: str) -> list[Memory]:
        rest = "AND project_id = ? AND wording = ?"
        return self._select(MEMORIES, rest, project_id, _wording(content))

    def memories_citing(self, project_id: str, message_keys: Collection[str]) -> list[Memory]:
        rows = self._execute(
            "SELECT memory_id FROM citations"
            f" WHERE tenant = ? AND project_id = ? AND message_key {AMONG}",
            project_id,
            listed(message_keys),
        )
        found = self.memories({memory_id for (memory_id,) in rows})
        return sorted(found.values(), key=lambda memory: memory.created_at)

    def anchor_targets(self, project_id: str) -> list[tuple[str, str]]:
        return self._execute(
            "SELECT memories.id, json_extract(value, '$.target') FROM memories, json_each(anchors)"
            " WHERE tenant = ? AND project_id = ? AND anchors != '[]'",
            project_id,
        ).fetchall()

    def applied_paths(
        self, project_id: str, *, established: bool = False
    ) -> dict[str, tuple[str, ...]]:
        groups = self._execute(
            "SELECT applies_to, json_group_array(id) FROM memories INDEXED BY memories_with_paths"
            " WHERE tenant = ? AND project_id = ? AND applies_to != '[]'"
            f" AND (NOT ? OR (standing = 'established' AND status {AMONG})) GROUP BY applies_to",
            project_id,
            established,
            listed(HOLDING),
        )
        found: dict[str, tuple[str, ...]] = {}
        for paths, ids in groups:
            found |= dict.fromkeys(json.loads(ids), tuple(json.loads(paths)))
        return found

    def erase_memory(self, memory: Memory) -> None:
        self._execute("DELETE FROM memories WHERE tenant = ? AND id = ?", memory.id)
        self._drop_citations(memory)
        self.put_tombstones(memory.project_id, "memory", [memory.id])
        self.has_erased = True

    def scrub(self) -> None:
        self.has_erased = True

    def erased_ids(self, ids: Collection[str]) -> set[str]:
        rows = self._execute(
            f"SELECT id FROM erased WHERE tenant = ? AND kind = 'memory' AND id {AMONG}",
            listed(ids),
        )
        return {memory_id for (memory_id,) in rows}

    def snapshot_mark(self) -> object:
        (others_writes,) = self._db.execute("PRAGMA data_version").fetchone()
        return self._db, self._tenant, others_writes, self._db.total_changes

    def memory_digest(self, project_id: str) -> str:
        digest = hashlib.sha256()
        for table in (MEMORIES, RELATIONS):
            for row in self._execute(f"{table.select} AND project_id = ?", project_id):
                digest.update(ascii(row).encode())
        return digest.hexdigest()

    def tombstones(self, project_id: str, kind: Erasable) -> set[str]:
        statement = "SELECT id FROM erased WHERE tenant = ? AND kind = ? AND project_id = ?"
        return {each for (each,) in self._execute(statement, kind, project_id)}

    def put_tombstones(self, project_id: str, kind: Erasable, ids: Collection[str]) -> None:
        rows = ((self._tenant, kind, each, project_id) for each in ids)
        self._db.executemany("INSERT OR IGNORE INTO erased VALUES (?,?,?,?)", rows)

    def put_relation(self, relation: Relation) -> None:
        self._execute(RELATIONS.put, *RELATIONS.row(relation))

    def relation(self, relation_id: str) -> Relation | None:
        return next(iter(self._select(RELATIONS, "AND id = ?", relation_id)), None)

    def relations_of(self, memory_ids: Collection[str]) -> list[Relation]:
        if not memory_ids:
            return []
        ids = listed(memory_ids)
        found = {
            relation.id: relation
            for end in ("source_id", "target_id")
            for relation in self._select(RELATIONS, f"AND {end} {AMONG}", ids)
        }
        return sorted(found.values(), key=lambda relation: relation.created_at)

    def list_relations(
        self, project_id: str, relationship: RelationKind | None = None, limit: int | None = None
    ) -> list[Relation]:
        if relationship is None:
            return self._select(RELATIONS, f"AND project_id = ? {_newest_first(limit)}", project_id)
        rest = f"AND project_id = ? AND relationship = ? {_newest_first(limit)}"
        return self._select(RELATIONS, rest, project_id, relationship)

    def delete_relation(self, relation_id: str) -> None:
        statement = "DELETE FROM relations WHERE tenant = ? AND id = ? RETURNING project_id"
        for (project_id,) in self._execute(statement, relation_id).fetchall():
            self.put_tombstones(project_id, "relation", [relation_id])

    def put_proposal(self, proposal: Proposal) -> None:
        self._execute(PROPOSALS.put, *PROPOSALS.row(proposal))

    def proposal(self, proposal_id: str) -> Proposal | None:
        return next(iter(self._select(PROPOSALS, "AND id = ?", proposal_id)), None)

    def list_proposals(self, project_id: str, memory_id: str | None = None) -> list[Proposal]:
        if memory_id is None:
            return self._select(PROPOSALS, f"AND project_id = ? {_newest_first(None)}", project_id)
        rest = f"AND project_id = ? AND memory_id = ? {_newest_first(None)}"
        return self._select(PROPOSALS, rest, project_id, memory_id)

    def delete_proposal(self, proposal_id: str) -> None:
        self._execute("DELETE FROM proposals WHERE tenant = ? AND id = ?", proposal_id)

    def add_activity(self, activity: Activity) -> None:
        self._execute(ACTIVITY.put, *ACTIVITY.row(activity))

    def list_activity(self, project_id: str, limit: int | None = None) -> list[Activity]:
        return self._select(ACTIVITY, f"AND project_id = ? {_newest_first(limit)}", project_id)

    def _count(self, table: str, by: str, project_id: str) -> sqlite3.Cursor:
        return self._execute(
            f"SELECT {by}, count(*) FROM {table} WHERE tenant = ? AND project_id = ? GROUP BY {by}",
            project_id,
        )

    def count_memories(self, project_id: str) -> dict[tuple[NodeType, Status, Standing], int]:
        rows = self._count("memories", "node_type, status, standing", project_id)
        return {(kind, status, standing): count for kind, status, standing, count in rows}

    def count_messages(self, project_id: str) -> dict[str, int]:
        return dict(self._count("messages", "session_id", project_id))

    def count_relations(self, project_id: str) -> dict[RelationKind, int]:
        return dict(self._count("relations", "relationship", project_id))
