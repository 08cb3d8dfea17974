// A copy in the shapes that the server sends. `tests/web/engine_cases.json` holds both to one result.
import {
  holds,
  isEstablished,
  isNoticed,
  isWaiting,
  needsCheck,
  type Section,
  sectionOf,
  shorten,
} from "../data/memory";
import {
  type Brief,
  type Detail,
  Failure,
  type Memory,
  type Proposal,
  type Recalled,
} from "../data/types";
import type { Copy, StoredProposal } from "./copy";
import { excerptsOf } from "./excerpts";
import { graphOf } from "./graph";
import { byWorth } from "./brief-order";

export const PERSON = "workspace";
const SECTION_ITEMS = 6;
const RECENT_CHANGES = 5;
const LISTED_CHARS = 2000;

export function requireMemory(copy: Copy, id: string): Memory {
  const memory = graphOf(copy).byId.get(id);
  if (!memory) throw new Failure("not_found", "No memory has that id. Recall it to get its id.");
  return memory;
}

export const listed = (memory: Memory): Memory => ({
  ...memory,
  content: shorten(memory.content, LISTED_CHARS),
  reason: shorten(memory.reason, LISTED_CHARS),
});

export function recalled(memory: Memory, most = LISTED_CHARS): Recalled {
  return {
    memory_id: memory.id,
    type: memory.node_type,
    content: shorten(memory.content, most),
    reason: shorten(memory.reason, most),
    status: memory.status,
    standing: memory.standing,
    pinned: memory.pinned,
    personal: memory.personal,
    applies_to: memory.applies_to,
    branch: memory.branch,
    created_at: memory.created_at,
    updated_at: memory.valid_from,
    source: memory.origin,
    supersedes: memory.supersedes,
    conflicts_with: memory.conflicts_with,
    challenged_by: memory.challenged_by,
    later_words: memory.later_words,
    check_this: needsCheck(memory),
  };
}

export function briefOf(copy: Copy): Brief {
  const latestFirst = graphOf(copy).memories;
  const established = byWorth(copy);
  const shown = new Set<string>();
  const take = (memories: Memory[], most: number) =>
    memories.slice(0, most).map((memory) => {
      shown.add(memory.id);
      return recalled(memory);
    });
  const section = (name: Section) =>
    take(
      established.filter((memory) => sectionOf(memory) === name),
      SECTION_ITEMS,
    );
  const goals = section("goal");
  return {
    project: { id: copy.project, name: copy.project },
    goal: goals.map(({ content }) => content).join("\n"),
    goals,
    current_state: section("current_state"),
    decisions: section("decisions"),
    constraints: section("constraints"),
    open_questions: section("open_questions"),
    recent_changes: take(
      latestFirst.filter((memory) => isEstablished(memory) && memory.supersedes.length),
      RECENT_CHANGES,
    ),
    supporting_memory_ids: [...shown].sort(),
    omitted: latestFirst.filter(isEstablished).length - shown.size,
    noticed: latestFirst.filter(isNoticed).length,
    generated_at: new Date().toISOString(),
  };
}

export function proposalOf(copy: Copy, stored: StoredProposal): Proposal {
  const target = requireMemory(copy, stored.memory_id);
  const proposal: Proposal = {
    proposal_id: stored.id,
    status: stored.status,
    project_id: copy.project,
    target: {
      memory_id: target.id,
      current_content: target.content,
      current_reason: target.reason,
      version: target.created_at,
    },
    proposed_content: stored.proposed_content,
    reason: stored.reason,
    evidence_ids: stored.evidence_ids,
    proposed_by: {
      type: stored.proposed_by === PERSON ? "human" : "agent",
      id: stored.proposed_by,
    },
    created_at: stored.created_at,
    reviewed_at: stored.reviewed_at,
    reviewed_by: stored.reviewed_by || null,
    review_note: stored.review_note || null,
    approved_content: stored.approved_content || null,
    applied_at: stored.applied_at,
    result_memory_id: stored.result_memory_id || null,
  };
  return isWaiting(proposal) && !holds(target) ? { ...proposal, status: "stale" } : proposal;
}

export function detailOf(copy: Copy, id: string): Detail {
  const { byId } = graphOf(copy);
  const memory = requireMemory(copy, id);
  const chain = new Set([memory]);
  for (const each of chain)
    [...each.supersedes, ...each.superseded_by].forEach((other) => chain.add(byId.get(other)!));
  const versions = [...chain].sort((a, b) => Date.parse(a.valid_from) - Date.parse(b.valid_from));
  // A copy changes by proposal only, so nothing is kept in it.
  const keeping_replaces: string[] = [];
  return {
    memory,
    versions: versions.map(listed),
    excerpts: excerptsOf(copy, id),
    passages: [],
    keeping_replaces,
    changes: [],
  };
}
