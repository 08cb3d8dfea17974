// Waggle retires nothing by likeness alone, so it asks once a memory has been added.
import { Replace } from "lucide-react";
import { Button } from "../../components/controls";
import { MemoryLink } from "../../components/memory-parts";
import { holds } from "../../data/memory";
import { useProject } from "../../data/queries";
import type { Memory } from "../../data/types";
import type { Decision } from "../../data/verdicts";
import { t } from "../../i18n";
import { createStore, useStore } from "../../lib/store";

/** The memory that was added last, and the ids of those that say something close. */
export const lastAdded = createStore<{ id: string; mayReplace: string[] } | null>(null);

interface Props {
  memory: Memory;
  decide: (decision: Decision) => void;
}

export function MayReplace({ memory, decide }: Props) {
  const { byId, canEdit } = useProject();
  const added = useStore(lastAdded);
  const close = (added?.id === memory.id ? added.mayReplace : [])
    .flatMap((id) => byId.get(id) ?? [])
    .filter(holds);
  if (!close.length || !holds(memory) || !canEdit) return null;
  const replace = (id: string) =>
    decide({
      steps: [{ act: "replace", ids: [id], winner: memory.id }],
      about: [memory.id, id],
      done: t("done.replace"),
    });
  return (
    <div className="notice stack may-replace" role="group" aria-label={t("review.mayReplace")}>
      <p>{t("review.mayReplace")}</p>
      {close.map(({ id }) => (
        <div className="row" key={id}>
          <MemoryLink id={id} />
          <Button icon={Replace} onClick={() => replace(id)}>
            {t("review.replaceIt")}
          </Button>
        </div>
      ))}
      <Button tone="quiet" onClick={() => lastAdded.set(null)}>
        {t("review.allHold")}
      </Button>
    </div>
  );
}
