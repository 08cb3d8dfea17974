"""Picks what people and assistants said out of each client's records, and skips the rest."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeAlias

from waggle.exchange.transcripts.dialogs import Call, Result
from waggle.exchange.transcripts.own_words import codex_request, without_command
from waggle.exchange.transcripts.tool_calls import EDITING, files_of

Record: TypeAlias = Mapping[str, Any]
Kind: TypeAlias = Literal[
    "user",
    "assistant",
    "plan",  # It stays in front of the reply that follows.
    "notice",  # A prompt that holds no words of the person's.
    "hook_reason",  # A stop hook's, which comes again as the next prompt.
    "system",  # The client's own prompt, which follows the first prompt that it serves.
    "rewind",
    "went_back",  # The prompt before it came after a rewind.
    "window",  # The next prompt may be another window's first.
    "compaction",
    "header",
    "subagent",
]


class Line(NamedTuple):
    """What one record tells. A `header` names the conversation and says nothing."""

    role: Kind
    text: str = ""
    at: object = None
    turn_id: object = None
    session_id: object = None
    folder: object = None
    part_of: object = None
    """Lines that share this are blocks of one reply."""
    edited: tuple[str, ...] = ()
    branch: object = None
    scripted: bool | None = None
    """Whether a script runs the client from here on."""
    sent: str = ""
    """The prompt that the client made of `text`, where that differs."""
    needs_reply: bool = False
    """It may be a command of the client's own, which never reaches the model."""
    calls: tuple[Call, ...] = ()
    results: tuple[Result, ...] = ()
    node: object = None
    """The record's id. For a `rewind`, that of the first record that is taken back."""
    parent: object = None
    """The record that it follows, where they form a tree. It is empty for a root."""
    prompts: int = 0
    """How many prompts a `rewind` takes back, if it names no record."""
    rewound: bool = False
    between: tuple[datetime, datetime] | None = None
    """The bounds of a prompt's time, where `at` is a guess."""


_CLAUDE_NOTICES = re.compile(
    r"\s*(?:<(?:(?:local-)?command-|bash-|task-notification)|\[Request interrupted by user"
    r"|Tool loaded\.\Z)"
)
_CLAUDE_COMMAND = re.compile(r"\s*<command-(?:message|name)>")
_CLAUDE_ARGUMENTS = re.compile(r"<command-args>(.*?)(?:</command-args>\s*)?\Z", re.DOTALL)
_CLAUDE_FLAGS = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_COPILOT_HEADLESS = "You are running in non-interactive mode"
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


def is_headless_claude(entrypoint: object) -> bool:
    """Whether it names `claude -p`, an Agent SDK or the GitHub action."""
    return str(entrypoint).startswith(("sdk-", "claude-code-github-action"))


def _blocks(content: object, kind: str) -> list[Record]:
    blocks = content if isinstance(content, list) else []
    return [each for each in blocks if isinstance(each, dict) and each.get("type") == kind]


def _claude_code(record: Record) -> Line | None:
    if not (line := _claude_code_line(record)):
        return None
    entrypoint = record.get("entrypoint")
    # A prompt that was typed while the agent was at work is no rewind, wherever it hangs.
    has_parent = "parentUuid" in record and (line.role != "user" or record.get("type") == "user")
    return line._replace(
        branch=record.get("gitBranch"),
        scripted=is_headless_claude(entrypoint) if entrypoint else None,
        node=record.get("uuid"),
        parent=record["parentUuid"] or "" if has_parent else None,
    )


def _claude_code_user(record: Record, content: object) -> Line:
    """A prompt, a command or the results of tools, which all come in the user's role."""
    text = _text(content)
    at, turn, session, cwd = map(record.get, ("timestamp", "promptId", "sessionId", "cwd"))
    line = Line("user", "", at, turn, session, cwd)
    details = record.get("toolUseResult")
    if results := tuple(
        Result(str(b.get("tool_use_id")), _text(b.get("content")), details, bool(b.get("is_error")))
        for b in _blocks(content, "tool_result")
    ):
        line = line._replace(results=results)
    if _is_own_words(record, text):
        return line._replace(text=text)
    if _CLAUDE_COMMAND.match(text) and _is_own_words(record, ""):
        words = given[1].strip() if (given := _CLAUDE_ARGUMENTS.search(text)) else ""
        return line._replace(role="user" if words else "notice", text=words, needs_reply=True)
    starts_a_turn = text.lstrip().startswith(("<task-notification", "Stop hook feedback:"))
    is_anothers = "origin" in record and bool(text) and not results
    return line._replace(role="notice") if starts_a_turn or is_anothers else line


def _claude_code_line(record: Record) -> Line | None:
    at, turn, session, cwd = map(record.get, ("timestamp", "promptId", "sessionId", "cwd"))
    match record:
        case {"type": "user" | "assistant" | "attachment", "isSidechain": True}:
            return Line("subagent")
        case {"type": "user", "message": {"content": content}}:
            return _claude_code_user(record, content)
        case {"type": "assistant", "message": {"content": content} as message}:
            real = message.get("model") != "<synthetic>" and not any(map(record.get, _CLAUDE_FLAGS))
            calls = tuple(
                Call(str(each.get("id")), str(each.get("name")), each.get("input"))
                for each in _blocks(content, "tool_use")
            )
            line = Line("assistant", _text(content) if real else "", at, turn, session, cwd)
            return line._replace(part_of=message.get("id"), edited=_edited(content), calls=calls)
        case {"attachment": {"type": "queued_command", "prompt": content} as queued}:
            # Typed while the agent was at work.
            text = _text(content)
            typed = queued.get("commandMode", "prompt") == "prompt" and _is_own_words(queued, text)
            return Line("user", text if typed else "", at, None, session, cwd)
        case {"type": "system", "subtype": "compact_boundary", "uuid": _}:
            return Line("compaction")
        case {"type": "last-prompt", "explicit": True}:
            return Line("went_back")
        case {"type": "api-request-route"} | {"attachment": {"hookEvent": "SessionStart"}}:
            # A window writes these before its first prompt, and the route now and then after.
            return Line("window")
        case {"uuid": str(), "parentUuid": _}:
            return Line("header")
    return None


def _codex_line(kind: str, text: str, at: object, turn_id: object = None) -> Line:
    role = _CODEX_ROLES[kind]
    return Line(role, codex_request(text) if role == "user" else text, at, turn_id)


def _codex_item(item: Record, at: object, turn_id: object) -> Line | None:
    match str(item.get("type")):
        case "Plan":
            return Line("plan", _text(item.get("text")), at, turn_id)
        case "HookPrompt":
            return Line("notice", "", at, turn_id)
        case kind if kind in _CODEX_ROLES:
            return _codex_line(kind, _text(item.get("content")), at, turn_id)
    return None


def _codex(record: Record) -> Line | None:
    at = record.get("timestamp")
    match record.get("type"), record.get("payload"):
        case "session_meta", {"source": {"subagent": _}}:
            return Line("subagent")
        case "session_meta", dict(header):
            branch = git.get("branch") if isinstance(git := header.get("git"), dict) else None
            line = Line("header", "", None, None, header.get("id"), header.get("cwd"))
            return line._replace(branch=branch, scripted=header.get("source") in ("exec", "mcp"))
        case "response_item", {"name": "apply_patch"} as call:
            return Line("assistant", edited=_edited(call))
        case "response_item", {"name": str(name), "call_id": str(key), "arguments": arguments}:
            return Line("assistant", calls=(Call(key, name, arguments),))
        case "response_item", {"call_id": str(key), "output": str(output)}:
            return Line("user", at=at, results=(Result(key, output),))
        case "event_msg", {"type": "thread_rolled_back", "num_turns": int(count)} if count > 0:
            return Line("rewind", prompts=count)
        case "event_msg", {"type": "item_completed", "item": dict(item), **event}:
            return _codex_item(item, at, event.get("turn_id"))
        case "event_msg", {"type": str(kind), "message": str(text)} if kind in _CODEX_ROLES:
            return _codex_line(kind, text, at)
    return None


def _copilot(record: Record) -> Line | None:
    at = record.get("timestamp")
    match record.get("type"), record.get("data"):
        case "session.start", {"sessionId": session_id, "context": dict(context)}:
            return Line(
                "header",
                session_id=session_id,
                folder=context.get("cwd"),
                branch=context.get("branch"),
            )
        case "user.message", {"content": str(text)}:
            return Line("user", words, at) if (words := without_command(text)) else Line("notice")
        case "system.message", {"content": str(text)}:
            return Line("system", scripted=_COPILOT_HEADLESS in text.partition("\n")[0])
        case "assistant.message", {"content": str(text)}:
            return Line("assistant", text, at)
        case "tool.execution_start", {"toolCallId": str(key), "toolName": str(name), **call}:
            return Line("assistant", calls=(Call(key, name, call.get("arguments")),))
        case "tool.execution_complete", {"toolCallId": str(key), "result": {"content": str(text)}}:
            return Line("user", at=at, results=(Result(key, text),))
        case "hook.end", {"hookType": "agentStop", "output": {"reason": str(reason)}}:
            return Line("hook_reason", reason)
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
