// The page, the project, the open memory and the filters all live in the address.
// A private copy's stay in the tab, since a reload sends the address and the history outlives it.
import { savedCopy } from "../private/tab";
import { createStore, useStore } from "./store";
import { tabRecord } from "./tab-storage";

export const PAGES = [
  "context",
  "inbox",
  "memories",
  "proposals",
  "activity",
  "graph",
  "files",
  "agent",
] as const;
export type Page = (typeof PAGES)[number];

type Parameter =
  | ("project" | "memory" | "q" | "type" | "status" | "kind" | "origin" | "scope" | "conversation")
  | ("branch" | "folder" | "client")
  | ("at" | "focus" | "depth" | "hide" | "show");
export type Address = { page: Page } & Partial<Record<Parameter, string>>;

/** More than a browser keeps in a tab's history. */
const ENTRIES_KEPT = 100;

/** By the key that a history entry has as its state. */
const privateAddresses = tabRecord<Address>("private-addresses");

function read(): Address {
  const kept = savedCopy.get() && privateAddresses.get()[history.state];
  if (kept) return kept;
  const page = PAGES.find((each) => location.pathname.endsWith(`/${each}`)) ?? "context";
  return { ...Object.fromEntries(new URLSearchParams(location.search)), page };
}

export const address = createStore(read());
export const useAddress = () => useStore(address);
addEventListener("popstate", () => address.set(read()));

export function href({ page, ...all }: Address): string {
  const parameters = savedCopy.get() ? { project: all.project ?? "" } : all;
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return query.size ? `${page}?${query}` : page;
}

/** Another page of the open project. */
export const pageAddress = (page: Page): Address => ({ page, project: address.get().project });

function write(to: Address, how: "pushState" | "replaceState"): void {
  if (!savedCopy.get()) return history[how](null, "", href(to));
  const key: string = (how === "replaceState" && history.state) || crypto.randomUUID();
  const latest = Object.entries(privateAddresses.get()).slice(-ENTRIES_KEPT);
  privateAddresses.set({ ...Object.fromEntries(latest), [key]: to });
  history[how](key, "", href(to));
}

const spelled = (to: Address) =>
  JSON.stringify(
    Object.entries(to)
      .filter(([, value]) => value)
      .sort(),
  );

let pendingWrite: ReturnType<typeof setTimeout> | undefined;

/** Call it as a private copy goes, before anything is drawn or asked of the server. */
export function forgetPrivateAddresses(): void {
  clearTimeout(pendingWrite);
  privateAddresses.set({});
  address.set(pageAddress(address.get().page));
}

export function go(to: Address): void {
  clearTimeout(pendingWrite);
  write(address.get(), "replaceState");
  if (spelled(to) !== spelled(address.get())) write(to, "pushState");
  address.set(to);
}

/** For typing and sliding: no history entry, and few writes, since browsers limit their rate. */
export function adjust(change: Partial<Address>): void {
  address.set({ ...address.get(), ...change });
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(() => write(address.get(), "replaceState"), 200);
}

export const openMemory = (memory?: string) => go({ ...address.get(), memory });
