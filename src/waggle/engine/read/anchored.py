"""From code to memories: the decisions behind a path, and what needs a second look."""

from collections.abc import Sequence

from waggle.engine.anchors import no_checkout
from waggle.engine.core import inputs
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import heirs, walk
from waggle.engine.read.view import View, read_project
from waggle.model import limits
from waggle.model.errors import InvalidInputError
from waggle.model.records import Anchor, Memory
from waggle.model.results import Checkup, Reasons
from waggle.model.scope import cover
from waggle.repo import anchors
from waggle.repo.checkout import Checkout, Target, covers
from waggle.repo.moves import present_paths
from waggle.repo.team_folder import has_memory_files

_LINES, _FILE, _FOLDER = range(3)


def _unsynced(view: View) -> list[str]:
    waits = view.checkout and not view.choice.exists and has_memory_files(view.checkout)
    return ["This clone has not read its team folder. Run `waggle-mcp sync`."] if waits else []


def _nearness(paths: set[str], target: Target) -> int | None:
    if any(covers(target.path, path) for path in paths):
        return _FILE
    return _FOLDER if any(covers(path, target.path) for path in paths) else None


def _closeness(
    checkout: Checkout | None, anchor: Anchor, paths: set[str], target: Target
) -> int | None:
    """Ranks how near an anchor is to the target. `paths` are where its file was and is."""
    stored = Target.parse(anchor.target)
    if not (target.path in paths and target.first and stored.first):
        return _nearness(paths, target)
    place = anchors.locate(checkout, anchor) if checkout else stored
    if place is None:
        return _FILE  # Its lines changed, so they may be these.
    return _LINES if place.first <= target.last and target.first <= place.last else None


def _anchored(view: View, asked: Sequence[Target]) -> list[Memory]:
    """Finds the memories anchored there: the closest first, and then the latest."""
    checkout, targets = view.checkout, view.tx.anchor_targets(view.project_id)
    stored = {text: Target.parse(text).path for text in {text for _, text in targets}}
    present = present_paths(checkout, set(stored.values())) if checkout else {}
    paths = {text: {path, present.get(path, path)} for text, path in stored.items()}
    near = {text for text in paths for each in asked if _nearness(paths[text], each) is not None}
    ids = {memory_id for memory_id, text in targets if text in near}
    ranked = []
    for memory in view.memories(ids).values():
        ranks = {
            _closeness(checkout, anchor, paths[anchor.target], target)
            for anchor in memory.anchors
            if anchor.target in near
            for target in asked
        }
        if found := [each for each in ranks if each is not None]:
            ranked.append((min(found), -memory.valid_from.timestamp(), memory.id, memory))
    return [each[-1] for each in sorted(ranked)]


def _applying(view: View, asked: Sequence[Target]) -> list[Memory]:
    """Finds the memories whose paths cover what was asked or lie in it, the weightiest first."""

    def bears_on(paths: Sequence[str]) -> bool:
        within = (covers(each.path, path) for each in asked for path in paths)
        return any(cover(paths, each.path) for each in asked) or any(within)

    near = set(filter(bears_on, set(view.applied_paths.values())))
    found = view.memories([key for key, paths in view.applied_paths.items() if paths in near])
    return sorted(
        found.values(),
        key=lambda m: (
            m.protected,
            m.node_type == "constraint",
            len(m.applies_to[0]),
            m.valid_from,
        ),
        reverse=True,
    )


def why(
    engine: Engine, paths: str | Sequence[str], *, project: str = "", strict: bool = True
) -> Reasons:
    """Established memories anchored to these files, folders or lines, or whose predecessors were,
    and then those that apply to them.

    A path outside the repository is a notice. With `strict`, it is an error if no other is left.
    """
    given = inputs.names([paths] if isinstance(paths, str) else paths, "files")
    return read_project(engine, project, lambda view: _reasons(view, given, strict), adopt=True)


def _reasons(view: View, given: Sequence[str], strict: bool) -> Reasons:
    checkout, asked, notices = view.checkout, [], []
    for path in given:
        try:
            asked.append(
                checkout.target(path, nearest_first=True) if checkout else Target.parse(path)
            )
        except InvalidInputError as error:
            notices.append(str(error))
    if strict and notices and not asked:
        raise InvalidInputError(notices[0])
    matches = [*_anchored(view, asked), *_applying(view, asked)] if asked else []
    if strict and checkout and not matches:
        notices += [f"There is no {each.path}." for each in asked if not checkout.has(each.path)]
        notices += _unsynced(view)
    successors = heirs(view, matches)
    holding = {
        m.id: m for each in matches for m in successors[each.id] if m.established and view.holds(m)
    }
    earlier = walk(view, holding, limits.RESULTS, limits.RESULTS, replacements=True)
    past = view.memories({*earlier, *(each.id for each in matches)}).values()
    ended = [m for m in past if m.status == "superseded" and (m.established or m.id in earlier)]
    ended.sort(key=lambda memory: memory.valid_from, reverse=True)
    return Reasons(
        tuple(map(str, asked)),
        tuple(view.show(holding.values())),
        tuple(view.show(ended)),
        tuple(notices),
    )


def check(engine: Engine, *, since: str = "", project: str = "") -> Checkup:
    """What needs a person's look. With `since`, only among what this branch's changes touch."""
    since = inputs.name(since, "since").strip()
    return read_project(engine, project, lambda view: _checkup(view, since), adopt=True)


def _checkup(view: View, since: str) -> Checkup:
    checkout, disputes = view.checkout, view.conflicts()
    memories = view.list_memories(standing="established")
    shown = view.show(memories)
    if since:
        if checkout is None:
            raise no_checkout(view.choice.project)
        pairs = [(each.id, anchor) for each in memories for anchor in each.anchors]
        touched = anchors.touched_since(checkout, since, [anchor for _, anchor in pairs])
        ids = {key for (key, _), is_touched in zip(pairs, touched, strict=False) if is_touched}
        shown = [each for each in shown if each.id in ids]
        disputes = [each for each in disputes if ids & {each.source.id, each.target.id}]
    unchecked = () if checkout else ("The project has no folder here, so no code was checked.",)
    unsynced = _unsynced(view)
    return Checkup(
        changed=tuple(m for m in shown if any(each.state != "intact" for each in m.anchors)),
        needs_review=tuple(each for each in shown if each.needs_review),
        conflicts=tuple(disputes),
        since=since,
        touched=tuple(shown) if since else (),
        notices=(*view.choice.notices, *unchecked, *unsynced),
        unsynced=bool(unsynced),
    )
