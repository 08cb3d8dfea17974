// A file's records as a tab holds them: opening a file, and saving it again.
import { type Activity, type Caller, Failure } from "../data/types";
import { grouped } from "../lib/grouped";
import { type Contents, pack, type Row, rowOf, unpack } from "./abhi-file";
import { graphOf, sourceOf } from "./graph";
import type { ProposalRecord } from "./records";
import { screened } from "./screening";

export type StoredProposal = ProposalRecord & {
  memory_id: string;
  /** The reason that it came with, while a verdict in this tab has put another in its place. */
  proposed_reason?: string;
};

/** Plain JSON, and never changed in place. */
export interface Copy extends Contents {
  project: string;
  fileName: string;
  proposals: StoredProposal[];
  activity: Activity[];
}

/** The row with more in `metadata.waggle`, where the format keeps what is particular to us. */
export function withOurs(row: Row, more: Row): Row {
  return { ...row, metadata: { ...rowOf(row.metadata), waggle: { ...oursOf(row), ...more } } };
}

export const newId = (prefix: string) => `${prefix}-${crypto.randomUUID().slice(-12)}`;

export const oursOf = (row: Row) => rowOf(rowOf(row.metadata).waggle);

/** Where an agent brings the file, no person vouches for what it calls approved. */
const unvouched = (row: Row) =>
  oursOf(row).origin === "approved" ? withOurs(row, { origin: "imported" }) : row;

export async function openCopy(
  bytes: Uint8Array,
  fileName: string,
  project: string,
  caller: Caller,
): Promise<Copy> {
  if (!/\.abhi$/i.test(fileName))
    throw new Failure(
      "INVALID_ABHI",
      "The file's name must end in .abhi. Choose an exported file.",
    );
  const read = await unpack(bytes, screened);
  const contents = caller === "agent" ? { ...read, nodes: read.nodes.map(unvouched) } : read;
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

/** Our part of a node, once it is there, is where a reader looks for the evidence. */
export function evidenceOf(copy: Copy, row: Row): unknown {
  if (oursOf(row).evidence) return oursOf(row).evidence;
  const { evidence_records, created_at } = graphOf(copy).nodes.get(String(row.id))!;
  return evidence_records.map((record) => {
    const { session_id, source_text: quote, source_role: role, observed_at } = record;
    const said = sourceOf(copy, record);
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
  });
}

export function fileOf(copy: Copy): Promise<Blob> {
  const byMemory = grouped(copy.proposals, ({ memory_id }) => memory_id);
  const nodes = copy.nodes.map((row) => {
    const proposals = byMemory
      .get(String(row.id))
      ?.map((each) => ({ ...each, memory_id: undefined, proposed_reason: undefined }));
    return proposals ? withOurs(row, { evidence: evidenceOf(copy, row), proposals }) : row;
  });
  return pack({ ...copy, nodes });
}
