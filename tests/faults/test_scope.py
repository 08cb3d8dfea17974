"""A memory holds where it was meant to: in its package, or in all of a person's projects."""

from contextlib import chdir
from pathlib import Path

import pytest

from tests.clients.support import added, command, hook, turn
from tests.exchange.support import entries
from tests.faults.ways import CommandLine, Hooks, Mcp, Transcript
from tests.scope.support import BRITISH, RULE, monorepo
from tests.support import files_holding, repository
from waggle.clients.hooks import backlog, sources
from waggle.settings import DEFAULT_MODEL

WEB, LEDGER = "apps/web", "services/ledger"


@pytest.fixture(autouse=True)
def unhurried_hooks(monkeypatch):
    monkeypatch.setattr(sources, "MODEL_WAIT_SECONDS", 60)
    monkeypatch.setattr(backlog, "INLINE_SECONDS", 60)


@pytest.mark.parametrize("model", ["deterministic", DEFAULT_MODEL])
def test_one_package_retires_nothing_of_another(waggle, monkeypatch, model):
    monkeypatch.setenv("WAGGLE_MODEL", model)
    root = monorepo(Path.cwd())
    for folder, seconds in ((WEB, 5), (LEDGER, 60)):
        with chdir(folder):
            turn(f"The request timeout in this package is {seconds} seconds.", session=folder)

    assert {(m.applies_to, m.status, m.challenged_by) for m in waggle.memories()} == {
        ((WEB,), "current", ()),
        ((LEDGER,), "current", ()),
    }
    with chdir(WEB):
        brief = added("start", session="later")
        assert "only in apps/web] The request timeout in this package is 5" in brief
        assert "60 seconds" not in brief
        touched = {"tool_name": "Read", "tool_input": {"file_path": f"{root}/{LEDGER}/src/main.ts"}}
        assert "only in services/ledger]" in added("file", session="later", **touched)
    assert "on main, in services/ledger" in added("start", session="at the root")


@pytest.mark.parametrize("way", [Hooks, Mcp, Transcript, CommandLine], indirect=True)
def test_a_personal_rule_is_in_every_project_and_never_shared(way, tmp_path):
    repository(Path.cwd())
    command("remember", "Orders are stored in Postgres")
    if hasattr(way, "say"):
        way.say(BRITISH, "Got it: British spelling in comments and docs.")
    else:
        way.state(BRITISH)

    with chdir(repository(tmp_path / "blog")):
        assert RULE[1:] in added("start", session="later")
        assert RULE[1:] in command("search", "British spelling").stdout
    assert command("sync", "--yes").exit_code == 0
    assert files_holding(Path(".waggle"), "Postgres")
    assert files_holding(Path(".waggle"), "British") == []
    command("export", "all.abhi", "--scope", "all")
    assert b"British" not in b"".join(entries(Path("all.abhi").read_bytes()).values())


def test_the_person_is_told_where_a_new_memory_holds():
    monorepo(Path.cwd())
    with chdir(WEB):
        hook("prompt", prompt=f"Always use vitest in this package. {BRITISH}")
        told = hook("stop", last_assistant_message="OK.")["systemMessage"]
    assert "for apps/web" in told
    assert "for all your projects" in told
