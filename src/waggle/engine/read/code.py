"""From code to memories: the decisions behind a path, and what needs a second look."""

from collections.abc import Sequence

from waggle.engine.anchors import checked_in, checkout_of, require_checkout
from waggle.engine.core import inputs
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import describe, heirs, walk
from waggle.engine.core.projects import Choice
from waggle.engine.read.overview import conflicts
from waggle.model import limits
from waggle.model.errors import InvalidInputError
from waggle.model.records import HOLDING, Anchor, Memory
from waggle.model.results import Checkup, Reasons
from waggle.repo import anchors
from waggle.repo.checkout import TEAM_FOLDER, Checkout, Target, covers
from waggle.repo.moves import changed_since, present_path, present_paths
from waggle.stores.protocol import Transaction

_LINES, _FILE, _FOLDER = range(3)


def _unsynced(checkout: Checkout | None, choice: Choice) -> list[str]:
    waits = checkout and not choice.exists and checkout.has(TEAM_FOLDER)
    return ["This clone has not read its team folder. Run `waggle-mcp sync`."] if waits else []


def _nearness(paths: set[str], target: Target) -> int | None:
    if any(covers(target.path, path) for path in paths):
        return _FILE
    return _FOLDER if any(covers(path, target.path) for path in paths) else None


def _closeness(
    checkout: Checkout | None, anchor: Anchor, paths: set[str], target: Target
) -> int | None:
    """`paths` are where the anchor's file was, and where it is."""
    stored = Target.parse(anchor.target)
    if not (target.path in paths and target.first and stored.first):
        return _nearness(paths, target)
    place = anchors.place_of(checkout, anchor) if checkout else stored
    if place is None:
        return _FILE  # Its lines changed, so they may be these.
    return _LINES if place.first <= target.last and target.first <= place.last else None


def _anchored(
    engine: Engine, project_id: str, checkout: Checkout | None, asked: Sequence[Target]
) -> list[Memory]:
    """The closest first, and then the latest. Only memories that may match are loaded."""
    targets = engine.read(lambda tx: tx.anchor_targets(project_id))
    stored = {text: Target.parse(text).path for text in {text for _, text in targets}}
    present = present_paths(checkout, set(stored.values())) if checkout else {}
    paths = {text: {path, present.get(path, path)} for text, path in stored.items()}
    near = {text for text in paths for each in asked if _nearness(paths[text], each) is not None}
    ids = {memory_id for memory_id, text in targets if text in near}
    ranked = []
    for memory in engine.read(lambda tx: tx.memories(ids)).values():
        ranks = {
            _closeness(checkout, anchor, paths[anchor.target], target)
            for anchor in memory.anchors
            if anchor.target in near
            for target in asked
        }
        if found := [each for each in ranks if each is not None]:
            ranked.append((min(found), -memory.valid_from.timestamp(), memory.id, memory))
    return [each[-1] for each in sorted(ranked)]


def why(
    engine: Engine, paths: str | Sequence[str], *, project: str = "", strict: bool = True
) -> Reasons:
    """Established memories anchored to these files, folders or lines, or whose predecessors were.

    A path outside the repository is a notice. With `strict`, it is an error if no other is left.
    """
    given = inputs.names([paths] if isinstance(paths, str) else paths, "files")
    choice = engine.choose(project)
    checkout = checkout_of(engine, choice.project, project, adopt=True)
    asked, notices = [], []
    for path in given:
        try:
            asked.append(
                checkout.target(path, nearest_first=True) if checkout else Target.parse(path)
            )
        except InvalidInputError as error:
            notices.append(str(error))
    if strict and notices and not asked:
        raise InvalidInputError(notices[0])
    matches = _anchored(engine, choice.project.id, checkout, asked) if asked else []
    if strict and checkout and not matches:
        notices += [f"There is no {each.path}." for each in asked if not checkout.has(each.path)]
        notices += _unsynced(checkout, choice)

    def work(tx: Transaction) -> tuple[list[Memory], list[Memory]]:
        successors = heirs(tx, matches)
        holding = {m.id: m for each in matches for m in successors[each.id] if m.established}
        earlier = walk(tx, holding, limits.RESULTS, limits.RESULTS, replacements=True)
        past = tx.memories({*earlier, *(each.id for each in matches)}).values()
        ended = [m for m in past if m.status == "superseded" and (m.established or m.id in earlier)]
        ended.sort(key=lambda memory: memory.valid_from, reverse=True)
        return describe(tx, holding.values()), describe(tx, ended)

    holding, history = engine.read(work)
    return Reasons(
        tuple(map(str, asked)),
        tuple(checked_in(checkout, m) for m in holding),
        tuple(history),
        tuple(notices),
    )


def _touched(checkout: Checkout, memory: Memory, base: str, changed: set[str]) -> bool:
    for anchor in memory.anchors:
        stored = Target.parse(anchor.target)
        if changed.isdisjoint({stored.path, present_path(checkout, stored.path)}):
            continue
        # A change elsewhere in the file leaves anchored lines alone.
        if not (anchors.place_of(checkout, anchor) and anchors.was_in(checkout, anchor, base)):
            return True
    return False


def _with_folders(paths: Sequence[str]) -> set[str]:
    parts = [each.split("/") for each in paths]
    return {"/".join(each[:count]) or "." for each in parts for count in range(len(each) + 1)}


def check(engine: Engine, *, since: str = "", project: str = "") -> Checkup:
    """What needs a person's look. With `since`, only among what this branch's changes touch."""
    since = inputs.name(since, "since").strip()
    choice = engine.choose(project)
    checkout = checkout_of(engine, choice.project, project, adopt=True)
    memories = engine.read(
        lambda tx: describe(
            tx, tx.list_memories(choice.project.id, HOLDING, standing="established")
        )
    )
    if checkout:
        # Asked together, the files that are gone cost a few calls to git in all.
        present_paths(checkout, {Target.parse(a.target).path for m in memories for a in m.anchors})
    disputes = conflicts(engine, project=project)
    if since:
        checkout = require_checkout(engine, project)[1]
        base, paths = changed_since(checkout, since)
        changed = _with_folders(paths)
        memories = [each for each in memories if _touched(checkout, each, base, changed)]
        ids = {each.id for each in memories}
        disputes = [each for each in disputes if ids & {each.source.id, each.target.id}]
    memories = [checked_in(checkout, each) for each in memories]
    unchecked = () if checkout else ("The project has no folder here, so no code was checked.",)
    unsynced = _unsynced(checkout, choice)
    return Checkup(
        changed=tuple(m for m in memories if any(each.state != "intact" for each in m.anchors)),
        needs_review=tuple(each for each in memories if each.needs_review),
        conflicts=tuple(disputes),
        since=since,
        touched=tuple(memories) if since else (),
        notices=(*choice.notices, *unchecked, *unsynced),
        unsynced=bool(unsynced),
    )
