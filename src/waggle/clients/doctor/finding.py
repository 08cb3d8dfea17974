"""What a check finds, and what the checks share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

LOCK_WAIT_SECONDS = 3.0
RUN_FIX = "Run `waggle-mcp doctor --fix`."


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "fixed", "warning", "problem"]
    message: str
    mend: str = ""
    fix: Callable[[], object] | None = None
    """Does the mend, where that is safe."""
    expected: bool = False
    """It is no news right after setup."""
