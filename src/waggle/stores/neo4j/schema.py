"""The graph's constraints and indexes, as numbered migrations. A released one never changes."""

from neo4j import Session
from neo4j.exceptions import ClientError

from waggle.model.errors import StoreError

VERSION = "coalesce(COLLECT { MATCH (s:WaggleSchema) RETURN s.version }[0], 0)"

_IN_PARTS = "IN TRANSACTIONS OF 5000 ROWS"

_FIRST_CONSTRAINTS = {
    "WaggleSchema": "id",
    "Ledger": "tenant",
    "Project": "tenant id",
    "Message": "tenant project_id key",
    "Memory": "tenant id",
    "Proposal": "tenant id",
    "Tombstone": "tenant kind id project_id",
    "Shelf": "tenant project_id kind",
    "Thread": "shelf session_id",
    "Passage": "shelf address",
    "Tenant": "id",
    "ApiKey": "id",
    "AuditEvent": "id",
}
_FIRST_INDEXES = [
    ("Project", "tenant"),
    ("Message", "tenant project_id written"),
    ("Message", "tenant project_id session_id written"),
    ("Memory", "tenant project_id began"),
    ("Memory", "tenant project_id wording"),
    ("Proposal", "tenant project_id"),
    ("Activity", "tenant project_id written"),
    ("Tombstone", "tenant kind project_id"),
    ("Tombstone", "tenant kind id"),
    ("Passage", "shelf owner"),
    ("Passage", "shelf model"),
    ("Passage", "shelf said_at"),
    ("ApiKey", "tenant_id"),
    ("AuditEvent", "tenant_id happened"),
]
_FIRST_RELATIONSHIPS = "UPDATES CONTRADICTS DEPENDS_ON PART_OF RELATES_TO DERIVED_FROM SIMILAR_TO"


def _of_n(names: str) -> str:
    return ", ".join(f"n.{name}" for name in names.split())


def _index(label: str, names: str) -> str:
    return (
        f"CREATE INDEX waggle_{label}_{names.replace(' ', '_')} IF NOT EXISTS"
        f" FOR (n:{label}) ON ({_of_n(names)})"
    )


# Neo4j changes its schema outside the transactions that hold locks on data. So several servers may
# run a migration at once, and every statement must be safe to repeat.
MIGRATIONS: list[list[str]] = [
    [
        *(
            f"CREATE CONSTRAINT waggle_{label} IF NOT EXISTS FOR (n:{label})"
            f" REQUIRE ({_of_n(names)}) IS UNIQUE"
            for label, names in _FIRST_CONSTRAINTS.items()
        ),
        "CREATE CONSTRAINT waggle_Shelf_code IF NOT EXISTS FOR (n:Shelf) REQUIRE n.code IS UNIQUE",
        *(
            f"CREATE CONSTRAINT waggle_{kind} IF NOT EXISTS FOR ()-[n:{kind}]-()"
            " REQUIRE (n.tenant, n.id) IS UNIQUE"
            for kind in _FIRST_RELATIONSHIPS.split()
        ),
        *(_index(label, names) for label, names in _FIRST_INDEXES),
        *(
            f"CREATE FULLTEXT INDEX waggle_{kind}_keywords IF NOT EXISTS"
            f" FOR (n:{kind.title()}Passage) ON EACH [n.keywords]"
            " OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}"
            for kind in ("memory", "message")
        ),
    ],
    [
        "CREATE CONSTRAINT waggle_CHALLENGES IF NOT EXISTS FOR ()-[n:CHALLENGES]-()"
        " REQUIRE (n.tenant, n.id) IS UNIQUE",
        _index("Memory", "tenant standing"),
        _index("Memory", "tenant branch"),
        _index("Memory", "tenant project_id has_paths"),
        _index("Message", "tenant project_id waits_since"),
        _index("Message", "tenant project_id batch"),
        _index("Message", "tenant project_id own_since"),
        "MATCH (n:Memory) WHERE n.written IS NOT NULL CALL (n) { WITH n WHERE n.standing IS NULL"
        " SET n.pinned = false,"
        " n.standing = CASE n.origin WHEN 'captured' THEN 'unjudged' ELSE 'established' END }"
        f" {_IN_PARTS}",
        "MATCH (n:Message) WHERE n.written IS NOT NULL CALL (n) { WITH n WHERE n.distilled IS NULL"
        " WITH n, n.role IN ['user', 'assistant'] AS waits SET n.distilled = NOT waits,"
        " n.waits_since = CASE WHEN waits THEN datetime(n.timestamp).epochMillis / 1000.0 END }"
        f" {_IN_PARTS}",
        # The name now belongs to personal memory.
        "MATCH (n:Project) WHERE toLower(n.name) = '(personal)' AND n.id <> '(personal)'"
        " SET n.name = n.name + '-2'",
        # The model now reads Chinese, so text that got no vector waits for it again.
        "MATCH (n:Passage) WHERE n.vector_property = 'vector' CALL (n) { SET n.model = '' }"
        f" {_IN_PARTS}",
    ],
]


def check_version(version: int) -> None:
    if version > len(MIGRATIONS):
        raise StoreError(
            f"This Neo4j database was written by a newer Waggle (format {version}; this one reads "
            f"up to {len(MIGRATIONS)}) and was left untouched. Upgrade Waggle."
        )


def change(session: Session, statement: str) -> None:
    """Runs a schema statement that another server may be running too."""
    if statement.endswith(_IN_PARTS):
        session.run(statement).consume()  # It makes transactions of its own.
        return
    try:
        session.execute_write(lambda tx: tx.run(statement).consume())
    except ClientError as error:
        if not str(error.code).endswith(("AlreadyExists", "Schema.IndexDropFailed")):
            raise


def migrate(session: Session) -> None:
    """Runs the missing migrations, and refuses a database that is not ours to change."""
    state = f"RETURN {VERSION}, EXISTS {{ MATCH (n) WHERE NOT n:WaggleSchema }}"
    version, has_nodes = session.execute_write(lambda tx: tx.run(state).values()[0])
    check_version(version)
    # Asked again, because another server may have finished and written while the first ran.
    if not version and has_nodes and not session.execute_write(lambda tx: tx.run(state).value()[0]):
        raise StoreError(
            "This Neo4j database holds another program's data and was left untouched. "
            "Point WAGGLE_NEO4J_URI or WAGGLE_NEO4J_DATABASE at an empty database."
        )
    for number, statements in enumerate(MIGRATIONS[version:], version + 1):
        for statement in (
            *statements,
            "CALL db.awaitIndexes(600)",
            "MERGE (s:WaggleSchema {id: 1})"
            f" SET s.version = CASE WHEN s.version > {number} THEN s.version ELSE {number} END",
        ):
            change(session, statement)
