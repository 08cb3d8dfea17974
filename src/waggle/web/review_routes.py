"""The inbox, and a person's verdicts on many memories at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from fastapi import APIRouter

from waggle.engine import Waggle, browsing, standing_in, tending
from waggle.model.records import Memory
from waggle.model.results import Inbox, LoggedChange
from waggle.web import schemas, views
from waggle.web.access import Caller, Granted, GuardedRoute

Kind = Literal["challenge", "conflict", "proposal", "branch", "promotion", "flagged", "noticed"]

router = APIRouter(prefix="/api/review", route_class=GuardedRoute)


class Waiting(schemas.Shape):
    kind: Kind
    id: str
    """Of its relation or proposal, or else of its memory."""
    memory_id: str
    earlier_id: str = ""
    """The other side of a challenge or a conflict."""
    proposal: schemas.Proposal | None = None
    excerpts: Sequence[list[schemas.Turn]] = ()
    """Where a proposal was said."""
    projects: Sequence[str] = ()
    """Where a promotion was said."""


class Step(schemas.Input):
    act: tending.Act
    ids: list[str]
    winner: str = ""
    personal: bool | None = None
    applies_to: list[str] | None = None
    branch: str | None = None


class Steps(schemas.Input):
    steps: list[Step]


class MadeChange(schemas.Input):
    memory_id: schemas.Id
    id: schemas.Id


class MadeChanges(schemas.Input):
    changes: list[MadeChange]


class Tended(schemas.Shape):
    changes: list[MadeChange]
    replaced: int
    holding_again: int


class Erasing(schemas.Input):
    ids: list[str]
    dry_run: bool = False


def _questions(waggle: Waggle, inbox: Inbox, project: str) -> Iterator[Waiting]:
    def about(kind: Kind, memory: Memory, projects: tuple[str, ...] = ()) -> Waiting:
        return Waiting(kind=kind, id=memory.id, memory_id=memory.id, projects=projects)

    for pair in (*inbox.challenges, *inbox.conflicts):
        yield Waiting(
            kind="conflict" if pair.relation.is_open_conflict else "challenge",
            id=pair.relation.id,
            memory_id=pair.source.id,
            earlier_id=pair.target.id,
        )
    # The oldest first, so that a new one never slides under a key that was meant for another.
    for proposal, target in reversed(inbox.proposals):
        said = browsing.excerpts(waggle, replace(target, evidence=proposal.evidence))
        yield Waiting(
            kind="proposal",
            id=proposal.id,
            memory_id=target.id,
            proposal=views.proposal(proposal, target, project, waggle.actor),
            excerpts=[[views.turn(each) for each in stretch] for stretch in said],
        )
    yield from (about("branch", each) for each in inbox.branches)
    yield from (about("flagged", each) for each in inbox.needs_review)
    yield from (about("promotion", each.memory, each.projects) for each in inbox.promotions)
    yield from (about("noticed", each) for each in inbox.noticed)


@router.get("")
def list_waiting(waggle: Caller, project: str) -> list[Waiting]:
    """A lesser question about a memory waits until the weightier ones are answered."""
    asked, waiting = set[str](), []
    for each in _questions(waggle, waggle.inbox(project=project), project):
        if each.id not in asked:
            waiting.append(each)
            asked |= {each.memory_id, each.earlier_id}
    return waiting


@router.post("", tags=["write"])
def tend(access: Granted, project: str, asked: Steps) -> Tended:
    steps = [tending.Step(**each.model_dump()) for each in asked.steps]
    done = tending.tend(standing_in(access.waggle, project), steps)
    if done.changes:
        access.audit_memory(done.changes[0].memory_id)
    return Tended(
        changes=[MadeChange(**each._asdict()) for each in done.changes],
        replaced=done.replaced,
        holding_again=done.holding_again,
    )


@router.post("/undo", tags=["write"])
def take_back(waggle: Caller, made: MadeChanges) -> int:
    return tending.take_back(waggle, [LoggedChange(**each.model_dump()) for each in made.changes])


@router.post("/erase", tags=["write"])
def erase_many(waggle: Caller, asked: Erasing) -> schemas.Erasure:
    return views.erasure(waggle.erase(asked.ids, dry_run=asked.dry_run))
