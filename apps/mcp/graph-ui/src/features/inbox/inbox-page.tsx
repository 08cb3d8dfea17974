import { Inbox, Search } from "lucide-react";
import { type MouseEvent, useEffect, useRef } from "react";
import { flushSync } from "react-dom";
import { Button, Link } from "../../components/controls";
import { When } from "../../components/memory-parts";
import { Page } from "../../components/page";
import { Empty, Failed, Loading } from "../../components/states";
import { isDismissed } from "../../data/memory";
import { useProject } from "../../data/queries";
import type { Waiting } from "../../data/types";
import { type Decision, useVerdicts } from "../../data/verdicts";
import { t } from "../../i18n";
import { adjust, pageAddress, useAddress } from "../../lib/address";
import { useKeepFocus } from "../../lib/keep-focus";
import { Filter, Filters, filtersOf, NO_FILTERS, passes } from "../review/filters";
import { CURRENT_ROW, SelectableRows } from "../review/selectable-rows";
import { useSelection } from "../review/selection";
import { SelectionBar } from "../review/selection-bar";
import { Preload, QuestionCard } from "./question-card";
import { KINDS, type Question, useQuestions, useWaiting } from "./questions";

/** The focus opens a row's question, which on a phone would move the row in mid-click. */
const focusAfterClick = {
  onMouseDown: (event: MouseEvent) => event.preventDefault(),
  onClick: ({ target }: MouseEvent) =>
    (target as Element).closest<HTMLElement>("button, input")?.focus({ preventScroll: true }),
};

interface RowProps {
  question: Question;
  current: boolean;
  onClick: () => void;
}

function QuestionRow({ question: { kind, words, memory, proposal }, current, onClick }: RowProps) {
  return (
    <button className="memory-row" data-row aria-current={current} onClick={onClick}>
      <span className="text">
        <span className="claim">{words}</span>
        <span className="row">
          {kind !== "noticed" && <span className={`badge ${kind}`}>{t(`inbox.kind.${kind}`)}</span>}
          <When moment={proposal?.created_at ?? memory.valid_from} />
        </span>
      </span>
    </button>
  );
}

function Questions({ waiting }: { waiting: Waiting[] }) {
  const address = useAddress();
  const questions = useQuestions(waiting);
  const ofKind = questions.filter(({ kind }) => !address.kind || kind === address.kind);
  const shown = ofKind.filter(({ memory }) => passes(memory, address));
  const selection = useSelection(
    shown.map(({ key }) => key),
    shown.filter(({ name }) => name).map(({ key }) => key),
    [address.kind, ...filtersOf(address)].join("\n"),
  );
  const verdicts = useVerdicts();
  const keepFocus = useKeepFocus(CURRENT_ROW);
  const cursor = selection.current;
  const at = shown.findIndex(({ key }) => key === cursor);
  const [current, next] = [shown[at], shown[at + 1]];

  const panes = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // After an undo the cursor is back on its row, and J and K go on from there.
    if (document.activeElement?.matches(".questions [data-row]"))
      panes.current?.querySelector<HTMLElement>(CURRENT_ROW)?.focus();
  }, [cursor]);
  const open = (key: string) => {
    // Drawn first, since a card of another height moves the page.
    flushSync(() => selection.moveTo(key));
    // On a phone the question is above the list.
    panes.current?.querySelector(".question > header")?.scrollIntoView({ block: "nearest" });
  };
  const decide = (decision: Decision) =>
    verdicts.decide({ ...decision, onUndo: () => selection.returnTo(current?.key) });
  const kinds = KINDS.flatMap((kind): [string, string][] => {
    const count = questions.filter((each) => each.kind === kind).length;
    return count ? [[kind, `${t(`inbox.kind.${kind}`)} (${count})`]] : [];
  });

  return (
    <div className="questions" {...keepFocus}>
      <div className="row wrap filters">
        <Filter name="kind" options={kinds} />
        <Filters memories={ofKind.map(({ memory }) => memory)} />
      </div>
      {(current || verdicts.canUndo) && (
        <SelectionBar
          rows={shown}
          selection={selection}
          verdicts={verdicts}
          summary={t("inbox.count", { count: shown.length })}
        />
      )}
      {current ? (
        <div className="panes" ref={panes}>
          <QuestionCard
            question={current}
            place={t("inbox.place", { at: at + 1, count: shown.length })}
            disabled={selection.chosen.length > 0 || Boolean(address.memory)}
            decide={decide}
            move={(by) => selection.moveTo((shown[at + by] ?? current).key)}
          />
          {next && <Preload id={next.memory_id} />}
          <div className="list" {...focusAfterClick}>
            <SelectableRows rows={shown} selection={selection}>
              {(each) => (
                <QuestionRow
                  question={each}
                  current={each === current}
                  onClick={() => open(each.key)}
                />
              )}
            </SelectableRows>
          </div>
        </div>
      ) : questions.length ? (
        <Empty icon={Search} title={t("inbox.noMatch")}>
          <Button onClick={() => adjust({ kind: "", ...NO_FILTERS })}>{t("do.clear")}</Button>
        </Empty>
      ) : (
        <Empty icon={Inbox} title={t("inbox.empty")} help={t("inbox.emptyHelp")} />
      )}
    </div>
  );
}

export function InboxPage() {
  const { workspace, canEdit, memories } = useProject();
  const { waiting, error, refetch } = useWaiting();
  const dismissed = memories.filter(isDismissed).length;
  const lead = canEdit ? "lead" : workspace.isPrivate ? "leadInCopy" : "leadReadOnly";
  return (
    <Page
      wide
      title={t("page.inbox")}
      lead={t(`inbox.${lead}`)}
      actions={
        dismissed > 0 && (
          <Link className="button quiet" to={{ ...pageAddress("memories"), status: "dismissed" }}>
            {t("inbox.dismissed", { count: dismissed })}
          </Link>
        )
      }
    >
      {waiting ? (
        <Questions waiting={waiting} />
      ) : error ? (
        <Failed error={error} retry={refetch} />
      ) : (
        <Loading />
      )}
    </Page>
  );
}
