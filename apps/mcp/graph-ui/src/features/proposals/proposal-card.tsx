import { Check, Pencil, Undo2, X } from "lucide-react";
import { Button, CopyButton, Field, Link } from "../../components/controls";
import { Difference } from "../../components/difference";
import { Affected, MemoryLink, When } from "../../components/memory-parts";
import { Scope } from "../../components/scope";
import { useDraft } from "../../data/drafts";
import { challengedBy, fingerprint, isWaiting } from "../../data/memory";
import { useChange, useProject, useUndo } from "../../data/queries";
import type { Proposal, Verdict } from "../../data/types";
import { actorName, t } from "../../i18n";
import { useAddress } from "../../lib/address";

function Reason({ text }: { text: string }) {
  return (
    <p className="prose faint">
      <b>{t("memory.reason")}:</b> {text}
    </p>
  );
}

/** A draft that is resumed with the page does not take the focus. */
function focusIfJustOpened(box: HTMLElement | null): void {
  if (box?.closest("article")?.contains(document.activeElement)) box.focus();
}

export function ProposalCard({ proposal }: { proposal: Proposal }) {
  const { workspace, relations, canReview, canEdit, byId, session } = useProject();
  const canApprove = canReview && session?.can_review !== false;
  const address = useAddress();
  const { proposal_id: id, status, target, reviewed_by } = proposal;
  const memory = byId.get(target.memory_id);
  const draft = useDraft<Record<"content" | "reason", string>>(`review ${target.memory_id} ${id}`);
  const { content, reason } = draft.values;
  const review = useChange((verdict: Verdict) => workspace.review(id, verdict), {
    then: draft.discard,
  });
  const apply = useChange(() => workspace.apply(id, "person"), { done: t("proposal.done") });
  const undo = useUndo();
  const texts = {
    before: target.current_content,
    after: proposal.approved_content ?? proposal.proposed_content,
  };
  const isRespelling = fingerprint(texts.before) === fingerprint(texts.after);
  const editing = draft.exists && status === "pending";

  return (
    <article className={`card proposal ${status}`} aria-label={`${t(`proposal.${status}`)} ${id}`}>
      <header className="row wrap">
        <span className={`badge ${status}`}>{t(`proposal.${status}`)}</span>
        <strong>{actorName(proposal.proposed_by.id)}</strong>
        <When moment={proposal.created_at} />
        {memory && <Scope memory={memory} />}
        <span className="grow" />
        <code className="faint">{id}</code>
        <CopyButton text={id} />
      </header>
      <div className="compare">
        <div>
          <p className="label">{t(isWaiting(proposal) ? "proposal.current" : "proposal.before")}</p>
          <Difference {...texts} side="before" />
          {target.current_reason && <Reason text={target.current_reason} />}
        </div>
        <div>
          <p className="label">
            {t(proposal.approved_content ? "proposal.approvedText" : "proposal.proposed")}
          </p>
          {editing ? (
            <textarea
              ref={focusIfJustOpened}
              rows={3}
              aria-label={t("proposal.proposed")}
              {...draft.field("content", texts.after)}
            />
          ) : (
            <Difference {...texts} side="after" />
          )}
          {editing ? (
            <Field label={t("proposal.reason")}>
              <textarea rows={2} {...draft.field("reason", proposal.reason)} />
            </Field>
          ) : (
            (proposal.reason || target.current_reason) && (
              <Reason
                text={
                  proposal.reason || (isRespelling ? target.current_reason : t("proposal.noReason"))
                }
              />
            )
          )}
        </div>
      </div>
      {proposal.evidence_ids.length > 0 && (
        <div className="grounds">
          <p className="label">{t("memory.evidence")}</p>
          {proposal.evidence_ids.map((each) => (
            <MemoryLink key={each} id={each} />
          ))}
        </div>
      )}
      {isWaiting(proposal) && (
        <Affected
          title={t("memory.alsoReplaces")}
          ids={challengedBy(relations, target.memory_id)}
        />
      )}
      <footer className="row wrap">
        <Link
          className="button quiet"
          data-row
          to={{ ...address, memory: proposal.result_memory_id ?? target.memory_id }}
        >
          {t("proposal.open")}
        </Link>
        {canApprove && (status === "approved" || status === "rejected") && (
          <Button
            tone="quiet"
            icon={Undo2}
            disabled={review.isPending}
            onClick={() => review.mutate({ action: "withdraw" })}
          >
            {t(status === "approved" ? "proposal.withdrawApproval" : "proposal.withdrawRejection")}
          </Button>
        )}
        {canEdit && canApprove && status === "applied" && (
          <Button
            tone="quiet"
            icon={Undo2}
            disabled={undo.isPending}
            onClick={() => undo.mutate({ id })}
          >
            {t("do.undo")}
          </Button>
        )}
        <span className="grow" />
        {status === "pending" && canApprove && (
          <>
            <Button
              icon={X}
              disabled={review.isPending}
              onClick={() => review.mutate({ action: "reject" })}
            >
              {t("proposal.reject")}
            </Button>
            <Button
              icon={editing ? undefined : Pencil}
              onClick={() => (editing ? draft.discard() : draft.change({}))}
            >
              {t(editing ? "do.cancel" : "proposal.edit")}
            </Button>
            <Button
              tone="primary"
              icon={Check}
              disabled={review.isPending || content?.trim() === ""}
              onClick={() =>
                review.mutate({
                  action: "approve",
                  approved_content: content,
                  approved_reason: reason,
                })
              }
            >
              {t("proposal.approve")}
            </Button>
          </>
        )}
        {status === "approved" && canReview && (
          <>
            <span className="faint">{t("proposal.approvedHelp")}</span>
            <Button tone="primary" disabled={apply.isPending} onClick={() => apply.mutate()}>
              {t("proposal.apply")}
            </Button>
          </>
        )}
        {status === "stale" && <span className="faint">{t("proposal.staleHelp")}</span>}
        {(status === "applied" || status === "rejected") && reviewed_by && (
          <span className="faint">
            {t("proposal.reviewedBy", { name: actorName(reviewed_by) })}
          </span>
        )}
      </footer>
    </article>
  );
}
