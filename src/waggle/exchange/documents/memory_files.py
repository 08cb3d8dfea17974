"""Reads what other tools keep as memory: `MEMORY.md`, memory banks and `memory.jsonl`."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from waggle.exchange.documents import item_words
from waggle.exchange.documents.file_scope import plain_value, properties
from waggle.exchange.documents.instruction_files import FileItems, body_of
from waggle.exchange.documents.items import Item, PassedOver, read_items
from waggle.exchange.documents.kinds import MEMORY_INDEX, folder_slug, is_in_a_memory_folder
from waggle.exchange.documents.markdown import ended
from waggle.model.errors import InvalidInputError
from waggle.repo.checkout import read_text

_POINTER = re.compile(r"\s*(?:[-*+]\s+)?\**\[[^\[\]]*\]\((?:\./)?([^()/\\]+\.md)\)")
_STATE_OF_WORK = re.compile(r"active[-_]?context|progress|current[-_]?task|tasks?", re.I)
_REASON = re.compile(r"(?<=[.!?。] )Why: (.*?)(?= How to apply:|$)", re.DOTALL)
_CLIENTS_FOLDER = re.compile(
    r"/(?:(?:projects/(?:\w-)?-[^/]*|\.\w+/(?:projects|tmp)/[^/]+)/memory|\.codex/memories)$"
)
_ONE_FACT_CHARS = 2000
_FOLDERS_TRIED = 200


def _as_one_memory(items: list[Item], name: str, *, is_feedback: bool) -> Item:
    """Joins a topic file that holds one fact, with its "Why:" and "How to apply:"."""
    text = " ".join(each.wordings[0] for each in items)
    why = _REASON.search(text)
    content = f"{text[: why.start()]}{text[why.end() :].lstrip()}".strip() if why else text
    node_type = item_words.type_of([], items[0].wordings[0], listed=False)
    if is_feedback and node_type == "fact":
        node_type = "preference"
    return Item(node_type, content, name, items[0].line, (content,), why[1] if why else "")


def read_memory_file(path: Path, text: str) -> FileItems:
    given = {name: plain_value(value) for name, value in properties(text).items()}
    lines, linked = body_of(text).split("\n"), []
    is_index = path.name == MEMORY_INDEX
    for at, line in enumerate(lines if is_index and is_in_a_memory_folder(path) else ()):
        pointer = _POINTER.match(line)
        if pointer and os.path.isfile(topic := path.parent / unquote(pointer[1])):  # noqa: PTH113
            lines[at] = ""  # The topic file says it in full.
            linked.append(topic)
    body = "\n".join(lines)
    name = "" if is_index else given.get("name", "").replace("_", " ")
    items, passed_over = read_items(body, topic=name, titled=is_index or bool(name))
    if name and not items and (description := given.get("description")):
        items = [Item("fact", ended(description), name, 1, (ended(description),))]
    elif name and items and len(body) <= _ONE_FACT_CHARS and "\n##" not in body:
        is_feedback = "type: feedback" in f"type: {given.get('type')} {given.get('metadata')}"
        items = [_as_one_memory(items, name, is_feedback=is_feedback)]
    if _STATE_OF_WORK.fullmatch(path.stem):
        items = [each._replace(node_type="note", is_passing=True) for each in items]
    return FileItems(items, passed_over, linked=linked)


def _graph_items(record: object, line: int) -> list[Item] | None:
    """What a line of the graph says. `None` if it is neither an entity nor a relation."""
    match record:
        case {"name": str(name), "entityType": str(kind), "observations": list(seen)}:
            if not (name.strip() and all(isinstance(each, str) for each in seen)):
                return None
            subject = " ".join(f"{name} ({kind})".replace("_", " ").removesuffix(" ()").split())
            said = [ended(each.strip()) for each in seen if each.strip()]
            facts = [
                Item(item_words.type_of([], each, listed=False), f"{name}: {each}", subject, line)
                for each in said
            ]
            return facts or [Item("entity", f"{subject}.", "", line)]
        case {"from": str(one), "relationType": str(verb), "to": str(other)}:
            return [Item("fact", ended(f"{one} {verb.replace('_', ' ')} {other}"), "", line)]
    return None


def read_memory_graph(text: str) -> FileItems:
    """Reads the MCP reference server's file: each observation and each relation is an item."""
    items, passed_over = [], []
    for number, line in enumerate(text.split("\n"), 1):
        found = None if line.strip() else list[Item]()
        with suppress(ValueError, RecursionError):
            found = _graph_items(json.loads(line), number)
        if found is None:
            passed_over.append(PassedOver(number, line, "neither an entity nor a relation"))
        items += found or []
    return FileItems(items, passed_over)


def is_kept_by_a_client(path: Path) -> bool:
    """Whether it lies among a client's memories of all projects, and not in a project."""
    return bool(_CLIENTS_FOLDER.search(path.parent.as_posix())) and is_in_a_memory_folder(path)


def _folders_called(slug: str, root: Path) -> Iterator[Path]:
    """Finds the folders whose path is `slug` once its punctuation is turned to dashes."""
    waiting = [root]
    for folder in waiting:
        with suppress(OSError):
            for child in folder.iterdir():
                dashed = folder_slug(child)
                if dashed == slug and child.is_dir():
                    yield child
                elif slug.startswith(f"{dashed}-") and len(waiting) < _FOLDERS_TRIED:
                    waiting.append(child)


def remembered_folder(path: Path) -> Path | None:
    """The folder that a client's memory file is about, if it is on this machine."""
    own = path.parents[1]
    with suppress(InvalidInputError):
        return Path(read_text(own / ".project_root").strip())  # Gemini CLI's note of it.
    drive = f"{own.name[0]}:/" if own.name[1:3] == "--" and own.name[0].isalpha() else path.anchor
    found = list(_folders_called(own.name, Path(drive)))
    return found[0] if len(found) == 1 else None
