"""Picks what people and assistants said out of each client's records, and skips the rest."""

import re
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from waggle.exchange.transcripts.tool_calls import EDITING, files_of
from waggle.exchange.transcripts.turns import HEADLESS_CLAUDE

Record: TypeAlias = Mapping[str, Any]


class Line(NamedTuple):
    """What one record tells. A `header` names the conversation and says nothing."""

    role: Literal["user", "assistant", "header", "subagent"]
    text: str = ""
    at: object = None
    turn_id: object = None
    session_id: object = None
    folder: object = None
    part_of: object = None
    """Lines that share this are blocks of one reply."""
    edited: tuple[str, ...] = ()
    branch: object = None
    scripted: bool = False


_CLAUDE_NOTICES = re.compile(
    r"\s*(?:<(?:(?:local-)?command-|bash-|task-notification)|\[Request interrupted by user)"
)
_CODEX_REQUEST = re.compile(r"^## My request(?: for Codex)?:[ \t]*$", re.MULTILINE)
_CLAUDE_FLAGS = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_ANTIGRAVITY_REQUEST = re.compile(r"<USER_REQUEST>(.*?)(?:</USER_REQUEST>|\Z)", re.DOTALL)
_CODEX_ROLES: Mapping[str, Literal["user", "assistant"]] = {
    "UserMessage": "user",
    "AgentMessage": "assistant",
    "user_message": "user",
    "agent_message": "assistant",
}


def _text(content: object) -> str:
    match content:
        case str():
            return content
        case list():
            return "\n".join(filter(None, map(_block_text, content)))
    return ""


def _block_text(block: object) -> str:
    match block:
        case {"type": "text" | "Text", "text": str(text)} if not text.startswith("<ide_"):
            return text
    return ""


def _edited(content: object) -> tuple[str, ...]:
    return tuple(
        path
        for block in (content if isinstance(content, list) else [content])
        if isinstance(block, dict) and block.get("name") in EDITING
        for path in files_of(block.get("input"))
    )


def _is_own_words(record: Record, text: str) -> bool:
    """Whether a person wrote it. Other agents and the client also speak in the user's role."""
    match record.get("origin"):
        case {"kind": kind} if kind != "human":
            return False
    return not (any(map(record.get, _CLAUDE_FLAGS)) or _CLAUDE_NOTICES.match(text))


def _claude_code(record: Record) -> Line | None:
    line = _claude_code_line(record)
    scripted = record.get("entrypoint") == HEADLESS_CLAUDE
    return line and line._replace(branch=record.get("gitBranch"), scripted=scripted)


def _claude_code_line(record: Record) -> Line | None:
    at, turn, session, cwd = map(record.get, ("timestamp", "promptId", "sessionId", "cwd"))
    match record:
        case {"type": "user" | "assistant" | "attachment", "isSidechain": True}:
            return Line("subagent")
        case {"type": "user", "message": {"content": content}}:
            text = _text(content)
            return Line("user", text if _is_own_words(record, text) else "", at, turn, session, cwd)
        case {"type": "assistant", "message": {"content": content} as message}:
            real = message.get("model") != "<synthetic>" and not any(map(record.get, _CLAUDE_FLAGS))
            text = _text(content) if real else ""
            return Line(
                "assistant", text, at, turn, session, cwd, message.get("id"), _edited(content)
            )
        case {"attachment": {"type": "queued_command", "prompt": content} as queued}:
            # Typed while the agent was at work.
            text = _text(content)
            typed = queued.get("commandMode", "prompt") == "prompt" and _is_own_words(queued, text)
            return Line("user", text if typed else "", at, None, session, cwd)
    return None


def _codex_line(kind: str, text: str, at: object, turn_id: object = None) -> Line:
    """Makes a line, without the open files that the editor's extension puts above a prompt."""
    role = _CODEX_ROLES[kind]
    if role == "user" and text.lstrip().startswith("#"):
        text = _CODEX_REQUEST.split(text)[-1]
    return Line(role, text, at, turn_id)


def _codex(record: Record) -> Line | None:
    at = record.get("timestamp")
    match record.get("type"), record.get("payload"):
        case "session_meta", {"source": {"subagent": _}}:
            return Line("subagent")
        case "session_meta", dict(header):
            branch = git.get("branch") if isinstance(git := header.get("git"), dict) else None
            return Line(
                "header", "", None, None, header.get("id"), header.get("cwd"), branch=branch
            )
        case "response_item", {"name": "apply_patch"} as call:
            return Line("assistant", edited=_edited(call))
        case "event_msg", {"type": "item_completed", "item": dict(item), **event}:
            if (kind := str(item.get("type"))) in _CODEX_ROLES:
                return _codex_line(kind, _text(item.get("content")), at, event.get("turn_id"))
        case "event_msg", {"type": str(kind), "message": str(text)} if kind in _CODEX_ROLES:
            return _codex_line(kind, text, at)
    return None


def _copilot(record: Record) -> Line | None:
    match record.get("type"), record.get("data"):
        case "session.start", {"sessionId": session_id, "context": dict(context)}:
            return Line(
                "header",
                session_id=session_id,
                folder=context.get("cwd"),
                branch=context.get("branch"),
            )
        case "user.message", {"content": str(text)}:
            return Line("user", text, record.get("timestamp"))
        case "assistant.message", {"content": str(text)}:
            return Line("assistant", text, record.get("timestamp"))
    return None


def _antigravity(record: Record) -> Line | None:
    match record:
        case {"type": "USER_INPUT", "content": str(text)}:
            request = _ANTIGRAVITY_REQUEST.search(text)
            return Line("user", request[1] if request else text, record.get("created_at"))
        case {"type": "PLANNER_RESPONSE", "content": str(text)}:
            return Line("assistant", text, record.get("created_at"))
    return None


FORMATS: Mapping[str, Callable[[Record], Line | None]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "copilot": _copilot,
    "antigravity": _antigravity,
}
