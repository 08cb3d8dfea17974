import { Check, FileCode, Focus, GitPullRequestArrow, Pencil, Trash2, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { Button, IconButton } from "../../components/controls";
import { showDialog } from "../../components/dialog";
import { Flags, MemoryLink, TypeIcon } from "../../components/memory-parts";
import { Section } from "../../components/page";
import { Scope } from "../../components/scope";
import { Failed, Loading } from "../../components/states";
import { holds, isAway, isEstablished, isReplaced, needsCheck, PERSONAL } from "../../data/memory";
import { detailAt } from "../../data/past";
import { useChange, useDetail, useProject } from "../../data/queries";
import { edits } from "../../data/server";
import type { Detail, Memory } from "../../data/types";
import { day, t } from "../../i18n";
import { address, go, openMemory, pageAddress } from "../../lib/address";
import { PastNotice } from "../graph/as-of";
import { unhiding } from "../graph/scene";
import { CorrectMemory } from "./correct-memory";
import { DeleteMemory } from "./delete-memory";
import { Changes, UndoReplacement } from "./memory-changes";
import { ProposeCorrection } from "./memory-forms";
import { Standing, WhyCheck } from "./memory-standing";
import { Evidence, Relations, Versions } from "./memory-story";

function CheckThis({ memory }: { memory: Memory }) {
  const { canEdit, session } = useProject();
  const confirm = useChange(() => edits.confirm(memory.id), { done: t("memory.confirmed") });
  const supports = memory.needs_review.filter((id) => id !== memory.holds_again_after);
  // A noticed memory loses the flag "holds again" only by being kept.
  const confirmable = isEstablished(memory) || needsCheck({ ...memory, needs_review: supports });
  return (
    <div className="notice stack">
      <WhyCheck memory={memory} />
      {canEdit && session?.can_review && confirmable && (
        <Button icon={Check} disabled={confirm.isPending} onClick={() => confirm.mutate()}>
          {t("memory.stillHolds")}
        </Button>
      )}
    </div>
  );
}

/** Why it does not hold here, or where something else holds in its place. */
function AcrossScopes({ memory: { id, branch_state, on_branches } }: { memory: Memory }) {
  const isOverruled = useProject().overruled.includes(id);
  if (!branch_state && !on_branches.length && !isOverruled) return null;
  return (
    <div className="notice plain stack">
      {isOverruled && <p>{t("scope.overruled")}</p>}
      {branch_state && <p>{t(`branch.${branch_state}`)}</p>}
      {on_branches.length > 0 && <p>{t("branch.replacedThere")}</p>}
      {on_branches.map((each) => (
        <MemoryLink key={each.id} id={each.id} />
      ))}
    </div>
  );
}

function Body({ memory, versions, excerpts, passages, keeping_replaces, changes }: Detail) {
  const { canEdit, canReview, project } = useProject();
  const from = day(memory.valid_from);
  return (
    <>
      <div className="stack">
        {memory.label && <p className="faint">{memory.label}</p>}
        <p className="prose statement">{memory.content}</p>
        <Scope spelled memory={memory} />
        <p className="row wrap faint">
          <Flags memory={memory} />
          {t(`origin.${memory.origin}`)} ·{" "}
          {memory.valid_to && !isAway(memory)
            ? t("memory.between", { from, to: day(memory.valid_to) })
            : t("memory.since", { from })}
          {memory.tags.map((tag) => (
            <span className="tag" key={tag}>
              {tag}
            </span>
          ))}
        </p>
        <Standing memory={memory} keeping_replaces={keeping_replaces} />
        {holds(memory) && canReview && (
          <div className="row wrap">
            {canEdit && (
              <Button
                icon={Pencil}
                data-key="e"
                onClick={() => showDialog(<CorrectMemory memory={memory} />)}
              >
                {t("do.correct")}
              </Button>
            )}
            {/* A personal memory's proposals are listed with personal memory, not here. */}
            {(!memory.personal || project === PERSONAL) && (
              <Button
                icon={GitPullRequestArrow}
                data-key="e"
                tone={canEdit ? "quiet" : undefined}
                onClick={() => showDialog(<ProposeCorrection memory={memory} />)}
              >
                {t("proposal.new")}
              </Button>
            )}
          </div>
        )}
      </div>
      <AcrossScopes memory={memory} />
      {needsCheck(memory) && <CheckThis memory={memory} />}
      {isReplaced(memory) && (
        <div className="notice plain stack">
          <p>{t("memory.replacedBy")}</p>
          {memory.superseded_by.map((id) => (
            <MemoryLink key={id} id={id} />
          ))}
          <UndoReplacement memory={memory} />
        </div>
      )}
      {memory.reason && (
        <Section title={t("memory.reason")}>
          <p className="prose">{memory.reason}</p>
        </Section>
      )}
      <Evidence memory={memory} excerpts={excerpts} passages={passages} />
      <Versions memory={memory} versions={versions} changes={changes} />
      <Relations memory={memory} />
      <Changes memory={memory} changes={changes} />
      {memory.anchors.length > 0 && (
        <Section title={t("memory.files")}>
          {memory.anchors.map(({ target }) => (
            <p className="row" key={target}>
              <FileCode /> <code>{target}</code>
            </p>
          ))}
        </Section>
      )}
      <code className="faint">{memory.id}</code>
    </>
  );
}

/** In Graph Studio this keeps the date, and the filters that let the memory through. */
function focusOn(memory: Memory): void {
  const here = address.get().page === "graph" ? address.get() : pageAddress("graph");
  go({
    ...here,
    ...unhiding(memory, here),
    status: "",
    q: "",
    focus: memory.id,
    memory: memory.id,
  });
}

export function MemoryPanel({ id }: { id: string }) {
  const { canEdit, byId, moment, session } = useProject();
  const { data: now, error, refetch } = useDetail(id);
  const data = now && moment !== undefined ? detailAt(now, byId, moment) : now;
  const memory = error ? undefined : data?.memory;
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    panel.current?.focus({ preventScroll: true });
    return () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body)
        opener.focus({ preventScroll: true });
    };
  }, []);
  return (
    <aside ref={panel} className="panel" aria-label={t("memory.title")} tabIndex={-1}>
      <header className="row">
        {memory && <TypeIcon type={memory.node_type} />}
        <h2 className="grow">{t(memory ? `type.${memory.node_type}` : "memory.title")}</h2>
        {memory && (
          <IconButton
            icon={Focus}
            data-key="f"
            label={t("memory.inGraph")}
            onClick={() => focusOn(memory)}
          />
        )}
        {memory && canEdit && session?.can_review && (
          <IconButton
            icon={Trash2}
            data-key="Delete"
            label={t("do.delete")}
            onClick={() => showDialog(<DeleteMemory memory={memory} />)}
          />
        )}
        <IconButton
          icon={X}
          data-key="Escape"
          label={t("do.close")}
          onClick={() => openMemory(undefined)}
        />
      </header>
      <div className="panel-body">
        <PastNotice text={data === null ? "past.notYet" : "past.notice"} />
        {error ? (
          <Failed error={error} retry={refetch} />
        ) : data ? (
          <Body {...data} />
        ) : (
          !now && <Loading />
        )}
      </div>
    </aside>
  );
}
