"""Commands for whoever runs a team's server. They use its database directly, and need no key."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from waggle.cli.options import AsJson
from waggle.cli.output import print_json, show
from waggle.model.times import local
from waggle.replies import team
from waggle.replies.budget import Reply
from waggle.settings import Settings
from waggle.text.quoting import one_line

if TYPE_CHECKING:
    from waggle.engine import Admin, Database, EventField

commands = typer.Typer()
PANEL = "Host a team"
ACTOR = "local-cli"

TenantId = Annotated[str, typer.Option(help="The tenant.")]
AnyTenant = Annotated[
    str, typer.Option("--tenant-id", help="The tenant.", show_default="WAGGLE_DEFAULT_TENANT_ID")
]
Limit = Annotated[int, typer.Option(help="How many, the newest first.")]


@contextmanager
def _database() -> Iterator["Database"]:
    from waggle.engine import open_store

    with closing(open_store(Settings.load())) as store:
        yield store


@contextmanager
def _tenant(tenant_id: str) -> Iterator[tuple["Admin", str]]:
    from waggle.engine import require_tenant

    with _database() as store:
        wanted = tenant_id or Settings.load().default_tenant_id
        yield store.admin, require_tenant(store.admin, wanted).id


def _on_our_clock(time: re.Match[str]) -> str:
    return local(datetime.fromisoformat(time[0])).isoformat(timespec="seconds")


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(f"{name}={_cell(each)}" for name, each in value.items())
    text = ",".join(value) if isinstance(value, list) else "-" if value in (None, "") else value
    return one_line(re.sub(r"^\d{4}-\d\d-\d\dT[\d:.]+\+00:00$", _on_our_clock, str(text)))


def _list(rows: Sequence[Mapping[str, Any]], columns: str, as_json: bool) -> None:
    if as_json:
        print_json(rows)
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*columns.split(), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(_cell(row[name])) for name in columns.split()))
    # Wide enough that no id is ever cut short.
    Console(width=2000).print(table if rows else "None yet.")


@commands.command(rich_help_panel=PANEL)
def create_tenant(
    tenant_id: TenantId,
    name: Annotated[str, typer.Option(help="What people call it.")] = "",
    as_json: AsJson = False,
) -> None:
    """Add a tenant, or rename one. Tenants see nothing of each other."""
    from waggle.engine import tenancy

    with _database() as store:
        tenant = tenancy.create_tenant(store.admin, tenant_id, name, ACTOR)
    text = f"{tenant.id} is ready. Next: waggle-mcp create-api-key --tenant-id {tenant.id}"
    show(Reply(team.tenant_json(tenant), text), as_json)


@commands.command(rich_help_panel=PANEL)
def list_tenants(as_json: AsJson = False) -> None:
    """List the tenants."""
    from waggle.engine import require_tenant

    with _database() as store:
        tenants = [require_tenant(store.admin, each) for each in store.admin.tenant_ids()]
    _list([team.tenant_json(each) for each in tenants], "tenant_id name", as_json)


@commands.command(rich_help_panel=PANEL)
def create_api_key(
    tenant_id: TenantId,
    name: Annotated[str, typer.Option(help="Who uses it. Activity shows this name.")] = "",
    scopes: Annotated[
        str,
        typer.Option(
            help="Any of graph:read, graph:write, graph:review, admin:read, admin:write. "
            "graph:review approves and erases: give it to a person, not to their agents."
        ),
    ] = "graph:read,graph:write",
    expires_in_days: Annotated[
        float | None, typer.Option(help="How long it lasts.", show_default="until revoked")
    ] = None,
    created_by: Annotated[str, typer.Option(help="Who to name in the audit log.")] = "",
    as_json: AsJson = False,
) -> None:
    """Make a key. It is shown once."""
    from waggle.engine import create_key

    wanted = scopes.replace(",", " ").split()
    with _tenant(tenant_id) as (admin, tenant_id):
        key, secret = create_key(
            admin, tenant_id, name, created_by or ACTOR, wanted, expires_in_days
        )
    if not as_json:
        notice = f"Key {key.id} ({', '.join(key.scopes)}). Copy it now: it is not shown again."
        print(notice, file=sys.stderr)
    show(Reply(team.key_json(key) | {"key": secret, "raw_api_key": secret}, secret), as_json)


@commands.command(rich_help_panel=PANEL)
def list_api_keys(tenant_id: TenantId, as_json: AsJson = False) -> None:
    """List a tenant's keys."""
    rows = []
    with _tenant(tenant_id) as (admin, tenant_id):
        for key in admin.keys(tenant_id):
            used = admin.events(tenant_id, {"actor_id": key.id}, 1)
            rows.append(team.key_json(key, used[0].at if used else None))
    _list(rows, "api_key_id name status scopes expires_at last_used_at", as_json)


@commands.command(rich_help_panel=PANEL)
def revoke_api_key(
    api_key_id: Annotated[str, typer.Option(help="From list-api-keys.")],
    tenant_id: TenantId = "",
    as_json: AsJson = False,
) -> None:
    """End a key at once, on every server."""
    from waggle.engine import revoke_key

    with _database() as store:
        key = revoke_key(store.admin, api_key_id, ACTOR, tenant_id)
    show(Reply(team.key_json(key), f"The key {key.id} is revoked."), as_json)


@commands.command(rich_help_panel=PANEL)
def list_grants(tenant_id: TenantId, as_json: AsJson = False) -> None:
    """List the apps that a tenant's people have connected through OAuth."""
    from waggle.engine import grants

    with _tenant(tenant_id) as (admin, tenant_id):
        rows = [team.grant_json(*each) for each in grants.of_tenant(admin, tenant_id)]
    _list(rows, "grant_id api_key_id name client_name redirect_host scopes renewed_at", as_json)


@commands.command(rich_help_panel=PANEL)
def revoke_grant(
    grant_id: Annotated[str, typer.Option(help="From list-grants.")],
    tenant_id: TenantId = "",
    as_json: AsJson = False,
) -> None:
    """Disconnect an app at once, on every server. Its person's key goes on working."""
    from waggle.engine import grants

    with _database() as store:
        grant = grants.revoke(store.admin, grant_id, ACTOR, tenant_id)
    data = {"grant_id": grant.id, "status": "revoked"}
    show(Reply(data, f"The grant {grant.id} is revoked."), as_json)


@commands.command(rich_help_panel=PANEL)
def retention_status(tenant_id: AnyTenant = "", as_json: AsJson = False) -> None:
    """Show how long a tenant's messages and history are kept."""
    from waggle.engine import retention

    with _tenant(tenant_id) as (admin, tenant_id):
        policy = retention.policy(admin, Settings.load(), tenant_id)
    data = team.policy_json(policy)
    text = (
        f"{tenant_id} keeps messages and superseded memories for {policy.retention_days} days. "
        f"A server prunes every {policy.prune_interval_hours} hours, "
        f"next at {_cell(data['next_due_at'])}."
        if policy.enabled
        else f"{tenant_id} keeps everything: its {policy.retention_days}-day policy is off."
    )
    show(Reply(data, text), as_json)


@commands.command(rich_help_panel=PANEL)
def set_retention(
    tenant_id: AnyTenant = "",
    enabled: Annotated[bool | None, typer.Option(help="Turn the policy on or off.")] = None,
    days: Annotated[int | None, typer.Option(help="How long to keep.")] = None,
    interval_hours: Annotated[int | None, typer.Option(help="How often to prune.")] = None,
    as_json: AsJson = False,
) -> None:
    """Set how long messages and history are kept. Memories that hold always stay."""
    from waggle.engine import retention

    with _tenant(tenant_id) as (admin, tenant_id):
        retention.set_policy(admin, tenant_id, ACTOR, enabled, days, interval_hours)
    retention_status(tenant_id, as_json)


@commands.command(rich_help_panel=PANEL)
def prune_retention(
    tenant_id: AnyTenant = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
    batch_size: Annotated[int, typer.Option(help="Records in one transaction.")] = 500,
    as_json: AsJson = False,
) -> None:
    """Erase now what the retention policy no longer keeps."""
    from waggle.engine import Waggle, retention

    with _tenant(tenant_id) as (admin, tenant_id):
        settings = replace(Settings.load(), default_tenant_id=tenant_id)
        with Waggle(settings, folder=None) as waggle:
            run = retention.prune(waggle, admin, ACTOR, dry_run=dry_run, batch_size=batch_size)
    data = team.run_json(run)
    text = (
        f"{'Would erase' if dry_run else 'Erased'} what is older than {_cell(data['cutoff'])}. "
        f"Messages: {data['deleted_transcripts']:,}. "
        f"Superseded memories: {data['deleted_nodes']:,}."
    )
    show(Reply(data, text), as_json)


@commands.command(rich_help_panel=PANEL)
def list_retention_runs(
    tenant_id: AnyTenant = "", limit: Limit = 20, as_json: AsJson = False
) -> None:
    """List the times that a tenant was pruned."""
    from waggle.engine import retention

    with _tenant(tenant_id) as (admin, tenant_id):
        rows = [team.run_json(each) for each in retention.runs(admin, tenant_id, limit)]
    _list(rows, "completed_at cutoff deleted_transcripts deleted_nodes", as_json)


@commands.command(rich_help_panel=PANEL)
def list_audit_events(
    tenant_id: AnyTenant = "",
    limit: Limit = 100,
    event_type: Annotated[str, typer.Option("--type", help="Such as tool.store_node.")] = "",
    actor_id: Annotated[str, typer.Option(help="A key's id.")] = "",
    resource_id: Annotated[str, typer.Option(help="A memory's or a key's id.")] = "",
    resource_type: Annotated[str, typer.Option(help="Such as memory or api_key.")] = "",
    status: Annotated[str, typer.Option(help="success, denied or failed.")] = "",
    as_json: AsJson = False,
) -> None:
    """List who did what."""
    from waggle.engine import audit

    matching: dict[EventField, str] = {
        "event_type": event_type,
        "actor_id": actor_id,
        "resource_id": resource_id,
        "resource_type": resource_type,
        "status": status,
    }
    with _tenant(tenant_id) as (admin, tenant_id):
        rows = [team.event_json(each) for each in audit.events(admin, tenant_id, matching, limit)]
    _list(rows, "created_at event_type actor_id status resource_id metadata", as_json)
