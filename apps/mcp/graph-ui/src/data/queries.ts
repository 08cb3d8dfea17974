import {
  type Query,
  QueryClient,
  queryOptions,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { createContext, use, useEffect } from "react";
import { closeFailure, toast, toastFailure } from "../components/toasts";
import { t } from "../i18n";
import { address, openMemory } from "../lib/address";
import { privateWorkspace, savedCopy } from "../private/tab";
import { call } from "./http";
import { holds } from "./memory";
import { edits, serverWorkspace } from "./server";
import {
  Failure,
  type Memory,
  type Session,
  type Snapshot,
  type UndoTarget,
  type Workspace,
} from "./types";

const POLL_MS = 2000;
// Each change that the page follows counts against the rate limit of a team's key.
const TEAM_POLL_MS = 5000;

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

export const refresh = (cancelRefetch = true) =>
  client.invalidateQueries(
    { predicate: ({ queryKey }) => queryKey[0] !== "revision" },
    { cancelRefetch },
  );

/** A key that has ended, or one that may not read. Either way another is needed. */
export const needsKey = (error: Error | null) =>
  error instanceof Failure && ["unauthorized", "insufficient_scope"].includes(error.code);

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

interface OpenProject extends Snapshot {
  workspace: Workspace;
  /** A private copy has none. */
  session?: Session;
  byId: Map<string, Memory>;
  /** May add, correct and delete directly. */
  canEdit: boolean;
  canReview: boolean;
  /** Set where the project is shown as of a past date. */
  moment?: number;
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

/** A read that got no answer is tried again once the server answers. */
const wasCutOff = ({ queryKey, state: { error } }: Query) =>
  queryKey[0] !== "revision" && error instanceof Failure && error.code === "unreachable";

/** Refetches whenever anyone writes to the project. Returns why it cannot, if it cannot. */
export function useLiveUpdates(workspace: Workspace, session?: Session): Error | null {
  const { project, isPrivate } = workspace;
  const { error } = useQuery({
    queryKey: ["revision", project],
    queryFn: async () => {
      const revision = await call<string>("GET", "revision", { query: { project } });
      const shown = client.getQueryData<Snapshot>(keyOf(workspace));
      // A slow fetch is left to finish, or steady writes would keep starting it over.
      if (shown && shown.revision !== revision) void refresh(false);
      else void client.invalidateQueries({ predicate: wasCutOff }, { cancelRefetch: false });
      return revision;
    },
    refetchInterval: session?.mode === "team" ? TEAM_POLL_MS : POLL_MS,
    enabled: !isPrivate,
  });
  const signedOut = needsKey(error);
  useEffect(() => {
    if (signedOut) void client.invalidateQueries(sessionQuery);
  }, [signedOut]);
  return isPrivate ? null : error;
}

/** Takes a change back, and says which. The panel moves on to a memory that holds again. */
async function undoChange(target: UndoTarget): Promise<void> {
  const { action, memory, others } = await edits.undo(target);
  toast({ text: action ? t("undo.done", { change: t(`change.${action}`) }) : t("undo.nothing") });
  const reached = [memory, ...others];
  const open = reached.find(({ id }) => id === address.get().memory);
  const holding = reached.find((each) => holds(each));
  if (open && holding && !holds(open)) openMemory(holding.id);
}

export const useUndo = () => useChange(undoChange);

const undoButton = (target: UndoTarget) => ({
  label: t("do.undo"),
  run: () =>
    void undoChange(target)
      .catch(toastFailure)
      .finally(() => refresh()),
});

interface Outcome<Result> {
  done?: string;
  /** Offers to undo the change, beside `done`. */
  undo?: (result: Result) => UndoTarget | undefined;
  then?: (result: Result) => void;
  /** The form shows the failure itself. */
  inline?: boolean;
}

export function useChange<Input = void, Result = unknown>(
  change: (input: Input) => Promise<Result>,
  { done, undo, then, inline }: Outcome<Result> = {},
) {
  return useMutation({
    mutationFn: change,
    onMutate: closeFailure,
    onSuccess: (result) => {
      const target = undo?.(result);
      if (done) toast({ text: done, action: target && undoButton(target) });
      then?.(result);
    },
    onError: inline ? undefined : toastFailure,
    onSettled: () => refresh(),
  });
}
