// The private copy of this tab. It lives in sessionStorage, and nothing here uses the network.
import { shorten } from "../data/memory";
import { type Caller, Failure, type Workspace } from "../data/types";
import { createStore } from "../lib/store";
import { agentsBriefOf } from "./agents-brief";
import { type Copy, fileOf, openCopy } from "./copy";
import { graphOf } from "./graph";
import { inboxOf } from "./inbox";
import { search } from "./keywords";
import * as proposals from "./proposals";
import { briefOf, detailOf, listed, proposalOf, recalled, requireMemory } from "./views";
import { redact } from "./secrets";

const KEY = "waggle.private-copy.1";
const NAME_CHARS = 512;
const SEARCH_RESULTS = 30;

function restore(): Copy | null {
  try {
    const copy = JSON.parse(sessionStorage.getItem(KEY) ?? "null") as Copy | null;
    if (copy) graphOf(copy);
    return copy;
  } catch {
    sessionStorage.removeItem(KEY);
    return null;
  }
}

export const savedCopy = createStore(restore());

/** Storage comes first, so that a change is either kept or not made. */
function save(copy: Copy): void {
  graphOf(copy);
  try {
    sessionStorage.setItem(KEY, JSON.stringify(copy));
  } catch {
    throw new Failure(
      "SESSION_STORAGE_FULL",
      "This tab's storage is full, so nothing was changed. Use a new tab or a smaller file.",
    );
  }
  savedCopy.set(copy);
}

export function eraseCopy(): void {
  sessionStorage.removeItem(KEY);
  savedCopy.set(null);
}

export async function loadCopy(
  bytes: Uint8Array,
  fileName: string,
  project: string,
  caller: Caller,
) {
  const copy = await openCopy(bytes, fileName, project, caller);
  save(copy);
  const names = [copy.manifest.project, copy.nodes[0]?.project];
  const named = names.find((each): each is string => typeof each === "string" && each !== "");
  return {
    status: "loaded_for_browser_session",
    project_id: project,
    original_project: shorten(named ?? "", NAME_CHARS),
    file_name: fileName,
    node_count: copy.nodes.length,
    edge_count: copy.edges.length,
    privacy:
      "The copy stays in this tab's sessionStorage, unencrypted, and is never uploaded. Whatever a tool returns reaches the AI service.",
    brief: briefOf(copy),
  };
}

function current(): Copy {
  const copy = savedCopy.get();
  if (!copy)
    throw new Failure(
      "SESSION_ABHI_NOT_LOADED",
      "This tab has no private copy. Load an .abhi file first.",
    );
  return copy;
}

function commit([copy, id]: [Copy, string]) {
  if (copy !== current()) save(copy);
  return proposalOf(copy, proposals.requireProposal(copy, id));
}

export const privateWorkspace: Workspace = {
  isPrivate: true,
  get project() {
    return savedCopy.get()?.project ?? "";
  },
  async snapshot() {
    const copy = current();
    const { memories, relations } = graphOf(copy);
    return {
      project: copy.project,
      revision: "",
      memories: memories.map(listed),
      overruled: [],
      relations,
      omitted: 0,
      proposals: copy.proposals.map((each) => proposalOf(copy, each)),
      activity: copy.activity,
      activity_is_cut: false,
    };
  },
  detail: async (id) => detailOf(current(), id),
  search: async (query, withHistory) =>
    search(graphOf(current()).byId, query, withHistory).slice(0, SEARCH_RESULTS).map(listed),
  inbox: async () => inboxOf(current()),
  agentsBrief: async () => agentsBriefOf(current()),
  brief: async () => briefOf(current()),
  async recall(query, limit) {
    const found = search(graphOf(current()).byId, query, false);
    const memories = found.slice(0, limit).map((memory) => recalled(memory));
    return {
      query: redact(query),
      project_id: current().project,
      memories,
      omitted: found.length - memories.length,
    };
  },
  propose: async (change, caller) => commit(proposals.propose(current(), change, caller)),
  review: async (id, verdict) => commit(proposals.review(current(), id, verdict)),
  async apply(id, caller) {
    const already_applied = proposals.requireProposal(current(), id).status === "applied";
    const proposal = commit(proposals.apply(current(), id, caller));
    const written = requireMemory(current(), proposal.result_memory_id ?? "");
    return {
      proposal_id: id,
      status: proposal.status,
      authoritative_memory: recalled(written, Infinity),
      already_applied,
      proposal,
    };
  },
  download: () => fileOf(current()),
};
