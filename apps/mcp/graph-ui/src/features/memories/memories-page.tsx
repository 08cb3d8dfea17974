import { Search } from "lucide-react";
import { Button } from "../../components/controls";
import { MemoryRows, SearchBox } from "../../components/memory-parts";
import { NoMemories } from "../../components/no-memories";
import { Page } from "../../components/page";
import { Empty, InlineFailure, Loading, Paged } from "../../components/states";
import {
  holds,
  isAway,
  isChallenged,
  isDismissed,
  isEstablished,
  isNoticed,
  isPinned,
  isReplaced,
  needsCheck,
} from "../../data/memory";
import { useProject } from "../../data/queries";
import { type Memory, NODE_TYPES } from "../../data/types";
import { type Key, t } from "../../i18n";
import { adjust, useAddress } from "../../lib/address";
import { AddMemoryButton } from "./memory-forms";
import { useSearch } from "./use-search";

const STATUSES: [value: string, label: Key, keep: (memory: Memory) => boolean][] = [
  ["", "memories.holding", holds],
  ["established", "status.established", isEstablished],
  ["noticed", "status.noticed", isNoticed],
  ["pinned", "status.pinned", isPinned],
  ["challenged", "status.challenged", isChallenged],
  ["check", "status.check", needsCheck],
  ["disputed", "status.disputed", ({ status }) => status === "disputed"],
  ["superseded", "status.superseded", isReplaced],
  ["branches", "memories.otherBranches", isAway],
  ["dismissed", "status.dismissed", isDismissed],
  ["all", "memories.all", () => true],
];

export function MemoriesPage() {
  const { memories } = useProject();
  const { q = "", type = "", status = "" } = useAddress();
  const { found, searching, error } = useSearch(
    q,
    ["all", "superseded", "branches"].includes(status),
  );
  const keep = STATUSES.find(([value]) => value === status)?.[2] ?? holds;
  const shown = found.filter((memory) => keep(memory) && (!type || memory.node_type === type));

  const nothing = searching ? (
    <Loading />
  ) : (
    <Empty icon={Search} title={t("memories.none")} help={t("memories.noneHelp")}>
      <Button onClick={() => adjust({ q: "", type: "", status: "" })}>{t("do.clear")}</Button>
    </Empty>
  );

  return (
    <Page wide title={t("page.memories")} actions={<AddMemoryButton />}>
      <div className="row wrap">
        <SearchBox />
        <select
          aria-label={t("memories.type")}
          value={type}
          onChange={(event) => adjust({ type: event.target.value })}
        >
          <option value="">{t("memories.anyType")}</option>
          {NODE_TYPES.map((each) => (
            <option key={each} value={each}>
              {t(`type.${each}`)}
            </option>
          ))}
        </select>
        <select
          aria-label={t("memories.status")}
          value={status}
          onChange={(event) => adjust({ status: event.target.value })}
        >
          {STATUSES.map(([value, label]) => (
            <option key={value} value={value}>
              {t(label)}
            </option>
          ))}
        </select>
        <span className="grow" />
        <span className="faint" role="status">
          {t("memories.count", { count: shown.length })}
        </span>
      </div>
      <InlineFailure error={error} />
      {shown.length > 0 && (
        <Paged items={shown} first={100}>
          {(some) => <MemoryRows detailed memories={some} />}
        </Paged>
      )}
      {!shown.length && (memories.length ? nothing : <NoMemories />)}
    </Page>
  );
}
