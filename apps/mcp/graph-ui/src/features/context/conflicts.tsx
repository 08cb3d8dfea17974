import { Button } from "../../components/controls";
import { MemoryLink, When } from "../../components/memory-parts";
import { useChange, useProject } from "../../data/queries";
import { edits } from "../../data/server";
import type { Relation } from "../../data/types";
import { t } from "../../i18n";

export function Conflict({ relation }: { relation: Relation }) {
  const { byId, canEdit } = useProject();
  const settle = useChange((winner: string) => edits.settle(relation.id, winner), {
    done: t("context.settled"),
    undo: ({ id }) => ({ id }),
  });
  const sides = [relation.source_id, relation.target_id].flatMap((id) => byId.get(id) ?? []);
  return (
    <div className="card conflict">
      {sides.map((memory) => (
        <div className="side" key={memory.id}>
          <MemoryLink id={memory.id} />
          <p className="faint grow">
            <When moment={memory.valid_from} />
            {memory.reason && ` · ${memory.reason}`}
          </p>
          {canEdit && (
            <Button disabled={settle.isPending} onClick={() => settle.mutate(memory.id)}>
              {t("context.keep")}
            </Button>
          )}
        </div>
      ))}
      {canEdit && (
        <Button
          tone="quiet"
          className="both"
          disabled={settle.isPending}
          onClick={() => settle.mutate("")}
        >
          {t("context.both")}
        </Button>
      )}
    </div>
  );
}
