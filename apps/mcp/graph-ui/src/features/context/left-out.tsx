import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { Link } from "../../components/controls";
import { MemoryRows } from "../../components/memory-parts";
import { Section } from "../../components/page";
import { Paged } from "../../components/states";
import { useProject } from "../../data/queries";
import type { AgentsBrief } from "../../data/types";
import { t } from "../../i18n";
import { pageAddress } from "../../lib/address";

function Cause({ cause, ids }: AgentsBrief["left_out"][number]) {
  const { byId } = useProject();
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <ChevronRight />
        <span className="grow">
          <strong>{t(`leftOut.${cause}`)}</strong>{" "}
          <span className="faint">{t(`leftOut.${cause}.why`)}</span>
        </span>
        <span className="count">{t("brief.number", { count: ids.length })}</span>
      </summary>
      {open && (
        <div className="stack">
          {cause === "noticed" && (
            <Link className="aside-link" to={pageAddress("inbox")}>
              {t("brief.toInbox")}
            </Link>
          )}
          <Paged items={ids.flatMap((id) => byId.get(id) ?? [])} first={20}>
            {(shown) => <MemoryRows memories={shown} />}
          </Paged>
        </div>
      )}
    </details>
  );
}

export function LeftOut({ left_out }: Pick<AgentsBrief, "left_out">) {
  if (!left_out.length) return null;
  const count = left_out.reduce((sum, { ids }) => sum + ids.length, 0);
  return (
    <Section title={t("leftOut.title")} count={count}>
      <div className="card left-out">
        {left_out.map((each) => (
          <Cause key={each.cause} {...each} />
        ))}
      </div>
    </Section>
  );
}
