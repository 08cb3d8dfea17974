"""A memory as a team shares it: without messages, authors or approvals.

A link stands only in the record that it starts from. So replacing a memory adds a file and changes
none, and two branches that do so always merge.
"""

import hashlib
import json
from collections.abc import Hashable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache

from waggle.engine.core.lineage import is_replacement
from waggle.model.records import Anchor, Memory, NodeType, Relation, Relationship
from waggle.text.secrets import redact

LINKS: dict[str, Relationship] = {
    "supersedes": "updates",
    "depends_on": "depends_on",
    "conflicts_with": "contradicts",
    "holds_beside": "contradicts",
    "part_of": "part_of",
    "relates_to": "relates_to",
    "derived_from": "derived_from",
}
DETAILS = ("node_type", "label", "reason", "tags", "anchors", "applies_to")
"""With the links and its end, what may change while the id stays."""

Link = tuple[str, str]
"""A key of `LINKS`, and what it calls the other memory."""


def text_digest(text: str) -> str:
    """Twelve hex digits that are the same however the text is spaced."""
    return hashlib.sha256(" ".join(text.replace("\0", " ").split()).encode()).hexdigest()[:12]


@lru_cache(maxsize=256)
def _value_digest(value: Hashable) -> str:
    return text_digest(json.dumps(value))


@dataclass(frozen=True)
class TeamRecord:
    """What one file of the team folder says. Its texts have been through `inputs`."""

    id: str
    node_type: NodeType = "decision"
    content: str = ""
    date: datetime | None = None
    ended: datetime | None = None
    """Only where no other record replaces it."""
    label: str = ""
    reason: str = ""
    tags: tuple[str, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    applies_to: tuple[str, ...] = ()
    links: frozenset[Link] = frozenset()
    wording: str = ""
    """The digest of the content that it was written with. Another content is an edit."""
    revision: int = 1
    """One more for each change that a store writes, so that a change back is not taken for old."""
    deleted: bool = False
    source: str = ""
    """The path of its file."""
    file_digest: str = ""

    @cached_property
    def digests(self) -> dict[str, str]:
        """A digest of each field that may change. Stores keep these, so their form is fixed."""
        anchors = tuple((each.target, each.details.get("lines", "")) for each in self.anchors)
        digests = {
            "node_type": _value_digest(self.node_type),
            "label": _value_digest(self.label),
            "reason": _value_digest(self.reason),
            "tags": _value_digest(self.tags),
            "anchors": _value_digest(anchors),
            "ended": _value_digest(bool(self.ended)),
        }
        if self.applies_to:
            digests["applies_to"] = _value_digest(self.applies_to)
        return digests

    @cached_property
    def version(self) -> str:
        """Differs once a field or a link does."""
        return _version(tuple(self.digests.items()), self.links)

    def without_secrets(self) -> "TeamRecord":
        """The record as it may go into git. An earlier release may have stored a secret in it."""
        content, label, reason = map(redact, (self.content, self.label, self.reason))
        wording = self.wording if content == self.content else text_digest(content)
        return replace(self, content=content, label=label, reason=reason, wording=wording)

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
            applies_to=self.applies_to,
            metadata={"source": self.source},
        )


@lru_cache(maxsize=256)
def _version(digests: tuple[tuple[str, str], ...], links: frozenset[Link]) -> str:
    return text_digest(json.dumps([dict(digests), sorted(links)]))


def is_worked_out(relation: Relation) -> bool:
    """Whether it is a conflict that each store finds for itself, so that no file states it."""
    return relation.is_open_conflict and relation.automatic


def link_name(relation: Relation) -> str:
    """The key under which a file states the relation, or nothing if none does."""
    if relation.waits_for_branch:
        return "supersedes"
    if relation.relationship == "updates":
        return "supersedes" if is_replacement(relation) else ""
    if relation.is_open_conflict:
        return "" if is_worked_out(relation) else "conflicts_with"
    if relation.relationship == "contradicts":
        return "holds_beside"
    if relation.relationship == "derived_from" and relation.automatic:
        return ""
    return relation.relationship if relation.relationship in LINKS else ""
