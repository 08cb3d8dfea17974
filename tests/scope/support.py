"""Repositories with packages, and the engine as it stands in one of their folders."""

from pathlib import Path

from tests.exchange.support import entries
from tests.support import repository
from waggle.engine import Selection
from waggle.exchange.archive import export_bytes
from waggle.replies.briefing import brief_reply

BRITISH = "In all my projects, always use British spelling in comments and docs."
RULE = "Always use British spelling in comments and docs."


def monorepo(root):
    root = repository(Path(root))
    for package in ("apps/web", "services/ledger"):
        (root / package / "src").mkdir(parents=True)
        (root / package / "package.json").write_text("{}")
        (root / package / "src" / "main.ts").write_text("export {}")
    return root


def briefed(waggle, **options):
    return brief_reply(waggle.brief(**options)).text


def exported_text(waggle, project=""):
    return b"".join(entries(export_bytes(waggle, Selection(project)).data).values()).decode()


def messages(waggle, project=""):
    project_id = waggle.choose(project).project.id
    return waggle.read(lambda tx: [each.text for each in tx.scan_messages(project_id)])


def answer(waggle, *memories):
    """Answers the next batch. Each memory cites the prompts that have the words in its `cites`."""
    batch = waggle.next_batch()
    prompts = [each.message for each in batch.turns if each.message.role == "user"]
    written = [
        {"node_type": "constraint", "message_ids": [m.id for m in prompts if cites in m.text]}
        | rest
        for cites, rest in ((each.pop("cites"), each) for each in memories)
    ]
    return waggle.answer_batch(batch.id, written)
