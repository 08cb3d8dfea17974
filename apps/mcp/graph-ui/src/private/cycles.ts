// The rule of `waggle/engine/transfer/cycles.py`, for a file that never reaches the server.
import { isReplacement } from "../data/memory";
import type { Memory, Relation } from "../data/types";
import { grouped } from "../lib/grouped";

type End = "source_id" | "target_id";

/** What is left when relations whose `to` end leads nowhere are taken away, again and again. */
function leadingToACycle(relations: Relation[], from: End, to: End): Relation[] {
  const leaving = grouped(relations, (each) => each[from]);
  const arriving = grouped(relations, (each) => each[to]);
  const ways = new Map([...leaving].map(([id, own]) => [id, own.length]));
  const deadEnds = new Set([...arriving.keys()].filter((id) => !ways.has(id)));
  for (const id of deadEnds) {
    for (const { [from]: before } of arriving.get(id) ?? []) {
      ways.set(before, ways.get(before)! - 1);
      if (!ways.get(before)) deadEnds.add(before);
    }
  }
  return relations.filter((each) => !deadEnds.has(each[to]));
}

/** Of a cycle, the memory that last replaced another holds. Its own replacement is undone. */
export function breakCycles(byId: Map<string, Memory>, relations: Relation[]): void {
  const before = leadingToACycle(relations.filter(isReplacement), "source_id", "target_id");
  const within = leadingToACycle(before, "target_id", "source_id").sort(
    (a, b) => Date.parse(a.created_at) - Date.parse(b.created_at),
  );
  const chosen = new Map(within.map((each, place) => [each.source_id, place]));
  for (const each of within) {
    const place = chosen.get(each.target_id)!;
    if (place >= chosen.get(each.source_id)!) each.resolved_at = within[place]!.created_at;
  }
  const replaced = new Set(relations.filter(isReplacement).map((each) => each.target_id));
  for (const [id, place] of chosen) {
    const memory = byId.get(id)!;
    const endedBefore = Date.parse(memory.valid_to ?? "") <= Date.parse(within[place]!.created_at);
    if (endedBefore && !replaced.has(id))
      Object.assign(memory, { status: "current", valid_to: null });
  }
}
