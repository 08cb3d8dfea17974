import type { KeyboardEvent, MouseEvent, ReactNode } from "react";
import { Paged } from "../../components/states";
import { shorten } from "../../data/memory";
import { t } from "../../i18n";
import type { Selection } from "./selection";

export const CURRENT_ROW = "[data-cursor] [data-row]";
const STEPS: Record<string, number> = { ArrowDown: 1, J: 1, ArrowUp: -1, K: -1 };
const NAME_CHARS = 80;

interface Row {
  key: string;
  /** What its checkbox is called. Without it, it has none. */
  name?: string;
}

interface Props<T extends Row> {
  rows: T[];
  selection: Selection;
  /** Has an element with `data-row`. */
  children: (row: T) => ReactNode;
}

const rowIn = (item?: Element | null) => item?.querySelector<HTMLElement>("[data-row]");

/** A list with a checkbox to each row. Shift selects a range, with a click or with an arrow key. */
export function SelectableRows<T extends Row>({ rows, selection, children }: Props<T>) {
  const step = (event: KeyboardEvent<HTMLElement>, at: number) => {
    const by = STEPS[event.key];
    if (!by || event.ctrlKey || event.metaKey || event.altKey) return;
    const item = event.currentTarget;
    const next = rowIn(by > 0 ? item.nextElementSibling : item.previousElementSibling);
    if (!next) return;
    event.preventDefault();
    if (event.shiftKey) selection.extendTo(rows[at + by]!.key, rows[at]!.key);
    next.focus();
  };
  const selectRange = (event: MouseEvent<HTMLElement>, { key }: Row) => {
    if (!event.shiftKey || !selection.total) return;
    // A link would open a window. A checkbox is left to tick, or React would lose track of it.
    if (!(event.target instanceof HTMLInputElement)) event.preventDefault();
    selection.extendTo(key);
    rowIn(event.currentTarget)?.focus();
  };
  const item = (row: T, at: number) => (
    <li
      key={row.key}
      className={row.name && selection.has(row.key) ? "selected" : ""}
      data-cursor={row.key === selection.current || undefined}
      onFocus={() => selection.moveTo(row.key)}
      onKeyDown={(event) => step(event, at)}
      onMouseDown={(event) => event.shiftKey && event.preventDefault()}
      onClickCapture={(event) => selectRange(event, row)}
    >
      {row.name && (
        <label className="tick">
          <input
            type="checkbox"
            aria-label={t("review.select", { words: shorten(row.name, NAME_CHARS) })}
            data-key={row.key === selection.current ? "x" : undefined}
            checked={selection.has(row.key)}
            onChange={({ nativeEvent }) =>
              (nativeEvent as PointerEvent).shiftKey || selection.toggle(row.key)
            }
          />
        </label>
      )}
      {children(row)}
    </li>
  );
  return (
    <Paged items={rows} first={100}>
      {(shown) => (
        <ul className={`rows ${selection.total ? "selectable" : ""}`}>{shown.map(item)}</ul>
      )}
    </Paged>
  );
}
