// A project as it stood at a past moment, worked out from today's records.
import { instant } from "./days";
import { markDoubts } from "./doubts";
import { grouped } from "../lib/grouped";
import { heldAt, isAway, isDismissed, isReplacement } from "./memory";
import type { Change, Detail, Memory, Relation } from "./types";

export interface Graph {
  memories: Memory[];
  relations: Relation[];
}

const isAfter = (time: string, moment: number) => Date.parse(time) > moment;

/** What the later changes overwrote. Of two values for a field, the earlier one wins. */
function overwritten(later: Change[] = []): Partial<Memory> {
  const values = Object.assign({}, ...later.toReversed().map(({ before }) => before));
  // Only the names of anchors are logged, and a move between branches is git's to judge.
  delete values.anchors;
  delete values.branch;
  return values;
}

function memoryAt(memory: Memory, moment: number, later?: Change[]): Memory {
  const undated = isDismissed(memory) || isAway(memory);
  const held = heldAt(memory, moment);
  return {
    ...memory,
    ...overwritten(later),
    ...(!undated && { status: held ? "current" : "superseded" }),
    valid_to: held && !undated ? null : memory.valid_to,
    // What became of a file is known only for today.
    anchors: memory.anchors.map(({ target }) => ({ target, state: "intact" })),
    supersedes: [],
    superseded_by: [],
    conflicts_with: [],
    needs_review: [],
    holds_again_after: "",
    challenged_by: [],
    later_words: [],
    on_branches: [],
  };
}

function stood(relation: Relation, source: Memory, target: Memory, moment: number): boolean {
  // A replacement dates from the end of what it replaced, and one that was undone never counted.
  if (relation.relationship === "updates")
    return isReplacement(relation) && target.status !== "current";
  if (relation.resolved_at && !isAfter(relation.resolved_at, moment)) return false;
  // What came with a memory shares its date, which may be earlier than the day it was stored.
  const stored = Math.max(Date.parse(source.created_at), Date.parse(target.created_at));
  return !isAfter(relation.created_at, Math.max(moment, stored));
}

/** `changes` are the project's changes in place, the oldest first. */
export function graphAt(graph: Graph, changes: Change[], moment: number) {
  const later = grouped(
    changes.filter(({ at }) => isAfter(at, moment)),
    ({ memory_id }) => memory_id,
  );
  const memories = graph.memories
    .filter(({ valid_from }) => instant(valid_from) <= moment)
    .map((memory) => memoryAt(memory, moment, later.get(memory.id)));
  const byId = new Map(memories.map((memory) => [memory.id, memory]));
  const relations = graph.relations.flatMap((relation): Relation | [] => {
    const [source, target] = [byId.get(relation.source_id), byId.get(relation.target_id)];
    if (!source || !target || !stood(relation, source, target, moment)) return [];
    if (isReplacement(relation)) {
      source.supersedes.push(target.id);
      target.superseded_by.push(source.id);
    }
    return { ...relation, resolved_at: null };
  });
  markDoubts(byId, relations);
  return { memories, relations, byId };
}

/** A memory's panel at that moment, or null if it came later. `byId` is from `graphAt`. */
export function detailAt(detail: Detail, byId: Map<string, Memory>, moment: number): Detail | null {
  const { id, content, reason, valid_from } = detail.memory;
  if (instant(valid_from) > moment) return null;
  const later = detail.changes.filter((each) => each.memory_id === id && isAfter(each.at, moment));
  // A listed memory has its texts cut short.
  const then = byId.get(id) ?? memoryAt(detail.memory, moment);
  return {
    ...detail,
    memory: { ...then, content, reason, ...overwritten(later) },
    versions: detail.versions.flatMap((version) => byId.get(version.id) ?? []),
    excerpts: detail.excerpts
      .map((turns) => turns.filter(({ timestamp }) => !isAfter(timestamp, moment)))
      .filter((turns) => turns.some(({ pieces }) => pieces.some(({ cited }) => cited))),
    keeping_replaces: [],
    changes: detail.changes.filter(({ at }) => !isAfter(at, moment)),
  };
}
