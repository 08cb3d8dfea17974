"""Tenants, and the keys that let a caller into one."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from waggle.engine.admin import audit
from waggle.engine.core import inputs
from waggle.model.errors import InvalidInputError, NotFoundError
from waggle.model.team import ApiKey, KeyScope, Tenant
from waggle.model.times import now
from waggle.stores.admin import Admin

DEFAULT_SCOPES: tuple[KeyScope, ...] = ("graph:read", "graph:write")
MOST_DAYS = 36_500
# A form that secret scanners know, ours included, so a pasted key is never remembered.
KEY_FORM = re.compile(r"sk_live_(?P<id>[0-9a-f]{12})[0-9a-f]{64}")
_TENANT_FORM = re.compile(r"\w[\w.@-]{0,127}")


def require_tenant(admin: Admin, tenant_id: str) -> Tenant:
    """Finds a tenant, also one that only has memories so far, such as the local one."""
    tenant_id = inputs.name(tenant_id, "The tenant's id", required=True).strip()
    if tenant := admin.tenant(tenant_id):
        return tenant
    if tenant_id in admin.tenant_ids():
        return Tenant(tenant_id, "", now())
    raise NotFoundError(
        f"There is no tenant {tenant_id}. Check `waggle-mcp list-tenants`, "
        "or add it with `waggle-mcp create-tenant`."
    )


def create_tenant(admin: Admin, tenant_id: str, name: str, actor: str) -> Tenant:
    """Creates a tenant, or renames one that exists."""
    tenant_id, name = inputs.name(tenant_id, "The tenant's id").strip(), inputs.label(name)
    if not _TENANT_FORM.fullmatch(tenant_id):
        raise InvalidInputError("A tenant's id is 1 to 128 letters, digits, or any of _ . @ -")
    known = admin.tenant(tenant_id)
    tenant = replace(known, name=name or known.name) if known else Tenant(tenant_id, name, now())
    if tenant != known:
        admin.put_tenant(tenant)
        audit.record(
            admin, tenant_id, f"tenant.{'renamed' if known else 'created'}", actor, tenant_id
        )
    return tenant


def digest(secret: str) -> str:
    # A key holds 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def create_key(
    admin: Admin,
    tenant_id: str,
    name: str,
    actor: str,
    scopes: Sequence[str] = DEFAULT_SCOPES,
    expires_in_days: float | None = None,
) -> tuple[ApiKey, str]:
    """Creates a key. Returns its record and the key itself, which cannot be had again."""
    tenant = require_tenant(admin, tenant_id)
    granted = tuple(
        dict.fromkeys(inputs.choice(each, "A scope", KeyScope) for each in scopes or [""])
    )
    created_at, expires_at = now(), None
    if expires_in_days is not None:
        if not 0 < expires_in_days <= MOST_DAYS:
            raise InvalidInputError(f"A key lasts more than 0 and at most {MOST_DAYS:,} days.")
        expires_at = created_at + timedelta(days=expires_in_days)
    public, actor = secrets.token_hex(6), inputs.label(actor)
    secret = f"sk_live_{public}{secrets.token_hex(32)}"
    key = ApiKey(
        f"k-{public}", tenant.id, inputs.label(name), digest(secret), granted, created_at, actor
    )
    key = replace(key, expires_at=expires_at)
    admin.put_key(key)
    audit.record(admin, tenant.id, "api_key.created", actor, key.id, scopes=list(granted))
    return key, secret


def revoke_key(admin: Admin, key_id: str, actor: str, tenant_id: str = "") -> ApiKey:
    key = admin.key(inputs.name(key_id, "The key's id", required=True).strip())
    if key is None or tenant_id.strip() not in ("", key.tenant_id):
        raise NotFoundError("No key has that id. `waggle-mcp list-api-keys` shows the ids.")
    if key.revoked_at is None:
        key = replace(key, revoked_at=now())
        admin.put_key(key)
        audit.record(admin, key.tenant_id, "api_key.revoked", actor, key.id)
    return key


def key_for(admin: Admin, secret: str) -> ApiKey | None:
    """The record of this key, whatever its status. Never cached, so revoking works at once."""
    form = KEY_FORM.fullmatch(secret)
    key = admin.key(f"k-{form['id']}") if form else None
    return key if key and secrets.compare_digest(key.digest, digest(secret)) else None
