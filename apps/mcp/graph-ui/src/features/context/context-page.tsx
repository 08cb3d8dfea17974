import { ArrowRight, GitPullRequestArrow, Target } from "lucide-react";
import { Fragment } from "react";
import { Button, Link } from "../../components/controls";
import { showDialog } from "../../components/dialog";
import { Flags, LaterWords, MemoryRows } from "../../components/memory-parts";
import { NoMemories } from "../../components/no-memories";
import { Page, Section } from "../../components/page";
import { Scope } from "../../components/scope";
import { Paged } from "../../components/states";
import {
  isEstablished,
  isNoticed,
  isOpenConflict,
  isWaiting,
  type Section as Name,
  sectionOf,
} from "../../data/memory";
import { useProject } from "../../data/queries";
import type { Memory } from "../../data/types";
import { t } from "../../i18n";
import { pageAddress, useAddress } from "../../lib/address";
import { AddMemory, AddMemoryButton } from "../memories/memory-forms";
import { Conflict } from "./conflicts";
import { NoticedLink, OnlyNoticed } from "./only-noticed";

const SIDE = ["constraints", "open_questions", "current_state"] as const;

function Goal({ goals }: { goals: Memory[] }) {
  const address = useAddress();
  const { canEdit } = useProject();
  return (
    <section className="goal">
      <h2>
        <Target /> {t("section.goal")}
      </h2>
      <Paged items={goals} first={3}>
        {(shown) =>
          shown.map((goal) => (
            <Fragment key={goal.id}>
              <Link to={{ ...address, memory: goal.id }} data-row>
                <span className="claim">
                  {goal.content} <Scope memory={goal} /> <Flags memory={goal} />
                </span>
                {goal.reason && <span className="faint">{goal.reason}</span>}
              </Link>
              <LaterWords memory={goal} />
            </Fragment>
          ))
        }
      </Paged>
      {!goals.length && (
        <div className="row">
          <p className="faint grow">{t("context.noGoal")}</p>
          {canEdit && (
            <Button onClick={() => showDialog(<AddMemory type="goal" />)}>
              {t("context.setGoal")}
            </Button>
          )}
        </div>
      )}
    </section>
  );
}

/** In the brief's order. What the brief has no room for, or says in other words, comes last. */
function establishedAmong(memories: Memory[], byWorth: string[]): Memory[] {
  const places = new Map(byWorth.map((id, place) => [id, place]));
  const placeOf = ({ id }: Memory) => places.get(id) ?? places.size;
  return memories.filter(isEstablished).sort((a, b) => placeOf(a) - placeOf(b));
}

export function ContextPage() {
  const { memories, by_worth, overruled, relations, proposals } = useProject();
  const established = establishedAmong(memories, by_worth).filter(
    ({ id }) => !overruled.includes(id),
  );
  const noticed = memories.filter(isNoticed).length;
  const of = (name: Name) => established.filter((memory) => sectionOf(memory) === name);
  const conflicts = relations.filter(isOpenConflict);
  const waiting = proposals.filter(isWaiting).length;

  const section = (name: Name, first: number) => {
    const items = of(name);
    return (
      <Section key={name} title={t(`section.${name}`)} count={items.length}>
        {!items.length && <p className="none">{t("context.none")}</p>}
        <Paged items={items} first={first}>
          {(shown) => shown.length > 0 && <MemoryRows memories={shown} />}
        </Paged>
      </Section>
    );
  };

  const brief = (
    <>
      <Goal goals={of("goal")} />
      <div className={`columns ${SIDE.some((name) => of(name).length) ? "beside" : ""}`}>
        <div>
          {conflicts.length > 0 && (
            <Section title={t("context.conflicts")} count={conflicts.length}>
              <p className="faint">{t("context.conflictHelp")}</p>
              <Paged items={conflicts} first={2}>
                {(shown) => shown.map((each) => <Conflict key={each.id} relation={each} />)}
              </Paged>
            </Section>
          )}
          {section("decisions", 15)}
        </div>
        <div>{SIDE.map((name) => section(name, 6))}</div>
      </div>
      {noticed > 0 && <NoticedLink count={noticed} />}
    </>
  );

  return (
    <Page wide title={t("page.context")} lead={t("context.lead")} actions={<AddMemoryButton />}>
      {waiting > 0 && (
        <Link className="notice row" to={pageAddress("proposals")}>
          <GitPullRequestArrow />
          <strong className="grow">{t("context.waiting", { count: waiting })}</strong>
          <ArrowRight />
        </Link>
      )}
      {!memories.length ? (
        <NoMemories />
      ) : noticed && !established.length ? (
        <OnlyNoticed count={noticed} />
      ) : (
        brief
      )}
    </Page>
  );
}
