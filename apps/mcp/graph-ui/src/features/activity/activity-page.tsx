import {
  ArrowRightLeft,
  Check,
  Ear,
  EyeOff,
  GitPullRequestArrow,
  History,
  Link2,
  type LucideIcon,
  Pencil,
  Pin,
  PinOff,
  Plus,
  Split,
  Trash2,
  Undo2,
  X,
} from "lucide-react";
import { useState } from "react";
import { MemoryLink } from "../../components/memory-parts";
import { Page, Section } from "../../components/page";
import { Empty, Paged } from "../../components/states";
import { useProject } from "../../data/queries";
import { type Activity, RELATION_KINDS } from "../../data/types";
import { actorName, clock, day, dayAndClock, t, tOr } from "../../i18n";
import { grouped } from "../../lib/grouped";

const ICONS: Record<string, LucideIcon> = {
  updates: ArrowRightLeft,
  contradicts: Split,
  challenges: Split,
  noticed: Ear,
  dismissed: EyeOff,
  kept: Check,
  pinned: Pin,
  unpinned: PinOff,
  reworded: Pencil,
  resolved: Check,
  confirmed: Check,
  edited: Pencil,
  repeated: Pencil,
  proposal_withdrawn: Undo2,
  deleted: Trash2,
  moved: ArrowRightLeft,
  restored: Undo2,
  undone: Undo2,
  unlinked: X,
  proposed: GitPullRequestArrow,
  proposal_approved: Check,
  proposal_rejected: X,
};

function Entry({ entry: { action, actor, at, subject_id, other_id } }: { entry: Activity }) {
  const relationship = RELATION_KINDS.find((each) => each === action);
  const Icon = ICONS[action] ?? (relationship ? Link2 : Plus);
  const hasOther = useProject().byId.has(other_id);
  return (
    <li>
      <span className="emblem">
        <Icon />
      </span>
      <div className="grow">
        <p>
          <strong>{actorName(actor)}</strong>{" "}
          <span className="faint">
            {tOr(`action.${action}`, relationship ? t("action.linked") : action)}
          </span>
        </p>
        {action !== "deleted" && <MemoryLink id={subject_id} />}
        {hasOther && (
          <div className="row">
            {relationship && <span className="tag">{t(`relation.${relationship}`)}</span>}
            <MemoryLink id={other_id} />
          </div>
        )}
      </div>
      <time dateTime={at}>{clock(at)}</time>
    </li>
  );
}

function byDay(entries: Activity[]) {
  return [...grouped(entries, ({ at }) => day(at))].map(([name, ofDay]) => (
    <Section key={name} title={name}>
      <ol className="timeline">
        {ofDay.map((entry) => (
          <Entry key={entry.id} entry={entry} />
        ))}
      </ol>
    </Section>
  ));
}

/** A replacement is logged as a new memory and as a relation. To a reader it is one change. */
function changesIn(activity: Activity[]): Activity[] {
  const keyOf = ({ at, subject_id }: Activity) => `${at} ${subject_id}`;
  const doing = (action: string) =>
    new Set(activity.filter((each) => each.action === action).map(keyOf));
  const [replacing, applying] = [doing("updates"), doing("approved")];
  return activity.filter((each) =>
    each.action === "updates"
      ? !applying.has(keyOf(each))
      : !(["captured", "stated", "distilled"].includes(each.action) && replacing.has(keyOf(each))),
  );
}

export function ActivityPage() {
  const { activity, activity_is_cut } = useProject();
  const [who, setWho] = useState("");
  const filter = (
    <select
      aria-label={t("activity.who")}
      value={who}
      onChange={(event) => setWho(event.target.value)}
    >
      <option value="">{t("activity.everyone")}</option>
      {[...new Set(activity.map(({ actor }) => actor))].map((actor) => (
        <option key={actor} value={actor}>
          {actorName(actor)}
        </option>
      ))}
    </select>
  );
  return (
    <Page title={t("page.activity")} lead={t("activity.lead")} actions={filter}>
      {!activity.length && (
        <Empty icon={History} title={t("activity.empty")} help={t("activity.emptyHelp")} />
      )}
      {activity_is_cut && (
        <p className="notice plain">
          {t("activity.cut", { count: activity.length, since: dayAndClock(activity.at(-1)!.at) })}
        </p>
      )}
      <Paged items={changesIn(activity).filter(({ actor }) => !who || actor === who)} first={100}>
        {byDay}
      </Paged>
    </Page>
  );
}
