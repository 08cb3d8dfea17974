"""A memory as a team shares it: without messages, authors or approvals.

A link stands only on the card that it starts from. So replacing a memory adds a card and changes
none, and two branches that do so always merge.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from waggle.engine.admission import derived_id
from waggle.engine.lineage import is_replacement
from waggle.model.records import Anchor, Memory, NodeType, Relation, Relationship

LINKS: dict[str, Relationship] = {
    "supersedes": "updates",
    "depends_on": "depends_on",
    "conflicts_with": "contradicts",
    "holds_beside": "contradicts",
    "part_of": "part_of",
    "relates_to": "relates_to",
    "derived_from": "derived_from",
}
FORK = "Both replace the same memory."


def wording(content: str) -> str:
    return hashlib.sha256(" ".join(content.split()).encode()).hexdigest()[:12]


@dataclass(frozen=True, slots=True)
class Card:
    id: str
    node_type: NodeType = "decision"
    content: str = ""
    date: datetime | None = None
    ended: datetime | None = None
    """Only where no other card replaces it."""
    label: str = ""
    reason: str = ""
    tags: tuple[str, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    links: frozenset[tuple[str, str]] = frozenset()
    wording: str = ""
    """Of the content that it was written with, to tell an edit from an earlier version."""
    deleted: bool = False
    source: str = ""

    @property
    def details(self) -> str:
        """A digest of what may change while the id stays."""
        anchors = [(each.target, each.details.get("lines", "")) for each in self.anchors]
        texts = (self.node_type, self.label, self.reason, self.tags, bool(self.ended))
        return wording(repr((texts, anchors, sorted(self.links))))

    def memory(self, project: str, learned_at: datetime) -> Memory:
        return Memory(
            id=self.id,
            project_id=project,
            node_type=self.node_type,
            content=self.content,
            origin="imported",
            valid_from=self.date or learned_at,
            created_at=learned_at,
            status="superseded" if self.ended else "current",
            valid_to=self.ended,
            label=self.label,
            reason=self.reason,
            tags=self.tags,
            anchors=self.anchors,
            metadata={"source": self.source},
        )

    def relations(self, project: str, at: datetime) -> Iterator[Relation]:
        for name, other in sorted(self.links):
            yield Relation(
                derived_id("r", self.id, LINKS[name], other),
                project,
                self.id,
                other,
                LINKS[name],
                self.date or at,
                resolved_at=at if name == "holds_beside" else None,
            )


def link_name(relation: Relation) -> str:
    """Empty for what each store works out for itself, and for what is over."""
    if relation.relationship == "updates":
        return "supersedes" if is_replacement(relation) else ""
    if relation.is_open_conflict:
        return "" if relation.why == FORK else "conflicts_with"
    if relation.relationship == "contradicts":
        return "holds_beside"
    return relation.relationship if relation.relationship in LINKS else ""


def cards_of(memories: Sequence[Memory], relations: Sequence[Relation]) -> dict[str, Card]:
    by_id = {each.id: each for each in memories}
    links: dict[str, set[tuple[str, str]]] = defaultdict(set)
    replaced = set()
    for each in relations:
        if each.source_id not in by_id or each.target_id not in by_id:
            continue
        name = link_name(each)
        over = not (by_id[each.source_id].holds and by_id[each.target_id].holds)
        if name == "holds_beside" and over:
            # The replacement that ended it says enough, and the card stays as it was.
            name = "" if each.why == FORK else "conflicts_with"
        if name:
            links[each.source_id].add((name, each.target_id))
        if name == "supersedes":
            replaced.add(each.target_id)
    return {
        each.id: Card(
            id=each.id,
            node_type=each.node_type,
            content=each.content,
            date=each.valid_from,
            ended=None if each.holds or each.id in replaced else each.valid_to or each.valid_from,
            label=each.label,
            reason=each.reason,
            tags=each.tags,
            anchors=each.anchors,
            links=frozenset(links[each.id]),
            wording=wording(each.content),
        )
        for each in memories
    }
