import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ArrowRight, GitPullRequestArrow, Target } from "lucide-react";
import { Fragment, useState } from "react";
import { Button, CopyButton, Link } from "../../components/controls";
import { showDialog } from "../../components/dialog";
import { Flags, LaterWords, MemoryRows } from "../../components/memory-parts";
import { NoMemories } from "../../components/no-memories";
import { Page, Section } from "../../components/page";
import { Scope } from "../../components/scope";
import { Failed, Loading, Paged } from "../../components/states";
import { isEstablished, isNoticed, isWaiting } from "../../data/memory";
import { keyOf, useProject } from "../../data/queries";
import type { AgentsBrief, Memory } from "../../data/types";
import { t } from "../../i18n";
import { pageAddress, useAddress } from "../../lib/address";
import { AddMemory, AddMemoryButton } from "../memories/memory-forms";
import { Conflict } from "./conflicts";
import { LeftOut } from "./left-out";
import { OnlyNoticed } from "./only-noticed";
import { Standpoint } from "./standpoint";

type SectionName = AgentsBrief["sections"][number]["name"];

const MAIN = ["decisions", "preferences"] as const;
const SIDE = ["constraints", "open_questions", "facts"] as const;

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

function Lines({ sections, conflicts }: AgentsBrief) {
  const of = (name: SectionName) => sections.find((each) => each.name === name)?.memories ?? [];
  const section = (name: Exclude<SectionName, "goals">) =>
    of(name).length > 0 && (
      <Section key={name} title={t(`section.${name}`)} count={of(name).length}>
        <MemoryRows memories={of(name)} />
      </Section>
    );
  const hasMain = conflicts.length > 0 || MAIN.some((name) => of(name).length);
  const hasSide = SIDE.some((name) => of(name).length);
  return (
    <>
      <Goal goals={of("goals")} />
      <div className={`columns ${hasMain && hasSide ? "beside" : ""}`}>
        <div>
          {conflicts.length > 0 && (
            <Section title={t("context.conflicts")} count={conflicts.length}>
              <p className="faint">{t("context.conflictHelp")}</p>
              {conflicts.map((each) => (
                <Conflict key={each.id} relation={each} />
              ))}
            </Section>
          )}
          {MAIN.map(section)}
        </div>
        <div>{SIDE.map(section)}</div>
      </div>
    </>
  );
}

function Brief({ brief }: { brief: AgentsBrief }) {
  const { memories } = useProject();
  const [asText, setAsText] = useState(false);
  const { text, tokens, budget, has_handoff } = brief;
  const onlyNoticed = memories.some(isNoticed) && !memories.some(isEstablished);
  return (
    <>
      {text && (
        <div className="row wrap budget">
          <meter aria-label={t("brief.budget")} value={tokens} max={budget} />
          <span className="faint grow">
            {t("brief.tokens", { tokens, budget })} {has_handoff && t("brief.handoff")}
          </span>
          <Button tone="quiet" aria-pressed={asText} onClick={() => setAsText(!asText)}>
            {t("brief.asText")}
          </Button>
        </div>
      )}
      {text && asText ? (
        <div className="copyable brief-text">
          <code lang="en">{text}</code>
          <CopyButton text={text} />
        </div>
      ) : onlyNoticed ? (
        <OnlyNoticed />
      ) : (
        <Lines {...brief} />
      )}
      <LeftOut left_out={brief.left_out} />
    </>
  );
}

export function ContextPage() {
  const { workspace, memories, proposals } = useProject();
  const { folder = "", branch = "", client = "" } = useAddress();
  const { data, error, refetch, isPlaceholderData } = useQuery({
    queryKey: [...keyOf(workspace), "brief", folder, branch, client],
    queryFn: () => workspace.agentsBrief({ in_folder: folder, on_branch: branch, client }),
    placeholderData: keepPreviousData,
  });
  const waiting = proposals.filter(isWaiting).length;
  const lead = t(workspace.isPrivate ? "brief.leadInCopy" : "context.lead");

  return (
    <Page wide title={t("page.context")} lead={lead} actions={<AddMemoryButton />}>
      {waiting > 0 && (
        <Link className="notice row" to={pageAddress("proposals")}>
          <GitPullRequestArrow />
          <strong className="grow">{t("context.waiting", { count: waiting })}</strong>
          <ArrowRight />
        </Link>
      )}
      {memories.length > 0 && <Standpoint />}
      {!memories.length ? (
        <NoMemories />
      ) : data ? (
        <div className="brief" aria-busy={isPlaceholderData}>
          <Brief brief={data} />
        </div>
      ) : error ? (
        <Failed error={error} retry={refetch} />
      ) : (
        <Loading />
      )}
    </Page>
  );
}
