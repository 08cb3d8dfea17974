// The rules of `waggle/engine/write/proposals.py` for a copy. Each returns a new copy and a proposal's id.
import {
  challengedBy,
  folded,
  heirs,
  holds,
  isDismissed,
  isOpenConflict,
  shorten,
} from "../data/memory";
import { type Caller, Failure, type Memory, type NewProposal, type Verdict } from "../data/types";
import type { Row } from "./container";
import type { Copy, StoredProposal } from "./copy";
import { graphOf } from "./graph";
import { tellingTerms } from "./keywords";
import { PERSON, proposalOf, requireMemory } from "./reading";
import { redact } from "./secrets";

const now = () => new Date().toISOString().replace("Z", "+00:00");
const newId = (prefix: string) => `${prefix}-${crypto.randomUUID().slice(-12)}`;
const actorOf = (caller: Caller) => (caller === "person" ? PERSON : `${PERSON} agent`);
const fingerprint = (text: string) =>
  folded(text)
    .trim()
    .replace(/\s+/g, " ")
    .replace(/(?<![.!。])[.!。]+$/, "");

function stored(text: string, field: string, required = false): string {
  if (required && !text.trim())
    throw new Failure("validation_failed", `${field} is empty. Give it some text.`);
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
  const { memory_id, evidence_ids = [] } = change;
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
  if (repeat) return [copy, repeat.id];
  const proposal: StoredProposal = {
    id: newId("c"),
    memory_id,
    proposed_content,
    evidence_ids,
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

export function review(copy: Copy, id: string, verdict: Verdict): [Copy, string] {
  const proposal = requireProposal(copy, id);
  if (proposal.status !== "pending")
    throw new Failure("PROPOSAL_NOT_PENDING", `The proposal is already ${proposal.status}.`);
  const status = verdict.action === "approve" ? "approved" : "rejected";
  const approved_content =
    status === "approved"
      ? stored(verdict.approved_content ?? proposal.proposed_content, "approved_content", true)
      : "";
  const review_note = stored(verdict.review_note ?? "", "note");
  const reviewed: StoredProposal = {
    ...proposal,
    status,
    approved_content,
    review_note,
    reviewed_at: now(),
    reviewed_by: PERSON,
  };
  return [saved(copy, reviewed, PERSON, `proposal_${status}`), id];
}

/** The old node with the approved text. A label or reason that may speak of the old wording stays behind. */
function successor(
  row: Row,
  old: Memory,
  { approved_content: content, reason }: StoredProposal,
  id: string,
  at: string,
  pinned: boolean,
): Row {
  const kept = new Set(tellingTerms(content));
  const dropped = new Set(tellingTerms(old.content).filter((term) => !kept.has(term)));
  const label = tellingTerms(old.label).some((term) => dropped.has(term)) ? "" : old.label;
  const { node_type, tags, anchors } = old;
  return {
    ...row,
    id,
    content,
    label: label || shorten(content.replace(/\s+/g, " "), 48),
    created_at: at,
    updated_at: at,
    valid_from: at,
    valid_to: null,
    source_prompt: "",
    source_turn_pair_id: "",
    evidence_records: [],
    metadata: {
      waggle: {
        node_type,
        tags,
        anchors,
        origin: "approved",
        standing: "established",
        pinned,
        unlabelled: !label,
        reason: reason || (dropped.size ? "" : old.reason),
      },
    },
  };
}

export function apply(copy: Copy, id: string, caller: Caller): [Copy, string] {
  const proposal = requireProposal(copy, id);
  if (proposal.status === "applied") return [copy, id];
  if (proposal.status !== "approved")
    throw new Failure("PROPOSAL_NOT_APPROVED", `The proposal is ${proposal.status}, not approved.`);
  const { memories, byId, relations } = graphOf(copy);
  const old = requireMemory(copy, proposal.memory_id);
  const row = copy.nodes.find((each) => each.id === old.id)!;
  const [result, at] = [newId("m"), now()];
  // A true repeat of the approved text gives way to it too, so that it is not said twice.
  const ending = new Set([
    old.id,
    // To put a doubtful change in one's own words is to say that it is one.
    ...challengedBy(relations, old.id),
    ...memories
      .filter(
        (each) =>
          holds(each) && fingerprint(each.content) === fingerprint(proposal.approved_content),
      )
      .map((each) => each.id),
  ]);
  const edge =
    (relationship: string) =>
    (target_id: string): Row => ({
      id: newId("r"),
      tenant_id: row.tenant_id,
      source_id: result,
      target_id,
      relationship,
      weight: 1,
      created_at: at,
      shared_entities: [],
      metadata: {},
    });
  const carried = (id: string) => holds(byId.get(id)!) && !ending.has(id);
  const supports = relations
    .filter((each) => each.relationship === "depends_on" && each.source_id === old.id)
    .map((each) => each.target_id);
  // Rewording one side of a conflict does not say which side is right.
  const rivals = relations
    .filter(isOpenConflict)
    .flatMap(({ source_id, target_id }) =>
      ending.has(source_id) ? target_id : ending.has(target_id) ? source_id : [],
    );
  const pinned = [...ending].some((each) => byId.get(each)!.pinned);
  const changed: Copy = {
    ...copy,
    nodes: [
      ...copy.nodes.map((each) =>
        ending.has(String(each.id)) ? { ...each, valid_to: at, updated_at: at } : each,
      ),
      successor(row, old, proposal, result, at, pinned),
    ],
    edges: [
      ...copy.edges,
      ...[...ending].map(edge("updates")),
      ...supports.filter(carried).map(edge("depends_on")),
      ...[...new Set(rivals)].filter(carried).map(edge("contradicts")),
    ],
  };
  return [
    saved(
      changed,
      { ...proposal, status: "applied", applied_at: at, result_memory_id: result },
      actorOf(caller),
      "approved",
      result,
    ),
    id,
  ];
}
