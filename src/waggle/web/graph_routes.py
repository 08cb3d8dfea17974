"""The routes behind the workspace's pages. Each calls the engine, and holds no rule of its own."""

from contextlib import suppress

from fastapi import APIRouter, Request

from waggle.engine import Waggle, browsing, document_passages, relink
from waggle.model.errors import ProjectRequiredError
from waggle.model.records import PERSONAL, Memory
from waggle.web import schemas, views
from waggle.web.access import Caller, Granted, GuardedRoute

MEMORIES_SHOWN = 20_000
ACTIVITY_SHOWN = 500
_SEARCH_RESULTS = 30
_LOOSE_RESULTS = 3

router = APIRouter(prefix="/api", route_class=GuardedRoute)


def _default_project(waggle: Waggle, known: list[str]) -> str:
    """The one that was asked for, or the folder's, unless that is empty and another is not."""
    with suppress(ProjectRequiredError):
        choice = waggle.choose()
        if choice.exists or waggle.settings.project or not known:
            return choice.project.name
    known = [each for each in known if each != PERSONAL] or known
    return known[-1] if known else "default"


@router.get("/session")
def session(access: Granted, request: Request) -> schemas.Session:
    names = [each.name for each in access.waggle.projects()]
    can_review = access.can_write and access.waggle.may_review
    return schemas.Session(
        mode=request.app.state.mode,
        actor=access.waggle.actor,
        can_write=access.can_write,
        can_review=can_review,
        import_bytes=access.file_bytes if can_review else 0,
        projects=names,
        default_project=_default_project(access.waggle, names),
    )


@router.get("/revision")
def revision(waggle: Caller, project: str) -> str:
    """Changes whenever anyone writes to the project or to personal memory, or starts a project."""
    choice = waggle.choose(project)
    watched = [choice.project.id, *[PERSONAL] * choice.has_personal]
    latest = (each.id for key in watched for each in browsing.activity(waggle, key, 1))
    return ":".join((str(len(choice.known)), *latest))


@router.get("/graph")
def snapshot(waggle: Caller, project: str = "") -> schemas.Snapshot:
    # Read first, so that a write during the other reads shows as a newer revision.
    read_at, chosen = revision(waggle, project), waggle.choose(project).project
    memories = waggle.memories(
        project=project, include_superseded=True, limit=MEMORIES_SHOWN, include_personal=True
    )
    brief = waggle.brief(project=project)
    total = browsing.count_memories(waggle, project)
    ids = {each.id for each in memories}
    activity = browsing.activity(waggle, chosen.id, ACTIVITY_SHOWN + 1)
    return schemas.Snapshot(
        project=chosen.name,
        revision=read_at,
        memories=[views.listed(each) for each in memories],
        overruled=list(brief.overruled),
        omitted=max(0, total - MEMORIES_SHOWN),
        relations=[
            views.relation(each)
            for each in browsing.relations(waggle, project)
            if each.source_id in ids and each.target_id in ids
        ],
        proposals=[
            views.proposal(proposal, target, chosen.name, waggle.actor)
            for proposal, target in browsing.proposals(waggle, project)
        ],
        activity=[views.activity(each) for each in activity[:ACTIVITY_SHOWN]],
        activity_is_cut=len(activity) > ACTIVITY_SHOWN,
    )


@router.get("/graph/changes")
def changes(waggle: Caller, project: str) -> list[schemas.Change]:
    """What was overwritten in place, from which the page works out a past date."""
    return [views.change(each) for each in browsing.changes_in_place(waggle, project)]


@router.post("/graph/query")
def search(waggle: Caller, asked: schemas.Search) -> list[schemas.Memory]:
    found = waggle.search(
        asked.query,
        project=asked.project,
        limit=_SEARCH_RESULTS,
        mode="graph",
        max_depth=0,
        include_superseded=asked.include_superseded,
    )
    # A loose match can answer a question. Beside a word or two, it only reads as a mistake.
    loose = _LOOSE_RESULTS if len(asked.query.split()) > 2 else 0
    results = [each for at, each in enumerate(found.results) if each.strong or at < loose]
    return [views.listed(each.record) for each in results if isinstance(each.record, Memory)]


# An imported id may hold any character, so ids travel in the query and not in the path.
@router.get("/graph/nodes")
def detail(waggle: Caller, id: str) -> schemas.Detail:
    history = waggle.history(id, max_depth=0)
    return schemas.Detail(
        memory=views.whole(history.memory),
        versions=[views.listed(each) for each in history.versions],
        excerpts=[
            [views.turn(each) for each in stretch]
            for stretch in browsing.excerpts(waggle, history.memory)
        ],
        passages=[
            schemas.Piece(text=text, cited=cited)
            for text, cited in document_passages(waggle, history.memory)
        ],
        keeping_replaces=browsing.replaced_by_keeping(waggle, history.memory.id),
        changes=[views.change(each) for each in history.changes],
    )


@router.post("/graph/nodes", tags=["write"])
def add_memory(waggle: Caller, new: schemas.NewMemory) -> schemas.Added:
    stored = waggle.remember(**new.model_dump())
    return schemas.Added(
        **dict(views.whole(stored.memory)),
        outcome="created" if stored.created else "extended" if stored.extended else "known",
        may_replace=[each.id for each in stored.may_replace],
    )


@router.patch("/graph/nodes", tags=["write"])
def correct_memory(waggle: Caller, id: str, change: schemas.MemoryChange) -> schemas.Memory:
    return views.whole(waggle.update(id, **change.model_dump()))


@router.delete("/graph/nodes", tags=["write"])
def delete_memory(
    waggle: Caller, id: str, with_history: bool = False, dry_run: bool = False
) -> schemas.Erasure:
    return views.erasure(waggle.erase([id], with_history=with_history, dry_run=dry_run))


@router.post("/graph/restore", tags=["write"])
def undo_replacement(waggle: Caller, id: str, keep_both: bool = False) -> schemas.Memory:
    return views.whole(waggle.restore(id, keep_both=keep_both))


@router.post("/graph/undo", tags=["write"])
def undo_change(
    waggle: Caller, id: str, keep_both: bool = False, expected_version: str = ""
) -> schemas.Undone:
    return views.undone(waggle.undo(id, keep_both=keep_both, expected_version=expected_version))


@router.post("/graph/confirm", tags=["write"])
def confirm_memory(waggle: Caller, id: str) -> schemas.Memory:
    return views.whole(waggle.confirm(id))


@router.post("/graph/edges", tags=["write"])
def add_relation(waggle: Caller, new: schemas.NewRelation) -> schemas.Relation:
    return views.relation(waggle.link(new.source_id, new.relationship, new.target_id))


@router.patch("/graph/edges", tags=["write"])
def change_relation(waggle: Caller, id: str, new: schemas.NewRelation) -> schemas.Relation:
    return views.relation(relink(waggle, id, new.source_id, new.relationship, new.target_id))


@router.delete("/graph/edges", tags=["write"])
def delete_relation(waggle: Caller, id: str) -> None:
    waggle.unlink(id)


@router.post("/graph/resolve", tags=["write"])
def settle_conflict(waggle: Caller, id: str, settlement: schemas.Settlement) -> schemas.Relation:
    settled = waggle.resolve(id, winner=settlement.winner, note=settlement.note)
    return views.relation(settled.relation)
