import type { ReactNode } from "react";
import { type Mark, marksOf } from "../../data/memory";
import type { Graph } from "../../data/past";
import { NODE_TYPES, RELATION_KINDS } from "../../data/types";
import { t } from "../../i18n";
import { adjust, useAddress } from "../../lib/address";
import { grouped } from "../../lib/grouped";
import type { Filter } from "./scene";
import { LINES, STATUSES } from "./symbols";

const MARKS = Object.keys(STATUSES) as Mark[];

interface Props {
  /** What the entries are for. */
  graph: Graph;
  filter: Filter;
}

const byMark = ({ memories }: Graph) => grouped(memories.flatMap(marksOf), (mark) => mark);

/** Narrows the graph to the memories of one status. */
export function StatusFilter({ graph, filter }: Props) {
  const present = byMark(graph);
  return (
    <select
      aria-label={t("graph.only")}
      value={filter.only}
      onChange={({ target }) => adjust({ status: target.value })}
    >
      <option value="">{t("graph.anyStatus")}</option>
      {MARKS.filter((mark) => present.has(mark) || mark === filter.only).map((mark) => (
        <option key={mark} value={mark}>
          {t(`status.${mark}`)} ({present.get(mark)?.length ?? 0})
        </option>
      ))}
    </select>
  );
}

/** Each entry explains a symbol, and hides or shows what carries it. */
export function Legend({ graph, filter, children }: Props & { children: ReactNode }) {
  const { hide = "" } = useAddress();
  const entry = (name: string, label: string, symbol: ReactNode) => {
    const shown = !filter.hidden.includes(name);
    const others = hide.split(",").filter((each) => each && each !== name);
    // Dismissed memories are the one thing that is hidden until asked for.
    const change =
      name === "dismissed"
        ? { show: shown ? "" : name, ...(shown && filter.only === name && { status: "" }) }
        : { hide: (shown ? [...others, name] : others).join(",") };
    return (
      <button key={name} aria-pressed={shown} onClick={() => adjust(change)}>
        <svg viewBox="-8 -8 16 16" aria-hidden>
          {symbol}
        </svg>
        {label}
      </button>
    );
  };
  const status = (mark: Mark) => {
    const { shape, ink, stands } = STATUSES[mark];
    const color = `var(--${ink})`;
    const paint = stands ? { fill: color } : { fill: "none", stroke: color };
    return entry(mark, t(`status.${mark}`), <path d={shape} {...paint} />);
  };
  const present = byMark(graph);
  return (
    <div className="legend" role="group" aria-label={t("graph.legend")}>
      {children}
      {NODE_TYPES.filter((type) => graph.memories.some((each) => each.node_type === type)).map(
        (type) => entry(type, t(`type.${type}`), <circle r={4.5} fill={`var(--${type})`} />),
      )}
      {MARKS.filter((mark) => present.has(mark)).map(status)}
      {RELATION_KINDS.filter((kind) =>
        graph.relations.some((each) => each.relationship === kind),
      ).map((kind) =>
        entry(
          kind,
          t(`relation.${kind}`),
          <path
            d="M-7 0h14"
            strokeWidth={2}
            stroke={`var(--${LINES[kind].color})`}
            strokeDasharray={LINES[kind].dash.join(" ")}
          />,
        ),
      )}
    </div>
  );
}
