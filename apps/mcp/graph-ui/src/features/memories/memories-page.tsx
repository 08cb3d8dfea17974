import { Search } from "lucide-react";
import { Button } from "../../components/controls";
import { LaterWords, MemoryRow, SearchBox } from "../../components/memory-parts";
import { NoMemories } from "../../components/no-memories";
import { Page } from "../../components/page";
import { Empty, InlineFailure, Loading } from "../../components/states";
import {
  holds,
  isAway,
  isChallenged,
  isDismissed,
  isEstablished,
  isNoticed,
  isOpenChallenge,
  isPinned,
  isReplaced,
  needsCheck,
} from "../../data/memory";
import { useProject } from "../../data/queries";
import { type Memory, NODE_TYPES } from "../../data/types";
import { deciding, useVerdicts } from "../../data/verdicts";
import { type Key, t } from "../../i18n";
import { adjust, useAddress } from "../../lib/address";
import { grouped } from "../../lib/grouped";
import { useKeepFocus } from "../../lib/keep-focus";
import { useStore } from "../../lib/store";
import { choicesFor, useAllowed } from "../review/actions";
import { Filters, filtersOf, NO_FILTERS, passes } from "../review/filters";
import { CURRENT_ROW, SelectableRows } from "../review/selectable-rows";
import { useSelection } from "../review/selection";
import { SelectionBar } from "../review/selection-bar";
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
  const { memories, relations, canEdit } = useProject();
  const address = useAddress();
  const { q = "", type = "", status = "" } = address;
  const { found, searching, error } = useSearch(
    q,
    ["all", "superseded", "branches"].includes(status),
  );
  const keep = STATUSES.find(([value]) => value === status)?.[2] ?? holds;
  const ofKind = found.filter((memory) => keep(memory) && (!type || memory.node_type === type));

  const [allowed, undecided] = [useAllowed(), useStore(deciding)];
  const challenges = grouped(relations.filter(isOpenChallenge), ({ source_id }) => source_id);
  const rows = ofKind
    .filter((memory) => passes(memory, address))
    .map((memory) => {
      const replaces = challenges.get(memory.id)?.map(({ target_id }) => target_id) ?? [];
      const choices = allowed(choicesFor(memory, replaces.length > 0));
      const name = Object.keys(choices).length ? memory.content : undefined;
      return { key: memory.id, name, memory, choices, replaces, hasScope: canEdit };
    });
  const selection = useSelection(
    rows.map(({ key }) => key),
    rows.filter(({ key, name }) => name && !undecided.has(key)).map(({ key }) => key),
    [q, type, status, ...filtersOf(address)].join("\n"),
  );
  const verdicts = useVerdicts();
  const keepFocus = useKeepFocus(CURRENT_ROW);

  const nothing = searching ? (
    <Loading />
  ) : (
    <Empty icon={Search} title={t("memories.none")} help={t("memories.noneHelp")}>
      <Button onClick={() => adjust({ q: "", type: "", status: "", ...NO_FILTERS })}>
        {t("do.clear")}
      </Button>
    </Empty>
  );

  return (
    <Page wide title={t("page.memories")} actions={<AddMemoryButton />}>
      <div className="row wrap filters">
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
        <Filters memories={ofKind} />
      </div>
      <InlineFailure error={error} />
      <div className="memory-list" {...keepFocus}>
        <SelectionBar
          rows={rows}
          selection={selection}
          verdicts={verdicts}
          summary={t("memories.count", { count: rows.length })}
        />
        {rows.length > 0 && (
          <SelectableRows rows={rows} selection={selection}>
            {({ memory }) => (
              <>
                <MemoryRow memory={memory} detailed />
                <LaterWords memory={memory} />
              </>
            )}
          </SelectableRows>
        )}
        {!rows.length && (memories.length ? nothing : <NoMemories />)}
      </div>
    </Page>
  );
}
