"""Interactive conversations of the real clients give the same through hooks and `ingest`."""

import json
from pathlib import Path

import pytest

from tests.clients.support import SAMPLES, command, respond, stored, write
from tests.support import files_holding
from waggle.clients.hooks import recording
from waggle.model.times import parse_time

DIALOGS = SAMPLES / "dialogs"
STRIPE = "We decided to use Stripe because finance has an account."
QUEUE = "> Where should the job queue live?\n"
APPROVED = "Approved the plan."
SAID = {
    "claude-code": [
        "Design the job queue.",
        f"{QUEUE}Postgres table, because we must never add another service\n\n"
        "> Which format for job payloads?\nJSON",
        "Show the plan.",
        "No cron. We never poll the database in this project.",
        APPROVED,
        "Never use npm here, we use pnpm.",
        STRIPE,
        "Add an index.",
    ],
    "codex": [
        "Design the job queue.",
        f"{QUEUE}Redis, because ops already runs it\n\n"
        "> What is the door code?\n[private], [private]",
        "Plan it.",
        "Add an index.",
        "Add a test.",
    ],
    "gemini-cli": [
        "Design the job queue, see @vendor.md please",
        f"{QUEUE}Redis\n\n> Which format for job payloads?\nJSON, because ops must read them",
        STRIPE,
        "hello after clear",
    ],
    "copilot": [
        "Design the job queue.",
        "Ask me again.",
        "> Where should the job queue live? (Queue)\nRedis\n\n"
        "> Where should the job queue live? (Payload format)\nJSON, because ops must read them",
        "No polling, ever.",
        APPROVED,
    ],
}
PROPOSED = {"claude-code": "Wake workers with", "codex": "Never poll", "copilot": "Use NOTIFY"}
NOT_SAID = ["open-sesame", "Never use tabs", "Never use ninja", "run the linter", "[[PLAN]]"]


def here(text):
    return text.replace('"/home/user/project"', json.dumps(str(Path.cwd())))


def transcript(client, name, home, lines=None):
    text = here((DIALOGS / client / name).read_text(encoding="utf-8"))
    write(home / "past/.project_root", str(Path.cwd()))
    return write(home / "past/chats" / name, "".join(text.splitlines(keepends=True)[:lines]))


def by_hooks(client, home):
    for step in json.loads(here((DIALOGS / client / "hooks.json").read_text(encoding="utf-8"))):
        path, payload = transcript(client, step["file"], home, step["lines"]), step["input"]
        if "transcript_path" in payload:
            payload["transcript_path"] = str(path)
        respond(step["hook"], client, json.dumps(payload).encode())


def by_ingest(client, home):
    for each in (DIALOGS / client).glob("*.jsonl"):
        transcript(client, each.name, home)
    done = command("ingest", "--json", home / "past/chats")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def messages(waggle):
    project_id = waggle.choose().project.id
    found = waggle.read(lambda tx: list(tx.scan_messages(project_id)))
    return [(each.session_id, each.role, each.text) for each in found]


def held(waggle):
    return sorted((each.standing, each.content, each.reason) for each in waggle.memories())


@pytest.mark.parametrize("client", SAID)
def test_hooks_and_ingest_hear_the_same_and_only_the_person(waggle, home, client):
    by_hooks(client, home)
    heard, memories = messages(waggle), held(waggle)
    assert [text for _, role, text in heard if role == "user"] == SAID[client]
    assert [each for each in NOT_SAID if files_holding(home / ".waggle", each)] == []
    assert "DynamoDB" not in str(memories)
    assert "Ninja" not in str(memories)
    waggle.clear("shop")
    by_ingest(client, home)
    assert messages(waggle) == heard
    assert held(waggle) == memories
    assert by_ingest(client, home)["messages"] == 0
    assert [each for each in NOT_SAID if files_holding(home / ".waggle", each)] == []


@pytest.mark.parametrize("client", SAID)
def test_ingest_after_the_hooks_adds_nothing(waggle, home, client, monkeypatch):
    # Without ids, only its time tells that a turn is the same one.
    first = json.loads(min((DIALOGS / client).glob("*.jsonl")).read_text().splitlines()[0])
    began = parse_time(first.get("timestamp") or first["startTime"], "time")
    monkeypatch.setattr(recording, "now", lambda: began)
    by_hooks(client, home)
    before = stored(waggle)
    assert by_ingest(client, home)["messages"] == 0
    assert stored(waggle) == before


@pytest.mark.parametrize("client", PROPOSED)
def test_the_reader_gets_the_question_and_the_plan(waggle, home, client):
    by_ingest(client, home)
    offered = " ".join(each.message.text for each in waggle.next_batch().turns)
    assert "Where should the job queue live?" in offered
    assert "Add a jobs table" in offered
    assert PROPOSED[client] in offered
    established = [each.content for each in waggle.memories() if each.established]
    assert "jobs table" not in str(established)
    assert "Never poll more" not in str(established)
