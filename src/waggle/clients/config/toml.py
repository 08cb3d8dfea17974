"""The edits of TOML files: Codex's server entry, and Waggle's own settings."""

import re
import tomllib
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from waggle.clients.config.edits import NAME, Json, Server, child
from waggle.clients.config.files import UserFile
from waggle.settings import config_path, field_name, waggle_home


def _merge(table: MutableMapping[str, Any], new: Json) -> None:
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(table.get(key), dict):
            _merge(table[key], value)
        elif table.get(key) != value:
            table[key] = value


@dataclass(frozen=True)
class TomlServer(Server):
    key: str = "mcp_servers"

    def _servers(self, text: str) -> Json:
        return dict(child(tomllib.loads(text), self.key))

    def install(self, text: str) -> str:
        return self._checked(super().install, text)

    def remove(self, text: str) -> str:
        return self._checked(super().remove, text)

    def _checked(self, edit: Callable[[str], str], text: str) -> str:
        """Applies an edit, and refuses it if tomlkit fails or moves other keys, as it can."""
        with suppress(TOMLKitError):
            if self._others(text) == self._others(edited := edit(text)):
                return edited
        raise ValueError(f"the {NAME} entry must be one table, [{self.key}.{NAME}]")

    def _others(self, text: str) -> Json:
        # Floats stay text, since nan equals nothing.
        document = tomllib.loads(text, parse_float=str)
        servers = {name: each for name, each in child(document, self.key).items() if name != NAME}
        return document | {self.key: servers}

    def _added(self, text: str) -> str:
        if not self.found(text):
            # tomlkit would put it among dotted keys, and the keys below would move into it.
            appended = (text and f"{text}\n") + tomlkit.dumps({self.key: {NAME: self.entry}})
            with suppress(tomllib.TOMLDecodeError):  # An inline table cannot be continued.
                tomllib.loads(appended)
                return appended
        document = tomlkit.parse(text)
        _merge(document, {self.key: {NAME: self.entry}})
        return tomlkit.dumps(document)

    def _deleted(self, text: str) -> str:
        document = tomlkit.parse(text)
        servers = child(document, self.key)
        # Comments above the next table count as the end of ours.
        lines = tomlkit.dumps({NAME: servers[NAME]}).splitlines(keepends=True)
        last = max(n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
        trailing = "".join(lines[last + 1 :])
        del servers[NAME]
        removed = tomlkit.dumps(document)
        if "#" not in trailing:
            # Without the blank line that came with it.
            return removed if text.endswith("\n\n") else re.sub(r"\n\n\Z", "\n", removed)
        old, new = text.splitlines(keepends=True), removed.splitlines(keepends=True)
        same = next((n for n, line in enumerate(new) if line != old[n]), len(new))
        return "".join([*new[:same], trailing.lstrip("\n"), *new[same:]])


def save_settings(values: Mapping[str, object]) -> None:
    """Writes settings under the spelling that the file already has for them."""
    waggle_home().mkdir(mode=0o700, exist_ok=True)
    file = UserFile.read(config_path())
    document = tomlkit.parse(file.text)
    spellings = {field_name(key): key for key in document}
    _merge(document, {spellings.get(name, name): value for name, value in values.items()})
    if (text := tomlkit.dumps(document)) != file.text:
        file.write(text)
