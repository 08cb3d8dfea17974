// What follows from a record's fields. `waggle/web/briefing.py` is the server's counterpart.
import { instant } from "./days";
import type { Memory, NodeType, Proposal, Relation, Relationship } from "./types";

/** The name of the project that holds personal memory. */
export const PERSONAL = "(personal)";

export type Section = "goal" | "decisions" | "constraints" | "open_questions" | "current_state";

const SECTIONS: Partial<Record<NodeType, Section>> = {
  goal: "goal",
  constraint: "constraints",
  decision: "decisions",
  preference: "decisions",
  question: "open_questions",
};

export function sectionOf(memory: Memory): Section {
  if (!["goal", "constraint", "question"].includes(memory.node_type)) {
    const words = [
      ...memory.tags.map((tag) => tag.toLowerCase()),
      ...(memory.label.toLowerCase().match(/[a-z]+/g) ?? []),
    ];
    if (words.includes("goal")) return "goal";
    const named = ["constraint", "requirement", "guardrail"].some((word) => words.includes(word));
    if (named || /^(must|never|do not|don't)\b/i.test(memory.content)) return "constraints";
  }
  return SECTIONS[memory.node_type] ?? "current_state";
}

export const holds = ({ status }: Memory) => status === "current" || status === "disputed";

export const isReplaced = ({ status, branch_state }: Memory) =>
  status === "superseded" && !branch_state;

/** It belongs to a branch that is not checked out, or is gone. */
export const isAway = ({ branch_state }: Memory) => branch_state !== "";

export const isDismissed = ({ status }: Memory) => status === "dismissed";

/** Only these may be lines of a brief. */
export const isEstablished = (memory: Memory) => holds(memory) && memory.standing === "established";

export const isNoticed = (memory: Memory) => holds(memory) && memory.standing === "noticed";

export const isPinned = (memory: Memory) => holds(memory) && memory.pinned;

export const isChallenged = (memory: Memory) => memory.challenged_by.length > 0;

/** Capture made it, and no person or reader has vouched for it. */
export const isGuess = ({ origin, pinned, kept }: Memory) =>
  origin === "captured" && !pinned && !kept;

export const heldAt = (memory: Memory, moment: number) =>
  !isDismissed(memory) &&
  instant(memory.valid_from) <= moment &&
  (memory.valid_to ? moment < instant(memory.valid_to) : holds(memory));

export const needsCheck = (memory: Memory) =>
  holds(memory) &&
  (memory.needs_review.length > 0 || memory.anchors.some(({ state }) => state !== "intact"));

const MARKS = {
  superseded: isReplaced,
  dismissed: isDismissed,
  elsewhere: ({ branch_state }: Memory) => ["elsewhere", "unshared"].includes(branch_state),
  dropped: ({ branch_state }: Memory) => branch_state === "dropped",
  unsettled: ({ branch_state }: Memory) => branch_state === "unknown",
  noticed: isNoticed,
  disputed: ({ status }: Memory) => status === "disputed",
  challenged: isChallenged,
  check: needsCheck,
  pinned: isPinned,
};

export type Mark = keyof typeof MARKS;

/** What a reader must know before relying on a memory, the weightiest first. */
export const marksOf = (memory: Memory) =>
  (Object.keys(MARKS) as Mark[]).filter((mark) => MARKS[mark](memory));

export const isOpenConflict = (relation: Relation) =>
  relation.relationship === "contradicts" && !relation.resolved_at;

export const isReplacement = (relation: Relation) =>
  relation.relationship === "updates" && !relation.resolved_at;

export const isOpenChallenge = (relation: Relation) =>
  relation.relationship === "challenges" && !relation.resolved_at;

export type EditableRelation = Relation & { relationship: Relationship };

/** A challenge is settled by keeping or dismissing a side, and a branch's replacement by git. */
export const isEditable = (relation: Relation): relation is EditableRelation =>
  relation.relationship !== "challenges" && !relation.waits_for_branch;

/** What a relation is called: a replacement that waits for its branch is stored as a plain link. */
export const nameOf = (relation: Relation) =>
  relation.waits_for_branch ? "waits_for_branch" : relation.relationship;

/** The ids of the memories that this one challenges. */
export const challengedBy = (relations: Relation[], id: string) =>
  relations
    .filter((each) => isOpenChallenge(each) && each.source_id === id)
    .map(({ target_id }) => target_id);

export const isWaiting = ({ status }: Proposal) => status === "pending" || status === "approved";

export const shorten = (text: string, most: number) =>
  text.length <= most ? text : `${text.slice(0, most - 1).replace(/\p{Surrogate}$/u, "")}…`;

export const folded = (text: string) => text.normalize("NFKC").toLowerCase();

/** The same for two texts that differ only in case, spacing or the full stop. */
export const fingerprint = (text: string) =>
  folded(text)
    .trim()
    .replace(/\s+/g, " ")
    .replace(/(?<![.!。])[.!。]+$/, "");

/** The memories that hold every typed word, even a half-typed one. */
export function containing(memories: Memory[], typed: string): Memory[] {
  const words = folded(typed).split(/\s+/).filter(Boolean);
  if (!words.length) return memories;
  return memories.filter(({ id, content, label, reason, tags, applies_to, branch }) => {
    const text = folded([content, label, reason, ...tags, ...applies_to, branch].join(" "));
    return id === typed.trim() || words.every((word) => text.includes(word));
  });
}

/**
 * What holds in a memory's place: itself, if it still does. Calls that share `seen` pass each
 * memory once between them, which keeps a long chain of replacements cheap.
 */
export function heirs(
  byId: Map<string, Memory>,
  id: string,
  seen = new Set<string>(),
  most = Infinity,
): Memory[] {
  const [waiting, found]: [string[], Memory[]] = [[id], []];
  for (const each of waiting) {
    const memory = byId.get(each);
    if (!memory || seen.has(each)) continue;
    seen.add(each);
    if (holds(memory)) found.push(memory);
    else for (const later of memory.superseded_by) if (waiting.push(later) > most) return found;
  }
  return found;
}
