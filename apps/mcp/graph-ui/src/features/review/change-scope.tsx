import { useState } from "react";
import { closeDialog, FormDialog } from "../../components/dialog";
import { Quoted } from "../../components/memory-parts";
import { isNoticed, PERSONAL } from "../../data/memory";
import { usePlaces } from "../../data/places";
import { useProject } from "../../data/queries";
import type { Memory, Step } from "../../data/types";
import type { Decision } from "../../data/verdicts";
import { t } from "../../i18n";
import { pathsOf } from "../memories/memory-forms";

type Kind = "project" | "paths" | "branch" | "personal";
type Scope = Omit<Step, "act" | "ids">;

/** Only a personal memory is told that it no longer is: to any other, that declines a promotion. */
function stepsTo(scope: Scope, memories: Memory[]): Step[] {
  const idsOf = (personal: boolean) =>
    memories.filter((each) => each.personal === personal).map(({ id }) => id);
  const steps: Step[] = [
    { act: "rescope", ids: idsOf(false), ...scope },
    { act: "rescope", ids: idsOf(true), personal: false, ...scope },
  ];
  return steps.filter(({ ids }) => ids.length);
}

interface Props {
  memories: Memory[];
  decide: (decision: Decision) => void;
}

export function ChangeScope({ memories, decide }: Props) {
  const { session, project } = useProject();
  const places = usePlaces();
  const first = memories[0]!;
  const [kind, setKind] = useState<Kind>(first.personal ? "project" : "paths");
  const [paths, setPaths] = useState(first.applies_to.join(", "));
  const [branch, setBranch] = useState<string>();
  const [state, setState] = useState({ error: null as Error | null, isPending: false });
  const kinds: Kind[] = ["project", "paths"];
  if (places?.has_repository) kinds.push("branch");
  if (session?.mode === "local" && project !== PERSONAL) kinds.push("personal");

  const submit = () => {
    const scopes: Record<Kind, Scope> = {
      project: { applies_to: [], branch: "" },
      paths: { applies_to: pathsOf(paths) },
      branch: { branch: branch ?? places?.branch },
      personal: { personal: true },
    };
    setState({ error: null, isPending: true });
    decide({
      steps: stepsTo(scopes[kind], memories),
      about: [],
      done: t("done.scope") + (memories.length > 1 ? `: ${memories.length}` : ""),
      then: closeDialog,
      onError: (error) => setState({ error, isPending: false }),
    });
  };

  return (
    <FormDialog
      title={t("review.scopeTitle")}
      submit={t("do.save")}
      onSubmit={submit}
      state={state}
    >
      <Quoted title={t("review.selected", { count: memories.length })} memories={memories} />
      <div className="scope-choices" role="radiogroup" aria-label={t("filter.scope")}>
        {kinds.map((each) => (
          <label key={each} className="tick">
            <input
              type="radio"
              name="kind"
              checked={kind === each}
              onChange={() => setKind(each)}
            />
            {t(`review.in.${each}`)}
          </label>
        ))}
      </div>
      {kind === "paths" && (
        <input
          required
          data-first
          autoComplete="off"
          list="known-folders"
          aria-label={t("review.paths")}
          placeholder="apps/web, *.sql"
          value={paths}
          onChange={(event) => setPaths(event.target.value)}
        />
      )}
      <datalist id="known-folders">
        {places?.folders.map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
      {kind === "branch" && (
        <select
          aria-label={t("brief.branch")}
          value={branch ?? places?.branch}
          onChange={(event) => setBranch(event.target.value)}
        >
          {places?.branches.map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
      )}
      {memories.some(isNoticed) && <p className="faint">{t("review.scopeKeeps")}</p>}
    </FormDialog>
  );
}
