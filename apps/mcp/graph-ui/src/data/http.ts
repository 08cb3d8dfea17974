// Requests to the server, and the token that they carry.
import { createStore } from "../lib/store";
import { Failure, type Session } from "./types";

const KEY = "waggle.token";

let linkTaken: Promise<void> = Promise.resolve();

/**
 * The printed link's token dies with its server, so it may be kept for other tabs and bookmarks.
 * A team's server prints no link, and a stranger's must not sign anyone in to another tenant.
 */
export function takeTokenFromLink(): boolean {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return false;
  history.replaceState(null, "", location.pathname + location.search);
  linkTaken = serverMode().then(
    (mode) => {
      if (mode !== "local") return;
      localStorage.setItem(KEY, token);
      sessionStorage.removeItem(KEY);
    },
    () => {}, // The request that follows fails too, and says why.
  );
  return true;
}

/** A typed key may last for years, so it stays in this tab only. */
export function signIn(typed: string): void {
  sessionStorage.setItem(KEY, typed.trim().replace(/^.*#token=/, ""));
}

export function signOut(): void {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

const token = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "";

interface Options {
  query?: Record<string, string | boolean>;
  body?: object;
  headers?: Record<string, string>;
}

async function send(method: string, path: string, { query = {}, body, ...more }: Options) {
  const search = new URLSearchParams(
    Object.entries(query).map(([name, value]) => [name, `${value}`]),
  );
  const isFile = body instanceof Blob;
  const headers = {
    Authorization: `Bearer ${encodeURI(token().toWellFormed())}`,
    "Time-Zone": Intl.DateTimeFormat().resolvedOptions().timeZone,
    ...(body && { "Content-Type": isFile ? "application/octet-stream" : "application/json" }),
    ...more.headers,
  };
  const response = await fetch(search.size ? `${path}?${search}` : path, {
    method,
    headers,
    body: isFile ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Failure("unreachable", "The server does not answer. Check that it is running.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  const code = response.status === 401 ? "unauthorized" : (error?.code ?? "error");
  throw new Failure(
    code,
    error?.message ?? `The server answered with status ${response.status}.`,
    error?.problem,
  );
}

let mode: Session["mode"] | undefined;

export async function serverMode(): Promise<Session["mode"]> {
  return (mode ??= (await (await send("GET", "mode", {})).json()) as Session["mode"]);
}

let beginning: Promise<void> | undefined;

/** A fresh copy of the hosted sample, in place of the one that this visitor has. */
export function beginVisit(): Promise<void> {
  beginning ??= send("POST", "visits", {})
    .then(async (response) => localStorage.setItem(KEY, await response.json()))
    .finally(() => (beginning = undefined));
  return beginning;
}

const EXPIRED = "demo_expired";

export const hasExpired = (error: Error | null) =>
  error instanceof Failure && error.code === EXPIRED;

/** The page came with the token of an expired copy of the sample, and got a fresh one. */
export const wasRenewed = createStore(false);

let wasAnswered = false;

export async function request(method: string, path: string, options: Options = {}) {
  await linkTaken;
  const used = token();
  if (!used && (await serverMode()) === "demo") await beginVisit();
  try {
    const response = await send(method, `api/${path}`, options);
    wasAnswered = true;
    return response;
  } catch (error) {
    const refused = error instanceof Failure && error.code === "unauthorized";
    if (!refused || (await serverMode()) !== "demo") throw error;
    if (token() === used) {
      // What is on the screen, and whatever was about to change, belonged to the old copy.
      if (wasAnswered)
        throw new Failure(
          EXPIRED,
          "This copy of the sample has expired. Start a fresh one in the page.",
        );
      await beginVisit();
      wasRenewed.set(true);
    }
    return send(method, `api/${path}`, options);
  }
}

export async function call<T>(method: string, path: string, options?: Options): Promise<T> {
  return (await request(method, path, options)).json();
}
