import { Undo2, X } from "lucide-react";
import { Button, IconButton } from "../../components/controls";
import { showDialog } from "../../components/dialog";
import { holds, isDismissed } from "../../data/memory";
import { useProject } from "../../data/queries";
import type { Memory, Step } from "../../data/types";
import type { Decision, Verdicts } from "../../data/verdicts";
import { t } from "../../i18n";
import { grouped } from "../../lib/grouped";
import { ActionButton, type Choices, type Verdict } from "./actions";
import { ChangeScope } from "./change-scope";
import { EraseMemories } from "./erase-memories";
import type { Selection } from "./selection";

export interface Decidable {
  key: string;
  memory: Memory;
  choices: Choices;
  /** The ids of the memories that keeping it would replace. */
  replaces: string[];
  hasScope: boolean;
}

const FOR_MANY = ["dismiss", "keep", "bringBack", "pin", "unpin"] as const;

const merged = (steps: Step[]): Step[] =>
  [...grouped(steps, ({ act, personal }) => `${act} ${personal}`).values()].map((alike) => ({
    ...alike[0]!,
    ids: [...new Set(alike.flatMap(({ ids }) => ids))],
  }));

interface Props {
  rows: Decidable[];
  selection: Selection;
  verdicts: Verdicts;
  /** What it says while nothing is selected. */
  summary: string;
}

function Actions({ rows, selection, verdicts }: Omit<Props, "summary">) {
  const { session } = useProject();
  const keys = new Set(selection.chosen);
  const chosen = rows.filter(({ key }) => keys.has(key));
  const memories = chosen.map(({ memory }) => memory);
  const decide = (decision: Decision) =>
    verdicts.decide({
      ...decision,
      then: () => {
        selection.clear();
        decision.then?.();
      },
      onUndo: () => selection.returnTo(selection.chosen[0]),
    });
  const part = ({ length }: unknown[]) => (length < chosen.length ? ` (${length})` : "");

  const button = (verdict: Verdict) => {
    const able = chosen.filter(({ choices }) => choices[verdict]);
    const count = verdict === "keep" ? new Set(able.flatMap(({ replaces }) => replaces)).size : 0;
    const act = () =>
      decide({
        steps: merged(able.map(({ choices }) => choices[verdict]!)),
        about: able.map(({ memory }) => memory.id),
        done: t(`done.${verdict}`) + (able.length > 1 ? `: ${able.length}` : ""),
      });
    return (
      able.length > 0 && (
        <ActionButton key={verdict} action={verdict} onClick={act}>
          {t(`review.${verdict}`) + part(able)}
          {count > 0 && t("review.andReplace", { count })}
        </ActionButton>
      )
    );
  };
  const movable = chosen.flatMap(({ hasScope, memory }) =>
    hasScope && holds(memory) ? memory : [],
  );
  return (
    <div className="row wrap actions">
      {FOR_MANY.map(button)}
      {movable.length > 0 && (
        <ActionButton
          action="scope"
          onClick={() => showDialog(<ChangeScope memories={movable} decide={decide} />)}
        >
          {t("review.scope") + part(movable)}
        </ActionButton>
      )}
      {/* Erasing is the second step: it is for what was dismissed first. */}
      {session?.can_review && memories.every(isDismissed) && (
        <ActionButton
          action="erase"
          onClick={() => showDialog(<EraseMemories memories={memories} />)}
        />
      )}
      <IconButton
        icon={X}
        data-key="Escape"
        label={t("review.deselect")}
        onClick={selection.clear}
      />
    </div>
  );
}

/** Stands above a list: selects all of it, and acts on what is selected. */
export function SelectionBar({ summary, ...props }: Props) {
  const { selection, verdicts } = props;
  const count = selection.chosen.length;
  const all = count > 0 && count === selection.total;
  return (
    <div className={`selection-bar ${count ? "active" : ""}`}>
      {selection.total > 0 && (
        <label className="tick">
          <input
            type="checkbox"
            data-key="a"
            aria-label={t("review.selectAll", { count: selection.total })}
            ref={(box) => void (box && (box.indeterminate = count > 0 && !all))}
            checked={all}
            onChange={all ? selection.clear : selection.selectAll}
          />
        </label>
      )}
      <span className="grow" role="status">
        {count ? t("review.selected", { count }) : summary}
      </span>
      {count > 0 && <Actions {...props} />}
      {!count && verdicts.canUndo && (
        <Button tone="quiet" icon={Undo2} data-key="z" onClick={verdicts.undo}>
          {t("review.undoLast")}
          <kbd aria-hidden data-shows="Z" />
        </Button>
      )}
    </div>
  );
}
