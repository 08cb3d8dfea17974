from dataclasses import replace
from datetime import UTC, datetime, timedelta

from waggle.model.team import ApiKey, AuditEvent, Tenant

NOON = datetime(2026, 3, 10, 12, tzinfo=UTC)


def test_tenants_are_those_with_a_record_or_a_project(waggle):
    admin = waggle.store.admin
    waggle.remember("We chose SQLite for the cache.", project="shop")
    acme = Tenant("acme", "Acme", NOON, retention_enabled=False, retention_days=7)
    admin.put_tenant(replace(acme, name="Before"))
    admin.put_tenant(acme)
    assert admin.tenant_ids() == ["acme", waggle.settings.default_tenant_id]
    assert (admin.tenant("acme"), admin.tenant("other")) == (acme, None)


def test_keys_come_back_as_they_were_put(waggle):
    admin = waggle.store.admin
    first = ApiKey("a", "acme", "laptop", "digest", ("graph:read", "admin:read"), NOON)
    second = replace(first, id="b", created_at=NOON + timedelta(1), expires_at=NOON)
    revoked = replace(first, revoked_at=NOON)
    for key in (first, second, replace(first, id="c", tenant_id="other"), revoked):
        admin.put_key(key)
    assert admin.keys("acme") == [revoked, second]
    assert (admin.key("a"), admin.key("z")) == (revoked, None)


def test_events_are_filtered_before_the_limit_and_dropped_by_age(waggle):
    admin = waggle.store.admin
    events = [
        AuditEvent(f"e{day}", "acme", NOON + timedelta(day), kind, "me", details={"n": [day]})
        for day, kind in enumerate("aabb")
    ]
    admin.put_events([*events, replace(events[0], id="x", tenant_id="other")])
    admin.put_events(events[:1])
    assert admin.events("acme") == events[::-1]
    assert admin.events("acme", {"event_type": "a", "actor_id": "me"}, limit=1) == [events[1]]
    assert admin.drop_events("acme", before=events[2].at) == 2
    assert (len(admin.events("acme")), len(admin.events("other"))) == (2, 1)
