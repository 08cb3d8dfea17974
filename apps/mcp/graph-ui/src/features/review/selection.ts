// Which rows of a list are selected, and which one the keys act on.
import { useState } from "react";

export interface Cursor {
  key?: string;
  /** The list as it was when the cursor came here. */
  among: string[];
}

/** The cursor's row or, if that has gone, the next one that is left. */
export function rowOf({ key, among }: Cursor, keys: string[]): string | undefined {
  const [left, at] = [new Set(keys), key ? among.indexOf(key) : -1];
  const nearestFirst = at < 0 ? [] : [...among.slice(at), ...among.slice(0, at).reverse()];
  return nearestFirst.find((each) => left.has(each)) ?? keys[0];
}

export function between(keys: string[], one: string, other: string): string[] {
  const [from, to] = [keys.indexOf(one), keys.indexOf(other)];
  return from < 0 ? [other] : keys.slice(Math.min(from, to), Math.max(from, to) + 1);
}

interface State {
  filter: string;
  cursor: Cursor;
  ticked: ReadonlySet<string>;
  /** Where a range starts. */
  anchor?: string;
  /** The cursor goes here once the row is back. */
  awaited?: string;
}

/** `selectable` are among `keys`. Another `filter` starts afresh, so nothing unseen is selected. */
export function useSelection(keys: string[], selectable: string[], filter: string) {
  const fresh: State = { filter, cursor: { among: [] }, ticked: new Set() };
  const [state, setState] = useState(fresh);
  const change = (part: Partial<State>) => setState((was) => ({ ...was, ...part }));
  const moveTo = (key?: string) => change({ cursor: { key, among: keys }, awaited: undefined });

  const current = rowOf(state.cursor, keys);
  // The cursor is tied to its row at once, so that a new arrival never slides under a key.
  if (state.filter !== filter) setState(fresh);
  else if (state.awaited && keys.includes(state.awaited)) moveTo(state.awaited);
  else if (current !== state.cursor.key) change({ cursor: { key: current, among: keys } });

  const tick = (key: string, range: string[], on: boolean) => {
    const ticked = new Set(state.ticked);
    for (const each of range) ticked[on ? "add" : "delete"](each);
    change({ ticked, anchor: key });
  };
  const chosen = selectable.filter((key) => state.ticked.has(key));
  return {
    current,
    chosen,
    total: selectable.length,
    has: (key: string) => state.ticked.has(key),
    moveTo,
    returnTo: (awaited?: string) => change({ awaited }),
    toggle: (key: string) => tick(key, [key], !state.ticked.has(key)),
    extendTo: (key: string, from = state.anchor ?? current ?? key) =>
      tick(key, between(keys, from, key), true),
    selectAll: () => change({ ticked: new Set(selectable) }),
    clear: () => change({ ticked: new Set(), anchor: undefined }),
  };
}

export type Selection = ReturnType<typeof useSelection>;
