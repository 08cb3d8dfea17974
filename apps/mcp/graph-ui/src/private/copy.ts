// A file's records as a tab holds them, and what follows from them about each memory.
import { heirs, holds, isOpenConflict, isReplacement } from "../data/memory";
import { type Activity, Failure, type Memory, type Relation, RELATIONSHIPS } from "../data/types";
import { type Contents, invalid, pack, type Row, rowOf, unpack } from "./container";
import {
  type EdgeRecord,
  type NodeRecord,
  type ProposalRecord,
  readEdges,
  readNodes,
  readTranscripts,
} from "./records";
import { redact } from "./secrets";

export type StoredProposal = ProposalRecord & { memory_id: string };

/** Plain JSON, and never changed in place. */
export interface Copy extends Contents {
  project: string;
  fileName: string;
  proposals: StoredProposal[];
  activity: Activity[];
}

/** The row with more in `metadata.waggle`, where the format keeps what is particular to us. */
function withOurs(row: Row, more: Row): Row {
  const metadata = rowOf(row.metadata);
  return { ...row, metadata: { ...metadata, waggle: { ...rowOf(metadata.waggle), ...more } } };
}

function relationOf({
  id,
  source_id,
  target_id,
  relationship,
  created_at,
  metadata,
}: EdgeRecord): Relation {
  const { undone } = metadata.waggle;
  const kind = undone
    ? "updates"
    : (RELATIONSHIPS.find((each) => each === relationship) ?? "relates_to");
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
    resolved_at,
  };
}

function memoryOf({
  id,
  content,
  created_at,
  valid_to,
  metadata: { waggle: ours },
  ...node
}: NodeRecord): Memory {
  const ended =
    ours.status === "superseded" || (valid_to !== null && Date.parse(valid_to) <= Date.now());
  return {
    id,
    content,
    created_at,
    node_type: ours.node_type ?? node.node_type,
    label: ours.unlabelled ? "" : node.label,
    reason: ours.reason,
    tags: ours.tags ?? node.tags,
    status: ended ? "superseded" : "current",
    origin: ours.origin,
    valid_from: node.valid_from ?? created_at,
    valid_to,
    anchors: ours.anchors,
    supersedes: [],
    superseded_by: [],
    conflicts_with: [],
    needs_review: [],
  };
}

function settle(byId: Map<string, Memory>, edges: EdgeRecord[]): Relation[] {
  const relations = edges.map(relationOf);
  const ends = (each: Relation) => [byId.get(each.source_id)!, byId.get(each.target_id)!] as const;
  const replace = (relation: Relation) => {
    const [later, earlier] = ends(relation);
    earlier.status = "superseded";
    earlier.valid_to ??= relation.created_at;
    earlier.superseded_by.push(later.id);
    later.supersedes.push(earlier.id);
  };
  relations.filter(isReplacement).forEach(replace);
  // The original ends a conflict's loser without saying what replaces it.
  edges.forEach(({ metadata: { winner } }, at) => {
    const conflict = relations[at]!;
    const loser = ends(conflict).find(({ id }) => id !== winner);
    const decided = conflict.resolved_at && ends(conflict).some(({ id }) => id === winner);
    if (!decided || !loser || holds(loser) || loser.superseded_by.length) return;
    const implied: Relation = {
      ...conflict,
      id: `${conflict.id}-won`,
      relationship: "updates",
      source_id: winner,
      target_id: loser.id,
      resolved_at: null,
    };
    relations.push(implied);
    replace(implied);
  });
  for (const conflict of relations.filter(isOpenConflict)) {
    const [one, other] = ends(conflict);
    const over = [one, other].find((end) => !holds(end));
    if (over) conflict.resolved_at = over.valid_to ?? over.valid_from;
    else {
      one.status = other.status = "disputed";
      one.conflicts_with.push(other.id);
      other.conflicts_with.push(one.id);
    }
  }
  const supports = relations.filter(({ relationship }) => relationship === "depends_on").map(ends);
  const depends = new Set(supports.map(([memory, support]) => `${memory.id}\n${support.id}`));
  for (const [memory, support] of supports.filter(
    ([memory, support]) => holds(memory) && !holds(support),
  )) {
    const looked = heirs(byId, support.id).some(
      (heir) => heir === memory || depends.has(`${memory.id}\n${heir.id}`),
    );
    if (!looked) memory.needs_review.push(support.id);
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
  return {
    nodes,
    memories,
    byId,
    relations: settle(byId, edges),
    transcripts: readTranscripts(copy.transcripts),
  };
}

const graphs = new WeakMap<Contents, ReturnType<typeof read>>();

export function graphOf(copy: Contents) {
  if (!graphs.has(copy)) graphs.set(copy, read(copy));
  return graphs.get(copy)!;
}

const PROSE = new Set([
  "content",
  "label",
  "reason",
  "quote",
  "source_prompt",
  "source_text",
  "transcript_text",
  "proposed_content",
  "approved_content",
  "review_note",
  "resolution_note",
]);

/** A tab cannot use vectors, and they would fill its storage. */
function screened(key: string, value: unknown): unknown {
  if (key === "embedding_b64") return "";
  if (typeof value !== "string") return value;
  return PROSE.has(key) ? redact(value.toWellFormed()) : value.toWellFormed();
}

export async function openCopy(
  bytes: Uint8Array,
  fileName: string,
  project: string,
): Promise<Copy> {
  if (!/\.abhi$/i.test(fileName))
    throw new Failure(
      "INVALID_ABHI",
      "The file's name must end in .abhi. Choose an exported file.",
    );
  const contents = await unpack(bytes, screened);
  const proposals = [...graphOf(contents).nodes.values()].flatMap(({ id, metadata }) =>
    metadata.waggle.proposals.map((each): StoredProposal => {
      // A file cannot approve anything for the person at this tab.
      const unapproved = {
        status: "pending",
        approved_content: "",
        reviewed_by: "",
        reviewed_at: null,
      } as const;
      return { ...each, ...(each.status === "approved" && unapproved), memory_id: id };
    }),
  );
  proposals.sort((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
  return { ...contents, project, fileName, proposals, activity: [] };
}

function quotesOf(copy: Copy, id: string): Row[] {
  const { nodes, transcripts } = graphOf(copy);
  const { evidence_records, created_at } = nodes.get(id)!;
  return evidence_records.map(
    ({ session_id, turn_index, source_text: quote, source_role: role, observed_at }) => {
      const said = transcripts.find(
        (each) =>
          each.session_id === session_id &&
          each.turn_index === turn_index &&
          each.transcript_text.includes(quote),
      );
      // Offsets count code points.
      const start = said
        ? [...said.transcript_text.slice(0, said.transcript_text.indexOf(quote))].length
        : 0;
      const span = said && { message_id: said.id, start, end: start + [...quote].length };
      return {
        session_id: session_id || "default",
        quote,
        role,
        said_at: observed_at ?? created_at,
        ...span,
      };
    },
  );
}

export function fileOf(copy: Copy): Promise<Blob> {
  const nodes = copy.nodes.map((row) => {
    const own = copy.proposals.filter(({ memory_id }) => memory_id === row.id);
    if (!own.length) return row;
    // Our part of a node, once it is there, is where a reader looks for the evidence.
    const evidence = rowOf(rowOf(row.metadata).waggle).evidence ?? quotesOf(copy, String(row.id));
    return withOurs(row, {
      evidence,
      proposals: own.map((each) => ({ ...each, memory_id: undefined })),
    });
  });
  return pack({ ...copy, nodes });
}
