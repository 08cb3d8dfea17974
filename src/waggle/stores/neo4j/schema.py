"""The graph's constraints and indexes, as numbered migrations. A released one never changes."""

from neo4j import Session
from neo4j.exceptions import ClientError

from waggle.model.errors import StoreError

VERSION = "coalesce(COLLECT { MATCH (s:WaggleSchema) RETURN s.version }[0], 0)"

_IN_PARTS = "IN TRANSACTIONS OF 5000 ROWS"
_VECTOR_INDEXES = (
    "SHOW VECTOR INDEXES YIELD name WHERE name =~ 'waggle_vector_[0-9a-f_]+' RETURN name"
)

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
        _index("Message", "tenant project_id waits_since"),
        _index("Message", "tenant project_id batch"),
        _index("Message", "tenant project_id own_since"),
        "CREATE CONSTRAINT waggle_Grant IF NOT EXISTS FOR (n:Grant) REQUIRE n.id IS UNIQUE",
        _index("Grant", "key_id"),
        "CREATE CONSTRAINT waggle_Change IF NOT EXISTS FOR (n:Change)"
        " REQUIRE (n.tenant, n.revision) IS UNIQUE",
        *(
            f"DROP INDEX waggle_{name} IF EXISTS"
            for name in (
                *("memory_keywords", "message_keywords"),
                *("Memory_tenant_project_id_wording", "Passage_shelf_said_at"),
            )
        ),
        # Not once another server has finished: a key made since then is meant as it is.
        "MATCH (:WaggleSchema {unfinished: 2}) MATCH (n:ApiKey)"
        " WHERE 'graph:write' IN n.scopes AND NOT 'graph:review' IN n.scopes"
        " SET n.scopes = n.scopes + 'graph:review'",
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
        # Terms lose their shelf's code, and every vector gets the same name. The first SET takes
        # the node's lock. The model now reads Chinese, so text without a vector waits for it again.
        "MATCH (n:MemoryPassage|MessagePassage) CALL (n) { SET n.shelf = n.shelf"
        " WITH n, n.vector_property AS name, n[n.vector_property] AS vector,"
        " replace(' ' + n.keywords, ' ' + n.shelf + '!retired', '') AS keywords"
        " WHERE name IS NOT NULL REMOVE n[name], n.vector_property, n.keywords, n.length,"
        " n:MemoryPassage:MessagePassage"
        " SET n.vector = vector, n.model = CASE name WHEN 'vector' THEN '' ELSE n.model END,"
        " n.terms = substring(replace(keywords, ' ' + n.shelf + ':', ' '), 1) }"
        f" {_IN_PARTS}",
        "MATCH (n:Shelf) REMOVE n.passages, n.total_length, n.last_said_at, n.vector_indexes",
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


def _begin(session: Session, number: int) -> None:
    """Shuts out the servers of the earlier format, and waits for the writes that they began."""
    change(
        session,
        f"MATCH (s:WaggleSchema) SET s.id = s.id WITH s WHERE s.version < {number}"
        f" SET s.version = {number}, s.unfinished = {number}",
    )
    change(session, "MATCH (l:Ledger) SET l.writes = l.writes + 0")
    # Format 1 gave each large shelf an index, under a name of its own.
    for name in session.execute_write(lambda tx: tx.run(_VECTOR_INDEXES).value()):
        change(session, f"DROP INDEX {name} IF EXISTS")


def migrate(session: Session) -> None:
    """Runs the missing migrations, and refuses a database that is not ours to change."""
    state = (
        f"RETURN {VERSION}, EXISTS {{ MATCH (n) WHERE NOT n:WaggleSchema }},"
        " COLLECT { MATCH (s:WaggleSchema) RETURN s.unfinished }[0]"
    )
    version, has_nodes, unfinished = session.execute_write(lambda tx: tx.run(state).values()[0])
    check_version(version)
    # Asked again, because another server may have finished and written while the first ran.
    if not version and has_nodes and not session.execute_write(lambda tx: tx.run(state).value()[0]):
        raise StoreError(
            "This Neo4j database holds another program's data and was left untouched. "
            "Point WAGGLE_NEO4J_URI or WAGGLE_NEO4J_DATABASE at an empty database."
        )
    for number in range(unfinished or version + 1, len(MIGRATIONS) + 1):
        if number > 1:
            _begin(session, number)
        for statement in (
            *MIGRATIONS[number - 1],
            "CALL db.awaitIndexes(600)",
            "MERGE (s:WaggleSchema {id: 1})"
            f" SET s.version = CASE WHEN s.version > {number} THEN s.version ELSE {number} END,"
            f" s.unfinished = CASE WHEN s.unfinished > {number} THEN s.unfinished END",
        ):
            change(session, statement)
