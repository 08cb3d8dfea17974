"""Ends, after a restore, the keys that were revoked since the backup, and every OAuth grant."""

import sqlite3
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from waggle.model.team import ApiKey
from waggle.settings import Settings
from waggle.stores import open_store
from waggle.stores.protocol import LOCK_WAIT_SECONDS
from waggle.stores.sqlite.admin import RECORDS
from waggle.stores.sqlite.connections import open_to_read


def _revoked(file: Path) -> list[ApiKey]:
    """Reads what revoked keys it can, since the store may have been restored for being damaged."""
    keys = []
    with suppress(sqlite3.Error, ValueError), closing(open_to_read(file, LOCK_WAIT_SECONDS)) as old:
        for (record,) in old.execute("SELECT record FROM api_keys"):
            keys.append(RECORDS["api_keys"].validate_json(record))
    return [each for each in keys if each.revoked_at]


def revoke_again(settings: Settings, earlier: Path | None) -> None:
    """Revokes the keys that are revoked in `earlier`, the store as it was before the restore.

    A backup's grants would take tokens that have since been used or revoked, so they all go.
    """
    with closing(open_store(settings)) as store:
        admin = store.admin
        for each in (key for tenant in admin.tenant_ids() for key in admin.keys(tenant)):
            admin.grants.drop([grant.id for grant in admin.grants.of_key(each.id)])
        for revoked in _revoked(earlier) if earlier else ():
            if (key := store.admin.key(revoked.id)) and not key.revoked_at:
                store.admin.put_key(replace(key, revoked_at=revoked.revoked_at))
