"""The pieces that setup adds to a file. Each can add itself, and remove exactly itself."""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias

from waggle.clients.config import jsonc
from waggle.clients.config.files import ConfigError
from waggle.clients.launch import hook_program

Part: TypeAlias = Literal["server", "hooks", "skill", "instructions"]
Json: TypeAlias = Mapping[str, Any]

NAME = "waggle"
_BEGIN, _END = "<!-- waggle:begin -->", "<!-- waggle:end -->"
_MARK = re.compile(f"{_BEGIN}|{_END}")
_URL_KEYS = ("url", "serverUrl", "httpUrl")
_BLOCK = re.compile(rf"(?P<gap>\n?){_BEGIN}.*?{_END}(?P<end>\r?\n)?", re.DOTALL)


@dataclass(frozen=True)
class Edit(ABC):
    """A piece of a file. Its methods raise `ValueError` for a text that they do not understand."""

    part: ClassVar[Part]
    path: Path
    wanted: bool = field(default=True, kw_only=True)
    """False for a place that the client does not read now, and that may need cleaning up."""

    @abstractmethod
    def install(self, text: str) -> str: ...

    @abstractmethod
    def remove(self, text: str) -> str: ...

    def programs(self, text: str) -> list[str]:
        """What the piece in this text would start."""
        return []


def child(parent: Json, key: str, kind: type = dict) -> Any:
    value = parent.get(key)
    if value is not None and not isinstance(value, kind):
        raise ValueError(f'"{key}" is not {"a list" if kind is list else "an object"}')
    return kind() if value is None else value


def _merged(text: str, path: jsonc.KeyPath, old: object, new: Json) -> str:
    """Sets the given keys, and keeps what the user added beside them."""
    if not isinstance(old, dict):
        return jsonc.put(text, path, new)
    for key, value in new.items():
        if isinstance(value, dict):
            text = _merged(text, [*path, key], old.get(key), value)
        elif old.get(key) != value:
            text = jsonc.put(text, [*path, key], value)
    return text


@dataclass(frozen=True)
class Server(Edit):
    part = "server"
    entry: Json
    key: str = "mcpServers"

    def _servers(self, text: str) -> Json:
        return dict(child(jsonc.loads(text), self.key))

    def found(self, text: str) -> Json:
        return dict(child(self._servers(text), NAME))

    def _connects_by_url(self, text: str) -> bool:
        """Whether the user's entry has a URL. A client refuses one that has a command too."""
        return not self.found(text).keys().isdisjoint(_URL_KEYS)

    def programs(self, text: str) -> list[str]:
        return [str(command)] if (command := self.found(text).get("command")) else []

    def install(self, text: str) -> str:
        if self._connects_by_url(text):
            raise ConfigError(
                f"{self.path} was left untouched, because its {NAME} entry connects to a URL. "
                "Remove or rename that entry and run setup again."
            )
        return self._added(text)

    def remove(self, text: str) -> str:
        ours = NAME in self._servers(text) and not self._connects_by_url(text)
        return self._deleted(text) if ours else text

    def _added(self, text: str) -> str:
        return _merged(text, [], jsonc.loads(text), {self.key: {NAME: self.entry}})

    def _deleted(self, text: str) -> str:
        return jsonc.delete(text, [self.key, NAME] if len(self._servers(text)) > 1 else [self.key])


def _program(hook: object) -> str | None:
    match hook:
        case {"command": str(program), "args": list(arguments)}:
            return hook_program(shlex.join([program, *map(str, arguments)]))
        case {"command": str(line)}:
            return hook_program(line)
    return None


@dataclass(frozen=True)
class Hooks(Edit):
    part = "hooks"
    events: Mapping[str, Json]
    """For each event, our item of its list: a hook, or a group that holds one."""
    key: str = "hooks"
    required: Json = field(default_factory=dict)
    """Top-level keys without which the client refuses the file."""

    def _ours(self, text: str) -> list[tuple[list[str | int], Json]]:
        found: list[tuple[list[str | int], Json]] = []
        for event, items in child(jsonc.loads(text), self.key).items():
            for at, item in enumerate(items if isinstance(items, list) else ()):
                if _program(item):
                    found.append(([self.key, event, at], item))
                elif isinstance(item, dict):
                    found += [
                        ([self.key, event, at, "hooks", inner], hook)
                        for inner, hook in enumerate(child(item, "hooks", list))
                        if _program(hook)
                    ]
        return found

    def programs(self, text: str) -> list[str]:
        return [program for _, hook in self._ours(text) if (program := _program(hook))]

    def install(self, text: str) -> str:
        for key, value in self.required.items():
            if key not in jsonc.loads(text):
                text = jsonc.put(text, [key], value)
        for event, item in self.events.items():
            hook = item["hooks"][0] if "hooks" in item else item
            ours = [each for each in self._ours(text) if each[0][1] == event]
            document = jsonc.loads(text)
            if ours:
                # The user may have tuned its time-out.
                commands = {key: value for key, value in hook.items() if not isinstance(value, int)}
                text = _merged(text, *ours[0], commands)
            elif items := child(child(document, self.key), event, list):
                text = jsonc.put(text, [self.key, event, len(items)], item)
            else:
                text = _merged(text, [], document, {self.key: {event: [item]}})
        return text

    def remove(self, text: str) -> str:
        if not self._ours(text):
            return text
        while ours := self._ours(text):
            text = jsonc.delete(text, _outermost_sole(jsonc.loads(text), ours[0][0]))
        if jsonc.loads(text) == self.required:
            for key in self.required:
                text = jsonc.delete(text, [key])
        return text


def _outermost_sole(document: Any, path: list[str | int]) -> list[str | int]:
    """The largest value that holds the one at `path` and no other hook."""
    containers = [document]
    for key in path[:-1]:
        containers.append(containers[-1][key])
    depth = len(path)
    # A group goes with its last hook, whatever else it has.
    while depth > 1 and (len(containers[depth - 1]) == 1 or path[depth - 1] == "hooks"):
        depth -= 1
    return path[:depth]


@dataclass(frozen=True)
class Instructions(Edit):
    """A marked block in a Markdown file."""

    part = "instructions"
    body: str

    def install(self, text: str) -> str:
        block = f"{_BEGIN}\n{self.body.strip()}\n{_END}"
        if self.remove(text) != text:
            return _BLOCK.sub(lambda found: found["gap"] + block + (found["end"] or ""), text)
        return f"{text}\n{block}\n" if text else f"{block}\n"

    def remove(self, text: str) -> str:
        marks = _MARK.findall(text)
        if marks != [_BEGIN, _END] * (len(marks) // 2):
            raise ValueError(f"{_BEGIN} and {_END} do not pair up")

        def gap(found: re.Match[str]) -> str:
            between_lines = found.end() < len(text) and text[found.start() - 1] != "\n"
            return found["gap"] if between_lines else ""

        return _BLOCK.sub(gap, text)


@dataclass(frozen=True)
class OwnFile(Edit):
    """A whole file under Waggle's name."""

    body: str

    def install(self, text: str) -> str:
        return self.body

    def remove(self, text: str) -> str:
        return ""


class Skill(OwnFile):
    part = "skill"


class RuleFile(OwnFile):
    part = "instructions"
