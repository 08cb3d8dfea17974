"""The records of an `.abhi` file. What the original has no field for is in `metadata.waggle`."""

from datetime import datetime
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, model_validator

from waggle.model.errors import InvalidInputError
from waggle.model.records import NodeType, Origin, ProposalStatus, Role, Status
from waggle.model.times import parse_time

OURS = "waggle"


def _time(value: object) -> datetime:
    if not isinstance(value, str):
        raise ValueError("it must be an ISO 8601 time")
    try:
        return parse_time(value, "the time")
    except InvalidInputError as error:
        raise ValueError(str(error)) from error


Time: TypeAlias = Annotated[datetime, PlainValidator(_time)]
Id: TypeAlias = Annotated[str, Field(min_length=1)]
Offset: TypeAlias = Annotated[int, Field(ge=0, lt=2**31)]


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        kept = {name: value for name, value in given.items() if value is not None and value != ""}
        if isinstance(metadata := kept.get("metadata"), dict) and OURS in metadata:
            kept["metadata"] = {name: each for name, each in metadata.items() if name != OURS}
            kept[OURS] = metadata[OURS]
        return kept


class Quote(Record):
    session_id: str = ""
    message_id: str = ""
    start: Offset = 0
    end: Offset = 0
    quote: str = ""
    role: Role = "user"
    said_at: Time


class AnchorRecord(Record):
    target: Id
    state: Literal["intact", "changed", "missing"] = "intact"
    details: dict[str, Any] = Field(default_factory=dict)


class Proposed(Record):
    id: Id
    proposed_content: Id
    proposed_by: str = ""
    created_at: Time
    status: ProposalStatus = "pending"
    reason: str = ""
    evidence_ids: tuple[str, ...] = ()
    evidence: tuple[Quote, ...] = ()
    reviewed_at: Time | None = None
    reviewed_by: str = ""
    review_note: str = ""
    approved_content: str = ""
    applied_at: Time | None = None
    result_memory_id: str = ""


class OurNode(Record):
    node_type: NodeType | None = None
    status: Status = "current"
    origin: Origin = "imported"
    standing: Literal["established", "noticed"] | None = None
    pinned: bool = False
    applies_to: tuple[str, ...] = ()
    branch: str = ""
    reason: str = ""
    unlabelled: bool = False
    tags: tuple[str, ...] | None = None
    valid_from: Time | None = None
    valid_to: Time | None = None
    evidence: tuple[Quote, ...] = ()
    anchors: tuple[AnchorRecord, ...] = ()
    proposals: tuple[Proposed, ...] = ()


class EvidenceRecord(Record):
    session_id: str = ""
    turn_index: int = 0
    source_role: str = "user"
    source_text: str = ""
    observed_at: Time | None = None


class Node(Record):
    id: Id
    label: str = ""
    content: Id
    node_type: NodeType
    created_at: Time
    project: str = ""
    session_id: str = ""
    agent_id: str = ""
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    source_prompt: str = ""
    evidence_records: tuple[EvidenceRecord, ...] = ()
    valid_from: Time | None = None
    valid_to: Time | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    waggle: OurNode | None = None


class OurEdge(Record):
    undone: bool = False
    challenge: bool = False


class ResolutionFields(Record):
    """The fields of an edge's metadata that the original writes too."""

    reason: str = ""
    origin: str = ""
    resolved: bool = False
    resolved_at: Time | None = None
    resolution_note: str = ""
    winner: str = ""


class Edge(Record):
    id: Id
    source_id: Id
    target_id: Id
    relationship: Id
    created_at: Time
    weight: float = Field(1.0, ge=0, le=1)
    metadata: dict[str, Any] = Field(default_factory=dict)
    waggle: OurEdge = Field(default_factory=OurEdge)


class OurTranscript(Record):
    id: str = ""
    speaker: str = ""
    timestamp: Time | None = None
    distilled: bool = False
    branch: str = ""
    commits: tuple[str, ...] = ()
    folder: str = ""


class Transcript(Record):
    id: Id
    observed_at: Time
    transcript_text: str = ""
    project: str = ""
    session_id: str = ""
    agent_id: str = ""
    turn_index: int = 0
    role: str = "user"
    waggle: OurTranscript = Field(default_factory=OurTranscript)


class Repo(Record):
    name: str = ""
    waggle_keys: tuple[str, ...] = ()


class Header(Record):
    repos: tuple[Repo, ...] = ()
