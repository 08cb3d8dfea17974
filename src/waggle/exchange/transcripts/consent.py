"""These are in `waggle.repo.consent`."""

from waggle.repo.consent import READER_VARIABLE, is_excluded, paused_at

__all__ = ["READER_VARIABLE", "is_excluded", "paused_at"]
