"""Reads Gemini CLI's `~/.gemini/tmp/PROJECT/chats/session-*.jsonl`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from waggle.exchange.transcripts.dialogs import Call, Result
from waggle.exchange.transcripts.formats import Kind, Line, Record
from waggle.exchange.transcripts.own_words import own_words, without_command
from waggle.exchange.transcripts.tool_calls import EDITING, files_of
from waggle.repo.checkout import Stamp, stamp
from waggle.repo.git_files import file_text

_OWN_NOTES = ("<session_context>", "<state_snapshot>")
_BLOCKED = "Agent execution blocked: "
_LOG_BYTES = 64_000_000


def _text(content: object) -> str:
    parts = content if isinstance(content, list) else [content]
    return "".join(map(_part_text, parts))


def _part_text(part: object) -> str:
    match part:
        case {"thought": True}:
            return ""
        case {"text": str(text)} | str(text):
            return text
    return ""


def _result(call: Record) -> Result | None:
    match call:
        case {"status": "success", "result": [{"functionResponse": {"response": dict(given)}}, *_]}:
            return Result(str(call.get("id")), _text(given.get("output")))
    return None


def _words(typed: str) -> str:
    return without_command(own_words(typed)).strip()


def _prompt(record: Record) -> Line:
    """`content` has the files and the command's template, and `displayContent` what was typed."""
    sent = _text(record["content"])
    typed = _text(record.get("displayContent")) or sent
    if not typed.strip() or typed.lstrip().startswith(_OWN_NOTES):
        return Line("header", node=record["id"])
    words = _words(typed)
    role: Kind = "user" if words else "notice"
    return Line(role, words, record.get("timestamp"), sent=sent, node=record["id"])


def _reply(record: Record) -> Line:
    """A reply is written again, under its id, as each of its tool calls ends."""
    given = record.get("toolCalls")
    calls = [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []
    done = [each for each in calls if each.get("status") == "success"]
    edits = (each.get("args") for each in done if each.get("name") in EDITING)
    return Line(
        "assistant",
        # Its words came with its first writing, before any dialog.
        "" if done else _text(record["content"]),
        (done[-1] if done else record).get("timestamp"),
        edited=tuple(path for each in edits for path in files_of(each)),
        calls=tuple(Call(str(e.get("id")), str(e.get("name")), e.get("args")) for e in done),
        results=tuple(filter(None, map(_result, done))),
        node=record["id"],
    )


def line_of(record: Record) -> Line | None:
    match record:
        case {"projectHash": _, "kind": "subagent"}:
            return Line("subagent")
        case {"projectHash": _, "sessionId": session_id}:
            return Line("header", session_id=session_id)
        case {"$rewindTo": node}:
            return Line("rewind", node=node)
        case {"id": str(), "type": "user", "content": _}:
            return _prompt(record)
        case {"id": str(), "type": "gemini", "content": _}:
            return _reply(record)
        case {"type": "warning", "content": str(text)} if text.startswith(_BLOCKED):
            return Line("hook_reason", text.removeprefix(_BLOCKED))
    return None


def folder_of(transcript: Path) -> str:
    """The project's folder, which only a file beside `chats` names."""
    return file_text(transcript.absolute().parent.parent / ".project_root").strip()


@lru_cache(maxsize=1)
def _typed_prompts(log: Path, version: Stamp) -> frozenset[str] | None:
    """All that was typed at its terminal in the project, or `None` if that cannot be told."""
    with suppress(ValueError, RecursionError, TypeError, KeyError):
        entries = json.loads(file_text(log, _LOG_BYTES)) if version else []
        return frozenset(_words(each["message"]) for each in entries)
    return None


def with_scripts_marked(lines: Iterable[Line], transcript: Path) -> Iterator[Line]:
    """Takes a conversation for a script's until one of its prompts is known to have been typed.

    Only `logs.json` shows that, and only by the words: it keeps the old id after `/clear`.
    """
    own = transcript.absolute().parent.parent
    log, is_in_place = own / "logs.json", own.parent.parts[-2:] == (".gemini", "tmp")
    typed = _typed_prompts(log, stamp(str(log))) if is_in_place else None
    scripted = True
    for line in lines:
        if typed is not None and line.role == "user":
            scripted = scripted and line.text not in typed
            yield line._replace(scripted=scripted)
        else:
            yield line
