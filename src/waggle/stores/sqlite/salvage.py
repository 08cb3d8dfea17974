"""Tells whether a store's file is damaged, and reads the records that a damaged one still holds."""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, get_args

from waggle.model.errors import StoreError
from waggle.model.records import Project
from waggle.model.team import ApiKey
from waggle.model.times import now
from waggle.stores.protocol import LOCK_WAIT_SECONDS
from waggle.stores.reads import Erasable
from waggle.stores.remains import Remains
from waggle.stores.sqlite import schema
from waggle.stores.sqlite.admin import RECORDS
from waggle.stores.sqlite.connections import open_to_read
from waggle.stores.sqlite.pages import MAGIC, Pages, Row
from waggle.stores.sqlite.rows import TABLES, Table

# These say nothing about what the file holds.
_OUT_OF_REACH = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)

Columns: TypeAlias = Mapping[str, bool]
"""Whether each always holds text."""


def _as_record(table: Table[Any], named: Mapping[str, Any]) -> object:
    """Reads a row, with defaults for the columns that the first format lacks."""
    standing = "unjudged" if named.get("origin") == "captured" else "established"
    distilled = named.get("role") not in ("user", "assistant")
    added = {"pinned": 0, "standing": standing, "branch": "", "applies_to": "[]"}
    added |= {"own": 0, "edited": "[]", "handoff": "", "person": ""}
    whole = {**added, "distilled": distilled, "batch": "", "folder": "", "commits": "[]", **named}
    return table.record(tuple(whole[each] for each in table.fields))


def damage(path: Path) -> str:
    """What is wrong with the file, or nothing. It reads all of it, and changes nothing."""
    try:
        with closing(open_to_read(path, LOCK_WAIT_SECONDS)) as connection:
            connection.execute("BEGIN")
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                return " ".join(verdict.split())
            # That check does not look inside values, where a page of a long one may be bad.
            for table in TABLES:
                rows = connection.execute(f"SELECT * FROM {table.name}")
                names = [each[0] for each in rows.description]
                for row in rows:
                    _as_record(table, dict(zip(names, row, strict=True)))
            for name, adapter in RECORDS.items():
                for (text,) in connection.execute(f"SELECT record FROM {name}"):
                    adapter.validate_json(text)
            connection.execute("SELECT count(*) FROM postings").fetchone()
    except (sqlite3.DatabaseError, ValueError, KeyError) as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _OUT_OF_REACH:
            raise StoreError(f"{path} cannot be read: {error}. Check it and its folder.") from error
        # The message for bad text goes on to quote it.
        return str(error).partition(" with text")[0].splitlines()[0]
    return ""


def _layout() -> tuple[dict[str, Columns], dict[str, int]]:
    """Each table's columns, and the page where each table and index starts, in any new store."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        connection.execute(f"PRAGMA page_size = {schema.PAGE_SIZE}")
        schema.migrate(connection, Path())
        roots = dict(connection.execute("SELECT name, rootpage FROM sqlite_master"))
        columns = """SELECT name, type = 'TEXT' AND "notnull" FROM pragma_table_info(?)"""
        return {name: dict(connection.execute(columns, (name,))) for name in roots}, roots


def _require_our_format(path: Path, header: bytes) -> None:
    is_ours = header.startswith(MAGIC) and int.from_bytes(header[68:72]) == schema.APPLICATION_ID
    if is_ours and int.from_bytes(header[60:64]) > len(schema.MIGRATIONS):
        raise StoreError(f"{path} was written by a newer Waggle. Upgrade Waggle.")


def _named(row: Row, columns: Columns) -> dict[str, Any]:
    named = dict(zip(columns, row.values, strict=False))
    mistyped = any(columns[name] and not isinstance(value, str) for name, value in named.items())
    if mistyped or len(row.values) > len(columns):
        raise ValueError("the row is another table's")
    return named


def _record(row: Row, columns: Mapping[str, Columns]) -> tuple[str, object] | None:
    """Reads a row as the one table's that it fits, since a page does not name its table."""
    for table in TABLES:
        with suppress(ValueError, KeyError, sqlite3.DataError):
            named = _named(row, columns[table.name])
            return named["tenant"], _as_record(table, named)
    for name, adapter in RECORDS.items():
        with suppress(ValueError, KeyError):
            named = _named(row, columns[name])
            return named.get("tenant", named["id"]), adapter.validate_json(named["record"])
    return None


def readable(path: Path, file: bytes, log: bytes) -> dict[str, Remains]:
    """Reads each tenant's records from the bytes of the file at `path` and of its log."""
    pages, (columns, roots) = Pages(file, log), _layout()
    _require_our_format(path, pages[1])
    found: list[tuple[int, str, object]] = []
    remains: dict[str, Remains] = defaultdict(Remains)
    # One page holds every project. If it is lost, their ids and names are still in its indexes.
    indexed: dict[int, dict[int, tuple[str, str]]] = {
        roots[f"sqlite_autoindex_projects_{number}"]: {} for number in (1, 2)
    }
    for row in pages.rows():
        match row.rowid, row.values:
            case None, (str(tenant), str(value), int(number)) if row.page in indexed:
                indexed[row.page][number] = tenant, value
            case None, (str(tenant), kind, str(erased), str(project)) if kind in get_args(Erasable):
                remains[tenant].tombstones[project, kind].append(erased)
            case int(rowid), _ if record := _record(row, columns):
                found.append((rowid, *record))
    is_first_format = int.from_bytes(pages[1][60:64]) == 1
    for _, tenant, each in sorted(found, key=lambda entry: entry[0]):
        if is_first_format and isinstance(each, ApiKey) and "graph:write" in each.scopes:
            each = replace(each, scopes=(*each.scopes, "graph:review"))
        remains[tenant].records[type(each)].append(each)
    ids, names = indexed.values()
    for number, (tenant, project_id) in ids.items():
        projects = remains[tenant].records[Project]
        if number in names and all(each.id != project_id for each in projects):
            projects.append(Project(project_id, names[number][1], now()))
    return remains
