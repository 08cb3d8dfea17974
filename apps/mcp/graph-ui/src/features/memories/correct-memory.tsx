// Correcting a memory. Only the fields that were typed in are sent, with the version that was read.
import { Button, Field } from "../../components/controls";
import { FormDialog } from "../../components/dialog";
import { Affected } from "../../components/memory-parts";
import { useDraft } from "../../data/drafts";
import { challengedBy, fingerprint, heirs } from "../../data/memory";
import { useChange, useDetail, useProject } from "../../data/queries";
import { edits } from "../../data/server";
import { Failure, type Memory, type MemoryChange } from "../../data/types";
import { t } from "../../i18n";
import {
  type MemoryFields,
  pathsOf,
  ScopeFields,
  showSaved,
  tagsOf,
  TypeField,
} from "./memory-forms";

interface Correction extends MemoryFields {
  /** The memory as it was when typing began, which a resumed draft is still checked against. */
  read: Memory;
}

const isOutdated = (error: Error | null) =>
  error instanceof Failure && ["stale_read", "wrong_state"].includes(error.code);

/** What someone else made of the memory while the form was open. */
function ChangedMeanwhile({ id, onAccept }: { id: string; onAccept: (now: Memory) => void }) {
  const now = useDetail(id).data?.memory;
  if (!now) return null;
  return (
    <div className="notice stack">
      <p>{t("memory.saysNow")}</p>
      <div className="quoted">
        <p>{now.content}</p>
        <p className="faint">
          {[t(`type.${now.node_type}`), now.label, now.reason, now.tags.join(", ")]
            .filter(Boolean)
            .join(" · ")}
        </p>
      </div>
      <Button onClick={() => onAccept(now)}>{t("memory.correctThat")}</Button>
    </div>
  );
}

export function CorrectMemory({ memory: opened }: { memory: Memory }) {
  const { relations, byId } = useProject();
  const kept = useDraft<Correction>(`correct ${opened.id}`);
  const { read: memory = opened, personal, ...draft } = kept.values;
  const change = (part: Partial<Correction>) => kept.change({ read: memory, ...part });
  const correct = useChange((body: MemoryChange) => edits.correct(memory.id, body), {
    done: t("memory.corrected"),
    then: (saved) => {
      kept.discard();
      showSaved(saved);
    },
    // After a save that changed nothing, an undo would take back an earlier change.
    undo: (saved) => (saved.version === memory.version ? undefined : saved),
    inline: true,
  });
  const field = (name: keyof MemoryFields, stored: string) =>
    kept.field(name, stored, { read: memory });
  const reworded = fingerprint(draft.content ?? memory.content) !== fingerprint(memory.content);
  const submit = () =>
    correct.mutate({
      ...draft,
      // A text box changes line ends, which is no correction.
      content: draft.content === memory.content.replace(/\r\n?/g, "\n") ? null : draft.content,
      tags: draft.tags === undefined ? null : tagsOf(draft.tags),
      applies_to: personal || draft.applies_to === undefined ? null : pathsOf(draft.applies_to),
      personal,
      expected_version: memory.version,
    });
  const [holding] = isOutdated(correct.error) ? heirs(byId, memory.id) : [];
  return (
    <FormDialog
      title={t("memory.correct")}
      submit={t("do.save")}
      onSubmit={submit}
      state={correct}
      draft={kept}
    >
      <Field label={t("memory.content")}>
        <textarea required rows={3} data-first {...field("content", memory.content)} />
      </Field>
      <Field label={t("memory.reason")}>
        <textarea rows={2} {...field("reason", reworded ? "" : memory.reason)} />
      </Field>
      {reworded && memory.reason && !draft.reason && (
        <div className="affected">
          <p className="faint">{t("memory.reasonStays")}</p>
          <p className="quoted">{memory.reason}</p>
          <Button onClick={() => change({ reason: memory.reason })}>
            {t("memory.reuseReason")}
          </Button>
        </div>
      )}
      <Field label={t("memory.label")}>
        <input autoComplete="off" {...field("label", memory.label)} />
      </Field>
      <div className="pair">
        <TypeField {...field("node_type", memory.node_type)} />
        <Field label={t("memory.tags")}>
          <input autoComplete="off" {...field("tags", memory.tags.join(", "))} />
        </Field>
      </div>
      <ScopeFields
        personal={personal ?? memory.personal}
        onPersonal={(personal) => change({ personal })}
        paths={field("applies_to", memory.applies_to.join(", "))}
      />
      <p className="faint">{t("memory.correctHelp")}</p>
      <Affected title={t("memory.alsoReplaces")} ids={challengedBy(relations, memory.id)} />
      {holding && (
        <ChangedMeanwhile
          id={holding.id}
          onAccept={(now) => {
            change({ read: now });
            correct.reset();
          }}
        />
      )}
    </FormDialog>
  );
}
