"""A conversation in Claude Code, which writes its transcript and may run the hooks."""

import json
from itertools import count
from pathlib import Path

from tests.clients.support import command, hook
from waggle.model.times import now

REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)


class ClaudeSession:
    def __init__(self, path, *, hooks, entrypoint="cli"):
        self.path, self._hooks, self._entrypoint = path, hooks, entrypoint
        self._ids, self._last, self._prompt_id = count(), None, ""
        self._parents = []
        path.touch()

    def write(self, kind, content=None, **fields):
        record = {
            "type": kind,
            "uuid": f"u{next(self._ids)}",
            "parentUuid": self._last,
            "sessionId": self.path.stem,
            "cwd": str(Path.cwd()),
            "timestamp": now().isoformat(),
            "entrypoint": self._entrypoint,
            **({"promptId": self._prompt_id} if kind == "user" else {}),
            **({"message": {"content": content}} if content else {}),
        }
        with self.path.open("a", encoding="utf-8") as file:
            print(json.dumps(record | fields), file=file)
        self._last = record["uuid"]

    def hook(self, name, **fields):
        given = {"transcript_path": str(self.path), "prompt_id": self._prompt_id} | fields
        return hook(name, session=self.path.stem, **given) if self._hooks else {}

    def ask(self, prompt, written=None, **fields):
        self._prompt_id = f"p{next(self._ids)}"
        self._parents.append(self._last)
        added = self.hook("prompt", prompt=prompt)
        self.write("user", written or prompt, **fields)
        return added

    def tool(self, name, arguments, result, details=None, **fields):
        call_id = f"toolu_{next(self._ids)}"
        self.write(
            "assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}]
        )
        block = {"type": "tool_result", "tool_use_id": call_id, "content": result, **fields}
        self.write("user", [block], toolUseResult=details)

    def answer(self, question, answer):
        questions = {"questions": [{"question": question, "options": [{"label": "Redis"}]}]}
        self.tool("AskUserQuestion", questions, "Answered.", {"answers": {question: answer}})

    def reply(self, text="Understood.", **fields):
        self.write("assistant", [{"type": "text", "text": text}])
        self.hook("stop", last_assistant_message=text, **fields)
        self.write("system", subtype="turn_duration")

    def turn(self, prompt, reply="Understood."):
        self.ask(prompt)
        self.reply(reply)

    def rewind(self, prompts=1):
        self._last = self._parents[-prompts]
        del self._parents[-prompts:]

    def end(self):
        self.hook("end")
        if self._hooks:
            hook("start", session="the next")
        else:
            self.ingest()

    def ingest(self):
        return json.loads(command("ingest", "--json", self.path).stdout)
