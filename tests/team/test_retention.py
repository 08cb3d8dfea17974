from dataclasses import replace
from datetime import timedelta

import pytest

from waggle import NewMessage
from waggle.engine.admin import retention, tenancy
from waggle.model.errors import StateError
from waggle.model.times import now
from waggle.web.team.background_jobs import BackgroundJobs

LONG_AGO = now() - timedelta(days=200)


@pytest.fixture
def admin(waggle):
    """An old decision that holds, an old and a recent replacement, and a recent message."""
    old = NewMessage("user", "We chose SQLite for the cache. Zanzibar agreed.", timestamp=LONG_AGO)
    waggle.observe([old, NewMessage("assistant", "Tuvalu is sunny.")], project="shop")
    for subject, replaced_at in (("Invoices", LONG_AGO + timedelta(1)), ("Receipts", now())):
        first = waggle.remember(f"{subject} are faxed.", project="shop", valid_from=LONG_AGO).memory
        waggle.remember(
            f"{subject} are mailed.", project="shop", supersedes=[first.id], valid_from=replaced_at
        )
    return waggle.store.admin


def contents(waggle):
    return {each.content for each in waggle.memories(project="shop", include_superseded=True)}


def test_pruning_erases_what_a_dry_run_counts_and_keeps_what_holds(waggle, admin):
    before = contents(waggle)
    assert any(each.evidence for each in waggle.memories(project="shop"))
    counted = retention.prune(waggle, admin, "test", dry_run=True).details
    with pytest.raises(StateError, match="Retention is off"):
        retention.prune(waggle, admin, "test")
    assert (contents(waggle), retention.runs(admin, waggle.tenant, 5)) == (before, [])

    retention.set_policy(admin, waggle.tenant, "test", enabled=True, days=30)
    run = retention.prune(waggle, admin, "test", batch_size=1)
    for details in (counted, run.details):
        assert (details["deleted_nodes"], details["deleted_transcripts"]) == (1, 1)
    assert before - contents(waggle) == {"Invoices are faxed."}
    assert not any(each.evidence for each in waggle.memories(project="shop"))
    found = waggle.search("Zanzibar Tuvalu", project="shop", mode="verbatim").results
    assert [each.record.text for each in found] == ["Tuvalu is sunny."]
    assert retention.runs(admin, waggle.tenant, 5) == [run]


def test_pruning_erases_old_reasons_and_lets_no_old_version_hold_again(waggle, admin, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("waggle.engine.core.editor.now", lambda: LONG_AGO)
        memory = waggle.remember("Retry 3 times", project="shop").memory
        for count in (5, 7):
            memory = waggle.update(memory.id, content=f"Retry {count} times", reason="first")
        waggle.update(memory.id, reason="second")
    waggle.update(memory.id, reason="third")
    retention.set_policy(admin, waggle.tenant, "test", enabled=True, days=30)
    retention.prune(waggle, admin, "test", batch_size=1)
    assert {each for each in contents(waggle) if "Retry" in each} == {"Retry 7 times"}
    assert [each.before for each in waggle.history(memory.id).changes] == [{"reason": "second"}]


def test_a_server_prunes_a_tenant_only_when_its_own_policy_is_due(waggle, admin, start_team):
    upkeep, before = BackgroundJobs(start_team(retention_enabled=True).tenants), contents(waggle)
    tenancy.create_tenant(admin, "keeper", "", "test")
    retention.set_policy(admin, "keeper", "test", enabled=False)
    retention.set_policy(admin, waggle.tenant, "test", days=30)
    upkeep.prune_due()
    assert contents(waggle) == before

    for tenant in ("keeper", waggle.tenant):
        admin.put_events([replace(each, at=LONG_AGO) for each in admin.events(tenant)])
    upkeep.prune_due()
    upkeep.prune_due()
    assert before - contents(waggle) == {"Invoices are faxed."}
    assert [len(retention.runs(admin, each, 5)) for each in ("keeper", waggle.tenant)] == [0, 1]
    assert admin.events(waggle.tenant, {"event_type": "retention.policy.updated"})


def test_retention_over_http_touches_only_the_callers_tenant(waggle, admin, team):
    ours, theirs, before = team.key(waggle.tenant), team.key("rival"), contents(waggle)
    for key in (ours, theirs):
        change = {"enabled": True, "retention_days": 30}
        assert team.request(key, "PUT", "/api/admin/retention", json=change).json()["enabled"]
    path = "/api/admin/retention/prune"
    assert team.request(theirs, "POST", path).json()["deleted_nodes"] == 0
    assert team.request(ours, "POST", f"{path}?dry_run=true").json()["status"] == "dry_run"
    assert team.request(ours, "POST", path, json={"dry_run": True}).json()["status"] == "dry_run"
    assert team.request(ours, "POST", f"{path}?dryrun=true").status_code == 400
    assert contents(waggle) == before
    assert team.request(ours, "POST", path).json()["deleted_nodes"] == 1
    assert len(team.request(ours, "GET", "/api/admin/retention/runs").json()) == 1
