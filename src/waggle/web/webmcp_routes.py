"""What the page's WebMCP tools call, and the review that only the page itself calls."""

from fastapi import APIRouter

from waggle.engine import Waggle, apply_once, browsing, inputs, withdraw_verdict
from waggle.model import limits
from waggle.model.errors import NotFoundError
from waggle.model.records import Memory, Proposal
from waggle.text.secrets import redact
from waggle.web import briefing, schemas, views
from waggle.web.access import Caller, GuardedRoute

router = APIRouter(prefix="/api/webmcp", route_class=GuardedRoute)


def _agent(waggle: Waggle, by_person: bool) -> str:
    return "" if by_person else f"{waggle.actor} agent"


def _shown(waggle: Waggle, proposal: Proposal) -> schemas.Proposal:
    target = waggle.history(proposal.memory_id, max_depth=0).memory
    project = waggle.choose(proposal.project_id).project.name
    return views.proposal(proposal, target, project, waggle.actor)


@router.post("/project-brief")
def project_brief(waggle: Caller, asked: schemas.BriefRequest) -> schemas.Brief:
    return briefing.project_brief(waggle.brief(project=asked.project_id))


@router.post("/recall-memory")
def recall_memory(waggle: Caller, asked: schemas.RecallRequest) -> schemas.Recall:
    found = waggle.search(
        asked.query, project=asked.project_id, limit=asked.limit, mode="graph", max_depth=0
    )
    memories = [each.record for each in found.results if isinstance(each.record, Memory)]
    return schemas.Recall(
        query=redact(asked.query),
        project_id=asked.project_id,
        memories=[briefing.recalled(each) for each in memories],
        omitted=found.omitted,
    )


@router.get("/proposals")
def list_proposals(waggle: Caller, project_id: str) -> list[schemas.Proposal]:
    project = waggle.choose(project_id).project
    return [
        views.proposal(proposal, target, project.name, waggle.actor)
        for proposal, target in browsing.proposals(waggle, project_id)
    ]


@router.post("/proposals", tags=["write"])
def propose(waggle: Caller, new: schemas.NewProposal, by_person: bool = False) -> schemas.Proposal:
    memory_id = inputs.name(new.memory_id, "memory_id")
    target = waggle.history(memory_id, max_depth=0).memory
    if target.project_id != waggle.choose(new.project_id).project.id:
        raise NotFoundError("The open project has no memory with that id. Recall it to get its id.")
    proposal = waggle.propose(
        memory_id,
        new.proposed_content,
        reason=new.reason,
        evidence_ids=new.evidence_ids,
        agent_id=_agent(waggle, by_person),
    )
    return _shown(waggle, proposal)


@router.post("/proposals/{proposal_id}/review", tags=["write"])
def review(waggle: Caller, proposal_id: str, verdict: schemas.Verdict) -> schemas.Proposal:
    if verdict.action == "withdraw":
        return _shown(waggle, withdraw_verdict(waggle, proposal_id))
    proposal = waggle.review(
        proposal_id,
        approve=verdict.action == "approve",
        content=verdict.approved_content,
        reason=verdict.approved_reason,
        note=verdict.review_note,
    )
    return _shown(waggle, proposal)


@router.post("/proposals/{proposal_id}/apply", tags=["write"])
def apply(
    waggle: Caller, proposal_id: str, asked: schemas.BriefRequest, by_person: bool = False
) -> schemas.Applied:
    proposal_id = inputs.name(proposal_id, "proposal_id")
    if all(each.id != proposal_id for each, _ in browsing.proposals(waggle, asked.project_id)):
        raise NotFoundError("The open project has no proposal with that id.")
    proposal, already = apply_once(waggle, proposal_id, _agent(waggle, by_person))
    written = waggle.history(proposal.result_memory_id, max_depth=0).memory
    return schemas.Applied(
        proposal_id=proposal.id,
        status=proposal.status,
        authoritative_memory=briefing.recalled(written, limits.TEXT_CHARS),
        already_applied=already,
        proposal=_shown(waggle, proposal),
    )
