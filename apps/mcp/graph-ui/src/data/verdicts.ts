// A person's verdicts. They are sent one after another, so that keys need not wait for the server.
import { useRef, useState } from "react";
import { closeFailure, toast, toastFailure } from "../components/toasts";
import { t } from "../i18n";
import { createStore } from "../lib/store";
import { call } from "./http";
import { refresh, useProject } from "./queries";
import type { Step, Tended } from "./types";

/** The ids of the memories whose verdict the page does not show yet. */
export const deciding = createStore<ReadonlySet<string>>(new Set());

let queue: Promise<void> = Promise.resolve();

function inTurn(memoryIds: string[], work: () => Promise<void>): void {
  closeFailure();
  deciding.set(new Set([...deciding.get(), ...memoryIds]));
  const turn = (queue = queue.then(work).catch(toastFailure));
  void turn.then(async () => {
    if (turn === queue) await refresh();
    if (turn === queue) deciding.set(new Set());
  });
}

export interface Decision {
  steps: Step[];
  /** The memories that it is about. */
  about: string[];
  /** What the toast says. */
  done: string;
  then?: () => void;
  onUndo?: () => void;
  /** Shows the failure, in place of a toast. */
  onError?: (error: Error) => void;
}

type Made = Pick<Tended, "changes"> & Pick<Decision, "done" | "onUndo">;

const withEffects = (done: string, { replaced, holding_again }: Tended) =>
  [
    done,
    replaced && t("review.replaced", { count: replaced }),
    holding_again && t("review.holdingAgain", { count: holding_again }),
  ]
    .filter(Boolean)
    .join(" · ");

/** `undo` walks back through what was decided since the page was opened. */
export function useVerdicts() {
  const { project } = useProject();
  const history = useRef<Made[]>([]);
  const [canUndo, setCanUndo] = useState(false);

  const undo = (which?: Made) =>
    inTurn([], async () => {
      const made = which ?? history.current.at(-1);
      if (!made) return;
      const count = await call<number>("POST", "review/undo", { body: { changes: made.changes } });
      history.current = history.current.filter((each) => each !== made);
      setCanUndo(history.current.length > 0);
      toast({ text: count ? t("review.undone", { what: made.done }) : t("undo.nothing") });
      made.onUndo?.();
    });

  const decide = ({ steps, about, done, then, onUndo, onError = toastFailure }: Decision) => {
    const succeed = (tended: Tended) => {
      const made = { changes: tended.changes, done, onUndo };
      then?.();
      if (!made.changes.length) return toast({ text: t("review.unchanged") });
      history.current.push(made);
      setCanUndo(true);
      const action = { label: t("do.undo"), run: () => undo(made) };
      toast({ text: withEffects(done, tended), action });
    };
    inTurn(about, () =>
      call<Tended>("POST", "review", { query: { project }, body: { steps } }).then(
        succeed,
        onError,
      ),
    );
  };

  return { decide, undo: () => undo(), canUndo };
}

export type Verdicts = ReturnType<typeof useVerdicts>;
