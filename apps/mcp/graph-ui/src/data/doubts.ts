// The doubts that follow from relations, for memories that no server has worked them out for.
import { heirs, holds, isOpenChallenge, isOpenConflict, shorten } from "./memory";
import type { Memory, Relation } from "./types";

// A memory whose support was replaced more often than this is flagged without looking further.
const REPLACEMENTS_FOLLOWED = 200;
const CHALLENGES_QUOTED = 2;
const LATER_CHARS = 200;

/** Marks the sides of conflicts and challenges. One with a side that has ended is over. */
function markRivals(byId: Map<string, Memory>, relations: Relation[]): void {
  const ends = (each: Relation) => [byId.get(each.source_id)!, byId.get(each.target_id)!] as const;
  for (const doubt of relations.filter((each) => isOpenConflict(each) || isOpenChallenge(each))) {
    const over = ends(doubt).find((end) => !holds(end));
    if (over) doubt.resolved_at = over.valid_to ?? over.valid_from;
  }
  for (const [one, other] of relations.filter(isOpenConflict).map(ends)) {
    one.status = other.status = "disputed";
    one.conflicts_with.push(other.id);
    other.conflicts_with.push(one.id);
  }
  const latestFirst = relations
    .filter(isOpenChallenge)
    .sort((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
  for (const [later, earlier] of latestFirst.map(ends)) {
    if (earlier.challenged_by.push(later.id) <= CHALLENGES_QUOTED)
      earlier.later_words.push(shorten(later.content, LATER_CHARS));
  }
}

/** Depending on the replacement too shows that someone has looked. */
function flagForReview(byId: Map<string, Memory>, relations: Relation[]): void {
  const links = relations.filter(({ relationship }) => relationship === "depends_on");
  const depends = new Set(links.map((each) => `${each.source_id}\n${each.target_id}`));
  for (const { source_id, target_id } of links) {
    const [memory, support] = [byId.get(source_id)!, byId.get(target_id)!];
    // A guess that gave way to a better wording has handed its dependents over.
    if (!holds(memory) || holds(support) || support.reworded_as) continue;
    const looked = heirs(byId, target_id, new Set(), REPLACEMENTS_FOLLOWED).some(
      (heir) => heir === memory || depends.has(`${source_id}\n${heir.id}`),
    );
    if (!looked) memory.needs_review.push(target_id);
  }
  for (const memory of byId.values())
    if (holds(memory) && memory.holds_again_after)
      memory.needs_review.push(memory.holds_again_after);
}

/** Fills in the disputes, challenges and flags of memories that have none yet. */
export function markDoubts(byId: Map<string, Memory>, relations: Relation[]): void {
  markRivals(byId, relations);
  flagForReview(byId, relations);
}
