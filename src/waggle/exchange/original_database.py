"""Reads the original Waggle's SQLite database, and converts one in place."""

import json
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from waggle.engine import Bundle, Engine, Receipt, import_bundle
from waggle.exchange.abhi.decode import Decoder
from waggle.exchange.abhi.unpack import malformed
from waggle.exchange.backups import dated_beside
from waggle.exchange.errors import BadFileError
from waggle.exchange.files import explained, read_bytes, replacing
from waggle.model.batches import Progress, silently
from waggle.model.errors import StoreBusyError
from waggle.model.records import DEFAULT_TENANT
from waggle.settings import Settings

_TABLES = {"transcript_records": "transcripts", "nodes": "nodes", "edges": "edges"}
_LIST_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'"
_JSON_COLUMNS = ("tags", "aliases", "metadata", "evidence_records")


def is_database(path: Path) -> bool:
    return read_bytes(path, 16) == b"SQLite format 3\0"


def _json(text: str) -> object:
    """Parses JSON with NaN as null, since NaN could never be exported again."""
    return json.loads(text, parse_constant=lambda _: None)


def _decoded(connection: sqlite3.Connection, path: Path) -> dict[str, Decoder]:
    tables = {name for (name,) in connection.execute(_LIST_TABLES)}
    if not {"nodes", "edges", "schema_migrations"} <= tables:
        raise BadFileError(
            f"{path} is not a database of the original Waggle. A backup of this Waggle is "
            "brought back with `waggle-mcp restore`, and its own store needs no conversion."
        )
    connection.row_factory = sqlite3.Row
    decoders: dict[str, Decoder] = defaultdict(Decoder)
    for table in (each for each in _TABLES if each in tables):
        for number, row in enumerate(connection.execute(f"SELECT * FROM {table}"), 1):
            record = dict(row)
            record |= {name: _json(record[name]) for name in _JSON_COLUMNS if record.get(name)}
            try:
                decoders[str(record.get("tenant_id") or DEFAULT_TENANT)].take(
                    _TABLES[table], record
                )
            except ValidationError as error:
                raise malformed(f"Row {number} of {table}", error) from None
    return decoders


def read_database(path: Path) -> dict[str, tuple[Bundle, list[str]]]:
    """Reads, by tenant, its records and what could not be carried."""
    # Even a read-only connection writes beside a file in WAL mode, so read a copy.
    with tempfile.TemporaryDirectory() as folder:
        with explained("read", path):
            copy = shutil.copyfile(path, Path(folder, "copy"))
            if (log := Path(f"{path.resolve()}-wal")).exists():
                shutil.copyfile(log, f"{copy}-wal")
        try:
            with closing(sqlite3.connect(copy)) as connection:
                decoders = _decoded(connection, path)
        except (sqlite3.Error, ValueError, TypeError, RecursionError) as error:
            raise BadFileError(f"{path} is damaged or is no database. Use a backup.") from error
    found = {}
    for tenant, decoder in decoders.items():
        loose = len(decoder.drop_dangling())
        found[tenant] = decoder.bundle(), [f"Left out {loose:,} edges that lack a node."][:loose]
    return found


def read_tenant(path: Path, tenant: str) -> tuple[Bundle, list[str]]:
    """This tenant's records, or those of the file's only tenant."""
    found = read_database(path)
    chosen = next(iter(found)) if len(found) == 1 else tenant
    bundle, notices = found.pop(chosen, (Bundle(), []))
    if found:
        notices.append(
            f"The file also has the tenants {', '.join(found)}. Import each with "
            "WAGGLE_DEFAULT_TENANT_ID set to its name."
        )
    return bundle, notices


def _take_over(path: Path) -> None:
    """Folds the log into the file, which SQLite refuses while another program has it open."""
    try:
        with closing(sqlite3.connect(path, 2)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.Error as error:
        raise StoreBusyError(
            f"{path} is in use or read-only ({error}). Close every client that runs the original "
            "Waggle, and try again."
        ) from error


def migrate(
    settings: Settings, path: Path, progress: Progress = silently
) -> tuple[Path, dict[str, Receipt]]:
    """Converts every tenant. Returns the backup, which is the old file byte for byte."""
    path, receipts = path.resolve(), {}
    backup = dated_beside(path, "original")
    found = read_database(path)
    with replacing(path) as draft:
        for tenant, (bundle, notices) in found.items():
            own = replace(settings, db_path=draft, default_tenant_id=tenant, backend="sqlite")
            with Engine(own, folder=None, actor="migration") as engine:
                receipts[tenant] = import_bundle(engine, bundle, progress=progress).noting(notices)
        with replacing(backup) as copy:
            if Path(f"{path}-wal").exists():
                _take_over(path)
            shutil.copyfile(path, copy)
    return backup, receipts
