"""Writes past conversations where each client keeps them, and as it does."""

import json
import re
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime

from tests.clients.support import write

AT = datetime(2026, 3, 2, 9, tzinfo=UTC)


def _lines(path, *records):
    return write(path, "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records))


def claude_folder(home, folder):
    return home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(folder))


def claude_code(home, folder, prompt):
    session = str(uuid.uuid5(uuid.NAMESPACE_URL, prompt))
    common = {"sessionId": session, "cwd": str(folder), "timestamp": AT.isoformat()}
    record = common | {"type": "user", "message": {"content": prompt}}
    return _lines(claude_folder(home, folder) / f"{session}.jsonl", record)


def codex(home, folder, prompt):
    session = str(uuid.uuid5(uuid.NAMESPACE_URL, prompt))
    said = {"type": "user_message", "message": prompt}
    return _lines(
        home / f".codex/sessions/2026/03/02/rollout-{session}.jsonl",
        {"type": "session_meta", "payload": {"id": session, "cwd": str(folder)}},
        {"type": "event_msg", "timestamp": AT.isoformat(), "payload": said},
    )


def copilot(home, folder, prompt):
    session = str(uuid.uuid5(uuid.NAMESPACE_URL, prompt))
    return _lines(
        home / f".copilot/session-state/{session}/events.jsonl",
        {"type": "session.start", "data": {"sessionId": session, "context": {"cwd": str(folder)}}},
        {"type": "user.message", "timestamp": AT.isoformat(), "data": {"content": prompt}},
    )


def gemini_cli(home, folder, prompt, kind="main", typed=True):
    session = str(uuid.uuid5(uuid.NAMESPACE_URL, prompt))
    own = write(home / ".gemini/tmp" / folder.name / ".project_root", str(folder)).parent
    if typed:
        log = own / "logs.json"
        earlier = json.loads(log.read_text()) if log.exists() else []
        write(log, json.dumps([*earlier, {"type": "user", "message": prompt}]))
    return _lines(
        own / f"chats/session-{session[:8]}.jsonl",
        {"sessionId": session, "projectHash": "0", "kind": kind},
        {"id": "1", "timestamp": AT.isoformat(), "type": "user", "content": [{"text": prompt}]},
    )


def cursor_records(home, folder, session, *said):
    """`said` is what the user and the assistant say in turn."""
    slug = re.sub("[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    records = [
        {"role": "assistant" if at % 2 else "user", "message": {"content": _blocks(text)}}
        for at, text in enumerate(said)
    ]
    path = home / ".cursor/projects" / slug / "agent-transcripts" / session / f"{session}.jsonl"
    return _lines(path, *records, {"type": "turn_ended", "status": "success"})


def _blocks(text):
    return [{"type": "text", "text": text}]


def cursor(home, folder, prompt):
    session = str(uuid.uuid5(uuid.NAMESPACE_URL, prompt))
    return cursor_records(home, folder, session, f"<user_query>\n{prompt}\n</user_query>")


_SESSION = "(id, directory, parent_id, permission, revert, time_created)"
_OPENCODE_TABLES = f"""
    CREATE TABLE IF NOT EXISTS session {_SESSION};
    CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data);
    CREATE TABLE IF NOT EXISTS part (id, message_id, data);
    CREATE TABLE IF NOT EXISTS session_v2 {_SESSION};
    CREATE TABLE IF NOT EXISTS session_message (id, session_id, type, seq, data);
"""


def opencode(home, folder, *said, version=2, parent=None, undone_from=None):
    """Has only the columns that Waggle reads. tests/clients/real reads the real ones."""
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    session, start = f"ses_{uuid.uuid5(uuid.NAMESPACE_URL, said[0]).hex}", AT.timestamp() * 1000
    revert = json.dumps({"messageID": f"{session}-{undone_from}"}) if undone_from else None
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(_OPENCODE_TABLES)

        def insert(table, *values):
            db.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values)

        table = "session" if version == 1 else "session_v2"
        insert(table, session, str(folder), parent, None, revert, start)
        for at, text in enumerate(said):
            key, role = f"{session}-{at}", "assistant" if at % 2 else "user"
            fields = {"time": {"created": start + at * 60_000}}
            if version == 1:
                insert("message", key, session, at, json.dumps(fields | {"role": role}))
                insert("part", key, key, json.dumps(_blocks(text)[0]))
            else:
                fields |= {"content": _blocks(text)} if at % 2 else {"text": text}
                insert("session_message", key, session, role, at, json.dumps(fields))
    return path


CLIENTS = [claude_code, codex, copilot, cursor, gemini_cli, opencode]
