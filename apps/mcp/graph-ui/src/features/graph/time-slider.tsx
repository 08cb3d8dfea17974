import { type ChangeEvent, useEffect, useRef } from "react";
import { Button } from "../../components/controls";
import { dateOf, dayNumber, instant, today } from "../../data/days";
import { useProject } from "../../data/queries";
import type { Memory } from "../../data/types";
import { day, t } from "../../i18n";
import { adjust } from "../../lib/address";

const MOST_TICKS = 80;

const choose = (date: string) => adjust({ at: date < dateOf(today()) ? date : "" });

/** Typing passes through dates that do not exist, so the box keeps its own value meanwhile. */
function DateBox({ date }: { date: string }) {
  const box = useRef<HTMLInputElement>(null);
  const typed = useRef("");
  const last = dateOf(today());
  useEffect(() => {
    if (date !== typed.current) box.current!.value = date;
    typed.current = "";
  }, [date]);
  const take = ({ target: { value, validity } }: ChangeEvent<HTMLInputElement>) => {
    const isHalfTyped = validity.badInput || value.startsWith("0");
    if (isHalfTyped) return;
    const meant = value && value < last ? value : last;
    if (meant !== date) typed.current = meant;
    choose(meant);
  };
  return (
    <input
      ref={box}
      type="date"
      max={last}
      aria-label={t("graph.date")}
      onChange={take}
      onBlur={({ target }) => (target.value = date)}
    />
  );
}

/** `memories` are today's, whose dates make the scale. */
export function TimeSlider({ memories, held }: { memories: Memory[]; held: number }) {
  const { moment } = useProject();
  const last = today();
  const days = [...new Set(memories.map((each) => dayNumber(instant(each.valid_from))))];
  const first = Math.min(last, ...days) - 1;
  const chosen = moment === undefined ? last : dayNumber(moment);
  return (
    <div className={`time row ${moment === undefined ? "" : "in-past"}`}>
      <label htmlFor="moment">{t("graph.time")}</label>
      <DateBox date={dateOf(chosen)} />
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
          aria-valuetext={moment === undefined ? t("graph.now") : day(moment)}
          onChange={({ target }) => choose(dateOf(target.valueAsNumber))}
        />
      </div>
      <span className="faint held" role="status">
        {t("graph.held", { count: held })}
      </span>
      <Button disabled={moment === undefined} onClick={() => adjust({ at: "" })}>
        {t("graph.now")}
      </Button>
    </div>
  );
}
