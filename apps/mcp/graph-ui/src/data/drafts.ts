// What was typed into a form and not saved. It stays in this tab, and no request carries it.
import { useStore } from "../lib/store";
import { tabRecord } from "../lib/tab-storage";
import { useProject } from "./queries";

const drafts = tabRecord<object>("drafts");

/** Discards the drafts whose names have `part`. By default that is all of them. */
export function discardDrafts(part = ""): void {
  const others = Object.entries(drafts.get()).filter(([key]) => !key.includes(part));
  drafts.set(Object.fromEntries(others));
}

/** Starts the name of each draft in a private copy. */
export const PRIVATE_DRAFTS = "private\n";

/** A form's changed fields, until it is saved or cancelled. `name` tells it from other forms. */
export function useDraft<Fields extends object>(name: string) {
  const { workspace, session } = useProject();
  const owner = workspace.isPrivate ? PRIVATE_DRAFTS : `${session?.actor}\n${workspace.project}\n`;
  const key = owner + name;
  const kept = useStore(drafts)[key] as Partial<Fields> | undefined;
  const values: Partial<Fields> = kept ?? {};
  const change = (part: Partial<Fields>) => drafts.put(key, { ...drafts.get()[key], ...part });
  return {
    values,
    exists: kept !== undefined,
    change,
    discard: () => drafts.put(key),
    /** The props of a control that shows `stored` until something is typed. */
    field: (field: keyof Fields, stored = "", more: Partial<Fields> = {}) => ({
      value: String(values[field] ?? stored),
      onChange: ({ target }: { target: { value: string } }) =>
        change({ ...more, [field]: target.value }),
    }),
  };
}
