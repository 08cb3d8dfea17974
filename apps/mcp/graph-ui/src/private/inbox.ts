// What waits in a copy, by the rule of `waggle/engine/read/inbox.py`. A tab cannot ask git, and
// knows no other project, so it has no questions about branches or promotions.
import {
  isEstablished,
  isNoticed,
  isOpenChallenge,
  isOpenConflict,
  needsCheck,
} from "../data/memory";
import type { Relation, Waiting } from "../data/types";
import { byWorth } from "./brief-order";
import type { Copy } from "./copy";
import { graphOf } from "./graph";
import { proposalOf } from "./views";

const about = (kind: Waiting["kind"], id: string, more: Partial<Waiting> = {}): Waiting => ({
  ...{ kind, id, memory_id: id, earlier_id: "", proposal: null, excerpts: [], projects: [] },
  ...more,
});

const pair = (kind: Waiting["kind"], { id, source_id, target_id }: Relation) =>
  about(kind, id, { memory_id: source_id, earlier_id: target_id });

export function inboxOf(copy: Copy): Waiting[] {
  const { memories, byId, relations, nodes } = graphOf(copy);
  const places = new Map(byWorth(copy).map(({ id }, place) => [id, place]));
  const placeOf = ({ target_id }: Relation) => places.get(target_id) ?? places.size;
  const doubts = relations.toSorted((a, b) => placeOf(a) - placeOf(b));
  const weighty = [
    ...doubts
      .filter((each) => isOpenChallenge(each) && isEstablished(byId.get(each.target_id)!))
      .map((each) => pair("challenge", each)),
    ...doubts.filter(isOpenConflict).map((each) => pair("conflict", each)),
    ...copy.proposals
      .map((each) => proposalOf(copy, each))
      // One that is approved stays, since its card is where it is applied.
      .filter(({ status }) => status === "pending" || status === "approved")
      .reverse()
      .map((proposal) =>
        about("proposal", proposal.proposal_id, { memory_id: proposal.target.memory_id, proposal }),
      ),
  ];
  const asked = new Set(weighty.flatMap(({ memory_id, earlier_id }) => [memory_id, earlier_id]));
  const rest = memories.filter(({ id }) => !asked.has(id));
  const marksOf = (id: string) => nodes.get(id)!.metadata;
  return [
    ...weighty,
    ...rest
      .filter((each) => isEstablished(each) && needsCheck(each))
      .map(({ id }) => about("flagged", id)),
    ...rest
      .filter((each) => isNoticed(each) && !marksOf(each.id).passed_over)
      .sort((a, b) => marksOf(b.id).lasting_chance - marksOf(a.id).lasting_chance)
      .map(({ id }) => about("noticed", id)),
  ];
}
