import { Plus } from "lucide-react";
import { Button, Field } from "../../components/controls";
import { closeDialog, FormDialog, showDialog } from "../../components/dialog";
import { Affected } from "../../components/memory-parts";
import { challengedBy, holds, isReplaced } from "../../data/memory";
import { useChange, useProject } from "../../data/queries";
import { edits } from "../../data/server";
import {
  type Memory,
  type MemoryChange,
  type NewProposal,
  NODE_TYPES,
  type NodeType,
} from "../../data/types";
import { t } from "../../i18n";
import { go, openMemory, pageAddress } from "../../lib/address";

type Text = (name: string) => string;

const tagsOf = (typed: string) =>
  typed
    .split(/[,、，]/)
    .map((tag) => tag.trim())
    .filter(Boolean);

function show(memory: Memory): void {
  closeDialog();
  openMemory(memory.id);
}

function Claim({ content, reason }: { content?: string; reason?: string }) {
  return (
    <>
      <Field label={t("memory.content")}>
        <textarea
          name="content"
          required
          rows={3}
          data-first
          placeholder={t("memory.contentHint")}
          defaultValue={content}
        />
      </Field>
      <Field label={t("memory.reason")}>
        <textarea name="reason" rows={2} defaultValue={reason} />
      </Field>
    </>
  );
}

function TypeField({ type }: { type: NodeType }) {
  return (
    <Field label={t("memories.type")}>
      <select name="type" defaultValue={type}>
        {NODE_TYPES.map((each) => (
          <option key={each} value={each}>
            {t(`type.${each}`)}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function AddMemory({ type = "decision" }: { type?: NodeType }) {
  const { project } = useProject();
  const add = useChange(edits.add, { done: t("memory.added"), then: show, inline: true });
  const submit = (text: Text) =>
    add.mutate({
      project,
      content: text("content"),
      reason: text("reason"),
      node_type: text("type") as NodeType,
      tags: tagsOf(text("tags")),
    });
  return (
    <FormDialog title={t("do.add")} submit={t("do.save")} onSubmit={submit} state={add}>
      <Claim />
      <div className="pair">
        <TypeField type={type} />
        <Field label={t("memory.tags")}>
          <input name="tags" autoComplete="off" />
        </Field>
      </div>
    </FormDialog>
  );
}

export function AddMemoryButton() {
  if (!useProject().canEdit) return null;
  return (
    <Button tone="primary" icon={Plus} data-key="n" onClick={() => showDialog(<AddMemory />)}>
      {t("do.add")}
    </Button>
  );
}

export function CorrectMemory({ memory }: { memory: Memory }) {
  const { relations } = useProject();
  const correct = useChange((change: MemoryChange) => edits.correct(memory.id, change), {
    done: t("memory.corrected"),
    then: show,
    inline: true,
  });
  const tags = memory.tags.join(", ");
  const submit = (text: Text) =>
    correct.mutate({
      // A text box changes line ends, which is no correction.
      content: text("content") === memory.content.replace(/\r\n?/g, "\n") ? null : text("content"),
      reason: text("reason"),
      node_type: text("type") as NodeType,
      // The engine drops an untouched title that speaks of the old wording.
      label: text("label") === memory.label ? null : text("label"),
      tags: text("tags") === tags ? null : tagsOf(text("tags")),
    });
  return (
    <FormDialog title={t("memory.correct")} submit={t("do.save")} onSubmit={submit} state={correct}>
      <Claim content={memory.content} reason={memory.reason} />
      <Field label={t("memory.label")}>
        <input name="label" autoComplete="off" defaultValue={memory.label} />
      </Field>
      <div className="pair">
        <TypeField type={memory.node_type} />
        <Field label={t("memory.tags")}>
          <input name="tags" autoComplete="off" defaultValue={tags} />
        </Field>
      </div>
      <p className="faint">{t("memory.correctHelp")}</p>
      <Affected title={t("memory.alsoReplaces")} ids={challengedBy(relations, memory.id)} />
    </FormDialog>
  );
}

export function ProposeCorrection({ memory }: { memory: Memory }) {
  const { workspace } = useProject();
  const propose = useChange((change: NewProposal) => workspace.propose(change, "person"), {
    inline: true,
    then: () => {
      closeDialog();
      go(pageAddress("proposals"));
    },
  });
  const submit = (text: Text) =>
    propose.mutate({
      memory_id: memory.id,
      proposed_content: text("content"),
      reason: text("reason"),
    });
  return (
    <FormDialog
      title={t("proposal.new")}
      submit={t("proposal.submit")}
      onSubmit={submit}
      state={propose}
    >
      <Claim content={memory.content} />
    </FormDialog>
  );
}

export function DeleteMemory({ memory }: { memory: Memory }) {
  const { memories } = useProject();
  const idsOf = (test: (other: Memory) => boolean) => memories.filter(test).map(({ id }) => id);
  const released = idsOf(
    (other) =>
      holds(memory) &&
      isReplaced(other) &&
      memory.supersedes.includes(other.id) &&
      other.superseded_by.length === 1,
  );
  const erase = useChange(() => edits.erase(memory.id), {
    done: t("memory.deleted"),
    inline: true,
    then: () => {
      closeDialog();
      openMemory(undefined);
    },
  });
  return (
    <FormDialog
      danger
      title={t("memory.delete")}
      submit={t("do.delete")}
      onSubmit={() => erase.mutate()}
      state={erase}
    >
      <p className="quoted">{memory.content}</p>
      <p className="faint">{t("memory.deleteHelp")}</p>
      <Affected title={t("memory.deleteReleases")} ids={released} />
      <Affected
        title={t("memory.deleteWordings")}
        ids={idsOf((other) => other.reworded_as === memory.id)}
      />
    </FormDialog>
  );
}
