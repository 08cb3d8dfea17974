"""The memories and relations that a process holds of one tenant."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from waggle.model.records import Memory, Relation
from waggle.stores.neo4j.properties import MEMORIES, RELATIONS

_RECORD_BYTES = 1000


class Link(NamedTuple):
    written: int
    relation: Relation


class Entry(NamedTuple):
    """What is stored under a memory's id. Relations can wait there for a memory."""

    memory: Memory | None = None
    links: Sequence[Link] = ()
    written: int = 0
    wording: str = ""
    size: int = _RECORD_BYTES


def links_from(relations: Iterable[Mapping[str, Any]]) -> list[Link]:
    return [Link(each["written"], RELATIONS.record(each)) for each in relations]


def entry_from(properties: Mapping[str, Any], links: Sequence[Link]) -> Entry:
    size = _RECORD_BYTES * (1 + len(links))
    if "written" not in properties:
        return Entry(links=links, size=size)
    size += sum(len(value) for value in properties.values() if isinstance(value, str))
    written, wording = properties["written"], properties["wording"]
    return Entry(MEMORIES.record(properties), links, written, wording, 2 * size)


def _groups(entry: Entry) -> set[tuple[str, ...]]:
    if (memory := entry.memory) is None:
        return set()
    project = memory.project_id
    groups: set[tuple[str, ...]] = {("project", project), ("wording", project, entry.wording)}
    groups.update(("cites", project, each.message_key) for each in memory.evidence)
    if memory.applies_to:
        groups.add(("paths", project))
    if memory.anchors:
        groups.add(("anchors", project))
    if memory.branch and memory.holds:
        groups.add(("branch",))
    return groups


class MemoryCache:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.stale: set[str] = set()
        """Ids to fetch again before anything is read."""
        self.projects: set[str] = set()
        """Those of which every memory is here."""
        self.has_branches = False
        """Whether every memory that holds on a branch is here."""
        self.size = 0
        self._groups: defaultdict[tuple[str, ...], dict[str, Memory]] = defaultdict(dict)
        self._ordered: dict[tuple[str, ...], list[Memory]] = {}

    def keep(self, memory_id: str, entry: Entry) -> None:
        before = self.entries.get(memory_id, Entry(size=0))
        for group in _groups(before):
            del self._groups[group][memory_id]
            self._ordered.pop(group, None)
            if not self._groups[group]:
                del self._groups[group]
        if entry.memory:
            for group in _groups(entry):
                self._groups[group][memory_id] = entry.memory
                self._ordered.pop(group, None)
        self.entries[memory_id] = entry
        self.size += entry.size - before.size
        self.stale.discard(memory_id)

    def among(self, *group: str) -> Iterable[Memory]:
        """The memories of one of `_groups`, in no order."""
        return self._groups.get(group, {}).values()

    def earliest_first(self, *group: str) -> Sequence[Memory]:
        """The same by `valid_from`, and then in the order of writing."""
        if group not in self._ordered:
            self._ordered[group] = sorted(
                self.among(*group),
                key=lambda each: (each.valid_from, self.entries[each.id].written),
            )
        return self._ordered[group]
