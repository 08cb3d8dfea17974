"""Sets a brief beside the instruction files that the client has loaded by itself."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from waggle.engine.core.document_source import SOURCE, is_from_a_document
from waggle.engine.core.lineage import heirs
from waggle.engine.read.view import View
from waggle.model.loaded import LoadedFile, LoadedItem
from waggle.model.records import Memory
from waggle.text.assertions import Assertion, assertions
from waggle.text.choices import choices_in, settled_choices
from waggle.text.quoting import shorten
from waggle.text.terms import fingerprint

_MOST_WARNINGS = 3
_QUOTED_CHARS = 100
ITEMS_COMPARED = 500


class Overlap(NamedTuple):
    in_files: list[str]
    """The ids of the memories that the client has read already."""
    against_files: list[Memory]
    """The memories that the warnings name."""
    notices: list[str]


class _Warning(NamedTuple):
    text: str
    memory: Memory | None


def _is_in_doubt(memory: Memory) -> bool:
    """Whether the brief has more to say of it than its file does."""
    return bool(memory.status == "disputed" or memory.challenged_by or memory.needs_review)


def _quoted(file: LoadedFile, item: LoadedItem) -> str:
    return f'{file.source} says "{shorten(item.content, _QUOTED_CHARS)}"'


def _replaced(view: View, file: LoadedFile, item: LoadedItem) -> _Warning | None:
    """Warns of an item whose memory was replaced or dismissed, other than by editing a document."""
    wordings = filter(None, {item.content, item.words})
    found = (m for each in wordings for m in view.tx.memories_worded(view.project_id, each))
    same = [m for m in found if m.established and m.applies_to in ((), file.applies_to)]
    if not same or any(map(view.holds, same)):
        return None
    mend = (
        "Run `waggle-mcp instructions --write`" if item.is_written else "Offer to update the file"
    )
    for later in (m for each in heirs(view, same).values() for m in each):
        if later.established and (item.is_written or not is_from_a_document(later)):
            text = f"{_quoted(file, item)}, which {later.id} has replaced. Follow that. {mend}."
            return _Warning(f"Out of date: {text}", later)
    if any(each.status == "dismissed" for each in same) and item.is_written:
        return _Warning(f"Out of date: {_quoted(file, item)}, which was dismissed. {mend}.", None)
    return None


class _Claims:
    """The project's own memories, by what they could contradict."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        claims = [m for m in memories if not m.personal and m.node_type not in ("question", "goal")]
        self._topics: dict[Hashable, list[tuple[Memory, Assertion]]] = defaultdict(list)
        for memory in claims:
            for each in assertions(memory.content):
                self._topics[each.topic].append((memory, each))
        self._choices = [(m, made) for m in claims if any(made := settled_choices(m.content))]

    def against(self, item: LoadedItem) -> Iterator[Memory]:
        for ours in (each for text in {item.content, item.words} for each in assertions(text)):
            yield from (m for m, said in self._topics.get(ours.topic, ()) if ours.contradicts(said))
        if self._choices:
            made = choices_in(item.words)
            yield from (memory for memory, settled in self._choices if made.go_against(settled))


def _contradicted(file: LoadedFile, item: LoadedItem, claims: _Claims) -> _Warning | None:
    """Warns of an item that a memory contradicts. One for other paths is only an exception."""
    for memory in (each for each in claims.against(item) if each.applies_to == file.applies_to):
        if memory.valid_from >= file.changed_at:
            rest = f"the newer {memory.id} contradicts it. Follow that. Offer to update the file."
        else:
            rest = f"{memory.id} contradicts it. Ask which holds."
        return _Warning(f"{_quoted(file, item)}, but {rest}", memory)
    return None


def _warnings(view: View, files: Sequence[LoadedFile], own: Sequence[Memory]) -> Iterator[_Warning]:
    claims, items = _Claims(own), [(file, item) for file in files for item in file.items]
    for file, item in items[:ITEMS_COMPARED]:
        warning = _replaced(view, file, item)
        if warning := warning or (None if item.is_written else _contradicted(file, item, claims)):
            yield warning


def overlap(view: View, files: Sequence[LoadedFile], memories: Sequence[Memory]) -> Overlap:
    """Finds which of the brief's memories the files hold, and where the files are out of date."""
    items = [item for file in files for item in file.items]
    said = {fingerprint(each.content) for each in items}
    written = {fingerprint(each.content) for each in items if each.is_written}
    whole = {each.source for each in files if each.is_whole}
    in_files, edited, own = [], set[str](), []
    for memory in memories:
        words, is_read = fingerprint(memory.content), is_from_a_document(memory)
        source = str(memory.metadata.get(SOURCE)) if is_read else ""
        if words not in said and source in whole:
            # The file has been edited, and the client has the new words.
            in_files.append(memory.id)
            edited.add(source)
        elif words in said and (is_read or words in written or not memory.reason):
            in_files += [] if _is_in_doubt(memory) else [memory.id]
        elif not is_read or "adr" in memory.tags:
            own.append(memory)
    warnings = list(_warnings(view, files, own))
    notices = [each.text for each in warnings[:_MOST_WARNINGS]]
    if more := len(warnings[_MOST_WARNINGS:]):
        notices.append(f"More lines of the instruction files are out of date: {more:,}.")
    if edited:
        notices.append(
            f"Search has an earlier reading of {', '.join(sorted(edited))}. "
            "`waggle-mcp ingest` with the file renews it."
        )
    named = [each.memory for each in warnings if each.memory]
    return Overlap(in_files, view.show({each.id: each for each in named}.values()), notices)
