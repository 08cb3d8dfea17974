// Why one version took the place of another, worked out from the records and not from their words.
import { useProject } from "../../data/queries";
import type { Change, Relation } from "../../data/types";
import { actorName, t } from "../../i18n";
import { language } from "../../lib/preferences";

interface Props {
  replacement: Relation;
  changes: Change[];
}

function useSentences({ replacement, changes }: Props): string[] {
  const { relations, proposals, byId } = useProject();
  const { source_id, target_id, created_at, why } = replacement;
  const later = byId.get(source_id);
  // The stored words name the subject and the confidence, in English.
  if (replacement.automatic) return [(language.get() === "en" && why) || t("cause.automatic")];
  const proposal = proposals.find(
    (each) => each.result_memory_id === source_id && each.applied_at === created_at,
  );
  if (proposal) return [t("cause.approved", { name: actorName(proposal.reviewed_by ?? "") })];

  const actor = changes.find(({ at }) => at === created_at)?.actor;
  const by = actor ? t("cause.by", { name: actorName(actor) }) : "";
  const doubt = relations.findLast(
    (each) =>
      ["contradicts", "challenges"].includes(each.relationship) &&
      [each.source_id, each.target_id].every((id) => id === source_id || id === target_id),
  );
  if (replacement.merged) return [t("cause.merged"), by];
  // A note that the replacement repeats is what the person said on settling it.
  if (doubt?.winner === source_id) return [t("cause.conflict"), doubt.note === why ? why : "", by];
  if (doubt?.relationship === "challenges") return [t("cause.kept"), by];
  if (later?.document) return [t("cause.document")];
  // Another program's file may give a reason of its own.
  return [(later?.origin === "imported" && why) || t("cause.stated"), by];
}

export function ReplacementCause(props: Props) {
  return (
    <p className="faint grounds">
      {props.replacement.automatic && <span className="tag">{t("memory.automatic")}</span>}{" "}
      {useSentences(props).filter(Boolean).join(" ")}
    </p>
  );
}
