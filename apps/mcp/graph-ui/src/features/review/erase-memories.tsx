import { useQuery } from "@tanstack/react-query";
import { closeDialog, FormDialog } from "../../components/dialog";
import { Quoted } from "../../components/memory-parts";
import { Loading } from "../../components/states";
import { call } from "../../data/http";
import { useChange } from "../../data/queries";
import type { Erasure, Memory } from "../../data/types";
import { t } from "../../i18n";
import { Consequences } from "../memories/delete-memory";

/** Shows a dry run of the erasure before it offers the real one. */
export function EraseMemories({ memories }: { memories: Memory[] }) {
  const [ids, count] = [memories.map(({ id }) => id), memories.length];
  const send = (dry_run: boolean) =>
    call<Erasure>("POST", "review/erase", { body: { ids, dry_run } });
  const erase = useChange(() => send(false), {
    done: t("done.erase", { count }),
    inline: true,
    then: closeDialog,
  });
  const preview = useQuery({
    queryKey: ["erasure", ids],
    queryFn: () => send(true),
    enabled: erase.isIdle || erase.isError,
    gcTime: 0,
  });
  return (
    <FormDialog
      danger
      title={t("review.eraseTitle")}
      submit={t("review.eraseCount", { count })}
      onSubmit={() => erase.mutate()}
      state={{ error: erase.error ?? preview.error, isPending: erase.isPending }}
      disabled={!preview.isSuccess}
    >
      <p>{t("review.eraseHelp")}</p>
      <Quoted title={t("review.selected", { count })} memories={memories} />
      {preview.isPending && <Loading />}
      {preview.isSuccess && <Consequences ids={ids} erasure={preview.data} />}
    </FormDialog>
  );
}
