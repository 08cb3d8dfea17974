"""OAuth grants: a person's leave for one client to act with part of their key.

A code or token names its grant and adds 256 random bits. The grant keeps only digests.
"""

import re
import secrets
from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta
from typing import Literal, NamedTuple, TypeAlias

from waggle.engine.admin import audit
from waggle.engine.admin.tenancy import digest
from waggle.engine.core import inputs
from waggle.model.errors import NotFoundError
from waggle.model.team import ApiKey, Grant, GrantRequest
from waggle.model.times import now
from waggle.stores.admin import Admin

CODE_SECONDS = 120
ACCESS_SECONDS = 3600
IDLE_DAYS = 30
GRANTS_PER_KEY = 50

Kind: TypeAlias = Literal["code", "access", "refresh"]
# Like a key, in a form that redaction knows. Every refresh token of a grant has the same family,
# which tells one that was used before from a guess.
_FORM = re.compile(
    r"sk_(?P<kind>code|access|refresh)(?P<id>[0-9a-f]{16})(?P<family>[0-9a-f]{32})?[0-9a-f]{64}"
)


class Tokens(NamedTuple):
    access: str
    refresh: str
    scopes: tuple[str, ...]


def _new_secret(kind: Kind, grant_id: str, family: str = "") -> str:
    return f"sk_{kind}{grant_id.removeprefix('g-')}{family}{secrets.token_hex(32)}"


def _matches(stored: str, secret: str) -> bool:
    return secrets.compare_digest(stored, digest(secret))


def create(admin: Admin, key: ApiKey, request: GrantRequest) -> str:
    """Records a person's consent, for no more than their key allows. Returns the code."""
    moment, known = now(), admin.grants.of_key(key.id)
    admin.grants.drop([each.id for each in known if not each.is_live_at(moment)])
    live = [each for each in known if each.is_live_at(moment)]
    for idle in sorted(live, key=lambda each: each.expires_at, reverse=True)[GRANTS_PER_KEY - 1 :]:
        revoke(admin, idle.id, key.id, why="too_many")
    code = _new_secret("code", grant_id := f"g-{secrets.token_hex(8)}")
    scopes = [each for each in key.scopes if each in request.scopes]
    request = replace(request, scopes=tuple(scopes))
    expires_at = moment + timedelta(seconds=CODE_SECONDS)
    admin.grants.add(
        Grant(grant_id, key.tenant_id, key.id, request, moment, expires_at, digest(code))
    )
    audit.record(
        admin, key.tenant_id, "grant.created", key.id, grant_id, host=request.host, scopes=scopes
    )
    return code


def find(admin: Admin, kind: Kind, secret: str) -> tuple[Grant, ApiKey] | None:
    """The grant that issued this, while it and its key last. `exchange` finds out a second use."""
    form = _FORM.fullmatch(secret)
    grant = admin.grants.get(f"g-{form['id']}") if form and form["kind"] == kind else None
    if not (form and grant and grant.is_live_at(moment := now())):
        return None
    if kind == "access":
        is_fresh = grant.renewed_at and moment < grant.renewed_at + timedelta(
            seconds=ACCESS_SECONDS
        )
        is_its = is_fresh and _matches(grant.access_digest, secret)
    elif kind == "code":
        is_its = _matches(grant.code_digest, secret)
    else:
        is_its = _matches(grant.family_digest, form["family"] or "")
    key = admin.key(grant.key_id) if is_its else None
    return (grant, key) if key and key.status_at(moment) == "active" else None


def caller_for(admin: Admin, token: str, resource: str) -> tuple[Grant, ApiKey] | None:
    """An access token's grant, and its key with only the scopes that the token has too."""
    found = find(admin, "access", token)
    if not found or found[0].request.resource != resource:
        return None
    grant, key = found
    return grant, replace(key, scopes=tuple(s for s in key.scopes if s in grant.access_scopes))


def exchange(admin: Admin, grant: Grant, secret: str, scopes: Collection[str]) -> Tokens | None:
    """Trades a code or refresh token that `find` gave this grant for, once.

    A second use means that two parties have it, so the grant is revoked.
    """
    family = _FORM.findall(secret)[0][2] or secrets.token_hex(16)
    tokens = Tokens(
        _new_secret("access", grant.id),
        _new_secret("refresh", grant.id, family),
        tuple(each for each in grant.request.scopes if each in scopes),
    )
    renewed = replace(
        grant,
        revision=grant.revision + 1,
        renewed_at=now(),
        expires_at=now() + timedelta(days=IDLE_DAYS),
        access_digest=digest(tokens.access),
        access_scopes=tokens.scopes,
        refresh_digest=digest(tokens.refresh),
        family_digest=digest(family),
    )
    is_unused = _matches(grant.refresh_digest or grant.code_digest, secret)
    if is_unused and admin.grants.advance(renewed):
        return tokens
    revoke(admin, grant.id, "server", why="used_twice")
    return None


def revoke(admin: Admin, grant_id: str, actor: str, tenant_id: str = "", why: str = "") -> Grant:
    """Ends a grant and its tokens at once, on every server."""
    grant_id = inputs.name(grant_id, "The grant's id", required=True).strip()
    while True:
        grant = admin.grants.get(grant_id)
        if grant is None or tenant_id.strip() not in ("", grant.tenant_id):
            raise NotFoundError("No grant has that id. `waggle-mcp list-grants` shows the ids.")
        if grant.revoked_at:
            return grant
        grant = replace(grant, revision=grant.revision + 1, revoked_at=now())
        if admin.grants.advance(grant):
            details = {"why": why} if why else {}
            audit.record(admin, grant.tenant_id, "grant.revoked", actor, grant.id, **details)
            return grant


def of_key(admin: Admin, key: ApiKey) -> list[Grant]:
    """Lists the grants that still work, the oldest first."""
    known = admin.grants.of_key(key.id) if key.status_at(now()) == "active" else []
    return [each for each in known if each.is_live_at(now())]


def of_tenant(admin: Admin, tenant_id: str) -> list[tuple[Grant, ApiKey]]:
    return [(grant, key) for key in admin.keys(tenant_id) for grant in of_key(admin, key)]
