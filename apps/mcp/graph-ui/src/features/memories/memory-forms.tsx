import { Plus } from "lucide-react";
import { type ComponentProps } from "react";
import { Button, Field } from "../../components/controls";
import { closeDialog, FormDialog, showDialog } from "../../components/dialog";
import { toast, toastFailure } from "../../components/toasts";
import { useDraft } from "../../data/drafts";
import { PERSONAL } from "../../data/memory";
import { refresh, useChange, useProject } from "../../data/queries";
import { edits } from "../../data/server";
import {
  type Added,
  type Memory,
  type NewProposal,
  NODE_TYPES,
  type NodeType,
} from "../../data/types";
import { t } from "../../i18n";
import { address, go, openMemory, pageAddress } from "../../lib/address";
import { lastAdded } from "./may-replace";

/** A memory's fields as they are typed. */
export interface MemoryFields extends Record<
  "content" | "reason" | "label" | "tags" | "applies_to",
  string
> {
  node_type: NodeType;
  personal: boolean;
}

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
  // The inbox goes on to its next question.
  if (address.get().page !== "inbox" || address.get().memory) openMemory(memory.id);
}

type TextBox = ComponentProps<"textarea">;

function Claim({ content, reason }: { content: TextBox; reason: TextBox }) {
  return (
    <>
      <Field label={t("memory.content")}>
        <textarea required rows={3} data-first placeholder={t("memory.contentHint")} {...content} />
      </Field>
      <Field label={t("memory.reason")}>
        <textarea rows={2} {...reason} />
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

/** Says what became of the words. A repeat keeps its type, so the one asked for is offered. */
function announce({ outcome, ...memory }: Added, node_type: NodeType): void {
  const text = t(`added.${outcome}`, { type: t(`type.${memory.node_type}`) });
  if (memory.node_type === node_type) return toast({ text });
  const run = () =>
    void edits
      .correct(memory.id, { node_type, expected_version: memory.version })
      .then(() => toast({ text: t("memory.corrected") }), toastFailure)
      .finally(refresh);
  toast({ text, action: { label: t("added.retype", { type: t(`type.${node_type}`) }), run } });
}

export function AddMemory({ type = "decision" }: { type?: NodeType }) {
  const { project } = useProject();
  const draft = useDraft<MemoryFields>("add");
  const { content = "", reason, tags = "", applies_to = "", node_type = type } = draft.values;
  const personal = draft.values.personal ?? project === PERSONAL;
  const add = useChange(edits.add, {
    then: (added) => {
      draft.discard();
      announce(added, node_type);
      lastAdded.set({ id: added.id, mayReplace: added.may_replace });
      showSaved(added);
    },
    inline: true,
  });
  const submit = () =>
    add.mutate({
      project,
      content,
      reason,
      node_type,
      tags: tagsOf(tags),
      personal,
      applies_to: personal ? [] : pathsOf(applies_to),
    });
  return (
    <FormDialog
      title={t("do.add")}
      submit={t("do.save")}
      onSubmit={submit}
      state={add}
      draft={draft}
    >
      <Claim content={draft.field("content")} reason={draft.field("reason")} />
      <div className="pair">
        <TypeField {...draft.field("node_type", type)} />
        <Field label={t("memory.tags")}>
          <input autoComplete="off" {...draft.field("tags")} />
        </Field>
      </div>
      <ScopeFields
        personal={personal}
        onPersonal={(personal) => draft.change({ personal })}
        paths={draft.field("applies_to")}
      />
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
  const draft = useDraft<MemoryFields>(`propose ${memory.id}`);
  const propose = useChange((change: NewProposal) => workspace.propose(change, "person"), {
    inline: true,
    then: () => {
      draft.discard();
      closeDialog();
      go(pageAddress("proposals"));
    },
  });
  const submit = () =>
    propose.mutate({
      memory_id: memory.id,
      proposed_content: draft.values.content ?? memory.content,
      reason: draft.values.reason,
    });
  return (
    <FormDialog
      title={t("proposal.new")}
      submit={t("proposal.submit")}
      onSubmit={submit}
      state={propose}
      draft={draft}
    >
      <Claim content={draft.field("content", memory.content)} reason={draft.field("reason")} />
    </FormDialog>
  );
}
