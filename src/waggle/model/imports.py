"""What an import leaves out, and why."""

from enum import StrEnum
from typing import NamedTuple


class SkipReason(StrEnum):
    DELETED = "deleted here"
    CORRECTED = "corrected here"
    DIFFERS = "worded differently here"
    ELSEWHERE = "in another project here"
    UNLINKABLE = "an end is missing, the same, or in another project"


class Skipped(NamedTuple):
    kind: str
    id: str
    why: SkipReason
