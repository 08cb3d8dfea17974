import { Command } from "cmdk";
import { ArrowDownUp, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../../components/controls";
import { closeDialog, FormDialog } from "../../components/dialog";
import { StandingFlag, TypeIcon } from "../../components/memory-parts";
import { Scope } from "../../components/scope";
import { containing, type EditableRelation, holds } from "../../data/memory";
import { useChange, useProject } from "../../data/queries";
import { edits } from "../../data/server";
import { type NewRelation, RELATIONSHIPS, type Relationship } from "../../data/types";
import { t } from "../../i18n";

interface EndProps {
  id: string;
  other: string;
  onPick: (id: string) => void;
}

function End({ id, other, onPick }: EndProps) {
  const { memories, byId } = useProject();
  const [typed, setTyped] = useState("");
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
  const offered = containing(memories, typed).filter((each) => holds(each) && each.id !== other);
  return (
    <Command className="card" label={t("link.target")} shouldFilter={false}>
      <Command.Input
        data-first
        placeholder={t("memories.search")}
        value={typed}
        onValueChange={setTyped}
      />
      <Command.List>
        <Command.Empty>{t("shell.nothing")}</Command.Empty>
        {offered.slice(0, 6).map((each) => (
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
  const [draft, setDraft] = useState<NewRelation>({
    source_id: relation?.source_id ?? from,
    relationship: relation?.relationship ?? "relates_to",
    target_id: relation?.target_id ?? to,
  });
  const { source_id, relationship, target_id } = draft;
  const change = (part: Partial<NewRelation>) => setDraft({ ...draft, ...part });
  const untouched =
    relation?.source_id === source_id &&
    relation.relationship === relationship &&
    relation.target_id === target_id;
  const save = useChange(() => (relation ? edits.relink(relation.id, draft) : edits.link(draft)), {
    done: t("link.saved"),
    then: closeDialog,
    inline: true,
  });
  const remove = useChange(edits.unlink, {
    done: t("link.removed"),
    then: closeDialog,
    inline: true,
  });
  return (
    <FormDialog
      title={t(relation ? "link.edit" : "link.add")}
      submit={t("do.save")}
      onSubmit={() => save.mutate()}
      state={remove.isIdle ? save : remove}
      disabled={!source_id || !target_id || untouched}
      extra={
        relation && (
          <Button icon={Trash2} tone="quiet" onClick={() => remove.mutate(relation.id)}>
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
      {(relationship === "updates" || relationship === "contradicts") && (
        <p className="faint">{t(`link.${relationship}`)}</p>
      )}
    </FormDialog>
  );
}
