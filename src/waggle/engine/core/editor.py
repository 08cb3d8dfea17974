"""Writes records together with their index entries and the activity log, in one transaction."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from waggle.embedding.reading import Reader
from waggle.model.errors import InvalidInputError, NotFoundError
from waggle.model.passages import Passage, Shelf
from waggle.model.records import Activity, Evidence, Memory, Message, Relation, RelationKind, new_id
from waggle.model.times import now
from waggle.stores.protocol import Transaction
from waggle.text.quoting import brief_name

ID_PREFIX = re.compile(r"m-[0-9a-f]{6,15}")
_IDS_NAMED = 4


def searchable_text(
    content: str, label: str = "", reason: str = "", tags: Sequence[str] = ()
) -> str:
    return "\n".join(filter(None, (content, label, reason, " ".join(tags))))


def memory_text(memory: Memory) -> str:
    return searchable_text(memory.content, memory.label, memory.reason, memory.tags)


def require_memory(tx: Transaction, memory_id: str) -> Memory:
    if memory := tx.memories([memory_id]).get(memory_id):
        return memory
    if tx.erased_ids([memory_id]):
        raise NotFoundError(f"The memory {brief_name(memory_id)} was deleted.")
    raise NotFoundError(
        f"No memory has the id {brief_name(memory_id)}. Search for it to get its id."
    )


def whole_id(tx: Transaction, given: str) -> str:
    """The id that starts with `given`. Anything else is returned as it is."""
    if not ID_PREFIX.fullmatch(given):
        return given
    found = tx.memory_ids_starting(given, _IDS_NAMED)
    if len(found) > 1 and given not in found:
        raise InvalidInputError(f"{given} fits several memories: {', '.join(found)}. Give more.")
    return found[0] if len(found) == 1 else given


def _retired_at(memory: Memory) -> float:
    superseded = memory.status == "superseded"
    return (memory.valid_to or memory.valid_from).timestamp() if superseded else math.inf


class Editor:
    def __init__(self, tx: Transaction, reader: Reader, actor: str) -> None:
        self.tx, self.reader, self.actor = tx, reader, actor
        self.now = now()

    def log(self, project_id: str, action: str, subject_id: str, other_id: str = "") -> None:
        self.tx.add_activity(
            Activity(new_id("a"), project_id, self.now, self.actor, action, subject_id, other_id)
        )

    def memory_passages(self, memory: Memory) -> list[Passage]:
        """A dismissed memory has none, so no search finds it."""
        if memory.status == "dismissed":
            return []
        began, ended = memory.valid_from.timestamp(), _retired_at(memory)
        template = Passage(memory.id, 0, 0, "", began, ended, memory.session_id, memory.agent_id)
        return self.reader.read("memory", memory_text(memory)).passages(template)

    def message_passages(self, message: Message) -> list[Passage]:
        template = Passage(message.key, 0, 0, "", message.timestamp.timestamp())._replace(
            session_id=message.session_id,
            agent_id=message.agent_id,
            role=message.role,
            speaker=message.speaker,
        )
        return self.reader.read("message", message.text).passages(template)

    def add(self, memory: Memory) -> Memory:
        self.tx.put_memory(memory)
        self.tx.add_passages(Shelf(memory.project_id, "memory"), self.memory_passages(memory))
        self.log(memory.project_id, memory.origin, memory.id)
        if not memory.holds:
            self.mark_messages(memory.project_id, {each.message_key for each in memory.evidence})
        return memory

    def change(self, before: Memory, after: Memory) -> Memory:
        self.tx.put_memory(after)
        shelf = Shelf(after.project_id, "memory")
        began, ended = after.valid_from.timestamp(), _retired_at(after)
        toggled = (before.status == "dismissed") != (after.status == "dismissed")
        if toggled or memory_text(before) != memory_text(after):
            self.reindex(shelf, after.id, self.memory_passages(after))
        elif (before.valid_from.timestamp(), _retired_at(before)) != (began, ended):
            stored = self.tx.passages_of(shelf, [after.id])
            retimed = [each._replace(said_at=began, retired_at=ended) for each in stored]
            self.tx.replace_passages(shelf, retimed)
        if not (before.holds and after.holds):
            self.mark_messages(after.project_id, {each.message_key for each in after.evidence})
        return after

    def reindex(self, shelf: Shelf, owner: str, passages: Sequence[Passage]) -> None:
        """Reuses the addresses, so that a message keeps its place in the conversation."""
        addresses = [each.address for each in self.tx.passages_of(shelf, [owner])]
        pairs = zip(passages, addresses, strict=False)
        self.tx.replace_passages(shelf, [each._replace(address=at) for each, at in pairs])
        self.tx.drop_passages(shelf, addresses[len(passages) :])
        self.tx.add_passages(shelf, passages[len(addresses) :])

    def mark_messages(self, project_id: str, keys: Collection[str]) -> None:
        """A message's passage is history from when a claim in it was replaced."""
        shelf = Shelf(project_id, "message")
        ended: dict[str, list[tuple[Evidence, float]]] = defaultdict(list)
        for memory in self.tx.memories_citing(project_id, keys):
            for evidence in memory.evidence:
                ended[evidence.message_key].append((evidence, _retired_at(memory)))
        changed = []
        for passage in self.tx.passages_of(shelf, keys):
            times = (
                at
                for evidence, at in ended[passage.owner]
                if evidence.start < passage.end and evidence.end > passage.start
            )
            if (retired_at := min(times, default=math.inf)) != passage.retired_at:
                changed.append(passage._replace(retired_at=retired_at))
        self.tx.replace_passages(shelf, changed)

    def relate(
        self,
        source: Memory,
        relationship: RelationKind,
        target: Memory,
        why: str = "",
        *,
        automatic: bool = False,
    ) -> Relation:
        """Stores the relation, or returns the one that already says the same."""
        return self.relate_all(source, relationship, [target], why, automatic=automatic)[0]

    def relate_all(
        self,
        source: Memory,
        relationship: RelationKind,
        targets: Sequence[Memory],
        why: str = "",
        *,
        automatic: bool = False,
    ) -> list[Relation]:
        known = {
            each.other_end(source.id): each
            for each in reversed(self.tx.relations_of([source.id]) if targets else [])
            if each.relationship == relationship
            and (each.is_open_conflict or (each.source_id == source.id and not each.resolved_at))
        }
        for target in targets:
            if target.id not in known:
                ends = (source.project_id, source.id, target.id)
                known[target.id] = Relation(
                    new_id("r"), *ends, relationship, self.now, why=why, automatic=automatic
                )
                self.tx.put_relation(known[target.id])
                self.log(source.project_id, relationship, source.id, target.id)
        return [known[each.id] for each in targets]
