"""Chooses what a new conversation is told: the established memories, by worth, each thing once."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import get_args

from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import is_replacement
from waggle.engine.read.loaded_files import Overlap, overlap
from waggle.engine.read.precedence import overruled
from waggle.engine.read.view import View, read_project
from waggle.model.loaded import LoadedFile
from waggle.model.records import HOLDING, KEPT, PERSONAL, Memory, NodeType
from waggle.model.results import Brief
from waggle.text.gist import gist

_RECENT_CHANGES = 5
_WEIGHTIEST = 300
_PINNED, _APPROVED, _KEPT, _NOT_A_GUESS = 100.0, 10.0, 2.0, 1.0


def worth(memory: Memory, twins: Sequence[Memory] = ()) -> float:
    """Scores a person's say-so, and how often it was said. `twins` say the same."""
    said = {e.message_key: e for m in (memory, *twins) for e in m.evidence if e.role == "user"}
    conversations = {each.session_id for each in said.values()}
    return (
        _PINNED * memory.pinned
        + _APPROVED * (memory.origin == "approved")
        + _KEPT * bool(memory.metadata.get(KEPT))
        + _NOT_A_GUESS * (not memory.is_guess)
        + math.log2(len(conversations) or 1)
        + math.log2(len(said) or 1) / 4
    )


def _groups(view: View, memories: Sequence[Memory]) -> list[list[Memory]]:
    """Memories that say one thing. Noticed ones are among them, since they show a repeat."""
    groups: dict[Hashable, list[Memory]] = defaultdict(list)
    for memory in memories:
        # A side of a conflict, or a memory of a file, is more than its words.
        apart = memory.status == "disputed" or memory.needs_review or memory.challenged_by
        places = tuple(each.target for each in memory.anchors if "source" in memory.metadata)
        groups[memory.id if apart else (gist(memory.content), places, memory.applies_to)].append(
            memory
        )
    group_of = {each.id: group for group in groups.values() for each in group}
    repeats = [
        each
        for each in view.relations_of(group_of)
        if each.relationship == "similar_to" and each.automatic and each.source_id not in group_of
    ]
    twins = view.memories({each.source_id for each in repeats})
    for each in repeats:
        if (twin := twins.get(each.source_id)) and view.holds(twin) and not twin.established:
            group_of[each.target_id].append(twin)
    return list(groups.values())


def _by_worth(groups: Sequence[Sequence[Memory]]) -> list[Memory]:
    """The best wording of each thing. Recency only breaks ties."""

    def rank(memory: Memory, twins: Sequence[Memory]) -> tuple[float, float]:
        return worth(memory, twins), memory.last_said.timestamp()

    best = [
        (max((m for m in group if m.established), key=lambda m: rank(m, ())), group)
        for group in groups
    ]
    return [memory for memory, _ in sorted(best, key=lambda each: rank(*each), reverse=True)]


def _recent_changes(view: View) -> list[Memory]:
    relations = view.list_relations("updates", 20 * _RECENT_CHANGES)
    made = view.memories({each.source_id for each in relations if is_replacement(each)}).values()
    new = [each for each in made if view.applies_here(each.applies_to)]
    latest_first = sorted(new, key=lambda memory: memory.valid_from, reverse=True)
    return view.show([m for m in latest_first if view.holds(m) and m.established][:_RECENT_CHANGES])


def _scope_notices(elsewhere: int, shown: Sequence[Memory], *, alone: bool) -> Iterator[str]:
    """`alone` is for personal memory by itself, which stands beside a team's brief."""
    scopes = {(each.personal, each.applies_to) for each in shown}
    if len(scopes) > 1 or (alone and scopes):
        yield "Where rules differ, a folder's beats the project's, which beats a personal one."
    if elsewhere:
        yield f"Memories for other folders and files: {elsewhere:,}. Search finds them."


def brief_of(view: View, per_type: int, loaded: Sequence[LoadedFile] = ()) -> Brief:
    notices = view.choice.notices
    if waiting := len(view.proposals(only_pending=True)):
        notices += (f"Proposed corrections that wait for a person's review: {waiting}.",)
    counts: Counter[NodeType] = Counter()
    noticed = 0
    for (kind, status, standing), count in view.count_memories().items():
        if status in HOLDING and standing == "established":
            counts[kind] += count
        elif status in HOLDING:
            noticed += count
    candidates = {each.id: each for each in view.applying_here()}
    elsewhere = len(view.applied_paths.keys() - candidates.keys())
    most = per_type + sum(len(each.items) for each in loaded)
    for kind in counts:
        latest = view.list_memories(HOLDING, [kind], most, "established", without_paths=True)
        candidates |= {each.id: each for each in latest}
    if len(candidates) < counts.total() - elsewhere:
        weightiest = view.weightiest_memories(_WEIGHTIEST)
        candidates |= {each.id: each for each in weightiest if not each.applies_to}
    unread = counts.total() - elsewhere - len(candidates)
    personal = view.personal_memories(standing="established")
    left_out = overruled(view, personal, list(candidates.values()))
    candidates |= {each.id: each for each in personal if each.id not in left_out}
    shown = view.show(candidates.values())
    files = overlap(view, loaded, shown) if loaded else Overlap([], [], [])
    known, against = set(files.in_files), {each.id: each for each in files.against_files}
    rest = [each for each in shown if each.id not in known and each.id not in against]
    ranked = [*against.values(), *_by_worth(_groups(view, rest))]
    return Brief(
        project=view.choice.project.name,
        memories={
            kind: tuple(each for each in ranked if each.node_type == kind)[:per_type]
            for kind in get_args(NodeType)
        },
        total=unread + len(ranked),
        conflicts=tuple(
            each
            for each in view.conflicts()
            if view.applies_here(each.source.applies_to)
            or view.applies_here(each.target.applies_to)
        ),
        recent_changes=tuple(_recent_changes(view)),
        notices=(
            *notices,
            *files.notices,
            *_scope_notices(elsewhere, ranked, alone=view.project_id == PERSONAL),
        ),
        by_worth=tuple(each.id for each in ranked),
        noticed=noticed,
        elsewhere=elsewhere,
        overruled=tuple(left_out),
        in_files=tuple(files.in_files),
        repeats=tuple(sorted({m.id for m in rest} - {m.id for m in ranked})),
    )


def brief(
    engine: Engine, *, project: str = "", per_type: int = 100, loaded: Sequence[LoadedFile] = ()
) -> Brief:
    """What a new conversation should know: the best memories of each type, and open conflicts.

    They are those that apply in the caller's folder, and the person's own. What stands in the
    `loaded` files is left out, and a notice says where they are out of date.
    """
    return read_project(engine, project, lambda view: brief_of(view, per_type, loaded))
