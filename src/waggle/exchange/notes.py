"""One memory as a Markdown note with YAML properties."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from waggle.engine import inputs, text_digest
from waggle.exchange.errors import BadFileError
from waggle.exchange.front_matter import (
    items_of,
    plain_spaces,
    split_front_matter,
    with_front_matter,
)
from waggle.model.errors import InvalidInputError
from waggle.model.records import Memory
from waggle.model.times import as_seen
from waggle.replies.json_shapes import label_of
from waggle.repo.checkout import read_text

MARKER = "%% Waggle reads only links from here on. %%"
_LINK = re.compile(r"^[ \t]{0,8}[-*+] +(\w{1,40}):{0,2} *\[\[([^\]|#\n]{1,300})", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Note:
    """What a note says. Its texts have been through `inputs`."""

    path: Path
    properties: dict[str, str]
    tags: tuple[str, ...]
    content: str
    links: Sequence[tuple[str, str]]

    def text(self, name: str, default: str = "") -> str:
        return self.properties.get(name) or default

    def says(self, memory: Memory) -> bool:
        ours = [
            text_digest(each) for each in (self.content, self.text("reason"), self.text("label"))
        ]
        theirs = [text_digest(each) for each in (memory.content, memory.reason, memory.label)]
        same_type = self.text("type", memory.node_type).lower() == memory.node_type
        return ours == theirs and same_type and set(self.tags) == set(memory.tags)


def stem(memory: Memory) -> str:
    """Makes a name that is safe as a file name and inside a link on every system."""
    words = " ".join(re.findall(r"\w+", label_of(memory)))[:48].strip()
    return f"{words or 'Memory'} {sha256(memory.id.encode()).hexdigest()[:10]}"


def written(memory: Memory, links: Sequence[tuple[str, Memory]]) -> str:
    properties = {
        "id": memory.id,
        "project": memory.project_id,
        "type": memory.node_type,
        "status": memory.status,
        "standing": "" if memory.established else "noticed",
        "branch": memory.branch,
        "label": memory.label,
        "reason": memory.reason,
        "tags": list(memory.tags),
        "valid_from": as_seen(memory.valid_from).isoformat(),
    }
    tail = [f"- {word}: [[{stem(other)}]]" for word, other in links]
    quotes = (" ".join(each.quote.split()).replace(MARKER, "") for each in memory.evidence)
    tail += [f"\n> {each}" for each in quotes if each]
    body = "\n".join([memory.content, "", MARKER, "", *tail, ""])
    return with_front_matter(properties, body.replace("\0", " "))


def read_note(path: Path) -> Note:
    front, body = split_front_matter(read_text(path), path)
    plain = plain_spaces(body)
    end = plain.rfind(MARKER) if MARKER in plain else len(body)
    content, tail = body[:end], plain[end:]
    links = [(word.lower(), name.rpartition("/")[2].strip()) for word, name in _LINK.findall(tail)]
    texts = {name: value.strip() for name, value in front.items() if isinstance(value, str)}
    try:
        return Note(
            path,
            {name: inputs.stored_text(value, name) for name, value in texts.items()},
            inputs.names(items_of(front.get("tags")), "tags"),
            inputs.stored_text(content, "Its text").strip(),
            links,
        )
    except InvalidInputError as error:
        raise BadFileError(f"{path}: {error}") from error
