// The fields of a file's records that a tab reads. The others travel along untouched.
import { NODE_TYPES } from "../data/types";
import { z } from "../lib/zod";
import { invalid, type Row } from "./abhi-file";

/** Null and the empty text both mean absent. */
const or = <Shape extends z.ZodType>(shape: Shape, absent: z.output<Shape>) =>
  z
    .preprocess((value) => (value === null || value === "" ? undefined : value), shape.optional())
    .transform((value) => value ?? absent);

const id = z.string().min(1);
const text = or(z.string(), "");
const flag = or(z.boolean(), false);
/** Another program may use the same key of a node's metadata for anything. */
const otherId = z.string().catch("");
const list = <Shape extends z.ZodType>(shape: Shape) => or(z.array(shape), []);
const time = z
  .string()
  .transform((given) =>
    /\d:\d\d(:\d\d(\.\d+)?)?$/.test(given) && !/[+-]\d\d:\d\d$/.test(given) ? `${given}Z` : given,
  )
  .refine(
    (given) => /^\d{4}-/.test(given) && !Number.isNaN(Date.parse(given)),
    "Expected an ISO 8601 time",
  );
const maybeTime = or(time.nullable(), null);
const role = z.enum(["user", "assistant", "system", "tool"]).catch("system");
const part = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((value) => value ?? {}, z.object(shape));

const proposalRecord = z.object({
  id,
  proposed_content: id,
  proposed_by: text,
  created_at: time,
  status: or(z.enum(["pending", "approved", "rejected", "applied", "stale"]), "pending"),
  reason: text,
  evidence_ids: list(z.string()),
  evidence: list(z.looseObject({ session_id: text, quote: text, role, said_at: time })),
  reviewed_at: maybeTime,
  reviewed_by: text,
  review_note: text,
  approved_content: text,
  applied_at: maybeTime,
  result_memory_id: text,
});

const nodeRecord = z.object({
  id,
  label: text,
  content: id,
  node_type: z.enum(NODE_TYPES),
  created_at: time,
  project: text,
  session_id: text,
  tags: list(z.string()),
  valid_from: maybeTime,
  valid_to: maybeTime,
  evidence_records: list(
    z.object({
      session_id: text,
      turn_index: or(z.number(), 0),
      source_role: role,
      source_text: text,
      observed_at: maybeTime,
    }),
  ),
  metadata: part({
    kept: z.coerce.boolean().catch(false),
    passed_over: z.coerce.boolean().catch(false),
    lasting_chance: z.number().catch(0),
    holds_again_after: otherId,
    reworded_as: otherId,
    edition: z.unknown().optional(),
    waggle: part({
      node_type: or(z.enum(NODE_TYPES).nullable(), null),
      status: text,
      origin: or(z.enum(["captured", "stated", "distilled", "approved", "imported"]), "imported"),
      standing: or(z.enum(["established", "noticed"]).nullable(), null),
      pinned: flag,
      reason: text,
      unlabelled: flag,
      applies_to: list(z.string()),
      branch: text,
      tags: or(z.array(z.string()).nullable(), null),
      anchors: list(
        z.object({ target: id, state: or(z.enum(["intact", "changed", "missing"]), "intact") }),
      ),
      proposals: list(proposalRecord),
    }),
  }),
});

const edgeRecord = z.object({
  id,
  source_id: id,
  target_id: id,
  relationship: id,
  created_at: time,
  metadata: part({
    reason: text,
    origin: text,
    resolved: flag,
    resolved_at: maybeTime,
    winner: text,
    resolution_note: otherId,
    merged: z.unknown().optional(),
    waits_for_branch: z.unknown().optional(),
    waggle: part({ undone: flag, challenge: flag }),
  }),
});

const transcriptRecord = z.object({
  id,
  observed_at: time,
  transcript_text: text,
  session_id: text,
  turn_index: or(z.number(), 0),
  role,
  metadata: part({ waggle: part({ speaker: text }) }),
});

export type NodeRecord = z.output<typeof nodeRecord>;
export type EvidenceRecord = NodeRecord["evidence_records"][number];
export type EdgeRecord = z.output<typeof edgeRecord>;
export type TranscriptRecord = z.output<typeof transcriptRecord>;
export type ProposalRecord = z.output<typeof proposalRecord>;

function reader<Shape extends z.ZodType<{ id: string }>>(kind: string, shape: Shape) {
  return (rows: Row[]): z.output<Shape>[] => {
    const ids = new Set<string>();
    return rows.map((row, at) => {
      const { data, error } = shape.safeParse(row);
      const problem = error?.issues[0];
      if (!data)
        throw invalid(
          `Record ${at + 1} of ${kind}.jsonl has a bad ${problem?.path.join(".")}: ${problem?.message}.`,
        );
      if (ids.has(data.id)) throw invalid(`Two of the file's ${kind} have the same id.`);
      ids.add(data.id);
      return data;
    });
  };
}

export const readNodes = reader("nodes", nodeRecord);
export const readEdges = reader("edges", edgeRecord);
export const readTranscripts = reader("transcripts", transcriptRecord);
