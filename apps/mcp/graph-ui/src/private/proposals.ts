// The rules of `waggle/engine/write/proposals.py` for a copy. Each returns a new copy and a proposal's id.
import { heirs, holds, isDismissed } from "../data/memory";
import { type Caller, Failure, type NewProposal, type Verdict } from "../data/types";
import { type Copy, newId, type StoredProposal } from "./copy";
import { correct } from "./corrections";
import { graphOf } from "./graph";
import { PERSON, proposalOf, requireMemory } from "./views";
import { redact } from "./secrets";

const MOST_CHARS = {
  proposed_content: 20_000,
  reason: 4000,
  approved_content: 1_000_000,
  note: 20_000,
};

const now = () => new Date().toISOString().replace("Z", "+00:00");
const actorOf = (caller: Caller) => (caller === "person" ? PERSON : `${PERSON} agent`);

function stored(text: string, field: keyof typeof MOST_CHARS, required = false): string {
  if ([...text].length > MOST_CHARS[field])
    throw new Failure(
      "validation_failed",
      `${field} has more than ${MOST_CHARS[field]} characters.`,
    );
  if (required && !text.trim())
    throw new Failure("validation_failed", `${field} is empty. Give it some text.`, "empty");
  if (!text.isWellFormed())
    throw new Failure("validation_failed", `${field} is not valid Unicode. Send it as UTF-8.`);
  return redact(text).trim();
}

function saved(
  copy: Copy,
  proposal: StoredProposal,
  actor: string,
  action: string,
  subject_id = proposal.memory_id,
): Copy {
  const known = copy.proposals.some(({ id }) => id === proposal.id);
  return {
    ...copy,
    proposals: known
      ? copy.proposals.map((each) => (each.id === proposal.id ? proposal : each))
      : [proposal, ...copy.proposals],
    activity: [
      { id: newId("a"), at: now(), actor, action, subject_id, other_id: proposal.id },
      ...copy.activity,
    ],
  };
}

export function requireProposal(copy: Copy, id: string): StoredProposal {
  const proposal = copy.proposals.find((each) => each.id === id);
  if (!proposal) throw new Failure("not_found", "No proposal has that id.");
  if (proposalOf(copy, proposal).status === "stale")
    throw new Failure(
      "PROPOSAL_STALE",
      "The memory changed after this was proposed. Propose it anew.",
    );
  return proposal;
}

export function propose(copy: Copy, change: NewProposal, caller: Caller): [Copy, string] {
  const { memory_id } = change;
  const evidence_ids = [...new Set(change.evidence_ids)];
  const target = requireMemory(copy, memory_id);
  const proposed_content = stored(change.proposed_content, "proposed_content", true);
  if (isDismissed(target))
    throw new Failure("wrong_state", "The memory is dismissed. Recall what holds now.");
  if (!holds(target)) {
    const later = heirs(graphOf(copy).byId, memory_id).map(({ id }) => id);
    throw new Failure(
      "wrong_state",
      `The memory is superseded. ${later.length ? `Use ${later.join(", ")}, which replaced it.` : "Recall what holds now."}`,
    );
  }
  if (proposed_content === target.content)
    throw new Failure(
      "validation_failed",
      "proposed_content is what the memory already says. Change it.",
    );
  evidence_ids.forEach((id) => requireMemory(copy, id));
  const repeat = copy.proposals.find(
    (each) =>
      each.status === "pending" &&
      each.memory_id === memory_id &&
      each.proposed_content === proposed_content,
  );
  if (repeat) {
    const supported = (each: StoredProposal) =>
      each === repeat && !each.evidence_ids.length ? { ...each, evidence_ids } : each;
    return [{ ...copy, proposals: copy.proposals.map(supported) }, repeat.id];
  }
  const proposal: StoredProposal = {
    id: newId("c"),
    memory_id,
    proposed_content,
    evidence_ids,
    evidence: [],
    proposed_by: actorOf(caller),
    created_at: now(),
    status: "pending",
    reason: stored(change.reason ?? "", "reason"),
    reviewed_at: null,
    reviewed_by: "",
    review_note: "",
    approved_content: "",
    applied_at: null,
    result_memory_id: "",
  };
  return [saved(copy, proposal, proposal.proposed_by, "proposed"), proposal.id];
}

function withdraw(copy: Copy, proposal: StoredProposal): Copy {
  if (proposal.status === "applied")
    throw new Failure("wrong_state", "The proposal is already applied.", "applied");
  if (proposal.status === "pending") return copy;
  const waiting: StoredProposal = {
    ...proposal,
    status: "pending",
    reason: proposal.proposed_reason ?? proposal.reason,
    approved_content: "",
    review_note: "",
    reviewed_at: null,
    reviewed_by: "",
  };
  return saved(copy, waiting, PERSON, "proposal_withdrawn");
}

/** Makes the waiting proposals stale whose memory has another reason than it had `before`. */
function withOutdated(copy: Copy, before: Copy): Copy {
  const isOutdated = ({ status, memory_id }: StoredProposal) =>
    ["pending", "approved"].includes(status) &&
    requireMemory(copy, memory_id).reason !== requireMemory(before, memory_id).reason;
  const proposals = copy.proposals.map((each): StoredProposal =>
    isOutdated(each) ? { ...each, status: "stale" } : each,
  );
  return { ...copy, proposals };
}

export function review(copy: Copy, id: string, verdict: Verdict): [Copy, string] {
  const proposal = requireProposal(copy, id);
  if (verdict.action === "withdraw") return [withdraw(copy, proposal), id];
  if (proposal.status !== "pending")
    throw new Failure("PROPOSAL_NOT_PENDING", `The proposal is already ${proposal.status}.`);
  const status = verdict.action === "approve" ? "approved" : "rejected";
  const approved_content =
    status === "approved"
      ? stored(verdict.approved_content ?? proposal.proposed_content, "approved_content", true)
      : "";
  const given = status === "approved" ? verdict.approved_reason : null;
  const review_note = stored(verdict.review_note ?? "", "note");
  const reviewed: StoredProposal = {
    ...proposal,
    status,
    approved_content,
    reason: given == null ? proposal.reason : stored(given, "reason"),
    proposed_reason: proposal.reason,
    review_note,
    reviewed_at: now(),
    reviewed_by: PERSON,
  };
  return [saved(copy, reviewed, PERSON, `proposal_${status}`), id];
}

export function apply(copy: Copy, id: string, caller: Caller): [Copy, string] {
  const proposal = requireProposal(copy, id);
  if (proposal.status === "applied") return [copy, id];
  if (proposal.status !== "approved")
    throw new Failure("PROPOSAL_NOT_APPROVED", `The proposal is ${proposal.status}, not approved.`);
  const at = now();
  let [changed, result_memory_id] = correct(copy, proposal.memory_id, proposal, at);
  // It folded into a repeat that is spelled otherwise. The approved spelling holds.
  if (requireMemory(changed, result_memory_id).content !== proposal.approved_content) {
    const spelling = { ...proposal, reason: "", evidence: [] };
    [changed, result_memory_id] = correct(changed, result_memory_id, spelling, at);
  }
  const applied = { ...proposal, status: "applied", applied_at: at, result_memory_id } as const;
  return [
    saved(withOutdated(changed, copy), applied, actorOf(caller), "approved", result_memory_id),
    id,
  ];
}
