"""Failures that a caller can act on. Each message names the cause and the mend."""

from typing import Literal, TypeAlias

Problem: TypeAlias = Literal[
    "",
    "applied",
    "bad_paths",
    "empty",
    "no_personal",
    "other_paths",
    "outgrown",
    "personal_pair",
    "personal_place",
]
"""Tells the failures of one code apart, for a page that words them in its reader's language."""


class WaggleError(Exception):
    code = "error"

    def __init__(self, message: str, problem: Problem = "") -> None:
        super().__init__(message)
        self.problem = problem


class InvalidInputError(WaggleError):
    code = "validation_failed"


class TooLargeError(InvalidInputError):
    code = "payload_too_large"


class NotFoundError(WaggleError):
    code = "not_found"


class ProjectRequiredError(WaggleError):
    code = "project_required"


class ForbiddenError(WaggleError):
    """The caller's key lacks a scope."""

    code = "insufficient_scope"


class ProtectedError(ForbiddenError):
    """The caller may not change a memory that a person pinned or approved."""

    def __init__(self, message: str, memory_id: str) -> None:
        super().__init__(message)
        self.memory_id = memory_id


class StateError(WaggleError):
    """The record is not in a state that allows the change."""

    code = "wrong_state"


class StaleReadError(StateError):
    """The record changed after the caller read it."""

    code = "stale_read"


class ProposalNotPendingError(StateError):
    code = "PROPOSAL_NOT_PENDING"


class ProposalNotApprovedError(StateError):
    code = "PROPOSAL_NOT_APPROVED"


class ProposalStaleError(StateError):
    code = "PROPOSAL_STALE"


class SettingsError(WaggleError):
    code = "bad_settings"


class ModelUnavailableError(WaggleError):
    code = "model_unavailable"


class StoreError(WaggleError):
    code = "store_failed"

    def __init__(self, cause: str, *, rolled_back: bool = False) -> None:
        super().__init__(f"{cause} Nothing was changed." if rolled_back else cause)
        self.cause = cause
        """The message without that assurance, for a caller who has changed something before."""


class StoreBusyError(StoreError):
    code = "store_busy"


class OriginalStoreError(StoreError):
    """The file is a database of the original Waggle."""

    code = "original_store"


class NoRuntimeError(ModelUnavailableError):
    """ONNX Runtime has no build for this system, so fetching the model would not help."""
