// The changes made to a memory, and the buttons that take them back.
import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../../components/controls";
import { Section } from "../../components/page";
import { Paged } from "../../components/states";
import { holds, isDismissed } from "../../data/memory";
import { useProject, useUndo } from "../../data/queries";
import type { Change, Detail, Memory } from "../../data/types";
import { actorName, dayAndClock, t, tOr } from "../../i18n";

export function UndoReplacement({ memory }: { memory: Memory }) {
  const undo = useUndo();
  if (!useProject().canEdit) return null;
  return (
    <div className="row wrap">
      <Button icon={Undo2} disabled={undo.isPending} onClick={() => undo.mutate(memory)}>
        {t("undo.replacement")}
      </Button>
      <Button
        tone="quiet"
        disabled={undo.isPending}
        onClick={() => undo.mutate({ ...memory, keepBoth: true })}
      >
        {t("undo.keepBoth")}
      </Button>
    </div>
  );
}

function spelled(name: string, value: Change["before"][string]): string {
  if (typeof value === "boolean") return t(value ? "before.yes" : "before.no");
  if (Array.isArray(value)) return value.join(", ") || t("before.none");
  const prefix = { node_type: "type", origin: "origin", standing: "status" }[name];
  return (prefix ? tOr(`${prefix}.${value}`, value) : value) || t("before.none");
}

function Entry({ change, children }: { change: Change; children: ReactNode }) {
  const { action, actor, at, before, undone } = change;
  return (
    <li>
      <p className="row wrap">
        <span className={undone ? "faint" : ""}>{t(`change.${action}`)}</span>
        {undone && <span className="tag">{t("undo.wasUndone")}</span>}
        <span className="faint">
          {actorName(actor)} · {dayAndClock(at)}
        </span>
      </p>
      {Object.entries(before).map(([name, value]) => (
        <p key={name} className="faint prose">
          {tOr(`before.${name}`, name)}: {spelled(name, value)}
        </p>
      ))}
      {children}
    </li>
  );
}

/** A verdict that changed no memory is undone on its proposal. */
const canBeUndone = (memory: Memory, { memory_id, action, undone }: Change) =>
  memory_id === memory.id &&
  !undone &&
  !["undone", "rejected"].includes(action) &&
  (action !== "approved" || memory.origin === "approved");

export function Changes({ memory, changes }: Pick<Detail, "memory" | "changes">) {
  const { canEdit } = useProject();
  const undo = useUndo();
  if (!changes.length) return null;
  const latestFirst = changes.toReversed();
  const undoable = latestFirst.find((each) =>
    isDismissed(memory)
      ? each.memory_id === memory.id && each.action === "dismissed" && !each.undone
      : holds(memory) && canBeUndone(memory, each),
  );
  return (
    <Section title={t("memory.changes")} count={changes.length}>
      <Paged items={latestFirst} first={5}>
        {(shown) => (
          <ol className="changes">
            {shown.map((change) => (
              <Entry key={`${change.id} ${change.memory_id}`} change={change}>
                {canEdit && change === undoable && (
                  <Button
                    icon={Undo2}
                    disabled={undo.isPending}
                    onClick={() => undo.mutate(memory)}
                  >
                    {t("undo.latest")}
                  </Button>
                )}
              </Entry>
            ))}
          </ol>
        )}
      </Paged>
    </Section>
  );
}
