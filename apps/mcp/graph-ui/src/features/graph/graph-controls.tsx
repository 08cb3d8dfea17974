import type { ReactNode } from "react";
import { Button } from "../../components/controls";
import { isDismissed, isNoticed } from "../../data/memory";
import { useProject } from "../../data/queries";
import { NODE_TYPES, RELATION_KINDS } from "../../data/types";
import { day, t } from "../../i18n";
import { adjust, useAddress } from "../../lib/address";
import { instant } from "../../data/days";
import { MOST_IN_RANKS } from "./geometry";
import { LINES } from "./painter";
import type { Graph } from "./scene";

const CARD_MARK = { x: 2, y: 4, width: 12, height: 8, rx: 2, stroke: "currentColor" };
const PAST_MARK = <rect {...CARD_MARK} fill="none" strokeDasharray="2 2" />;

interface EntryProps {
  label: string;
  mark: ReactNode;
  shown: boolean;
  toggle: () => void;
}

function Entry({ label, mark, shown, toggle }: EntryProps) {
  return (
    <button aria-pressed={shown} onClick={toggle}>
      <svg viewBox="0 0 16 16" aria-hidden>
        {mark}
      </svg>
      {label}
    </button>
  );
}

/** Each entry explains a mark, and hides or shows what carries it. */
export function Legend({ graph, hidden }: { graph: Graph; hidden: string[] }) {
  const { memories } = useProject();
  const withDismissed = useAddress().show === "dismissed";
  const entry = (name: string, label: string, mark: ReactNode) => {
    const shown = !hidden.includes(name);
    const toggle = () =>
      adjust({
        hide: (shown ? [...hidden, name] : hidden.filter((each) => each !== name)).join(","),
      });
    return <Entry key={name} label={label} mark={mark} shown={shown} toggle={toggle} />;
  };
  const types = NODE_TYPES.filter((type) => graph.memories.some((each) => each.node_type === type));
  const kinds = RELATION_KINDS.filter((kind) =>
    graph.relations.some((each) => each.relationship === kind),
  );
  return (
    <div className="legend" role="group" aria-label={t("graph.legend")}>
      {types.map((type) =>
        entry(type, t(`type.${type}`), <circle cx={8} cy={8} r={4.5} fill={`var(--${type})`} />),
      )}
      {graph.memories.some(isNoticed) &&
        entry("noticed", t("status.noticed"), <rect {...CARD_MARK} fill="var(--line)" />)}
      {entry("superseded", t("status.superseded"), PAST_MARK)}
      {memories.some(isDismissed) && (
        <Entry
          label={t("status.dismissed")}
          mark={PAST_MARK}
          shown={withDismissed}
          toggle={() => adjust({ show: withDismissed ? "" : "dismissed" })}
        />
      )}
      {kinds.map((kind) =>
        entry(
          kind,
          t(`relation.${kind}`),
          <path
            d="M1 8h14"
            strokeWidth={2}
            stroke={`var(--${LINES[kind].color})`}
            strokeDasharray={LINES[kind].dash.join(" ")}
          />,
        ),
      )}
      {graph.memories.length > MOST_IN_RANKS && (
        <span className="faint">{t("graph.zoomHint")}</span>
      )}
    </div>
  );
}

const MOST_TICKS = 80;
const DAY_MS = 86_400_000;

/** Days are the viewer's own, counted from 1970. */
const dayNumber = (moment: number) =>
  Math.floor((moment - new Date(moment).getTimezoneOffset() * 60_000) / DAY_MS);
const dateOf = (number: number) => new Date(number * DAY_MS).toISOString().slice(0, 10);

/** The end of that day, or null for now. */
export function momentOf(date = ""): number | null {
  const moment = Date.parse(`${date}T23:59:59.999`);
  return Number.isNaN(moment) ? null : moment;
}

const today = () => dayNumber(Date.now());

export function TimeSlider({
  graph,
  moment,
  held,
}: {
  graph: Graph;
  moment: number | null;
  held: number;
}) {
  const last = today();
  const days = [...new Set(graph.memories.map((each) => dayNumber(instant(each.valid_from))))];
  const first = Math.min(last, ...days) - 1;
  const chosen = moment === null ? last : dayNumber(moment);
  return (
    <div className="time row">
      <label htmlFor="moment">{t("graph.time")}</label>
      <input
        type="date"
        aria-label={t("graph.date")}
        value={dateOf(chosen)}
        onChange={(event) => adjust({ at: event.target.value })}
      />
      <div className="track grow">
        {days.length <= MOST_TICKS &&
          days.map(
            (each) =>
              each <= last && (
                <i key={each} style={{ left: `${(100 * (each - first)) / (last - first)}%` }} />
              ),
          )}
        <input
          id="moment"
          type="range"
          min={first}
          max={last}
          value={chosen}
          aria-valuetext={moment === null ? t("graph.now") : day(moment)}
          onChange={({ target }) =>
            adjust({ at: target.valueAsNumber === last ? "" : dateOf(target.valueAsNumber) })
          }
        />
      </div>
      <span className="faint held" role="status">
        {t("graph.held", { count: held })}
      </span>
      <Button disabled={moment === null} onClick={() => adjust({ at: "" })}>
        {t("graph.now")}
      </Button>
    </div>
  );
}
