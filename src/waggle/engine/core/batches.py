"""Works through many records in parts."""

from waggle.model.batches import BATCH, Progress, batches, silently

__all__ = ["BATCH", "Progress", "batches", "silently"]
