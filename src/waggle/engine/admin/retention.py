"""Erases old messages and history. A memory that still holds stays, without its old quotes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from waggle.embedding.encoder import TextEncoder
from waggle.engine.admin import audit
from waggle.engine.admin.tenancy import MOST_DAYS, require_tenant
from waggle.engine.core import change_log, inputs
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.engine.write.eraser import Eraser
from waggle.engine.write.message_erasure import erase_messages
from waggle.model.batches import batches
from waggle.model.errors import StateError
from waggle.model.records import Memory, new_id
from waggle.model.team import AuditEvent, RetentionPolicy
from waggle.model.times import now
from waggle.settings import Settings
from waggle.stores.admin import Admin
from waggle.stores.protocol import Transaction

RUN = "retention.prune.completed"
BATCH = 500
# A short policy must not wipe the record of who set it.
AUDIT_DAYS = 365


def runs(admin: Admin, tenant_id: str, limit: int) -> list[AuditEvent]:
    return audit.events(admin, tenant_id, {"event_type": RUN}, limit)


def policy(admin: Admin, settings: Settings, tenant_id: str) -> RetentionPolicy:
    tenant = require_tenant(admin, tenant_id)
    own = tenant.retention_enabled
    enabled = settings.retention_enabled if own is None else own
    days = min(tenant.retention_days or settings.retention_days, MOST_DAYS)
    hours = tenant.retention_prune_interval_hours or settings.retention_prune_interval_hours
    last = next((each.at for each in runs(admin, tenant.id, 1)), None)
    # The first run waits a whole interval too, which leaves time to take a mistake back.
    changes = admin.events(tenant.id, {"event_type": "retention.policy.updated"}, 1)
    since = max((*filter(None, [last]), *(each.at for each in changes)), default=None)
    due = since + timedelta(hours=min(hours, MOST_DAYS)) if since else now()
    return RetentionPolicy(tenant.id, enabled, days, hours, last, due if enabled else None)


def set_policy(
    admin: Admin,
    tenant_id: str,
    actor: str,
    enabled: bool | None = None,
    days: int | None = None,
    interval_hours: int | None = None,
) -> None:
    """Changes a tenant's policy. What is `None` stays as it was."""
    for name, value in (("The number of days", days), ("The interval", interval_hours)):
        if value is not None:
            inputs.number(value, name, 1, MOST_DAYS)
    tenant = require_tenant(admin, tenant_id)
    changed = replace(
        tenant,
        retention_enabled=tenant.retention_enabled if enabled is None else enabled,
        retention_days=days or tenant.retention_days,
        retention_prune_interval_hours=interval_hours or tenant.retention_prune_interval_hours,
    )
    if changed != tenant:
        given = {"enabled": enabled, "days": days, "interval_hours": interval_hours}
        audit.record(admin, tenant.id, "retention.policy.updated", actor, tenant.id, **given)
        admin.put_tenant(changed)


def _has_aged(memory: Memory, cutoff: datetime) -> bool:
    return not memory.holds and (memory.valid_to or memory.valid_from) < cutoff


def _aged(project_id: str, cutoff: datetime, tx: Transaction) -> tuple[list[str], list[str]]:
    history = tx.list_memories(project_id, ["superseded"])
    return (
        [each.id for each in history if _has_aged(each, cutoff)],
        [each.key for each in tx.scan_messages(project_id) if each.timestamp < cutoff],
    )


def _erase_history(project_id: str, ids: Sequence[str], cutoff: datetime, editor: Editor) -> int:
    # Read anew: one may have been restored since.
    aged = (each.id for each in editor.tx.memories(ids).values() if _has_aged(each, cutoff))
    eraser = Eraser(editor, project_id)
    eraser.memories(aged)
    return len(eraser.finish(with_repeats=False).memories)


def _shorten_logs(project_id: str, cutoff: datetime, editor: Editor) -> None:
    """Drops the change logs' old entries, since earlier reasons are history too."""
    for memory in editor.tx.list_memories(project_id):
        log = change_log.entries(memory)
        if len(recent := [each for each in log if each.at >= cutoff]) < len(log):
            editor.put_log(change_log.with_entries(memory, recent))


def prune(
    engine: Engine, admin: Admin, actor: str, *, dry_run: bool = False, batch_size: int = BATCH
) -> AuditEvent:
    """Erases what has aged, a batch a transaction. A dry run counts, even with the policy off."""
    inputs.number(batch_size, "The batch size", 1, 100_000)
    rule, started = policy(admin, engine.settings, engine.tenant), now()
    if not (rule.enabled or dry_run):
        raise StateError(
            f"Retention is off for {rule.tenant_id}, so nothing was erased. "
            "Turn it on with `waggle-mcp set-retention --enabled`, or ask for a dry run."
        )
    cutoff = started - timedelta(days=rule.retention_days)
    encoder = TextEncoder(engine.models.get(patience=0) if not dry_run else None)
    counts = Counter(deleted_nodes=0, deleted_transcripts=0)
    for project in engine.read(lambda tx: tx.projects()):
        ids, keys = engine.read(partial(_aged, project.id, cutoff))
        if dry_run:
            counts.update(deleted_nodes=len(ids), deleted_transcripts=len(keys))
            continue
        for part in batches(keys, size=batch_size):
            work = partial(erase_messages, project_id=project.id, keys=part)
            counts["deleted_transcripts"] += engine.edit(work, encoder, "retention")
        for part in batches(ids, size=batch_size):
            work = partial(_erase_history, project.id, part, cutoff)
            counts["deleted_nodes"] += engine.edit(work, encoder, "retention")
        engine.edit(partial(_shorten_logs, project.id, cutoff), encoder, "retention")
    details = {"cutoff": cutoff.isoformat(), "started_at": started.isoformat(), **counts}
    if dry_run:
        return AuditEvent(
            new_id("e"), rule.tenant_id, now(), RUN, actor, "dry_run", details=details
        )
    admin.drop_events(rule.tenant_id, min(cutoff, started - timedelta(days=AUDIT_DAYS)))
    return audit.record(admin, rule.tenant_id, RUN, actor, rule.tenant_id, **details)
