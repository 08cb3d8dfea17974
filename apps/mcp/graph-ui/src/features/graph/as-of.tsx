// Graph Studio's date, which holds for the graph, its list and the panel beside it.
import { useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { Button } from "../../components/controls";
import { pastMoment } from "../../data/days";
import { call } from "../../data/http";
import { graphAt } from "../../data/past";
import { keyOf, ProjectContext, useProject } from "../../data/queries";
import type { Change } from "../../data/types";
import { day, t } from "../../i18n";
import { adjust, useAddress } from "../../lib/address";

/** Gives its children the project as of the chosen date. Nothing can be changed from the past. */
export function AsOf({ children }: { children: ReactNode }) {
  const now = useProject();
  const { page, at } = useAddress();
  const moment = page === "graph" ? pastMoment(at) : null;
  const { project, isPrivate } = now.workspace;
  const { data: changes } = useQuery({
    queryKey: [...keyOf(now.workspace), "changes"],
    queryFn: () => call<Change[]>("GET", "graph/changes", { query: { project } }),
    enabled: moment !== null && !isPrivate,
  });
  const then = useMemo(() => {
    if (moment === null) return now;
    const graph = graphAt(now, changes ?? [], moment);
    return { ...now, ...graph, moment, overruled: [], canEdit: false, canReview: false };
  }, [now, changes, moment]);
  return <ProjectContext value={then}>{children}</ProjectContext>;
}

export function PastNotice({ text = "past.notice" }: { text?: "past.notice" | "past.notYet" }) {
  const { moment } = useProject();
  if (moment === undefined) return null;
  return (
    <div className="notice past-notice row wrap">
      <History />
      <p className="grow">{t(text, { date: day(moment) })}</p>
      <Button onClick={() => adjust({ at: "" })}>{t("past.back")}</Button>
    </div>
  );
}
