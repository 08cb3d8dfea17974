// What waits, joined with its memories, and the answers that each kind takes.
import { useQuery } from "@tanstack/react-query";
import { use } from "react";
import { challengedBy } from "../../data/memory";
import { keyOf, ProjectContext, useProject } from "../../data/queries";
import type { Memory, Waiting } from "../../data/types";
import { deciding } from "../../data/verdicts";
import { useStore } from "../../lib/store";
import { type Choices, choicesFor, step, useAllowed } from "../review/actions";
import type { Decidable } from "../review/selection-bar";

export const KINDS = [
  "challenge",
  "conflict",
  "proposal",
  "branch",
  "flagged",
  "promotion",
  "noticed",
] as const satisfies Waiting["kind"][];

export interface Question extends Waiting, Decidable {
  earlier?: Memory;
  words: string;
  name?: string;
}

/** What waits, the weightiest first, less what has just been answered. */
export function useWaiting() {
  const workspace = use(ProjectContext)?.workspace;
  const answered = useStore(deciding);
  const { data, error, refetch } = useQuery({
    queryKey: [...(workspace ? keyOf(workspace) : []), "inbox"],
    queryFn: () => workspace!.inbox(),
    enabled: Boolean(workspace),
  });
  // One answer may settle the other questions about its memories.
  const waiting = data?.filter(
    ({ memory_id, earlier_id }) => !answered.has(memory_id) && !answered.has(earlier_id),
  );
  return { waiting, error, refetch };
}

function choicesOf({ kind, id, memory_id, earlier_id }: Waiting, memory: Memory): Choices {
  const settle = (winner: string) => ({ ...step("settle", id), winner });
  const place = (personal: boolean) => ({ ...step("rescope", id), personal });
  switch (kind) {
    case "challenge":
      return {
        keep: step("keep", memory_id),
        dismiss: step("dismiss", memory_id),
        both: step("keep", memory_id, earlier_id),
        pin: step("pin", memory_id),
      };
    case "conflict":
      return { earlier: settle(earlier_id), later: settle(memory_id), both: settle("") };
    case "proposal":
      return { keep: step("approve", id), dismiss: step("reject", id) };
    case "branch":
      return { keep: step("keep", id), dismiss: step("drop", id) };
    case "promotion":
      return { keep: place(true), dismiss: place(false) };
    case "flagged":
      return { keep: step("confirm", id), dismiss: step("dismiss", id) };
    case "noticed":
      return choicesFor(memory, false);
  }
}

export function useQuestions(waiting: Waiting[]): Question[] {
  const { byId, relations, canEdit } = useProject();
  const allowed = useAllowed();
  return waiting.flatMap((each) => {
    const { kind, id, memory_id, proposal } = each;
    const memory = byId.get(memory_id);
    if (!memory) return [];
    const words = proposal?.proposed_content ?? memory.content;
    const choices = allowed(choicesOf(each, memory));
    return {
      ...each,
      key: id,
      memory,
      earlier: byId.get(each.earlier_id),
      words,
      // A conflict has no answer that suits many.
      name: choices.keep || choices.dismiss ? words : undefined,
      choices,
      replaces:
        kind === "challenge" ? challengedBy(relations, memory_id) : proposal ? [memory_id] : [],
      hasScope: canEdit && ["challenge", "flagged", "noticed"].includes(kind),
    };
  });
}
