// The sample's introduction, and a tour that opens what each step speaks of.
import { ArrowRight, Route, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { Button, Copyable, IconButton } from "../../components/controls";
import { isReplacement, isWaiting } from "../../data/memory";
import { useDetail, useProject } from "../../data/queries";
import type { Snapshot } from "../../data/types";
import { t } from "../../i18n";
import { type Address, go, pageAddress, useAddress } from "../../lib/address";
import { createStore, useStore } from "../../lib/store";
import { hasWebMcp } from "../../webmcp/register";

const STEPS = ["change", "evidence", "proposal", "agent"] as const;
type Step = (typeof STEPS)[number];

/** The part of the panel that a step points at. */
const POINTED: Partial<Record<Step, string>> = { change: ".versions", evidence: ".excerpt" };

const current = createStore<Step | undefined>(undefined);

/** The earliest change of mind that still stands, since a visitor may have undone some. */
function changeOfMind({ relations }: Snapshot): string | undefined {
  const made = relations.filter(isReplacement);
  return made.sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at))[0]?.source_id;
}

function show(step: Step | undefined, project: Snapshot): void {
  const changed = { ...pageAddress("memories"), memory: changeOfMind(project) };
  const places: Record<Step, Address> = {
    change: changed,
    evidence: changed,
    proposal: pageAddress("proposals"),
    agent: pageAddress("context"),
  };
  current.set(step);
  if (step) go(places[step]);
}

export function Welcome() {
  const project = useProject();
  if (useStore(current)) return null;
  return (
    <section className="welcome" aria-label={t("sample.about")}>
      <p className="grow">
        <strong>{t("sample.what")}</strong> <span>{t("sample.this")}</span>
      </p>
      <Button tone="primary" icon={Route} onClick={() => show(STEPS[0], project)}>
        {t("tour.start")}
      </Button>
    </section>
  );
}

/** Scrolls to a part of a memory's panel, once that has loaded. */
function PointAt({ id, part }: { id: string; part: string }) {
  const { isSuccess } = useDetail(id);
  useEffect(() => {
    // The panel draws the same answer, and may not have yet.
    const frame = requestAnimationFrame(() =>
      document
        .querySelector(`.panel ${part}`)
        ?.closest("section")
        ?.scrollIntoView({ block: "nearest" }),
    );
    return () => cancelAnimationFrame(frame);
  }, [id, part, isSuccess]);
  return null;
}

export function Tour() {
  const project = useProject();
  const step = useStore(current);
  const withAgent = useStore(hasWebMcp);
  const { memory } = useAddress();
  const next = useRef<HTMLButtonElement>(null);
  // A panel that opens takes the focus, and the next step should stay one key away.
  useEffect(() => {
    const frame = requestAnimationFrame(() => next.current?.focus());
    return () => cancelAnimationFrame(frame);
  }, [step]);
  if (!step) return null;

  const number = STEPS.indexOf(step);
  const isLast = number === STEPS.length - 1;
  const isGone = step === "proposal" ? !project.proposals.some(isWaiting) : !changeOfMind(project);
  const text = isLast
    ? withAgent
      ? "tour.withAgent"
      : "tour.withoutAgent"
    : isGone
      ? "tour.gone"
      : (`tour.${step as Exclude<Step, "agent">}.text` as const);
  return (
    <section className={`tour at-${step}`} aria-label={t("tour.title")}>
      <div className="grow" aria-live="polite">
        <strong>{t(`tour.${step}`)}</strong>{" "}
        <span className="count">{t("tour.step", { number: number + 1, count: STEPS.length })}</span>
        <p>{t(text)}</p>
        {isLast && withAgent && <Copyable text={t("agent.ask2", { project: project.project })} />}
      </div>
      <div className="row">
        <Button disabled={!number} onClick={() => show(STEPS[number - 1], project)}>
          {t("tour.back")}
        </Button>
        <Button ref={next} tone="primary" onClick={() => show(STEPS[number + 1], project)}>
          {t(isLast ? "tour.done" : "tour.next")}
          {!isLast && <ArrowRight />}
        </Button>
        <IconButton icon={X} label={t("tour.end")} onClick={() => show(undefined, project)} />
      </div>
      {memory && POINTED[step] && <PointAt id={memory} part={POINTED[step]} />}
    </section>
  );
}
