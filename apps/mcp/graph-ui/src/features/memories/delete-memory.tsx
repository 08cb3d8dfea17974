// Erasing a memory. The dialog shows a dry run of the erasure before it offers the real one.
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { closeDialog, FormDialog } from "../../components/dialog";
import { Quoted } from "../../components/memory-parts";
import { Scope } from "../../components/scope";
import { Loading, Paged } from "../../components/states";
import { discardDrafts } from "../../data/drafts";
import { nameOf, shorten } from "../../data/memory";
import { useChange, useProject } from "../../data/queries";
import { edits } from "../../data/server";
import type { Erasure, Memory } from "../../data/types";
import { t, tOr } from "../../i18n";
import { openMemory } from "../../lib/address";

const COUNTS = ["blanked_messages", "waiting_turns"] as const;
const ERASED_BY_COMMAND = ["message", "proposal"];

const END_CHARS = 80;

function Erased({ kind, lines }: { kind: "relations" | "proposals"; lines: ReactNode[] }) {
  if (!lines.length) return null;
  return (
    <div className="affected">
      <p className="faint">{t(`erase.${kind}`, { count: lines.length })}</p>
      <Paged items={lines} first={3}>
        {(shown) =>
          shown.map((line, at) => (
            <p key={at} className="quoted">
              {line}
            </p>
          ))
        }
      </Paged>
    </div>
  );
}

function Leftovers({ left }: Pick<Erasure, "left">) {
  if (!left.length) return null;
  return (
    <div className="affected">
      <p className="faint">{t("erase.left")}</p>
      <Paged items={left} first={3}>
        {(shown) =>
          shown.map(({ kind, id, text, how }) => (
            <div key={`${kind} ${id}`} className="quoted">
              <p>
                <span className="tag">{tOr(`left.${kind}`, kind)}</span> {text || id}
              </p>
              {!ERASED_BY_COMMAND.includes(kind) ? (
                <p className="faint">{tOr(`leftover.${kind}`, "")}</p>
              ) : (
                <code className="faint">{how}</code>
              )}
            </div>
          ))
        }
      </Paged>
    </div>
  );
}

/** What erasing the memories with these `ids` does besides. */
export function Consequences({ ids, erasure }: { ids: string[]; erasure: Erasure }) {
  const { byId } = useProject();
  const end = (id: string) => shorten(byId.get(id)?.content ?? "…", END_CHARS);
  const relations = erasure.relations.map((each) => (
    <>
      {end(each.source_id)} <span className="tag">{t(`relation.${nameOf(each)}`)}</span>{" "}
      {end(each.target_id)}
    </>
  ));
  const counts = COUNTS.filter((name) => erasure[name]);
  const holdingAgain = new Set(erasure.holding_again.map((each) => each.id));
  return (
    <>
      <Quoted
        title={t("erase.memories")}
        memories={erasure.memories.filter((each) => !ids.includes(each.id))}
      />
      <Erased kind="relations" lines={relations} />
      <Erased kind="proposals" lines={erasure.proposals} />
      {counts.length > 0 && (
        <ul className="counts">
          {counts.map((name) => (
            <li key={name}>{t(`erase.${name}`, { count: erasure[name] })}</li>
          ))}
        </ul>
      )}
      <Quoted title={t("erase.holdingAgain")} memories={erasure.holding_again} />
      <Quoted title={t("erase.dependents")} memories={erasure.dependents} />
      <Quoted
        title={t("erase.versions")}
        memories={erasure.versions.filter((each) => !holdingAgain.has(each.id))}
      />
      <Leftovers left={erasure.left} />
    </>
  );
}

export function DeleteMemory({ memory }: { memory: Memory }) {
  const { id } = memory;
  const [withHistory, setWithHistory] = useState(false);
  const erase = useChange(() => edits.erase(id, withHistory), {
    done: t("memory.deleted"),
    inline: true,
    then: ({ memories }) => {
      for (const each of memories) discardDrafts(each.id);
      closeDialog();
      openMemory(undefined);
    },
  });
  const preview = useQuery({
    queryKey: ["erasure", id, withHistory],
    queryFn: () => edits.previewErasure(id, withHistory),
    enabled: erase.isIdle || erase.isError,
    gcTime: 0,
  });
  return (
    <FormDialog
      danger
      title={t("memory.delete")}
      submit={t("do.delete")}
      onSubmit={() => erase.mutate()}
      state={{ error: erase.error ?? preview.error, isPending: erase.isPending }}
      disabled={!preview.isSuccess}
    >
      <p className="quoted">{memory.content}</p>
      <Scope spelled memory={memory} />
      <p className="faint">{t("memory.deleteHelp")}</p>
      {(withHistory || Boolean(preview.data?.versions.length)) && (
        <label className="tick">
          <input
            type="checkbox"
            checked={withHistory}
            onChange={(event) => setWithHistory(event.target.checked)}
          />
          {t("erase.withHistory")}
        </label>
      )}
      {preview.isPending && <Loading />}
      {preview.isSuccess && <Consequences ids={[id]} erasure={preview.data} />}
    </FormDialog>
  );
}
