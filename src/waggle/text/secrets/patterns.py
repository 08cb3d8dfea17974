"""Reads `patterns.toml`. A pattern is compiled at its first use, since hooks have little time."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple


class SecretRule(NamedTuple):
    """One way to find a secret. `patterns.toml` describes the fields."""

    find: str
    names: list[str] | None = None
    within: str = ""
    needs: str = ""
    unless_after: str = ""
    only_after: str = ""
    guess: bool = False
    hint: str = ""


_FILE = tomllib.loads(Path(__file__).with_name("patterns.toml").read_text(encoding="utf-8"))
KINDS: list[str] = _FILE["names"]["kinds"]
RULES = [SecretRule(**each) for each in _FILE["rules"]]


def _spelled_out(source: str) -> str:
    while "<<" in source:
        source = re.sub(r"<<(\w+)>>", lambda found: _FILE["parts"][found[1]], source)
    return re.sub(r"(\\[\S ])|\s+", r"\1", source)


@cache
def compiled(source: str) -> re.Pattern[str]:
    return re.compile(_spelled_out(source), re.ASCII)


@cache
def pattern(name: str) -> re.Pattern[str]:
    return compiled(_FILE["patterns"][name])


def for_the_browser() -> dict[str, Any]:
    """The file with its parts filled in. `npm run types` writes it into the browser app."""
    sources = ("find", "within", "unless_after", "only_after")
    return {
        "kinds": KINDS,
        "patterns": {name: _spelled_out(each) for name, each in _FILE["patterns"].items()},
        "rules": [
            {
                key: _spelled_out(value) if key in sources else value
                for key, value in each.items()
                if key != "hint"
            }
            for each in _FILE["rules"]
        ],
    }
