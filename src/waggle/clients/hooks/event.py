"""What a client tells a hook, in one shape for all of them."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from waggle.clients.description import Client, SetupTarget
from waggle.clients.hooks.caller import caller
from waggle.clients.known import all_clients, claude_code, client_named, opencode
from waggle.engine import inputs
from waggle.exchange.transcripts.opencode_prompts import typed_words
from waggle.exchange.transcripts.own_words import codex_request, without_command
from waggle.exchange.transcripts.turns import storable
from waggle.model.errors import InvalidInputError
from waggle.model.records import DEFAULT_SESSION
from waggle.repo.checkout import working_tree

_NOT_IN_A_PATH = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Event:
    client: Client
    payload: Mapping[str, Any]
    scripted: bool = False
    """A script runs the client, and the settings do not count that as a person."""

    @classmethod
    def parse(cls, raw: bytes, client_name: str) -> "Event":
        try:
            payload = json.loads(raw.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"The hook's input is not JSON: {error}.") from error
        if not isinstance(payload, dict):
            raise InvalidInputError("The hook's input is not a JSON object.")
        client = client_named(client_name) or claude_code.CLIENT
        if client is claude_code.CLIENT:
            marked = [each for each in all_clients() if payload.get(each.input_mark)]
            client = marked[-1] if marked else client
        return cls(client, payload)

    def text(self, *keys: str) -> str:
        """The first of these fields that holds text, or a list that starts with text."""
        for key in keys:
            match self.payload.get(key):
                case str(text) | [str(text), *_] if text:
                    return text
        return ""

    @property
    def name(self) -> str:
        return self.text("hook_event_name", "hookEventName")

    @property
    def session_id(self) -> str:
        given = self.text("conversation_id", "session_id", "sessionId", "conversationId")
        return inputs.name(given, "session_id") or DEFAULT_SESSION

    @property
    def subagent(self) -> str:
        return inputs.name(self.text("agent_id"), "agent_id")

    @property
    def newcomer(self) -> str:
        """The session's id if it may be due a handoff. A sub-agent or a script has its own task."""
        goes_on = self.text("source") in ("resume", "compact")
        return "" if self.subagent or self.scripted or goes_on else self.session_id

    @property
    def listener(self) -> str:
        """Who sees what the hook adds. A sub-agent shares the session's id, but not its context."""
        return f"{self.session_id} {self.subagent}" if self.subagent else self.session_id

    @property
    def turn_id(self) -> str:
        return inputs.name(self.text("prompt_id", "turn_id", "generation_id"), "turn_id")

    @cached_property
    def folder(self) -> str:
        """The project's folder, or the worktree of it that the agent is in."""
        # The agent may have moved elsewhere, while the variable still names the project.
        given = caller().environment.get(self.client.folder_variable)
        path = given or self.text("workspace_roots", "workspacePaths", "cwd")
        if _NOT_IN_A_PATH.search(path):
            raise InvalidInputError("The hook's input names a folder that cannot exist.")
        return str(working_tree(Path(caller().folder, path).absolute(), self.text("cwd")))

    @cached_property
    def prompt(self) -> str:
        """The prompt as it may be stored. A client's own notice, as of a finished task, is none."""
        from waggle.text.blocks import blocks

        text = storable(self.text("prompt"))
        if self.client is opencode.CLIENT:
            text = typed_words(text, self.folder).strip()
        else:
            # Codex has no commands that take words, so there a slash starts a path.
            text = (codex_request if self.client.name == "codex" else without_command)(text).strip()
        return text if any(each.voice != "injected" for each in blocks(text)) else ""

    @property
    def reply(self) -> str:
        return storable(self.text("last_assistant_message", "prompt_response", "text"))

    @property
    def transcript(self) -> Path | None:
        path = Path(caller().folder, self.text("transcript_path", "transcriptPath"))
        path = opencode.database(SetupTarget()) if self.client is opencode.CLIENT else path
        return path if os.path.isfile(path) else None  # noqa: PTH113 (Path's raises on odd names)
