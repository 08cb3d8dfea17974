import { call, request } from "./http";
import {
  type Added,
  type Erasure,
  Failure,
  type Memory,
  type MemoryChange,
  type NewMemory,
  type NewRelation,
  type Receipt,
  type Relation,
  type Undone,
  type UndoTarget,
  type Workspace,
} from "./types";

export function serverWorkspace(project: string): Workspace {
  const named = { project_id: project };
  // An id comes from an agent, and must stay one segment of the path.
  const proposal = (id: string) =>
    `webmcp/proposals/${encodeURIComponent(id.toWellFormed().replace(/\/|^\.+$/g, "_"))}`;
  return {
    project,
    isPrivate: false,
    snapshot: () => call("GET", "graph", { query: { project } }),
    detail: (id) => call("GET", "graph/nodes", { query: { id } }),
    search: (query, include_superseded) =>
      call("POST", "graph/query", { body: { project, query, include_superseded } }),
    inbox: () => call("GET", "review", { query: { project } }),
    agentsBrief: (asked) => call("GET", "brief", { query: { project, ...asked } }),
    brief: () => call("POST", "webmcp/project-brief", { body: named }),
    recall: (query, limit) =>
      call("POST", "webmcp/recall-memory", { body: { ...named, query, limit } }),
    propose: (change, caller) =>
      call("POST", "webmcp/proposals", {
        query: { by_person: caller === "person" },
        body: { ...change, ...named },
      }),
    review: (id, verdict) => call("POST", `${proposal(id)}/review`, { body: verdict }),
    apply: (id, caller) =>
      call("POST", `${proposal(id)}/apply`, {
        query: { by_person: caller === "person" },
        body: named,
      }),
    download: async (passphrase) =>
      (await request("POST", "graph/export", { body: { project, passphrase } })).blob(),
  };
}

/** Direct changes. A private copy has none: it changes by proposal only. */
export const edits = {
  add: (body: NewMemory) => call<Added>("POST", "graph/nodes", { body }),
  correct: (id: string, body: MemoryChange) =>
    call<Memory>("PATCH", "graph/nodes", { query: { id }, body }),
  erase: (id: string, with_history: boolean) =>
    call<Erasure>("DELETE", "graph/nodes", { query: { id, with_history } }),
  previewErasure: (id: string, with_history: boolean) =>
    call<Erasure>("DELETE", "graph/nodes", { query: { id, with_history, dry_run: true } }),
  undo: ({ id, version = "", keepBoth = false }: UndoTarget) =>
    call<Undone>("POST", "graph/undo", {
      query: { id, expected_version: version, keep_both: keepBoth },
    }),
  confirm: (id: string) => call<Memory>("POST", "graph/confirm", { query: { id } }),
  link: (body: NewRelation) => call<Relation>("POST", "graph/edges", { body }),
  relink: (id: string, body: NewRelation) =>
    call<Relation>("PATCH", "graph/edges", { query: { id }, body }),
  unlink: (id: string) => call<null>("DELETE", "graph/edges", { query: { id } }),
  settle: (id: string, winner: string) =>
    call<Relation>("POST", "graph/resolve", { query: { id }, body: { winner } }),
};

export async function importFile(
  body: Blob,
  passphrase: string,
  mostBytes: number,
  query: { into: string } | { dry_run: true },
) {
  // A browser that is still sending does not show the server's refusal.
  if (body.size > mostBytes)
    throw new Failure(
      "ABHI_TOO_LARGE",
      `This server takes files of up to ${Math.floor(mostBytes / 2 ** 20)} MiB. Use "waggle-mcp import" on its machine.`,
    );
  const headers = { "X-Passphrase": encodeURIComponent(passphrase) };
  return call<Receipt>("POST", "graph/import", { query, body, headers });
}
