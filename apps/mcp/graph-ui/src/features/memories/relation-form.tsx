import { Command } from "cmdk";
import { ArrowDownUp, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../../components/controls";
import { closeDialog, FormDialog } from "../../components/dialog";
import { Affected, StandingFlag, TypeIcon } from "../../components/memory-parts";
import { Scope } from "../../components/scope";
import { toast } from "../../components/toasts";
import { useDraft } from "../../data/drafts";
import {
  containing,
  type EditableRelation,
  holds,
  isOpenConflict,
  isReplacement,
} from "../../data/memory";
import { useChange, useProject } from "../../data/queries";
import { edits } from "../../data/server";
import { type NewRelation, RELATIONSHIPS, type Relationship } from "../../data/types";
import { t } from "../../i18n";
import { useCommitted } from "../../lib/composition";
import { useHighlight } from "../../lib/highlight";

interface EndProps {
  id: string;
  other: string;
  onPick: (id: string) => void;
}

function End({ id, other, onPick }: EndProps) {
  const { memories, byId } = useProject();
  const [typed, setTyped] = useState("");
  const committed = useCommitted(typed);
  const offered = containing(memories, committed)
    .filter((each) => holds(each) && each.id !== other)
    .slice(0, 6);
  const highlight = useHighlight(offered.map((each) => each.id));
  const chosen = byId.get(id);
  if (chosen) {
    return (
      <div className="copyable">
        <TypeIcon type={chosen.node_type} />
        <span className="clamp">{chosen.content}</span>
        <Scope memory={chosen} />
        <IconButton icon={Pencil} label={t("link.target")} onClick={() => onPick("")} />
      </div>
    );
  }
  return (
    <Command className="card" label={t("link.target")} shouldFilter={false} {...highlight}>
      <Command.Input
        data-first
        placeholder={t("memories.search")}
        value={typed}
        onValueChange={setTyped}
      />
      <Command.List>
        <Command.Empty>{t("shell.nothing")}</Command.Empty>
        {offered.map((each) => (
          <Command.Item key={each.id} value={each.id} onSelect={() => onPick(each.id)}>
            <TypeIcon type={each.node_type} />
            <span>{each.content}</span>
            <Scope memory={each} />
            <StandingFlag memory={each} />
          </Command.Item>
        ))}
      </Command.List>
    </Command>
  );
}

/** Edits `relation`, or adds one between the given ends. */
export function RelationForm({
  relation,
  from = "",
  to = "",
}: {
  relation?: EditableRelation;
  from?: string;
  to?: string;
}) {
  const { relations, byId } = useProject();
  const draft = useDraft<NewRelation>(`relate ${relation?.id ?? `${from} ${to}`}`);
  const {
    source_id = relation?.source_id ?? from,
    relationship = relation?.relationship ?? "relates_to",
    target_id = relation?.target_id ?? to,
  } = draft.values;
  const { change } = draft;
  const untouched =
    relation?.source_id === source_id &&
    relation.relationship === relationship &&
    relation.target_id === target_id;
  const wanted = { source_id, relationship, target_id };
  const write = useChange<() => Promise<unknown>>((request) => request(), {
    then: () => {
      draft.discard();
      closeDialog();
    },
    inline: true,
  });
  const save = async () => {
    const { id } = await (relation ? edits.relink(relation.id, wanted) : edits.link(wanted));
    toast({ text: t(relations.some((each) => each.id === id) ? "link.known" : "link.saved") });
  };
  const remove = (id: string) => edits.unlink(id).then(() => toast({ text: t("link.removed") }));
  // What only this relation replaces holds again without it.
  const released =
    relation && isReplacement(relation) && byId.get(relation.target_id)?.superseded_by.length === 1
      ? [relation.target_id]
      : [];
  const stillReplaced = relationship === "updates" && released.includes(target_id);
  return (
    <FormDialog
      title={t(relation ? "link.edit" : "link.add")}
      submit={t("do.save")}
      onSubmit={() => write.mutate(save)}
      state={write}
      draft={draft}
      disabled={!source_id || !target_id || untouched}
      extra={
        relation && (
          <Button
            icon={Trash2}
            tone="quiet"
            disabled={write.isPending}
            onClick={() => write.mutate(() => remove(relation.id))}
          >
            {t("link.remove")}
          </Button>
        )
      }
    >
      <End id={source_id} other={target_id} onPick={(id) => change({ source_id: id })} />
      <div className="row">
        <select
          aria-label={t("link.kind")}
          value={relationship}
          onChange={(event) => change({ relationship: event.target.value as Relationship })}
        >
          {RELATIONSHIPS.map((each) => (
            <option key={each} value={each}>
              {t(`relation.${each}`)}
            </option>
          ))}
        </select>
        <IconButton
          icon={ArrowDownUp}
          label={t("link.swap")}
          onClick={() => change({ source_id: target_id, target_id: source_id })}
        />
      </div>
      <End id={target_id} other={source_id} onPick={(id) => change({ target_id: id })} />
      {!untouched && (relationship === "updates" || relationship === "contradicts") && (
        <p className="notice">{t(`link.${relationship}`)}</p>
      )}
      {released.length > 0 && (
        <div className={`notice ${stillReplaced ? "plain" : ""}`} role="status">
          <Affected
            title={t(stillReplaced ? "link.removalReleases" : "link.releases")}
            ids={released}
          />
        </div>
      )}
      {relation && isOpenConflict(relation) && (
        <p className="notice plain">{t("link.endsConflict")}</p>
      )}
    </FormDialog>
  );
}
