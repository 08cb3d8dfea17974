"""How many requests a caller may make in any one minute."""

import math
import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from waggle.settings import Settings
from waggle.web.errors import Refusal
from waggle.web.team.request_info import RequestInfo

FAILURES_PER_MINUTE = 60
POLLS_PER_MINUTE = 1200
SIGN_INS_PER_MINUTE = 300


class RateLimits:
    """Counts requests and refuses those over a limit. Each server counts for itself."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def request(self, visit: RequestInfo) -> None:
        self._count(visit, visit.caller.id, "requests", self._settings.rate_limit_rpm)

    def write(self, visit: RequestInfo) -> None:
        self._count(visit, visit.caller.id, "writes", self._settings.write_rate_limit_rpm)

    def poll(self, visit: RequestInfo) -> None:
        """Counts a tab's check for changes apart, so that it uses up no agent's requests."""
        self._count(visit, visit.caller.id, "checks for changes", POLLS_PER_MINUTE)

    def failure(self, visit: RequestInfo) -> None:
        """Counts a bad key by address. Good keys are not counted, so none is locked out."""
        self._count(visit, visit.address, "requests without a valid key", FAILURES_PER_MINUTE)

    def sign_in(self, visit: RequestInfo) -> None:
        """Counts a request to an OAuth route by address. A hosted client's people share a few."""
        self._count(visit, visit.address, "OAuth requests", SIGN_INS_PER_MINUTE)

    def _count(self, visit: RequestInfo, who: str, what: str, most: int) -> None:
        limit = RateLimitItemPerMinute(most)
        if not self._limiter.hit(limit, what, who):
            free_at = self._limiter.get_window_stats(limit, what, who).reset_time
            seconds = max(1, math.ceil(free_at - time.time()))
            # A flood must not fill the audit log.
            visit.audited, visit.error = False, "rate_limited"
            message = f"The limit is {most:,} {what} a minute. Try again in {seconds} s."
            raise Refusal(429, visit.error, message, seconds)
