import type { components } from "./schema";

type Shapes = components["schemas"];

export type Activity = Shapes["Activity"];
export type AgentsBrief = Shapes["AgentsBrief"];
export type Added = Shapes["Added"];
export type Applied = Shapes["Applied"];
export type Brief = Shapes["Brief"];
export type Change = Shapes["Change"];
export type Detail = Shapes["Detail"];
export type Erasure = Shapes["Erasure"];
export type Memory = Shapes["Memory"];
export type MemoryChange = Shapes["MemoryChange"];
export type NewMemory = Shapes["NewMemory"];
export type NewProposal = Omit<Shapes["NewProposal"], "project_id">;
export type NewRelation = Shapes["NewRelation"];
export type Places = Shapes["Places"];
export type Proposal = Shapes["Proposal"];
export type Recall = Shapes["Recall"];
export type Recalled = Shapes["Recalled"];
export type Receipt = Shapes["Receipt"];
export type Relation = Shapes["Relation"];
export type Session = Shapes["Session"];
export type Snapshot = Shapes["Snapshot"];
export type Step = Shapes["Step"];
export type Tended = Shapes["Tended"];
export type Turn = Shapes["Turn"];
export type Undone = Shapes["Undone"];
export type Verdict = Shapes["Verdict"];
export type Waiting = Shapes["Waiting"];

export type NodeType = Memory["node_type"];
export type Relationship = NewRelation["relationship"];
export type RelationKind = Relation["relationship"];
export type Caller = "person" | "agent";

/** A memory, relation or proposal whose latest change is to be taken back. */
export interface UndoTarget {
  id: string;
  /** The version of the memory that the page shows. */
  version?: string;
  keepBoth?: boolean;
}

export const NODE_TYPES = [
  "decision",
  "constraint",
  "preference",
  "goal",
  "question",
  "fact",
  "note",
  "entity",
  "concept",
] as const satisfies NodeType[];

/** What a person may make. */
export const RELATIONSHIPS = [
  "updates",
  "contradicts",
  "depends_on",
  "part_of",
  "derived_from",
  "relates_to",
  "similar_to",
] as const satisfies Relationship[];

export const RELATION_KINDS = [...RELATIONSHIPS, "challenges"] as const satisfies RelationKind[];

/** One project's memory, on the server or in this tab. Pages and tools use nothing else to read. */
export interface Workspace {
  readonly project: string;
  readonly isPrivate: boolean;
  snapshot(): Promise<Snapshot>;
  detail(id: string): Promise<Detail>;
  search(query: string, withHistory: boolean): Promise<Memory[]>;
  inbox(): Promise<Waiting[]>;
  agentsBrief(asked: Record<"in_folder" | "on_branch" | "client", string>): Promise<AgentsBrief>;
  brief(): Promise<Brief>;
  recall(query: string, limit: number): Promise<Recall>;
  propose(proposal: NewProposal, caller: Caller): Promise<Proposal>;
  review(id: string, verdict: Verdict): Promise<Proposal>;
  apply(id: string, caller: Caller): Promise<Applied>;
  download(passphrase: string): Promise<Blob>;
}

/** `message` names the cause and the mend. */
export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
    /** Which of the code's causes it is, where the page has words for it. */
    readonly problem = "",
  ) {
    super(message);
  }
}
