"""Puts a rebuilt file in the place of a damaged one, which is kept beside it."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from waggle.model.errors import InvalidInputError, StoreBusyError, StoreError
from waggle.model.records import Memory, Project
from waggle.model.times import now
from waggle.stores.remains import Rebuild
from waggle.stores.sqlite.salvage import damage, readable
from waggle.stores.sqlite.store import SqliteStore

T = TypeVar("T")


def _contents(files: Sequence[Path]) -> list[bytes]:
    return [each.read_bytes() if each.exists() else b"" for each in files]


def _replace(path: Path, draft: Path, rebuild: Rebuild[T]) -> tuple[Path, T]:
    files = [path, Path(f"{path}-wal")]
    before = _contents(files)
    tenants = readable(path, *before)
    if not any(remains.records[Project] or remains.records[Memory] for remains in tenants.values()):
        raise StoreError(
            f"Nothing in {path} can be read as Waggle's, and it was left untouched. "
            "Restore a backup, or move it away to start anew."
        )
    with closing(SqliteStore(draft)) as store:
        result = rebuild(store, tenants)
    if _contents(files) != before:
        raise StoreBusyError(
            f"Another process wrote to {path} meanwhile, and nothing was changed. "
            "Close the clients that use it, and try again."
        )
    aside = path.with_name(f"{path.stem}.damaged-{now():%Y%m%d-%H%M%S-%f}{path.suffix}")
    # The store's name is never free, or a running server would start an empty store there.
    aside.touch(mode=0o600)
    aside.write_bytes(before[0])
    if before[1]:
        files[1].replace(f"{aside}-wal")
    for ending in ("-wal", "-shm"):
        Path(f"{path}{ending}").unlink(missing_ok=True)
    draft.replace(path)
    return aside, result


def replace_damaged(path: Path, rebuild: Rebuild[T]) -> tuple[Path, T]:
    try:
        if not path.is_file() or not damage(path):
            raise InvalidInputError(f"There is no damaged store at {path}. Nothing was changed.")
        with TemporaryDirectory(prefix=".salvage-", dir=path.parent) as folder:
            return _replace(path, Path(folder, path.name), rebuild)
    except OSError as error:
        raise StoreError(
            f"{path} could not be replaced: {error.strerror}. Close the clients that use it, and "
            "check that its folder is writable and has room for two more copies."
        ) from error
