"""Embeds what the present model has not read."""

from collections.abc import Callable

from waggle.engine.core.engine import Engine
from waggle.model.errors import ModelUnavailableError


def reindex(engine: Engine, progress: Callable[[int], None] = lambda _: None) -> int:
    """Embeds every passage that this model has not read, in every project. Returns how many."""
    model = engine.models.get(patience=None)
    if model is None:
        raise ModelUnavailableError(
            f"The embedding model could not be loaded ({engine.models.failure}). "
            "Check WAGGLE_MODEL and the network."
        )
    known = engine.read(lambda tx: tx.projects())
    return sum(engine.backfill.fill(each.id, model, progress) for each in known)
