import { Plus } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { Button, Field } from "../../components/controls";
import { closeDialog, FormDialog, showDialog } from "../../components/dialog";
import { PERSONAL } from "../../data/memory";
import { useChange, useProject } from "../../data/queries";
import { edits } from "../../data/server";
import { type Memory, type NewProposal, NODE_TYPES, type NodeType } from "../../data/types";
import { t } from "../../i18n";
import { go, openMemory, pageAddress } from "../../lib/address";

type Text = (name: string) => string;

export const tagsOf = (typed: string) =>
  typed
    .split(/[,、，]/)
    .map((tag) => tag.trim())
    .filter(Boolean);

/** A comma inside a glob's braces separates nothing. */
export const pathsOf = (typed: string) =>
  typed
    .split(/[,、，](?![^{]*\})/)
    .map((path) => path.trim())
    .filter(Boolean);

export function showSaved(memory: Memory): void {
  closeDialog();
  openMemory(memory.id);
}

function Claim({ content }: { content?: string }) {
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
        <textarea name="reason" rows={2} />
      </Field>
    </>
  );
}

export function TypeField(select: ComponentProps<"select">) {
  return (
    <Field label={t("memories.type")}>
      <select {...select}>
        {NODE_TYPES.map((each) => (
          <option key={each} value={each}>
            {t(`type.${each}`)}
          </option>
        ))}
      </select>
    </Field>
  );
}

interface ScopeProps {
  personal: boolean;
  onPersonal: (personal: boolean) => void;
  paths: ComponentProps<"input">;
}

/** Only this machine's own store keeps personal memory, and that has no paths. */
export function ScopeFields({ personal, onPersonal, paths }: ScopeProps) {
  const { session, project } = useProject();
  return (
    <>
      {!personal && (
        <Field label={t("scope.paths")}>
          <input autoComplete="off" placeholder="apps/web, *.sql" {...paths} />
        </Field>
      )}
      {session?.mode === "local" && project !== PERSONAL && (
        <label className="tick">
          <input
            type="checkbox"
            checked={personal}
            onChange={(event) => onPersonal(event.target.checked)}
          />
          {t("scope.inAllProjects")}
        </label>
      )}
    </>
  );
}

export function AddMemory({ type = "decision" }: { type?: NodeType }) {
  const { project } = useProject();
  const [personal, setPersonal] = useState(project === PERSONAL);
  const add = useChange(edits.add, { done: t("memory.added"), then: showSaved, inline: true });
  const submit = (text: Text) =>
    add.mutate({
      project,
      content: text("content"),
      reason: text("reason"),
      node_type: text("type") as NodeType,
      tags: tagsOf(text("tags")),
      personal,
      applies_to: pathsOf(text("paths")),
    });
  return (
    <FormDialog title={t("do.add")} submit={t("do.save")} onSubmit={submit} state={add}>
      <Claim />
      <div className="pair">
        <TypeField name="type" defaultValue={type} />
        <Field label={t("memory.tags")}>
          <input name="tags" autoComplete="off" />
        </Field>
      </div>
      <ScopeFields personal={personal} onPersonal={setPersonal} paths={{ name: "paths" }} />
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
