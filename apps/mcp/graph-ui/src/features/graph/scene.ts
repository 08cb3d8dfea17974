// Which part of a graph is drawn.
import { holds, isDismissed, type Mark, marksOf } from "../../data/memory";
import type { Graph } from "../../data/past";
import type { Memory, Relation } from "../../data/types";
import type { Address } from "../../lib/address";
import { STATUSES } from "./symbols";

export interface SceneNode {
  memory: Memory;
  held: boolean;
  marks: Mark[];
}

export interface Scene {
  nodes: SceneNode[];
  relations: Relation[];
}

export interface Filter {
  /** Types, statuses and kinds of relation. */
  hidden: string[];
  /** The one status that is shown, if there is one. */
  only: string;
}

export function filterOf({ hide = "", show, status = "" }: Partial<Address>): Filter {
  const only = Object.hasOwn(STATUSES, status) ? status : "";
  const hidden = [...hide.split(","), show === "dismissed" ? "" : "dismissed"];
  return { only, hidden: hidden.filter((name) => name && name !== only) };
}

/** The least change to the address that lets a memory through its filter. */
export function unhiding(memory: Memory, { hide = "", show, status }: Address): Partial<Address> {
  const names: string[] = [memory.node_type, ...marksOf(memory)];
  return {
    hide: hide
      .split(",")
      .filter((name) => !names.includes(name))
      .join(","),
    show: isDismissed(memory) ? "dismissed" : show,
    status: names.find((name) => name === status),
  };
}

/** Those memories, and the relations that stand between them. */
export function part({ memories, relations }: Graph, keep: (memory: Memory) => boolean): Graph {
  const kept = memories.filter(keep);
  const ids = new Set(kept.map(({ id }) => id));
  return {
    memories: kept,
    relations: relations.filter(
      (each) => !each.resolved_at && ids.has(each.source_id) && ids.has(each.target_id),
    ),
  };
}

export function neighbourhood(graph: Graph, centre: string, depth: number): Graph {
  const reached = new Set([centre]);
  for (let step = 0; step < depth; step++) {
    const touching = graph.relations.filter(
      (each) => reached.has(each.source_id) || reached.has(each.target_id),
    );
    for (const { source_id, target_id } of touching) reached.add(source_id).add(target_id);
  }
  return part(graph, ({ id }) => reached.has(id));
}

export function sceneOf(graph: Graph, { hidden, only }: Filter): Scene {
  const { memories, relations } = part(graph, (memory) => {
    const names: string[] = [memory.node_type, ...marksOf(memory)];
    return (!only || names.includes(only)) && !names.some((name) => hidden.includes(name));
  });
  return {
    nodes: memories.map((memory) => ({ memory, held: holds(memory), marks: marksOf(memory) })),
    relations: relations.filter((each) => !hidden.includes(each.relationship)),
  };
}
