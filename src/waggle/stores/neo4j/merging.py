"""The statements that give the records of `$project` to `$target`, in this order."""

_SOURCE = "{tenant: $tenant, project_id: $project}"
_TARGET = "{tenant: $tenant, project_id: $target}"
_MOVED = "SET n.project_id = $target"

STATEMENTS = (
    # Where both have a key, one node is bare. The other takes its citations.
    f"MATCH (a:Message {_SOURCE}) WHERE a.key IS NOT NULL"
    " MATCH (b:Message {tenant: $tenant, project_id: $target, key: a.key})"
    " WITH CASE WHEN a.written IS NULL THEN [a, b] ELSE [b, a] END AS pair"
    " WITH pair[0] AS bare, pair[1] AS kept"
    " CALL (bare, kept) { MATCH (m)-[:CITES]->(bare) MERGE (m)-[:CITES]->(kept) }"
    " DETACH DELETE bare",
    f"MATCH (n:Message {_SOURCE}) WHERE n.key IS NOT NULL {_MOVED}",
    f"MATCH (m:Memory {_SOURCE})-[n]-(:Memory) WHERE m.began IS NOT NULL {_MOVED}",
    "MATCH (p:Project {tenant: $tenant, id: $target})"
    f" MATCH (n:Memory {_SOURCE}) WHERE n.began IS NOT NULL {_MOVED} MERGE (n)-[:IN_PROJECT]->(p)",
    f"MATCH (n:Proposal {_SOURCE}) {_MOVED}",
    f"MATCH (n:Activity {_SOURCE}) WHERE n.written IS NOT NULL {_MOVED},"
    " n.other_id = CASE n.other_id WHEN $project THEN $target ELSE n.other_id END",
    f"MATCH (n:Tombstone {_SOURCE}) WHERE n.kind IN ['memory', 'message', 'relation']"
    " MERGE (:Tombstone {tenant: $tenant, kind: n.kind, id: n.id, project_id: $target}) DELETE n",
    f"MATCH (n:Tombstone {_TARGET}) WHERE n.kind = 'message'"
    " MATCH (m:Message {tenant: $tenant, project_id: $target, key: n.id})"
    " WHERE m.written IS NOT NULL DELETE n",
    f"MATCH (s:Shelf {_SOURCE}) WHERE s.kind IS NOT NULL"
    " CALL (s) { MATCH (t:Thread {shelf: s.code}) WHERE t.session_id IS NOT NULL DELETE t }"
    " DELETE s",
    "MATCH (p:Project {tenant: $tenant, id: $project}) DETACH DELETE p",
)
