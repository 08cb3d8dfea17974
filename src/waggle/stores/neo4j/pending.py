"""The commonest writes, which wait until something must see them and then go as one statement."""

from dataclasses import dataclass, field
from typing import Any, get_args

from waggle.model.records import RelationKind
from waggle.stores.neo4j import ledger

TYPES: dict[RelationKind, str] = {name: name.upper() for name in get_args(RelationKind)}
ANY_TYPE = "|".join(TYPES.values())
DROP_IF_BARE = "WHERE bare.written IS NULL AND NOT EXISTS { (bare)--() } DELETE bare"
# Only what differs is set. If an indexed property is given the value that it has, and its node is
# then deleted, Neo4j 2026.08 still finds that node until the transaction ends.
SET_ROW = (
    "FOREACH (name IN [name IN keys(row) WHERE name <> 'written'"
    " AND NOT coalesce(n[name] = row[name], false)] | SET n[name] = row[name])"
)
MAKE_BARE = "FOREACH (name IN [name IN keys(n) WHERE NOT name IN $kept] | REMOVE n[name])"
OVERWRITE = (
    f"WITH n, row, n.written AS before {SET_ROW}"
    " FOREACH (_ IN CASE WHEN before IS NULL THEN [1] ELSE [] END | SET n.written = row.written)"
    " WITH n, before"
)
"""Gives the node `n` the properties `row`, and lets it keep its place in the order of writing."""

_MESSAGES = (
    "UNWIND $messages AS row"
    " MERGE (n:Message {tenant: $tenant, project_id: row.project_id, key: row.key})"
    f" {OVERWRITE} RETURN count(before) AS overwritten"
)
_MEMORIES = (
    f"UNWIND $memories AS row MERGE (n:Memory {{tenant: $tenant, id: row.id}}) {OVERWRITE}"
    " CALL (n) { MATCH (t:Tombstone {tenant: $tenant, kind: 'memory', id: n.id}) DELETE t }"
    " CALL (n) { MATCH (n)-[old:IN_PROJECT]->(p) WHERE p.id <> n.project_id DELETE old }"
    " CALL (n) { MATCH (p:Project {tenant: $tenant, id: n.project_id})"
    "  MERGE (n)-[:IN_PROJECT]->(p) }"
    " CALL (n) { MATCH (n)-[old:CITES]->(bare)"
    "  WHERE NOT bare.key IN n.cites OR bare.project_id <> n.project_id"
    f"  DELETE old WITH DISTINCT bare {DROP_IF_BARE} }}"
    " CALL (n) { UNWIND n.cites AS key"
    "  MERGE (m:Message {tenant: $tenant, project_id: n.project_id, key: key})"
    "  MERGE (n)-[:CITES]->(m) }"
    f" WITH n WHERE before IS NOT NULL OR EXISTS {{ (n)-[:{ANY_TYPE}]-() }}"
    " RETURN collect(n.id) AS known"
)
_PASSAGES = (
    "UNWIND $runs AS run"
    " MERGE (s:Shelf {tenant: $tenant, project_id: run.project, kind: run.kind})"
    " ON CREATE SET s.code = randomUUID(), s.threads = 0"
    " MERGE (t:Thread {shelf: s.code, session_id: run.session})"
    " ON CREATE SET t.number = run.number, s.threads = run.number"
    " SET t.length = run.length WITH s, run"
    " UNWIND run.passages AS row CREATE (p:Passage) SET p = row, p.shelf = s.code"
)
_ACTIVITY = "UNWIND $activity AS row CREATE (n:Activity) SET n = row, n.tenant = $tenant"
STATEMENT = " ".join(
    [
        *(f"CALL () {{ {each} }}" for each in (_MESSAGES, _MEMORIES, _PASSAGES, _ACTIVITY)),
        f"CALL () {{ {ledger.LOG} }} RETURN overwritten, known",
    ]
)
"""Returns how many messages it overwrote, and the memories whose id was in use."""


@dataclass
class Pending:
    messages: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)
    memories: dict[str, dict[str, Any]] = field(default_factory=dict)
    runs: list[dict[str, Any]] = field(default_factory=list)
    """New passages of one session each."""
    activity: list[dict[str, Any]] = field(default_factory=list)
    guessed: set[str] = field(default_factory=set)
    """The memories that the replica takes for new, without having asked."""
    rows: int = 0

    def values(self) -> dict[str, Any]:
        return {
            "messages": list(self.messages.values()),
            "memories": list(self.memories.values()),
            "runs": self.runs,
            "activity": self.activity,
        }
