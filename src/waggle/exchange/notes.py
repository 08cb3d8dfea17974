"""One memory as a Markdown note with YAML properties."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import yaml

from waggle.engine import inputs
from waggle.exchange.errors import BadFileError
from waggle.exchange.files import explained
from waggle.model import limits
from waggle.model.records import Memory
from waggle.replies.shapes import label_of

MARKER = "%% Waggle reads only links from here on. %%"
_PROPERTIES = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_LINK = re.compile(r"^[-*] +(\w+):? +\[\[([^\]|#\n]{1,300})", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Note:
    path: Path
    properties: dict[str, Any]
    content: str
    links: Sequence[tuple[str, str]]

    def text(self, name: str, default: str = "") -> str:
        return str(self.properties.get(name, default))

    @property
    def tags(self) -> tuple[str, ...]:
        tags = self.properties.get("tags", [])
        return inputs.names(tags if isinstance(tags, list) else str(tags).split(","), "tags")

    def says(self, memory: Memory) -> bool:
        ours = (self.content.split(), self.text("reason").split(), self.text("label").split())
        theirs = (memory.content.split(), memory.reason.split(), memory.label.split())
        same_type = self.text("type", memory.node_type).lower() == memory.node_type
        return ours == theirs and same_type and set(self.tags) == set(memory.tags)


def stem(memory: Memory) -> str:
    """Safe as a file name and inside a link on every system."""
    words = " ".join(re.findall(r"\w+", label_of(memory)))[:48].strip()
    return f"{words or 'Memory'} {sha256(memory.id.encode()).hexdigest()[:10]}"


def written(memory: Memory, links: Sequence[tuple[str, Memory]]) -> str:
    properties = {
        "id": memory.id,
        "project": memory.project_id,
        "type": memory.node_type,
        "status": memory.status,
        "label": memory.label,
        "reason": memory.reason,
        "tags": list(memory.tags),
        "valid_from": memory.valid_from.isoformat(),
    }
    head = yaml.safe_dump(
        {k: v for k, v in properties.items() if v}, allow_unicode=True, sort_keys=False
    )
    tail = [f"- {word}: [[{stem(other)}]]" for word, other in links]
    tail += [f"\n> {' '.join(each.quote.split())}" for each in memory.evidence if each.quote]
    return "\n".join([f"---\n{head}---", memory.content, "", MARKER, "", *tail, ""])


def read_note(path: Path) -> Note:
    with explained("read", path):
        if path.stat().st_size > 8 * limits.TEXT_CHARS:
            raise BadFileError(f"{path} is too long for one memory. Split it, or move it away.")
        try:
            text = path.read_text(encoding="utf-8-sig")
            head = _PROPERTIES.match(text)
            # The base loader keeps "no" and "2026-01-01" as the text that was typed.
            loaded = yaml.load(head[1], yaml.BaseLoader) if head else None
        except (UnicodeError, yaml.YAMLError, RecursionError) as error:
            raise BadFileError(
                f"{path} is not UTF-8 with valid YAML on top. Correct it."
            ) from error
    body = text[head.end() :] if head else text
    content, _, tail = body.rpartition(MARKER) if MARKER in body else (body, "", "")
    properties = {
        str(name).lower(): value
        for name, value in (loaded.items() if isinstance(loaded, dict) else ())
        if isinstance(value, str) or (name == "tags" and isinstance(value, list))
    }
    return Note(path, properties, content.strip(), _LINK.findall(tail))
