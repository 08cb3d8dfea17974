// Writes an approved text into a copy's records, as `correct` in the Python engine does.
import {
  challengedBy,
  fingerprint,
  folded,
  holds,
  isNoticed,
  isOpenChallenge,
  isOpenConflict,
  shorten,
} from "../data/memory";
import type { Memory } from "../data/types";
import { type Row, rowOf } from "./abhi-file";
import { type Copy, evidenceOf, newId, oursOf, type StoredProposal, withOurs } from "./copy";
import { graphOf } from "./graph";
import { tellingTerms } from "./keywords";

const NEGATION =
  /\b(?:no|not|never|nobody|none|without|cannot|(?:do|does|can|won|is|are|should)n?['’]?t)\b|ない|しません|禁止|なし|不可|不要/;

/** A label stays only if it cannot speak of the old wording. */
function fittingLabel(copy: Copy, old: Memory, content: string): string {
  const dropped = new Set(tellingTerms(old.content));
  tellingTerms(content).forEach((term) => dropped.delete(term));
  const outdated =
    tellingTerms(old.label).some((term) => dropped.has(term)) ||
    NEGATION.test(folded(content)) !== NEGATION.test(folded(old.content)) ||
    graphOf(copy).nodes.get(old.id)!.evidence_records.length > 0;
  return outdated ? "" : old.label;
}

/** The old row's type, tags, anchors and scope, with none of its history. */
const successor = (row: Row, content: string, at: string): Row => ({
  ...row,
  id: newId("m"),
  content,
  created_at: at,
  valid_from: at,
  valid_to: null,
  source_prompt: "",
  source_turn_pair_id: "",
  evidence_records: [],
  metadata: {
    waggle: {
      ...oursOf(row),
      status: "current",
      valid_from: at,
      valid_to: null,
      evidence: [],
      proposals: [],
    },
  },
});

/** Returns the changed copy, and the id of the memory that holds in place of `oldId`. */
export function correct(
  copy: Copy,
  oldId: string,
  { approved_content: content, reason, evidence = [], reviewed_by }: StoredProposal,
  at: string,
): [Copy, string] {
  const { memories, byId, relations } = graphOf(copy);
  const old = byId.get(oldId)!;
  const rowWith = (id: string) => copy.nodes.find((each) => each.id === id)!;
  const saysIt = (memory: Memory) => fingerprint(memory.content) === fingerprint(content);
  // A memory that already says it takes the old one's place, so that it is not said twice.
  const repeat = saysIt(old)
    ? undefined
    : memories.find(
        (each) => holds(each) && saysIt(each) && `${each.applies_to}` === `${old.applies_to}`,
      );
  const base = repeat ? rowWith(repeat.id) : successor(rowWith(oldId), content, at);
  const id = String(base.id);
  // To put a doubtful change in one's own words is to say that it is one.
  const ending = new Set([oldId, ...challengedBy(relations, oldId)].filter((each) => each !== id));

  const label = repeat?.label || fittingLabel(copy, old, content);
  const reasons = [repeat?.reason ?? "", reason || (saysIt(old) ? old.reason : "")];
  const anchors = [base, rowWith(oldId)].flatMap((row) => (oursOf(row).anchors ?? []) as Row[]);
  const quoted = evidence.map(({ session_id, role, quote, said_at }) => ({
    session_id,
    source_role: role,
    source_text: quote,
    observed_at: said_at,
  }));
  const answered = repeat &&
    isNoticed(repeat) && { holds_again_after: undefined, passed_over: undefined };
  const written = withOurs(
    {
      ...base,
      label: label || shorten(content.replace(/\s+/g, " "), 48),
      updated_at: at,
      evidence_records: [base.evidence_records || [], quoted].flat(),
      metadata: { ...rowOf(base.metadata), ...answered },
    },
    {
      node_type: old.node_type,
      origin: "approved",
      standing: "established",
      pinned: repeat?.pinned || [...ending].some((each) => byId.get(each)!.pinned),
      unlabelled: !label,
      reason: reasons[0]!.includes(reasons[1]!) ? reasons[0] : reasons.filter(Boolean).join("; "),
      tags: [...new Set([...(repeat?.tags ?? []), ...old.tags])],
      anchors: [...new Map(anchors.map((each) => [each.target, each])).values()],
      evidence: [repeat ? evidenceOf(copy, base) : [], evidence].flat(),
    },
  );

  const supportsOf = (source: string) =>
    relations
      .filter((each) => each.relationship === "depends_on" && each.source_id === source)
      .map((each) => each.target_id);
  const edges = (relationship: string, targets: string[], known: string[], metadata = {}) =>
    [...new Set(targets)]
      .filter((target) => target !== id && holds(byId.get(target)!) && !known.includes(target))
      .map((target_id) => ({
        id: newId("r"),
        tenant_id: base.tenant_id,
        source_id: id,
        target_id,
        relationship,
        weight: 1,
        created_at: at,
        shared_entities: [],
        metadata,
      }));
  // Rewording one side of a conflict does not say which side is right.
  const rivals = [...ending].flatMap((each) => byId.get(each)!.conflicts_with);
  const settled = new Map(
    relations
      .filter((each) => isOpenChallenge(each) || isOpenConflict(each))
      .filter(
        (each) =>
          ending.has(each.source_id) ||
          ending.has(each.target_id) ||
          (isOpenChallenge(each) && each.source_id === id),
      )
      .map((each) => [each.id, each]),
  );
  const closed = (row: Row): Row => {
    const doubt = settled.get(String(row.id));
    if (!doubt) return row;
    const metadata = { ...rowOf(row.metadata), resolved: true, resolved_at: at };
    if (isOpenConflict(doubt)) return { ...row, metadata };
    const { source_id, target_id } = doubt;
    return withOurs(
      { ...row, source_id, target_id, relationship: "relates_to", metadata },
      { challenge: true },
    );
  };
  const changed = {
    ...copy,
    nodes: copy.nodes
      .filter((row) => row.id !== id)
      .map((row) => (ending.has(String(row.id)) ? { ...row, valid_to: at, updated_at: at } : row))
      .concat(written),
    edges: [
      ...copy.edges.map(closed),
      ...edges("updates", [...ending], [], { reason: `Approved by ${reviewed_by}.` }),
      ...edges("depends_on", supportsOf(oldId), [...ending, ...supportsOf(id)]),
      ...edges("contradicts", rivals, [...ending, ...(repeat?.conflicts_with ?? [])]),
    ],
  };
  return [changed, id];
}
