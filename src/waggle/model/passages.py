"""The units of the search index. A message or memory is indexed as one or more passages."""

import math
import sys
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["memory", "message"]

POSITION_BITS = 24
"""A message passage's address is its session's number, shifted by this, plus its position in the
session. So neighbours in a conversation have neighbouring addresses."""


class IndexPartition(NamedTuple):
    """One project's passages of one kind. A search stays in one. The stores' formats say shelf."""

    project_id: str
    kind: Kind


class Passage(NamedTuple):
    """Times are POSIX seconds. A tuple, because a query builds hundreds of these."""

    owner: str
    """A memory's id or a message's key."""
    start: int
    end: int
    terms: str
    """Index terms, separated by spaces."""
    said_at: float
    retired_at: float = math.inf
    session_id: str = ""
    agent_id: str = ""
    role: str = ""
    speaker: str = ""
    asks: bool = False
    claim: float = 0.0
    """How likely it is to state something that lasts."""
    model: str = ""
    """The model that read it, or nothing while none has."""
    vector: bytes = b""
    """Signed bytes. Empty where the model does not know the language."""
    tokens: bytes = b""
    """The sign bits of each content token's vector."""
    address: int = -1
    """Given by the store."""

    @property
    def length(self) -> int:
        return self.terms.count(" ") + 1 if self.terms else 0


@dataclass(frozen=True, slots=True)
class SearchFilter:
    """What a search may return. It is applied before the best few are taken."""

    since: float = -math.inf
    until: float = math.inf
    retired_by: float = sys.float_info.max
    """A passage counts as history if its `retired_at` is this time or earlier."""
    session_id: str = ""
    agent_id: str = ""

    @property
    def admits_all(self) -> bool:
        narrows = self.session_id or self.agent_id
        return not narrows and (self.since, self.until) == (-math.inf, math.inf)

    def admits(self, passage: Passage) -> bool:
        return (
            self.since <= passage.said_at <= self.until
            and self.session_id in ("", passage.session_id)
            and self.agent_id in ("", passage.agent_id)
        )
