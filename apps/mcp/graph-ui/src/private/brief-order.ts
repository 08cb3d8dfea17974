// The order of a copy's brief, by the rule of `waggle/engine/read/brief.py`.
import { isEstablished, isGuess, isNoticed } from "../data/memory";
import type { Memory } from "../data/types";
import { grouped } from "../lib/grouped";
import type { Contents } from "./abhi-file";
import { graphOf } from "./graph";
import type { EvidenceRecord } from "./records";

const [PINNED, APPROVED, KEPT, NOT_A_GUESS] = [100, 10, 2, 1];

/** Grows with a person's say-so, and with how often it was said. */
function worth(memory: Memory, said: EvidenceRecord[]): number {
  const conversations = new Set(said.map(({ session_id }) => session_id));
  const messages = new Set(said.map((each) => `${each.turn_index} ${each.session_id}`));
  return (
    PINNED * Number(memory.pinned) +
    APPROVED * Number(memory.origin === "approved") +
    KEPT * Number(memory.kept) +
    NOT_A_GUESS * Number(!isGuess(memory)) +
    Math.log2(conversations.size || 1) +
    Math.log2(messages.size || 1) / 4
  );
}

/** The established memories that hold in the whole project, the best first. Recency only breaks ties. */
export function byWorth(copy: Contents): Memory[] {
  const { memories, byId, nodes, relations } = graphOf(copy);
  const saidOf = (id: string) =>
    nodes.get(id)!.evidence_records.filter(({ source_role }) => source_role === "user");
  const repeats = grouped(
    relations.filter(
      ({ relationship, automatic, source_id }) =>
        relationship === "similar_to" && automatic && isNoticed(byId.get(source_id)!),
    ),
    ({ target_id }) => target_id,
  );
  return memories
    .filter((memory) => isEstablished(memory) && !memory.applies_to.length)
    .map((memory) => {
      const own = saidOf(memory.id);
      const repeated = (repeats.get(memory.id) ?? []).flatMap(({ source_id }) => saidOf(source_id));
      const lastSaid = own.reduce(
        (last, { observed_at }) => Math.max(last, Date.parse(observed_at ?? memory.created_at)),
        Date.parse(memory.valid_from),
      );
      return { memory, worth: worth(memory, [...own, ...repeated]), lastSaid };
    })
    .sort((a, b) => b.worth - a.worth || b.lastSaid - a.lastSaid)
    .map(({ memory }) => memory);
}
