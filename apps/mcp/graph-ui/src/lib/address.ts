// The page, the project, the open memory and the filters all live in the address.
import { createStore, useStore } from "./store";

export const PAGES = [
  "context",
  "memories",
  "proposals",
  "activity",
  "graph",
  "files",
  "agent",
] as const;
export type Page = (typeof PAGES)[number];

type Parameter =
  "project" | "memory" | "q" | "type" | "status" | "at" | "focus" | "depth" | "hide" | "show";
export type Address = { page: Page } & Partial<Record<Parameter, string>>;

function read(): Address {
  const page = PAGES.find((each) => location.pathname.endsWith(`/${each}`)) ?? "context";
  return { ...Object.fromEntries(new URLSearchParams(location.search)), page };
}

export const address = createStore(read());
export const useAddress = () => useStore(address);
addEventListener("popstate", () => address.set(read()));

export function href({ page, ...parameters }: Address): string {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return query.size ? `${page}?${query}` : page;
}

/** Another page of the open project. */
export const pageAddress = (page: Page): Address => ({ page, project: address.get().project });

let pendingWrite: ReturnType<typeof setTimeout> | undefined;

export function go(to: Address): void {
  clearTimeout(pendingWrite);
  history.replaceState(null, "", href(address.get()));
  if (href(to) !== href(address.get())) history.pushState(null, "", href(to));
  address.set(to);
}

/** For typing and sliding: no history entry, and few writes, since browsers limit their rate. */
export function adjust(change: Partial<Address>): void {
  address.set({ ...address.get(), ...change });
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(() => history.replaceState(null, "", href(address.get())), 200);
}

export const openMemory = (memory?: string) => go({ ...address.get(), memory });
