"""A memory as a team shares it: without messages, authors or approvals.

A link stands only on the card that it starts from. So replacing a memory adds a card and changes
none, and two branches that do so always merge.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from waggle.engine.core.lineage import is_replacement
from waggle.engine.transfer.forks import FORK, later_first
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
DETAILS = ("node_type", "label", "reason", "tags", "anchors", "ended")
"""With the links, what may change while the id stays."""

Link = tuple[str, str]


def wording(content: str) -> str:
    return hashlib.sha256(" ".join(content.replace("\0", " ").split()).encode()).hexdigest()[:12]


@dataclass(frozen=True, slots=True)
class Card:
    """Its texts have been through `inputs`."""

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
    links: frozenset[Link] = frozenset()
    wording: str = ""
    """Of the content that it was written with, to tell an edit from an earlier version."""
    revision: int = 1
    """One more for each change that a store writes, so that a change back is not taken for old."""
    deleted: bool = False
    source: str = ""

    @property
    def digests(self) -> dict[str, str]:
        anchors = [(each.target, each.details.get("lines", "")) for each in self.anchors]
        values = {name: getattr(self, name) for name in DETAILS}
        values |= {"anchors": anchors, "ended": bool(self.ended)}
        return {name: wording(json.dumps(value)) for name, value in values.items()}

    @property
    def version(self) -> str:
        return wording(json.dumps([self.digests, sorted(self.links)]))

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


def link_name(relation: Relation) -> str:
    """Empty for what each store works out for itself, and for what is over."""
    if relation.relationship == "updates":
        return "supersedes" if is_replacement(relation) else ""
    if relation.is_open_conflict:
        return "" if relation.why == FORK else "conflicts_with"
    if relation.relationship == "contradicts":
        return "holds_beside"
    if relation.relationship == "derived_from" and relation.automatic:
        return ""
    return relation.relationship if relation.relationship in LINKS else ""


def cards_of(
    memories: Sequence[Memory], relations: Sequence[Relation], names: Mapping[str, str]
) -> dict[str, Card]:
    """`names` has what a link calls each memory that it may lead to."""
    by_id = {each.id: each for each in memories}
    links: dict[str, set[Link]] = defaultdict(set)
    replaced = set()
    in_dispute = {frozenset((r.source_id, r.target_id)) for r in relations if r.is_open_conflict}
    for each in relations:
        name, ends = link_name(each), [each.source_id, each.target_id]
        if name == "holds_beside" and frozenset(ends) in in_dispute:
            continue
        if each.relationship == "contradicts" and each.target_id in by_id:
            # It has no direction, and stands on the later card so that only one speaks of it.
            source = by_id.get(each.source_id)
            if source is None or later_first(source, by_id[each.target_id])[0] is not source:
                ends.reverse()
        if name and ends[0] in by_id and ends[1] in names:
            links[ends[0]].add((name, names[ends[1]]))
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
