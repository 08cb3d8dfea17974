"""Adds a sample of each format whose version has none: python -m tests.formats.make [--again]"""

import json
import os
import shutil
import sys
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import neo4j_support
from tests.exchange.support import exported, fill, quoted
from tests.formats import graph, records
from tests.repo.support import command
from waggle import Settings, Waggle
from waggle.engine.transfer.exporter import Selection
from waggle.exchange import backups
from waggle.exchange.abhi import crypto
from waggle.exchange.team_folder import sync_folder
from waggle.exchange.vault import export_vault
from waggle.model.team import ApiKey, AuditEvent, Tenant
from waggle.model.times import now
from waggle.repo.checkout import TEAM_FOLDER


def _fill(waggle):
    """One of everything, in the project `shop`."""
    Path("retry.py").write_text("limit = 3\nwait = 2\n")
    fill(waggle)
    anchored = waggle.remember("Retries wait two seconds", anchors=["retry.py:1-2"]).memory
    tabs, spaces, wide = (
        waggle.remember(each).memory for each in ("Use tabs", "Use spaces", "Use wide margins")
    )
    waggle.resolve(waggle.link(spaces.id, "contradicts", tabs.id).id, winner=spaces.id, note="Vote")
    waggle.resolve(waggle.link(wide.id, "contradicts", spaces.id).id)
    waggle.link(wide.id, "part_of", anchored.id)
    waggle.unlink(waggle.link(wide.id, "relates_to", anchored.id).id)
    proposal = waggle.propose(wide.id, "Use narrow margins", reason="Phones")
    waggle.apply(waggle.review(proposal.id, approve=True).id)
    return quoted(waggle, "A mistake", "Oh: {}."), anchored


def _team(waggle, folder, mistake, anchored):
    sync_folder(waggle, "", lambda _: True)
    waggle.forget(mistake.id)
    waggle.remember("Requests time out after 5 s", applies_to=["apps/web", "*.{ts,tsx}"])
    waggle.update(anchored.id, reason="The API throttles:\n5 a second")
    sync_folder(waggle, "", lambda _: True)
    shutil.copytree(TEAM_FOLDER, folder / "memories")
    return records.shared(waggle)


def _abhi(waggle, folder):
    (folder / "plain.abhi").write_bytes(exported(waggle))
    sealed = exported(waggle, passphrase=records.PASSPHRASE, key_folder=Path("keys"))
    (folder / "sealed.abhi").write_bytes(sealed)
    shutil.copy(Path("keys", crypto.PUBLIC_KEY_FILE), folder / "signer.pem")
    return records.portable(waggle)


def _vault(waggle, folder):
    export_vault(waggle, folder / "notes", Selection())
    return {"shop": {"memories": records.portable(waggle)["shop"]["memories"]}}


def _store(waggle, folder):
    def without_this_machine(editor):
        for project in editor.tx.projects():
            keys = (f"remote:example.com/team/{project.name}",)
            editor.tx.put_project(replace(project, keys=keys, root=""))

    waggle.edit(without_this_machine)
    with Waggle(replace(waggle.settings, default_tenant_id="acme"), folder=None) as acme:
        acme.remember("Invoices are in euros", project="billing")
    admin = waggle.store.admin
    admin.put_tenant(Tenant("acme", "Acme", now(), retention_days=7))
    admin.put_key(ApiKey("k-1", "acme", "ci", "digest", ("graph:read",), now(), expires_at=now()))
    admin.put_events([AuditEvent("e-1", "acme", now(), "key.created", "admin", details={"n": 1})])
    backups.back_up(waggle.settings.db_path, folder / "backup.db")
    expected = records.of_store(waggle.store)
    waggle.close()
    shutil.copy(waggle.settings.db_path, folder / "waggle.db")
    return expected


def _neo4j(backup, folder):
    neo4j_support.emptied()
    os.environ.update(neo4j_support.ENVIRONMENT, HOME=str(folder.parent))
    os.environ["WAGGLE_MODEL"] = "deterministic"
    command("restore", backup, "--yes")
    graph.dump(folder / "graph.jsonl")


def main():
    if not neo4j_support.ENVIRONMENT:
        sys.exit("Start an empty Neo4j with scripts/neo4j, and name it in WAGGLE_TEST_NEO4J_URI.")
    with TemporaryDirectory() as scratch:
        folders = {name: Path(scratch, f"{name}-{v}") for name, v in records.VERSIONS.items()}
        for folder in (*folders.values(), shop := Path(scratch, "shop")):
            folder.mkdir()
        settings = Settings(db_path=Path(scratch, "waggle.db"), model="deterministic")
        with chdir(shop), Waggle(settings) as waggle:
            expected = {"team": _team(waggle, folders["team"], *_fill(waggle))}
            for name, write in (("abhi", _abhi), ("vault", _vault), ("store", _store)):
                expected[name] = write(waggle, folders[name])
            _neo4j(folders["store"] / "backup.db", folders["neo4j"])
            expected["neo4j"] = expected["store"]
        for name, folder in folders.items():
            text = json.dumps(expected[name], ensure_ascii=False, indent=1)
            (folder / "expected.json").write_bytes(f"{text}\n".encode())
            if "--again" in sys.argv:
                shutil.rmtree(records.HERE / folder.name, ignore_errors=True)
            if not (records.HERE / folder.name).exists():
                print(shutil.copytree(folder, records.HERE / folder.name))


if __name__ == "__main__":
    main()
