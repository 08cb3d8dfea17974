// Which part of the stored graph is drawn, and how each memory stands on the chosen date.
import { heldAt, holds, needsCheck } from "../../data/memory";
import type { Memory, Relation } from "../../data/types";

export interface Graph {
  memories: Memory[];
  relations: Relation[];
}

export interface SceneNode {
  memory: Memory;
  state: "current" | "disputed" | "check" | "superseded";
}

export interface Scene {
  nodes: SceneNode[];
  relations: Relation[];
}

function among(relations: Relation[], ids: Set<string>): Relation[] {
  return relations.filter((each) => ids.has(each.source_id) && ids.has(each.target_id));
}

export function neighbourhood(
  { memories, relations }: Graph,
  centre: string,
  depth: number,
): Graph {
  const reached = new Set([centre]);
  for (let step = 0; step < depth; step++) {
    const touching = relations.filter(
      (each) => reached.has(each.source_id) || reached.has(each.target_id),
    );
    for (const { source_id, target_id } of touching) reached.add(source_id).add(target_id);
  }
  return {
    memories: memories.filter(({ id }) => reached.has(id)),
    relations: among(relations, reached),
  };
}

function stateOf(memory: Memory, moment: number | null): SceneNode["state"] {
  if (moment !== null) return heldAt(memory, moment) ? "current" : "superseded";
  return holds(memory) && memory.status !== "disputed" && needsCheck(memory)
    ? "check"
    : memory.status;
}

/** `hidden` names types, relationships and "superseded". A `moment` of null is now. */
export function sceneOf(
  { memories, relations }: Graph,
  hidden: string[],
  moment: number | null,
): Scene {
  const nodes = memories
    .filter((memory) => moment === null || Date.parse(memory.valid_from) <= moment)
    .map((memory) => ({ memory, state: stateOf(memory, moment) }))
    .filter(({ memory, state }) => !hidden.includes(memory.node_type) && !hidden.includes(state));
  const stood = ({ resolved_at }: Relation) =>
    !resolved_at || (moment !== null && moment < Date.parse(resolved_at));
  const drawn = relations.filter((each) => stood(each) && !hidden.includes(each.relationship));
  return { nodes, relations: among(drawn, new Set(nodes.map(({ memory }) => memory.id))) };
}
