// The Context page of a copy: the brief that a browser agent gets from this tab.
import { holds, isAway, isEstablished, isNoticed } from "../data/memory";
import type { AgentsBrief, Memory, Recalled } from "../data/types";
import { byWorth } from "./brief-order";
import type { Copy } from "./copy";
import { graphOf } from "./graph";
import { briefOf, listed } from "./views";

type LeftOut = AgentsBrief["left_out"][number];

export function agentsBriefOf(copy: Copy): AgentsBrief {
  const { memories, byId } = graphOf(copy);
  const brief = briefOf(copy);
  const section = (name: AgentsBrief["sections"][number]["name"], lines: Recalled[]) => ({
    name,
    memories: lines.map(({ memory_id }) => listed(byId.get(memory_id)!)),
  });
  const sections = [
    section("goals", brief.goals),
    section("constraints", brief.constraints),
    section("decisions", brief.decisions),
    section("open_questions", brief.open_questions),
    section("facts", brief.current_state),
  ];
  const shown = new Set(sections.flatMap((each) => each.memories.map(({ id }) => id)));
  const causes: [LeftOut["cause"], Memory[]][] = [
    ["no_room", byWorth(copy).filter(({ id }) => !shown.has(id))],
    ["other_folder", memories.filter((each) => isEstablished(each) && each.applies_to.length)],
    ["other_branch", memories.filter((each) => isAway(each) && !holds(each))],
    ["noticed", memories.filter(isNoticed)],
  ];
  return {
    text: "",
    tokens: 0,
    budget: 0,
    sections,
    conflicts: [],
    has_handoff: false,
    left_out: causes
      .map(([cause, some]) => ({ cause, ids: some.map(({ id }) => id) }))
      .filter(({ ids }) => ids.length),
  };
}
