"""A team's server reads no repository, so a laptop looks up its branches' work and reports it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from waggle.engine.branches.progress import BranchProgress
from waggle.engine.branches.tracker import Tracker
from waggle.engine.core.engine import Engine
from waggle.model.records import Memory
from waggle.repo.branches import branches_around

BranchReport: TypeAlias = Mapping[str, Mapping[str, Any]]
"""The progress of branches' memories as JSON, by their ids."""


def _written(progress: BranchProgress) -> dict[str, Any]:
    return {"branch": progress.branch, **progress.as_json()}


def read_progress(given: Mapping[str, Any]) -> BranchProgress:
    return BranchProgress.read(given, str(given.get("branch", "")), 0.0)


def open_work(engine: Engine, *, project: str = "") -> BranchReport:
    """What the project's memories wait for."""
    memories: list[Memory] = engine.read(
        lambda tx: tx.branch_memories(engine.finder.choose(tx, project).project.id)
    )
    return {each.id: _written(BranchProgress.of(each)) for each in memories}


def news_for_the_server(folder: str, waiting: BranchReport) -> BranchReport:
    """What this clone knows better. Of a teammate's branch, that is only that it has landed."""
    if not (branches := branches_around(Path(folder))):
        return {}
    tracker, news = Tracker(branches), {}
    for memory_id, given in waiting.items():
        latest = tracker.latest(known := read_progress(given))
        if latest != known and (known.clone == tracker.clone or latest.state == "landed"):
            news[memory_id] = _written(latest)
    return news
