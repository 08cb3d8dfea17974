// What follows from a file's records about each memory, as the server's import works it out.
import { markDoubts } from "../data/doubts";
import {
  holds,
  isEstablished,
  isOpenConflict,
  isReplaced,
  isReplacement,
  PERSONAL,
} from "../data/memory";
import { type Memory, type Relation, RELATIONSHIPS } from "../data/types";
import { grouped } from "../lib/grouped";
import { breakCycles } from "./cycles";
import { type Contents, invalid } from "./abhi-file";
import {
  type EdgeRecord,
  type EvidenceRecord,
  type NodeRecord,
  readEdges,
  readNodes,
  readTranscripts,
} from "./records";

function relationOf({
  id,
  source_id,
  target_id,
  relationship,
  created_at,
  metadata,
}: EdgeRecord): Relation {
  const { undone, challenge } = metadata.waggle;
  const named = RELATIONSHIPS.find((each) => each === relationship) ?? "relates_to";
  const kind = challenge ? "challenges" : undone ? "updates" : named;
  // The original marks a replacement as resolved when it confirms it. Here that means undone.
  const confirmed = kind === "updates" && !undone && metadata.winner !== target_id;
  const resolved_at =
    (metadata.resolved || undone) && !confirmed ? (metadata.resolved_at ?? created_at) : null;
  const automatic = metadata.origin === "auto-conflict";
  return {
    id,
    source_id,
    target_id,
    relationship: kind,
    created_at,
    why: metadata.reason,
    automatic,
    waits_for_branch: kind === "relates_to" && metadata.waits_for_branch !== undefined,
    resolved_at,
    winner: metadata.winner,
    note: metadata.resolution_note,
    merged: metadata.merged !== undefined,
  };
}

function memoryOf({
  id,
  content,
  created_at,
  valid_to,
  metadata: { waggle: ours, kept, holds_again_after, reworded_as, edition },
  ...node
}: NodeRecord): Memory {
  const ended =
    ours.status === "superseded" || (valid_to !== null && Date.parse(valid_to) <= Date.now());
  // A tab has no checkout, so it stands where the default branch does.
  const away = Boolean(ours.branch) && !ended && ours.status !== "dismissed";
  const valid_from = node.valid_from ?? created_at;
  return {
    id,
    content,
    created_at,
    node_type: ours.node_type ?? node.node_type,
    label: ours.unlabelled ? "" : node.label,
    reason: ours.reason,
    tags: ours.tags ?? node.tags,
    status: ours.status === "dismissed" ? "dismissed" : ended || away ? "superseded" : "current",
    // The server would judge an older capture again, and a tab has no model to do that.
    standing: ours.standing ?? (ours.origin === "captured" ? "noticed" : "established"),
    pinned: ours.pinned,
    kept,
    origin: ours.origin,
    valid_from,
    valid_to: away ? valid_from : valid_to,
    personal: node.project === PERSONAL,
    applies_to: ours.applies_to,
    branch: ours.branch,
    branch_state: away ? "elsewhere" : "",
    on_branches: [],
    anchors: ours.anchors,
    conversations: [
      ...new Set([node.session_id, ...node.evidence_records.map((each) => each.session_id)]),
    ]
      .filter(Boolean)
      .sort(),
    document: (edition !== undefined && ours.anchors[0]?.target) || "",
    supersedes: [],
    superseded_by: [],
    conflicts_with: [],
    needs_review: [],
    holds_again_after,
    challenged_by: [],
    later_words: [],
    reworded_as,
    version: "",
  };
}

const laterOf = (one: string, other: string) => (Date.parse(one) < Date.parse(other) ? other : one);

/** What is only noticed neither disputes nor replaces what is established: it challenges. */
function withinStanding(relation: Relation, [source, target]: readonly [Memory, Memory]): Relation {
  const conflict = isOpenConflict(relation);
  if (conflict && source.standing === "established") [source, target] = [target, source];
  const oversteps = conflict || (isReplacement(relation) && isEstablished(target));
  if (source.standing !== "noticed" || !oversteps) return relation;
  return { ...relation, relationship: "challenges", source_id: source.id, target_id: target.id };
}

function settle(byId: Map<string, Memory>, edges: EdgeRecord[]): Relation[] {
  let relations = edges.map(relationOf);
  const ends = (each: Relation) => [byId.get(each.source_id)!, byId.get(each.target_id)!] as const;
  const replaced = new Set(relations.filter(isReplacement).map((each) => each.target_id));
  // The original ends a conflict's loser without saying what replaces it.
  edges.forEach(({ metadata: { winner } }, at) => {
    const conflict = relations[at]!;
    const loser = ends(conflict).find(({ id }) => id !== winner);
    const decided = conflict.resolved_at && ends(conflict).some(({ id }) => id === winner);
    if (!decided || !loser || !isReplaced(loser) || replaced.has(loser.id)) return;
    relations.push({
      ...conflict,
      id: `${conflict.id}-won`,
      relationship: "updates",
      source_id: winner,
      target_id: loser.id,
      created_at: conflict.resolved_at!,
      resolved_at: null,
    });
  });
  breakCycles(byId, relations);
  relations = relations.map((each) => withinStanding(each, ends(each)));
  for (const relation of relations.filter(isReplacement)) {
    const [later, earlier] = ends(relation);
    if (holds(earlier)) earlier.status = "superseded";
    earlier.valid_to ??= laterOf(relation.created_at, earlier.valid_from);
    earlier.superseded_by.push(later.id);
    later.supersedes.push(earlier.id);
  }
  return relations;
}

function read(copy: Contents) {
  const nodes = new Map(readNodes(copy.nodes).map((node) => [node.id, node]));
  const edges = readEdges(copy.edges);
  if (!nodes.size) throw invalid("The file holds no memories.");
  if (edges.some((edge) => !nodes.has(edge.source_id) || !nodes.has(edge.target_id))) {
    throw invalid("The file has a dangling edge, which names a node that it lacks.");
  }
  const memories = [...nodes.values()].map(memoryOf);
  memories.sort(
    (a, b) => Date.parse(b.valid_from) - Date.parse(a.valid_from) || (a.id < b.id ? -1 : 1),
  );
  const byId = new Map(memories.map((memory) => [memory.id, memory]));
  const relations = settle(byId, edges);
  markDoubts(byId, relations);
  const turns = grouped(
    readTranscripts(copy.transcripts),
    (each) => `${each.turn_index} ${each.session_id}`,
  );
  return { nodes, memories, byId, relations, turns };
}

const graphs = new WeakMap<Contents, ReturnType<typeof read>>();

export function graphOf(copy: Contents) {
  if (!graphs.has(copy)) graphs.set(copy, read(copy));
  return graphs.get(copy)!;
}

/** The messages of one turn of a session. */
export const turnOf = (copy: Contents, session_id: string, turn_index: number) =>
  graphOf(copy).turns.get(`${turn_index} ${session_id}`) ?? [];

/** The message that holds a quote, if the file has it. */
export const sourceOf = (copy: Contents, { session_id, turn_index, source_text }: EvidenceRecord) =>
  turnOf(copy, session_id, turn_index).find((each) => each.transcript_text.includes(source_text));
