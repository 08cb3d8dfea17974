"""Projects, messages, proposals and activity. The protocol documents each method."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from waggle.model.batches import batches
from waggle.model.records import Activity, Message, Project, Proposal, Role
from waggle.stores.neo4j import merging
from waggle.stores.neo4j.cypher import NO_LIMIT, ROWS_AT_ONCE, Cypher
from waggle.stores.neo4j.ledger import Changes
from waggle.stores.neo4j.pending import DROP_IF_BARE, MAKE_BARE
from waggle.stores.neo4j.properties import ACTIVITY, MESSAGES, PROJECTS, PROPOSALS
from waggle.stores.reads import Erasable

IN_PROJECT = "{tenant: $tenant, project_id: $project}"
BY_ID = "{tenant: $tenant, id: $id}"
_MESSAGES = f"MATCH (n:Message {IN_PROJECT}) WHERE n.written IS NOT NULL"
_UNDISTILLED = (
    f"MATCH (n:Message {IN_PROJECT}) WHERE n.waits_since IS NOT NULL AND $agent IN ['', n.agent_id]"
)
_MESSAGES_BY_KEY = (
    "UNWIND $keys AS key MATCH (n:Message {tenant: $tenant, project_id: $project, key: key})"
    " USING INDEX n:Message(tenant, project_id, key)"
)
_LEAST_ENDING = 8
"""A turn asks for a session's end more than once, and the first answer serves all."""


def _indexed(message: Message) -> dict[str, object]:
    """Only a message that waits for a reader is in that index."""
    waits_since = None if message.distilled else message.timestamp.timestamp()
    own_since = message.timestamp.timestamp() if message.own else None
    return {"key": message.key, "waits_since": waits_since, "own_since": own_since}


class Neo4jRecords:
    def __init__(self, cypher: Cypher) -> None:
        self._db = cypher

    def projects(self) -> list[Project]:
        replica = self._db.replica
        if replica.projects is None:
            replica.projects = self._db.records(
                PROJECTS,
                "MATCH (n:Project {tenant: $tenant}) RETURN properties(n) ORDER BY n.written",
            )
        return list(replica.projects)

    def put_project(self, project: Project) -> None:
        merge = "MERGE (n:Project {tenant: $tenant, id: row.id})"
        self._db.put(merge, PROJECTS.properties(project))
        self._db.wrote(Changes(projects=True))

    def merge_projects(self, source_id: str, target_id: str) -> None:
        for statement in merging.STATEMENTS:
            self._db.rows(statement, project=source_id, target=target_id)
        self._db.wrote(Changes(everything=True), rewrites=True)

    def put_messages(self, messages: Sequence[Message]) -> None:
        db = self._db
        for batch in batches(messages):
            for each in batch:
                name = each.project_id, each.key
                earlier = db.pending.messages.get(name)
                place = {"written": earlier["written"] if earlier else next(db.order)}
                db.pending.messages[name] = MESSAGES.properties(each) | _indexed(each) | place
            db.wrote(Changes(messages={(each.project_id, each.key) for each in batch}))
            db.deferred(len(batch))

    def messages(self, project_id: str, keys: Collection[str]) -> dict[str, Message]:
        cache = self._db.replica.messages
        known = {key: cache.by_key.get((project_id, key)) for key in keys}
        if missing := [key for key in known if (project_id, key) not in cache.by_key]:
            statement = f"{_MESSAGES_BY_KEY} WHERE n.written IS NOT NULL RETURN properties(n)"
            found = self._db.records(MESSAGES, statement, project=project_id, keys=missing)
            known.update((each.key, each) for each in found)
            if cache.has_room_for(found, len(missing)):
                cache.by_key.update(((project_id, key), known[key]) for key in missing)
        return {key: message for key, message in known.items() if message}

    def last_messages(self, project_id: str, session_id: str, count: int) -> list[Message]:
        cache = self._db.replica.messages
        asked, found = cache.endings.get((project_id, session_id), (0, []))
        if asked < count:
            asked = max(count, _LEAST_ENDING)
            found = self._db.records(
                MESSAGES,
                f"MATCH (n:Message {IN_PROJECT})"
                " USING INDEX n:Message(tenant, project_id, session_id, written)"
                " WHERE n.session_id = $session AND n.written IS NOT NULL WITH n"
                " ORDER BY n.tenant DESC, n.project_id DESC, n.session_id DESC, n.written DESC"
                " LIMIT $limit RETURN properties(n)",
                project=project_id,
                session=session_id,
                limit=asked,
            )
            if cache.has_room_for(found, len(found) + 1):
                cache.endings[project_id, session_id] = asked, found
        return found[:count][::-1]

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
            f"MATCH (n:Message {IN_PROJECT}) WHERE $since <= n.own_since <= $until"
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
            f"MATCH (n:Message {IN_PROJECT}) WHERE n.written > $after"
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
            f"MATCH (n:Message {IN_PROJECT}) WHERE n.batch = $batch"
            " RETURN properties(n) ORDER BY n.written"
        )
        return self._db.records(MESSAGES, statement, project=project_id, batch=batch)

    def erase_messages(self, project_id: str, keys: Collection[str]) -> None:
        removed = self._db.column(
            f"{_MESSAGES_BY_KEY} WHERE n.written IS NOT NULL"
            f" {MAKE_BARE}"
            f" WITH n AS bare, key CALL (bare) {{ WITH bare {DROP_IF_BARE} }} RETURN key",
            project=project_id,
            keys=list(set(keys)),
            kept=["tenant", "project_id", "key"],
        )
        if removed:
            self._db.wrote(Changes(messages={(project_id, key) for key in removed}), rewrites=True)
            self.put_tombstones(project_id, "message", removed)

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

    def tombstones(self, project_id: str, kind: Erasable) -> set[str]:
        statement = f"MATCH (n:Tombstone {IN_PROJECT}) WHERE n.kind = $kind RETURN n.id"
        return set(self._db.column(statement, project=project_id, kind=kind))

    def put_tombstones(self, project_id: str, kind: Erasable, ids: Collection[str]) -> None:
        statement = (
            "UNWIND $ids AS id"
            " MERGE (:Tombstone {tenant: $tenant, kind: $kind, id: id, project_id: $project})"
        )
        for batch in batches(ids):
            self._db.rows(statement, project=project_id, kind=kind, ids=batch)
            self._db.wrote()

    def put_proposal(self, proposal: Proposal) -> None:
        self._db.put(
            "MERGE (n:Proposal {tenant: $tenant, id: row.id})",
            PROPOSALS.properties(proposal),
            "CALL (n) { MATCH (m:Memory {tenant: $tenant, id: n.memory_id})"
            " MERGE (n)-[:WOULD_CORRECT]->(m) }",
        )

    def proposal(self, proposal_id: str) -> Proposal | None:
        statement = f"MATCH (n:Proposal {BY_ID}) RETURN properties(n)"
        return next(iter(self._db.records(PROPOSALS, statement, id=proposal_id)), None)

    def list_proposals(self, project_id: str, memory_id: str | None = None) -> list[Proposal]:
        return self._db.records(
            PROPOSALS,
            f"MATCH (n:Proposal {IN_PROJECT})"
            " WHERE n.memory_id = coalesce($memory, n.memory_id)"
            " RETURN properties(n) ORDER BY n.written DESC",
            project=project_id,
            memory=memory_id,
        )

    def delete_proposal(self, proposal_id: str) -> None:
        self._db.rows(
            f"MATCH (n:Proposal {BY_ID}) OPTIONAL MATCH (n)-->(bare)"
            f" DETACH DELETE n WITH bare {DROP_IF_BARE}",
            id=proposal_id,
        )
        self._db.wrote(rewrites=True)

    def add_activity(self, activity: Activity) -> None:
        row = ACTIVITY.properties(activity) | {"written": next(self._db.order)}
        self._db.pending.activity.append(row)
        self._db.deferred(1)

    def list_activity(self, project_id: str, limit: int | None = None) -> list[Activity]:
        statement = (
            f"MATCH (n:Activity {IN_PROJECT}) WHERE n.written IS NOT NULL WITH n"
            " ORDER BY n.tenant DESC, n.project_id DESC, n.written DESC"
            " LIMIT $limit RETURN properties(n)"
        )
        most = NO_LIMIT if limit is None else limit
        return self._db.records(ACTIVITY, statement, project=project_id, limit=most)

    def count_messages(self, project_id: str) -> dict[str, int]:
        statement = f"{_MESSAGES} RETURN n.session_id, count(*)"
        return dict(sorted(self._db.rows(statement, project=project_id)))
