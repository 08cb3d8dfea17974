"""Corrections that wait for a person. Nothing changes until one is approved and applied."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.embedding.encoder import TextEncoder
from waggle.engine.core import change_log, inputs
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.write import transitions
from waggle.engine.write.corrections import correct, successor
from waggle.model.errors import (
    InvalidInputError,
    NotFoundError,
    ProposalNotApprovedError,
    ProposalNotPendingError,
    ProposalStaleError,
    StateError,
)
from waggle.model.records import Memory, Proposal, new_id
from waggle.text.quoting import brief_name


def file_proposal(editor: Editor, target: Memory, content: str, reason: str) -> Proposal:
    """Stores a proposal, or returns the pending one that says the same."""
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
        raise NotFoundError(f"No proposal has the id {brief_name(proposal_id)}.")
    if proposal.against(require_memory(editor.tx, proposal.memory_id)).status == "stale":
        raise ProposalStaleError("The memory changed after this was proposed. Propose it anew.")
    return proposal


def propose(
    engine: Engine,
    memory_id: str,
    content: str,
    *,
    reason: str = "",
    evidence_ids: Sequence[str] = (),
    agent_id: str = "",
) -> Proposal:
    """Asks a person to give a memory this content. `evidence_ids` are memories that support it."""
    memory_id = engine.memory_id(memory_id, "memory_id")
    content, reason = engine.withheld.stated("", content, reason)
    content, reason = inputs.content(content, "proposed_content"), inputs.reason(reason)
    supporting = engine.memory_ids(evidence_ids, "evidence_ids")

    def work(editor: Editor) -> Proposal:
        target = require_memory(editor.tx, memory_id)
        transitions.require_holding(editor, target)
        if content == target.content:
            raise InvalidInputError("proposed_content is what the memory already says. Change it.")
        for other_id in set(supporting) - {memory_id}:
            transitions.check_pair(target, require_memory(editor.tx, other_id))
        proposal = file_proposal(editor, target, content, reason)
        proposal = replace(proposal, evidence_ids=proposal.evidence_ids or supporting)
        editor.tx.put_proposal(proposal)
        return proposal

    return engine.edit(work, agent=inputs.name(agent_id, "agent_id"))


def review(
    engine: Engine,
    proposal_id: str,
    *,
    approve: bool,
    content: str | None = None,
    reason: str | None = None,
    note: str = "",
    apply: bool = False,
) -> Proposal:
    """Records a person's verdict, with their own wording and reason if they give them.

    With `apply`, an approved proposal is applied in the same change. No tool calls this.
    """
    proposal_id = inputs.name(proposal_id, "proposal_id", required=True)
    content, reason, note = engine.withheld.stated("", content, reason, note)
    content = None if content is None else inputs.content(content, "approved_content")
    reason = None if reason is None or not approve else inputs.reason(reason)
    note = inputs.reason(note, "note")

    def work(editor: Editor) -> Proposal:
        proposal = _require_fresh(editor, proposal_id)
        if proposal.status != "pending":
            raise ProposalNotPendingError(f"The proposal is already {proposal.status}.")
        proposal = replace(
            proposal,
            status="approved" if approve else "rejected",
            approved_content=(content or proposal.proposed_content) if approve else "",
            reason=proposal.reason if reason is None else reason,
            reviewed_at=editor.now,
            reviewed_by=editor.actor,
            review_note=note,
        )
        editor.log(
            proposal.project_id, f"proposal_{proposal.status}", proposal.memory_id, proposal.id
        )
        with editor.recording("approved" if approve else "rejected", proposal.memory_id):
            editor.put_proposal(proposal)
            return _apply(editor, proposal) if approve and apply else proposal

    return engine.edit(work, TextEncoder(engine.model() if approve and apply else None))


def withdraw_verdict(engine: Engine, proposal_id: str) -> Proposal:
    """Lets an approved or rejected proposal wait again as it was made. Refuses an applied one."""
    proposal_id = inputs.name(proposal_id, "proposal_id", required=True)

    def work(editor: Editor) -> Proposal:
        proposal = _require_fresh(editor, proposal_id)
        if proposal.status == "applied":
            raise StateError("The proposal is already applied. Undo it instead.", "applied")
        if proposal.status == "pending":
            return proposal
        target = require_memory(editor.tx, proposal.memory_id)
        log = change_log.in_force(change_log.entries(target))
        verdicts = [e for e in log if e.action == proposal.status and proposal.id in e.proposals]
        # A verdict that came in another program's file has no entry.
        earlier = verdicts[0].proposals[proposal.id] if verdicts else {}
        waiting = replace(
            proposal,
            status="pending",
            reason=str(earlier.get("reason", proposal.reason)),
            approved_content="",
            reviewed_at=None,
            reviewed_by="",
            review_note="",
        )
        with editor.recording("undone", target.id) as recording:
            recording.undoes += [each.id for each in verdicts[:1]]
            editor.put_proposal(waiting)
        editor.log(proposal.project_id, "proposal_withdrawn", target.id, proposal.id)
        return waiting.against(target)

    return engine.edit(work)


def _apply(editor: Editor, proposal: Proposal) -> Proposal:
    old = require_memory(editor.tx, proposal.memory_id)
    new = successor(editor, old, proposal.approved_content, "approved")
    new = replace(new, reason=proposal.reason or new.reason, evidence=proposal.evidence)
    why = f"Approved by {proposal.reviewed_by}."
    new = correct(editor, old, new, why)
    if new.content != proposal.approved_content:
        # It folded into a repeat that is spelled otherwise. The approved spelling holds.
        exact = successor(editor, new, proposal.approved_content, "approved")
        new = correct(editor, new, exact, why)
    return editor.put_proposal(
        replace(proposal, status="applied", applied_at=editor.now, result_memory_id=new.id)
    )


def apply(engine: Engine, proposal_id: str) -> Proposal:
    """Writes exactly the approved text, once. `result_memory_id` names the new memory."""
    return apply_once(engine, proposal_id)[0]


def apply_once(engine: Engine, proposal_id: str, agent_id: str = "") -> tuple[Proposal, bool]:
    """Applies a proposal, and says whether an earlier call had done so."""
    proposal_id = inputs.name(proposal_id, "proposal_id", required=True)

    def work(editor: Editor) -> tuple[Proposal, bool]:
        proposal = _require_fresh(editor, proposal_id)
        if proposal.status == "applied":
            return proposal, True
        if proposal.status != "approved":
            raise ProposalNotApprovedError(f"The proposal is {proposal.status}, not approved.")
        with editor.as_decided(), editor.recording("applied", proposal.memory_id):
            return _apply(editor, proposal), False

    return engine.edit(work, TextEncoder(engine.model()), inputs.name(agent_id, "agent_id"))
