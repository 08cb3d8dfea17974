import {
  Box,
  CircleHelp,
  Diamond,
  Heart,
  Info,
  Lightbulb,
  type LucideIcon,
  Search,
  Shield,
  StickyNote,
  Target,
} from "lucide-react";
import { holds, isChallenged, isReplaced, type Mark, marksOf } from "../data/memory";
import { useProject } from "../data/queries";
import type { Memory, NodeType } from "../data/types";
import { dayAndClock, shortDay, t } from "../i18n";
import { adjust, useAddress } from "../lib/address";
import { Link } from "./controls";
import { Scope, scopeOf } from "./scope";
import { Paged } from "./states";

const ICONS: Record<NodeType, LucideIcon> = {
  decision: Diamond,
  constraint: Shield,
  preference: Heart,
  goal: Target,
  question: CircleHelp,
  fact: Info,
  note: StickyNote,
  entity: Box,
  concept: Lightbulb,
};

export function TypeIcon({ type }: { type: NodeType }) {
  const Icon = ICONS[type];
  return (
    <Icon
      className="type-icon"
      color={`var(--${type})`}
      role="img"
      aria-label={t(`type.${type}`)}
    />
  );
}

const badge = (mark: Mark) => (
  <span key={mark} className={`badge ${mark}`}>
    {t(`status.${mark}`)}
  </span>
);

export const Flags = ({ memory }: { memory: Memory }) => marksOf(memory).map(badge);

/** For a mere mention of a memory: only whether it is noticed, dismissed or of another branch. */
export const StandingFlag = ({ memory }: { memory: Memory }) =>
  marksOf(memory)
    .filter((mark) => ["noticed", "dismissed", "elsewhere", "dropped", "unsettled"].includes(mark))
    .map(badge);

export function When({ moment }: { moment: string }) {
  return (
    <time dateTime={moment} title={dayAndClock(moment)}>
      {shortDay(moment)}
    </time>
  );
}

export function MemoryLink({ id }: { id: string }) {
  const memory = useProject().byId.get(id);
  const address = useAddress();
  if (!memory) return <span className="faint">{t("activity.gone")}</span>;
  return (
    <Link className={`memory-link ${holds(memory) ? "" : "past"}`} to={{ ...address, memory: id }}>
      <TypeIcon type={memory.node_type} />
      <span className="words">{memory.content}</span>
      <Scope memory={memory} />
      <StandingFlag memory={memory} />
    </Link>
  );
}

/** The latest words that challenge a memory, each a link to where they were said. */
export function LaterWords({ memory }: { memory: Memory }) {
  const address = useAddress();
  if (!isChallenged(memory)) return null;
  return (
    <div className="later">
      {memory.later_words.map((words, at) => (
        <Link key={at} to={{ ...address, memory: memory.challenged_by[at] }}>
          {t("memory.saidLater", { words })}
        </Link>
      ))}
    </div>
  );
}

/** What else a change will touch. They are not links, since a form may lie in front. */
export function Quoted({ title, memories }: { title: string; memories: Memory[] }) {
  if (!memories.length) return null;
  return (
    <div className="affected">
      <p className="faint">{title}</p>
      <Paged items={memories} first={5}>
        {(shown) =>
          shown.map((memory) => (
            <p key={memory.id} className="quoted">
              {memory.content}
              <Scope memory={memory} />
            </p>
          ))
        }
      </Paged>
    </div>
  );
}

export function Affected({ title, ids }: { title: string; ids: string[] }) {
  const { byId } = useProject();
  return <Quoted title={title} memories={ids.flatMap((id) => byId.get(id) ?? [])} />;
}

export function MemoryRow({ memory, detailed }: { memory: Memory; detailed?: boolean }) {
  const address = useAddress();
  const { byId } = useProject();
  const earlier = memory.supersedes.flatMap((id) => byId.get(id) ?? []).find(isReplaced);
  return (
    <Link
      className={`memory-row ${holds(memory) ? "" : "past"}`}
      to={{ ...address, memory: memory.id }}
      aria-current={address.memory === memory.id}
      data-row
    >
      <TypeIcon type={memory.node_type} />
      <span className="text">
        <span className="claim">{memory.content}</span>
        {scopeOf(memory).length > 0 && (
          <span className="row wrap">
            <Scope memory={memory} />
          </span>
        )}
        {memory.reason && <span className="why">{memory.reason}</span>}
        {earlier && !detailed && (
          <span className="why">
            {t("context.was")}: <s>{earlier.content}</s>
          </span>
        )}
      </span>
      <span className="meta">
        <Flags memory={memory} />
        {detailed &&
          memory.tags.slice(0, 2).map((tag) => (
            <span className="tag" key={tag}>
              {tag}
            </span>
          ))}
        <When moment={memory.valid_from} />
      </span>
    </Link>
  );
}

export function MemoryRows({ memories, detailed }: { memories: Memory[]; detailed?: boolean }) {
  return (
    <ul className="rows">
      {memories.map((memory) => (
        <li key={memory.id}>
          <MemoryRow memory={memory} detailed={detailed} />
          <LaterWords memory={memory} />
        </li>
      ))}
    </ul>
  );
}

export function SearchBox() {
  const { q = "" } = useAddress();
  return (
    <label className="search">
      <Search />
      <input
        type="search"
        aria-label={t("memories.search")}
        placeholder={t("memories.search")}
        autoComplete="off"
        maxLength={4000}
        value={q}
        onChange={(event) => adjust({ q: event.target.value })}
      />
      <kbd aria-hidden>/</kbd>
    </label>
  );
}
