// Where a memory holds, if that is not the whole project.
import { Folder, GitBranch, type LucideIcon, UserRound } from "lucide-react";
import type { Memory } from "../data/types";
import { t } from "../i18n";

interface ScopePart {
  icon: LucideIcon;
  short: string;
  long: string;
}

export function scopeOf({ personal, applies_to, branch }: Memory): ScopePart[] {
  const paths = applies_to.join(", ");
  return [
    personal && { icon: UserRound, short: t("scope.personal"), long: t("scope.inAllProjects") },
    paths && { icon: Folder, short: paths, long: t("scope.onlyIn", { paths }) },
    branch && { icon: GitBranch, short: branch, long: t("scope.onlyOn", { branch }) },
  ].filter((part) => typeof part === "object");
}

/** With `spelled`, each part is a sentence that is never cut short. */
export function Scope({ memory, spelled }: { memory: Memory; spelled?: boolean }) {
  return scopeOf(memory).map(({ icon: Icon, short, long }) => (
    <small key={long} className={`scope ${spelled ? "spelled" : ""}`} title={long}>
      <Icon />
      <span>{spelled ? long : short}</span>
    </small>
  ));
}
