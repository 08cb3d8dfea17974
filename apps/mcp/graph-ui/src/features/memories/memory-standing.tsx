// How a memory stands, and a person's say in that: keeping, dismissing, pinning and settling.
import { MemoryLink } from "../../components/memory-parts";
import { isChallenged, isDismissed, isNoticed, isOpenConflict } from "../../data/memory";
import { useProject } from "../../data/queries";
import type { Detail, Memory } from "../../data/types";
import { deciding, useVerdicts } from "../../data/verdicts";
import { t } from "../../i18n";
import { useKeepFocus } from "../../lib/keep-focus";
import { useStore } from "../../lib/store";
import { Conflict } from "../context/conflicts";
import { ActionButton, choicesFor, step, useAllowed, type Verdict } from "../review/actions";
import { MayReplace } from "./may-replace";

type Props = Pick<Detail, "memory" | "keeping_replaces">;

const VERDICTS = ["bringBack", "keep", "pin", "unpin", "dismiss"] as const;

const links = (ids: string[]) => ids.map((id) => <MemoryLink key={id} id={id} />);

/** What has changed around a memory that is flagged. */
export function WhyCheck({ memory }: { memory: Memory }) {
  const { byId } = useProject();
  const takenBack = memory.holds_again_after;
  const supports = memory.needs_review.filter((id) => id !== takenBack);
  return (
    <>
      {takenBack && <p>{t("memory.holdsAgain")}</p>}
      {byId.has(takenBack) && <MemoryLink id={takenBack} />}
      {supports.length > 0 && <p>{t("memory.restsOn")}</p>}
      {links(supports)}
      {memory.anchors.map(
        ({ target, state }) =>
          state !== "intact" && (
            <p key={target}>
              <code>{target}</code> {t(`memory.${state}`)}
            </p>
          ),
      )}
    </>
  );
}

function Disputes({ memory: { id, status } }: { memory: Memory }) {
  const own = useProject().relations.filter(
    (each) => isOpenConflict(each) && [each.source_id, each.target_id].includes(id),
  );
  if (status !== "disputed" || !own.length) return null;
  return (
    <div className="stack disputes">
      <p className="faint">{t("context.conflictHelp")}</p>
      {own.map((each) => (
        <Conflict key={each.id} relation={each} />
      ))}
    </div>
  );
}

function Explanation({ memory, keeping_replaces }: Props) {
  const { canEdit } = useProject();
  return (
    <>
      {(isNoticed(memory) || isDismissed(memory)) && (
        <div className="notice plain stack">
          <p>{t(isNoticed(memory) ? "memory.isNoticed" : "memory.isDismissed")}</p>
          {memory.reworded_as && (
            <>
              <p>{t("memory.rewordedAs")}</p>
              <MemoryLink id={memory.reworded_as} />
            </>
          )}
          {canEdit && keeping_replaces.length > 0 && (
            <>
              <p>{t("memory.keepingReplaces")}</p>
              {links(keeping_replaces)}
            </>
          )}
        </div>
      )}
      {isChallenged(memory) && (
        <div className="notice stack">
          <p>{t("memory.isChallenged")}</p>
          {links(memory.challenged_by)}
          {canEdit && <p>{t("memory.challengeHelp")}</p>}
        </div>
      )}
    </>
  );
}

export function Standing(props: Props) {
  const { memory, keeping_replaces } = props;
  const { decide } = useVerdicts();
  const isBusy = useStore(deciding).has(memory.id);
  const keepFocus = useKeepFocus(".verdicts button");
  const replaces = keeping_replaces.length > 0;
  const choices = useAllowed()({
    ...choicesFor(memory, replaces),
    ...(isDismissed(memory) && { keep: step("keep", memory.id) }),
  });
  const offered = VERDICTS.filter((each) => choices[each]);
  const give = (verdict: Verdict) => {
    if (isBusy) return;
    decide({ steps: [choices[verdict]!], about: [memory.id], done: t(`done.${verdict}`) });
  };
  return (
    <div className="stack standing" {...keepFocus}>
      <MayReplace memory={memory} decide={decide} />
      <Disputes memory={memory} />
      <Explanation {...props} />
      {offered.length > 0 && (
        <div className="row wrap verdicts">
          {offered.map((verdict) => (
            <ActionButton
              // Pin and Unpin are one button, which keeps the focus.
              key={verdict.replace("un", "")}
              action={verdict}
              aria-disabled={isBusy}
              onClick={() => give(verdict)}
            >
              {verdict === "keep" && replaces ? t("do.keepAndReplace") : undefined}
            </ActionButton>
          ))}
        </div>
      )}
    </div>
  );
}
