// Which part of the stored graph is drawn, and how each memory stands on the chosen date.
import { instant } from "../../data/days";
import { heldAt, holds, isAway, isDismissed, type Mark, marksOf } from "../../data/memory";
import type { Memory, Relation } from "../../data/types";

export interface Graph {
  memories: Memory[];
  relations: Relation[];
}

export interface SceneNode {
  memory: Memory;
  held: boolean;
  marks: Mark[];
}

export interface Scene {
  nodes: SceneNode[];
  relations: Relation[];
}

function among(relations: Relation[], ids: Set<string>): Relation[] {
  return relations.filter((each) => ids.has(each.source_id) && ids.has(each.target_id));
}

export function withoutDismissed(graph: Graph): Graph {
  const memories = graph.memories.filter((memory) => !isDismissed(memory));
  return { memories, relations: among(graph.relations, new Set(memories.map(({ id }) => id))) };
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

/** Pins and doubts have no date, so the past is drawn without them. */
function nodeOf(memory: Memory, moment: number | null): SceneNode {
  if (moment === null || isDismissed(memory) || isAway(memory))
    return { memory, held: holds(memory), marks: marksOf(memory) };
  if (!heldAt(memory, moment)) return { memory, held: false, marks: ["superseded"] };
  return { memory, held: true, marks: memory.standing === "noticed" ? ["noticed"] : [] };
}

/** `hidden` names types, kinds of relation and marks. A `moment` of null is now. */
export function sceneOf(
  { memories, relations }: Graph,
  hidden: string[],
  moment: number | null,
): Scene {
  const nodes = memories
    .filter((memory) => moment === null || instant(memory.valid_from) <= moment)
    .map((memory) => nodeOf(memory, moment))
    .filter(
      ({ memory, marks }) => ![memory.node_type, ...marks].some((name) => hidden.includes(name)),
    );
  const stood = ({ resolved_at }: Relation) =>
    !resolved_at || (moment !== null && moment < Date.parse(resolved_at));
  const drawn = relations.filter((each) => stood(each) && !hidden.includes(each.relationship));
  return { nodes, relations: among(drawn, new Set(nodes.map(({ memory }) => memory.id))) };
}
