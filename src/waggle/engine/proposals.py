"""Corrections that wait for a person. Nothing changes until one is approved and applied."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.embedding.reading import Reader
from waggle.engine import inputs, revise
from waggle.engine.core import Engine
from waggle.engine.editor import Editor, require_memory
from waggle.engine.record import correct, successor
from waggle.model.errors import (
    NotFoundError,
    ProposalNotApprovedError,
    ProposalNotPendingError,
    ProposalStaleError,
)
from waggle.model.records import Memory, Proposal, new_id
from waggle.text.quoting import one_line, shorten


def file_proposal(editor: Editor, target: Memory, content: str, reason: str) -> Proposal:
    """Repeating a pending proposal returns it."""
    for known in editor.tx.list_proposals(target.project_id, target.id):
        if known.status == "pending" and known.proposed_content == content:
            return known
    proposal = Proposal(
        new_id("c"), target.project_id, target.id, content, editor.actor, editor.now, reason=reason
    )
    editor.tx.put_proposal(proposal)
    editor.log(target.project_id, "proposed", target.id, proposal.id)
    return proposal


def _require_fresh(editor: Editor, proposal_id: str) -> Proposal:
    proposal = editor.tx.proposal(proposal_id)
    if proposal is None:
        raise NotFoundError(f"No proposal has the id {one_line(shorten(proposal_id, 60))}.")
    if proposal.status == "stale":
        raise ProposalStaleError("The memory changed after this was proposed. Propose it anew.")
    return proposal


def propose(
    engine: Engine,
    memory_id: str,
    content: str,
    *,
    reason: str = "",
    evidence_ids: Sequence[str] = (),
) -> Proposal:
    """Asks a person to give a memory this content. `evidence_ids` are memories that support it."""
    memory_id = inputs.name(memory_id, "memory_id", required=True)
    content, reason = inputs.content(content, "proposed_content"), inputs.reason(reason)
    supporting = inputs.names(evidence_ids, "evidence_ids")

    def work(editor: Editor) -> Proposal:
        target = require_memory(editor.tx, memory_id)
        revise.require_holding(editor, target)
        for other_id in set(supporting) - {memory_id}:
            revise.check_pair(target, require_memory(editor.tx, other_id))
        proposal = file_proposal(editor, target, content, reason)
        proposal = replace(proposal, evidence_ids=proposal.evidence_ids or supporting)
        editor.tx.put_proposal(proposal)
        return proposal

    return engine.edit(work)


def review(
    engine: Engine, proposal_id: str, *, approve: bool, content: str | None = None, note: str = ""
) -> Proposal:
    """Records a person's verdict, with their own wording if they give one. No tool calls this."""
    proposal_id = inputs.name(proposal_id, "proposal_id", required=True)
    content = None if content is None else inputs.content(content, "approved_content")
    note = inputs.reason(note, "note")

    def work(editor: Editor) -> Proposal:
        proposal = _require_fresh(editor, proposal_id)
        if proposal.status != "pending":
            raise ProposalNotPendingError(f"The proposal is already {proposal.status}.")
        proposal = replace(
            proposal,
            status="approved" if approve else "rejected",
            approved_content=(content or proposal.proposed_content) if approve else "",
            reviewed_at=editor.now,
            reviewed_by=editor.actor,
            review_note=note,
        )
        editor.tx.put_proposal(proposal)
        editor.log(
            proposal.project_id, f"proposal_{proposal.status}", proposal.memory_id, proposal.id
        )
        return proposal

    return engine.edit(work)


def apply(engine: Engine, proposal_id: str) -> Proposal:
    """Writes exactly the approved text, once. `result_memory_id` names the new memory."""
    proposal_id = inputs.name(proposal_id, "proposal_id", required=True)

    def work(editor: Editor) -> Proposal:
        proposal = _require_fresh(editor, proposal_id)
        if proposal.status == "applied":
            return proposal
        if proposal.status != "approved":
            raise ProposalNotApprovedError(f"The proposal is {proposal.status}, not approved.")
        old = require_memory(editor.tx, proposal.memory_id)
        new = successor(editor, old, proposal.approved_content, "approved")
        new = replace(new, reason=proposal.reason or new.reason, evidence=proposal.evidence)
        new = correct(editor, old, new, f"Approved by {proposal.reviewed_by}.")
        proposal = replace(
            proposal, status="applied", applied_at=editor.now, result_memory_id=new.id
        )
        editor.tx.put_proposal(proposal)
        return proposal

    return engine.edit(work, Reader(engine.model()))
