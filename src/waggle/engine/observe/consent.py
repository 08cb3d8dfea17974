"""Keeps out the messages of a pause or of an excluded project, whoever passes them on."""

from collections.abc import Sequence

from waggle.engine.core.engine import Engine
from waggle.model.records import Message, Project
from waggle.repo.consent import paused_at, why_kept_out
from waggle.settings import expanded


def allowed(
    engine: Engine, messages: Sequence[Message], chosen: Project, project: str
) -> tuple[list[Message], tuple[str, ...]]:
    """The messages that may be stored, and a notice if those are not all."""
    settings, folders, names = engine.latest_settings(), [], []
    if settings.exclude:
        named = project and expanded(project).is_absolute()
        folders = [str(engine.folder or ""), chosen.root, str(expanded(project)) if named else ""]
        names = [chosen.name, project]
    if reason := why_kept_out(settings, folders, names):
        return [], (reason,)
    kept = [each for each in messages if not paused_at(settings, each.timestamp)]
    notice = f"Left out, as said while capture was paused: {len(messages) - len(kept):,}."
    return kept, (notice,) if len(kept) < len(messages) else ()
