"""The pieces that setup adds to OpenCode, whose files are unlike the other clients'."""

import json
import re
from contextlib import suppress

from waggle.clients.config.edits import Json, OwnFile, Server

_SETTINGS = re.compile(r"^const WAGGLE = (.*);$", re.MULTILINE)


class LocalServer(Server):
    """An entry with the program and its arguments in one list."""

    def programs(self, text: str) -> list[str]:
        match self.found(text):
            case {"command": [program, *_]}:
                return [str(program)]
        return []


def plugin_source(template: str, settings: Json) -> str:
    return _SETTINGS.sub(lambda _: f"const WAGGLE = {json.dumps(settings)};", template, count=1)


class Plugin(OwnFile):
    """A script that runs the hooks, since OpenCode starts no commands itself."""

    part = "hooks"

    def programs(self, text: str) -> list[str]:
        with suppress(ValueError):
            match (found := _SETTINGS.search(text)) and json.loads(found[1]):
                case {"program": [program, *_]}:
                    return [str(program)]
        return []
