"""The file's format, as numbered migrations. A released migration never changes."""

import sqlite3
import string
from collections.abc import Callable
from pathlib import Path

from waggle.model.errors import OriginalStoreError, StoreError

APPLICATION_ID = int.from_bytes(b"WAGL")
PAGE_SIZE = 8192

# Terms arrive ready-made and separated by spaces, so FTS5 must split on nothing else.
_TOKENIZER = "ascii tokenchars '{}'".format(string.punctuation.replace("'", "''"))

# SQLite cannot tell that the last page of a long row was overwritten. So a record's row ends with a
# time or with JSON, which then cannot be read.
_FIRST_SCHEMA = """
CREATE TABLE projects (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL, created_at TEXT NOT NULL,
    keys TEXT NOT NULL, root TEXT NOT NULL,
    UNIQUE (tenant, id), UNIQUE (tenant, name)
);
CREATE TABLE messages (
    tenant TEXT NOT NULL, key TEXT NOT NULL,
    project_id TEXT NOT NULL, session_id TEXT NOT NULL, id TEXT NOT NULL, role TEXT NOT NULL,
    speaker TEXT NOT NULL, agent_id TEXT NOT NULL, text TEXT NOT NULL, timestamp TEXT NOT NULL,
    UNIQUE (tenant, project_id, key)
);
CREATE INDEX messages_by_session ON messages (tenant, project_id, session_id);
CREATE TABLE memories (
    tenant TEXT NOT NULL, began REAL NOT NULL, wording BLOB NOT NULL,
    id TEXT NOT NULL, project_id TEXT NOT NULL, node_type TEXT NOT NULL, origin TEXT NOT NULL,
    status TEXT NOT NULL, valid_from TEXT NOT NULL, valid_to TEXT, created_at TEXT NOT NULL,
    session_id TEXT NOT NULL, agent_id TEXT NOT NULL, label TEXT NOT NULL, content TEXT NOT NULL,
    reason TEXT NOT NULL, tags TEXT NOT NULL, evidence TEXT NOT NULL, anchors TEXT NOT NULL,
    metadata TEXT NOT NULL,
    UNIQUE (tenant, id)
);
CREATE INDEX memories_by_type ON memories (tenant, project_id, node_type, began, status);
CREATE INDEX memories_by_wording ON memories (tenant, project_id, wording);
CREATE INDEX memories_anchored ON memories (tenant, project_id, id, anchors) WHERE anchors != '[]';
CREATE TABLE citations (
    tenant TEXT NOT NULL, project_id TEXT NOT NULL, message_key TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    PRIMARY KEY (tenant, project_id, message_key, memory_id)
) WITHOUT ROWID;
CREATE INDEX citations_by_memory ON citations (tenant, memory_id);
CREATE TABLE erased (
    tenant TEXT NOT NULL, kind TEXT NOT NULL, id TEXT NOT NULL, project_id TEXT NOT NULL,
    PRIMARY KEY (tenant, kind, id, project_id)
) WITHOUT ROWID;
CREATE TABLE relations (
    tenant TEXT NOT NULL, id TEXT NOT NULL, project_id TEXT NOT NULL, source_id TEXT NOT NULL,
    target_id TEXT NOT NULL, relationship TEXT NOT NULL, created_at TEXT NOT NULL,
    weight REAL NOT NULL, why TEXT NOT NULL, automatic INTEGER NOT NULL, resolved_at TEXT,
    resolution_note TEXT NOT NULL, winner TEXT NOT NULL, metadata TEXT NOT NULL,
    UNIQUE (tenant, id)
);
CREATE INDEX relations_by_source ON relations (tenant, source_id);
CREATE INDEX relations_by_target ON relations (tenant, target_id);
CREATE INDEX relations_by_project ON relations (tenant, project_id, relationship);
CREATE TABLE proposals (
    tenant TEXT NOT NULL, id TEXT NOT NULL, project_id TEXT NOT NULL, memory_id TEXT NOT NULL,
    proposed_content TEXT NOT NULL, proposed_by TEXT NOT NULL,
    status TEXT NOT NULL, reason TEXT NOT NULL, evidence_ids TEXT NOT NULL, evidence TEXT NOT NULL,
    reviewed_at TEXT, reviewed_by TEXT NOT NULL, review_note TEXT NOT NULL,
    approved_content TEXT NOT NULL, applied_at TEXT, result_memory_id TEXT NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (tenant, id)
);
CREATE INDEX proposals_by_memory ON proposals (tenant, project_id, memory_id);
CREATE TABLE activity (
    tenant TEXT NOT NULL, id TEXT NOT NULL, project_id TEXT NOT NULL, at TEXT NOT NULL,
    actor TEXT NOT NULL, action TEXT NOT NULL, subject_id TEXT NOT NULL, other_id TEXT NOT NULL
);
CREATE INDEX activity_by_project ON activity (tenant, project_id);
CREATE TABLE tenants (id TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE api_keys (id TEXT PRIMARY KEY, tenant TEXT NOT NULL, record TEXT NOT NULL);
CREATE TABLE audit_events (
    id TEXT PRIMARY KEY, tenant TEXT NOT NULL, at REAL NOT NULL, record TEXT NOT NULL
);
CREATE INDEX audit_events_by_time ON audit_events (tenant, at);
CREATE TABLE threads (
    number INTEGER PRIMARY KEY, shelf INTEGER NOT NULL, session_id TEXT NOT NULL,
    length INTEGER NOT NULL,
    UNIQUE (shelf, session_id)
);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, shelf INTEGER NOT NULL, address INTEGER NOT NULL,
    revision INTEGER NOT NULL, owner TEXT NOT NULL, length INTEGER NOT NULL,
    said_at REAL NOT NULL, retired_at REAL NOT NULL, session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL, speaker TEXT NOT NULL, model TEXT NOT NULL, vector BLOB NOT NULL
);
CREATE UNIQUE INDEX passages_by_address ON passages (shelf, address);
CREATE INDEX passages_by_revision ON passages (shelf, revision);
CREATE INDEX passages_by_owner ON passages (shelf, owner);
CREATE INDEX passages_by_model ON passages (shelf, model) WHERE owner != '';
CREATE TABLE passage_details (
    id INTEGER PRIMARY KEY, start INTEGER NOT NULL, stop INTEGER NOT NULL, role TEXT NOT NULL,
    asks INTEGER NOT NULL, claim REAL NOT NULL, terms TEXT NOT NULL, tokens BLOB NOT NULL
)
"""


def _create_tables(connection: sqlite3.Connection) -> None:
    for statement in _FIRST_SCHEMA.split(";"):
        connection.execute(statement)
    tokenizer = _TOKENIZER.replace('"', '""')
    connection.execute(
        "CREATE VIRTUAL TABLE keywords USING"
        f""" fts5(terms, content='', columnsize=0, tokenize="{tokenizer}")"""
    )
    connection.execute("CREATE VIRTUAL TABLE postings USING fts5vocab(keywords, instance)")
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")


_STANDING_AND_BATCHES = """
ALTER TABLE memories ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN standing TEXT NOT NULL DEFAULT 'established';
ALTER TABLE memories ADD COLUMN branch TEXT NOT NULL DEFAULT '';
ALTER TABLE memories ADD COLUMN applies_to TEXT NOT NULL DEFAULT '[]';
UPDATE memories SET standing = 'unjudged' WHERE origin = 'captured';
CREATE INDEX memories_on_branches ON memories (tenant, project_id)
    WHERE branch != '' AND status IN ('current', 'disputed');
UPDATE projects SET name = name || '-' || number WHERE lower(name) = '(personal)';
CREATE INDEX memories_with_paths ON memories (tenant, project_id, applies_to, standing, status, id)
    WHERE applies_to != '[]';
CREATE INDEX memories_unjudged ON memories (tenant, began) WHERE standing = 'unjudged';
ALTER TABLE messages ADD COLUMN distilled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN batch TEXT NOT NULL DEFAULT '';
ALTER TABLE messages ADD COLUMN branch TEXT NOT NULL DEFAULT '';
ALTER TABLE messages ADD COLUMN folder TEXT NOT NULL DEFAULT '';
ALTER TABLE messages ADD COLUMN commits TEXT NOT NULL DEFAULT '[]';
ALTER TABLE messages ADD COLUMN own INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN edited TEXT NOT NULL DEFAULT '[]';
ALTER TABLE messages ADD COLUMN handoff TEXT NOT NULL DEFAULT '';
ALTER TABLE messages ADD COLUMN person TEXT NOT NULL DEFAULT '';
CREATE INDEX messages_own ON messages (tenant, project_id, julianday(timestamp)) WHERE own = 1;
UPDATE messages SET distilled = 1 WHERE role NOT IN ('user', 'assistant');
CREATE INDEX messages_undistilled ON messages (tenant, project_id, julianday(timestamp))
    WHERE distilled = 0;
CREATE INDEX messages_by_batch ON messages (tenant, project_id, batch) WHERE batch != '';
UPDATE api_keys SET record = json_insert(record, '$.scopes[#]', 'graph:review')
    WHERE 'graph:write' IN (SELECT value FROM json_each(record, '$.scopes'));
CREATE TABLE grants (id TEXT PRIMARY KEY, key_id TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX grants_by_key ON grants (key_id)
"""


def _add_standing_and_batches(connection: sqlite3.Connection) -> None:
    for statement in _STANDING_AND_BATCHES.split(";"):
        connection.execute(statement)
    # The model now reads Chinese, so text that got no vector waits for it again.
    connection.execute("UPDATE passages SET model = '' WHERE owner != '' AND length(vector) = 0")


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [_create_tables, _add_standing_and_batches]


def checked_version(connection: sqlite3.Connection, path: Path) -> int:
    """The file's format version, 0 for an empty file. Refuses a file that is not ours to change."""
    # One statement, so that a migration in another process cannot land between the readings.
    application, version, tables = connection.execute(
        "SELECT application_id, user_version, CASE application_id WHEN ? THEN '' ELSE"
        " (SELECT group_concat(name) FROM sqlite_master) END"
        " FROM pragma_application_id, pragma_user_version",
        (APPLICATION_ID,),
    ).fetchone()
    if application == APPLICATION_ID:
        if version > len(MIGRATIONS):
            raise StoreError(
                f"{path} was written by a newer Waggle (format {version}; this one reads up to "
                f"{len(MIGRATIONS)}) and was left untouched. Upgrade Waggle."
            )
        return int(version)
    if not tables:
        return 0
    if {"nodes", "edges", "schema_migrations"} <= set(tables.split(",")):
        raise OriginalStoreError(
            f"{path} is a database of the original Waggle and was left untouched. "
            "Run `waggle-mcp migrate` to convert it after a backup, "
            "or set WAGGLE_DB_PATH to another file."
        )
    raise StoreError(
        f"{path} is another program's database and was left untouched. "
        "Set WAGGLE_DB_PATH to another file."
    )


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    """Runs the missing migrations, inside a write whose lock lets only one process do each."""
    version = checked_version(connection, path)
    for number, migration in enumerate(MIGRATIONS[version:], version + 1):
        migration(connection)
        connection.execute(f"PRAGMA user_version = {number}")
