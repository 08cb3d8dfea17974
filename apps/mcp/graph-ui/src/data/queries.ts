import { QueryClient, queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { createContext, use, useEffect, useRef } from "react";
import { toast, toastFailure } from "../components/toasts";
import { address } from "../lib/address";
import { privateWorkspace, savedCopy } from "../private/tab";
import { call } from "./http";
import { serverWorkspace } from "./server";
import type { Memory, Session, Snapshot, Workspace } from "./types";

const POLL_MS = 2000;

export const client = new QueryClient({
  defaultOptions: {
    // Loopback and a private copy both work while the machine is offline.
    queries: { retry: false, networkMode: "always", staleTime: POLL_MS },
    mutations: { networkMode: "always" },
  },
});

export const sessionQuery = queryOptions({
  queryKey: ["session"],
  queryFn: () => call<Session>("GET", "session"),
});

export const refresh = () =>
  client.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== "revision" });

export const keyOf = (workspace: Workspace) => [
  "workspace",
  workspace.isPrivate,
  workspace.project,
];

/** What the tab shows now, for callers outside React. */
export async function openWorkspace(): Promise<Workspace> {
  if (savedCopy.get()) return privateWorkspace;
  return serverWorkspace(
    address.get().project || (await client.ensureQueryData(sessionQuery)).default_project,
  );
}

export interface OpenProject extends Snapshot {
  workspace: Workspace;
  byId: Map<string, Memory>;
  /** May add, correct and delete directly. */
  canEdit: boolean;
  canReview: boolean;
}

export const ProjectContext = createContext<OpenProject | null>(null);

export function useProject(): OpenProject {
  const project = use(ProjectContext);
  if (!project) throw new Error("No project is open.");
  return project;
}

export function useDetail(id: string) {
  const { workspace } = useProject();
  return useQuery({
    queryKey: [...keyOf(workspace), "detail", id],
    queryFn: () => workspace.detail(id),
  });
}

/** Refetches whenever anyone writes to the project. Returns why it cannot, if it cannot. */
export function useLiveUpdates({ project, isPrivate }: Workspace): Error | null {
  const { data, error } = useQuery({
    queryKey: ["revision", project],
    queryFn: () => call<string>("GET", "revision", { query: { project } }),
    refetchInterval: POLL_MS,
    enabled: !isPrivate,
  });
  const seen = useRef(data);
  useEffect(() => {
    if (seen.current !== undefined && seen.current !== data) void refresh();
    seen.current = data;
  }, [data]);
  return isPrivate ? null : error;
}

interface Outcome<Result> {
  done?: string;
  then?: (result: Result) => void;
  /** The form shows the failure itself. */
  inline?: boolean;
}

export function useChange<Input = void, Result = unknown>(
  change: (input: Input) => Promise<Result>,
  { done, then, inline }: Outcome<Result> = {},
) {
  return useMutation({
    mutationFn: change,
    onSuccess: (result) => {
      if (done) toast({ text: done });
      then?.(result);
    },
    onError: inline ? undefined : toastFailure,
    onSettled: refresh,
  });
}
