// Where a memory came from: its evidence, its versions and its relations.
import { Pencil, Plus } from "lucide-react";
import { Button, IconButton, Link } from "../../components/controls";
import { showDialog } from "../../components/dialog";
import { Difference } from "../../components/difference";
import { MemoryLink } from "../../components/memory-parts";
import { Section } from "../../components/page";
import { Scope } from "../../components/scope";
import { Paged } from "../../components/states";
import {
  holds,
  isAway,
  isEditable,
  isReplaced,
  isReplacement,
  marksOf,
  nameOf,
} from "../../data/memory";
import { useProject } from "../../data/queries";
import type { Detail, Memory, Turn } from "../../data/types";
import { day, dayAndClock, t } from "../../i18n";
import { useAddress } from "../../lib/address";
import { UndoReplacement } from "./memory-changes";
import { RelationForm } from "./relation-form";
import { ReplacementCause } from "./replacement-cause";

const UUID_TAIL = /(-[\da-f]{4}){3}-[\da-f]{12}$/;

function Excerpt({ turns }: { turns: Turn[] }) {
  const session = turns[0]?.session_id ?? "";
  return (
    <figure className="card excerpt">
      <figcaption>
        <span title={session}>
          {t("memory.conversation", { name: session.replace(UUID_TAIL, "") })}
        </span>
        <span>{turns[0] && dayAndClock(turns[0].timestamp)}</span>
      </figcaption>
      {turns.map(({ role, speaker, pieces }, at) => (
        <div key={at} className={`turn ${pieces.some(({ cited }) => cited) ? "cited" : ""}`}>
          <b>{speaker || t(`role.${role}`)}</b>
          <p className="prose">
            {pieces.map(({ text, cited }, index) =>
              cited ? <mark key={index}>{text}</mark> : text,
            )}
          </p>
        </div>
      ))}
    </figure>
  );
}

function DocumentExcerpt({ memory, passages }: Pick<Detail, "memory" | "passages">) {
  const quoted = passages.length ? passages : [{ text: memory.content, cited: true }];
  return (
    <figure className="card excerpt">
      <figcaption>{t("memory.document", { path: memory.document })}</figcaption>
      <div className="turn cited stack">
        {quoted.map(({ text, cited }, at) => (
          <p key={at} className="prose">
            {cited ? <mark>{text}</mark> : text}
          </p>
        ))}
        {!passages.length && <p className="faint">{t("memory.documentAway")}</p>}
      </div>
    </figure>
  );
}

type EvidenceProps = Pick<Detail, "excerpts"> & Partial<Pick<Detail, "memory" | "passages">>;

export function Evidence({ excerpts, memory, passages = [] }: EvidenceProps) {
  return (
    <Section title={t("memory.evidence")}>
      {memory?.document ? (
        <DocumentExcerpt memory={memory} passages={passages} />
      ) : (
        !excerpts.length && <p className="faint">{t("memory.noEvidence")}</p>
      )}
      {excerpts.map((turns, at) => (
        <Excerpt key={at} turns={turns} />
      ))}
    </Section>
  );
}

export function Versions({
  memory,
  versions,
  changes,
}: Pick<Detail, "memory" | "versions" | "changes">) {
  const address = useAddress();
  const { relations } = useProject();
  if (versions.length < 2) return null;
  const entry = (version: Memory) => {
    const earlier = versions.find(({ id }) => version.supersedes.includes(id));
    const change = relations.find((each) => isReplacement(each) && each.source_id === version.id);
    return (
      <li key={version.id} className={holds(version) ? "holds" : ""}>
        <Link to={{ ...address, memory: version.id }} aria-current={version.id === memory.id}>
          {day(version.valid_from)} ·{" "}
          {t(`status.${isAway(version) ? marksOf(version)[0]! : version.status}`)}
        </Link>
        <Scope memory={version} />
        <Difference before={(earlier ?? version).content} after={version.content} />
        {version.reason && (
          <p className="faint prose">
            <b>{t("memory.reason")}:</b> {version.reason}
          </p>
        )}
        {change && <ReplacementCause replacement={change} changes={changes} />}
        {holds(memory) && isReplaced(version) && memory.supersedes.includes(version.id) && (
          <UndoReplacement memory={version} />
        )}
      </li>
    );
  };
  return (
    <Section title={t("memory.history")} count={versions.length}>
      <Paged items={versions.toReversed()} first={10}>
        {(shown) => <ol className="versions">{shown.map(entry)}</ol>}
      </Paged>
    </Section>
  );
}

export function Relations({ memory: { id } }: { memory: Memory }) {
  const { relations, canEdit } = useProject();
  const own = relations.filter(
    (each) => !each.resolved_at && [each.source_id, each.target_id].includes(id),
  );
  if (!own.length && !canEdit) return null;
  return (
    <Section title={t("memory.relations")} count={own.length}>
      <Paged items={own} first={20}>
        {(shown) =>
          shown.map((relation) => {
            const outward = relation.source_id === id;
            return (
              <div className="relation" key={relation.id}>
                <span className="faint">
                  {t(`${outward ? "relation" : "inverse"}.${nameOf(relation)}`)}
                </span>
                <MemoryLink id={outward ? relation.target_id : relation.source_id} />
                {canEdit && isEditable(relation) && (
                  <IconButton
                    icon={Pencil}
                    label={t("link.edit")}
                    onClick={() => showDialog(<RelationForm relation={relation} />)}
                  />
                )}
              </div>
            );
          })
        }
      </Paged>
      {canEdit && (
        <Button
          tone="quiet"
          className="more"
          icon={Plus}
          data-key="l"
          onClick={() => showDialog(<RelationForm from={id} />)}
        >
          {t("link.add")}
        </Button>
      )}
    </Section>
  );
}
