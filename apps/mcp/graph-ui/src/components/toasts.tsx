import { CircleCheck, TriangleAlert, X } from "lucide-react";
import { failureTitle, t } from "../i18n";
import { createStore, useStore } from "../lib/store";
import { Cause } from "./cause";

interface Toast {
  text: string;
  /** Only a failure has a cause, and it stays until it is closed. */
  cause?: Error;
  action?: { label: string; run: () => void };
}

const current = createStore<Toast | null>(null);

export function toast(shown: Toast): void {
  current.set(shown);
  if (shown.cause) return;
  setTimeout(() => current.get() === shown && current.set(null), shown.action ? 10_000 : 3500);
}

export const toastFailure = (error: Error) => toast({ text: failureTitle(error), cause: error });

/** A failure is no longer current once something else is tried. */
export const closeFailure = () => void (current.get()?.cause && current.set(null));

export function Toasts() {
  const shown = useStore(current);
  const close = () => current.set(null);
  return (
    <div className="toasts" aria-live="polite">
      {shown && (
        <div className={`toast ${shown.cause ? "failed" : ""}`} role={shown.cause && "alert"}>
          {shown.cause ? <TriangleAlert /> : <CircleCheck />}
          <div>
            <strong>{shown.text}</strong>
            {shown.cause && <Cause error={shown.cause} />}
          </div>
          {shown.action && (
            <button
              className="button"
              onClick={() => {
                shown.action?.run();
                close();
              }}
            >
              {shown.action.label}
            </button>
          )}
          <button className="button quiet icon" aria-label={t("do.close")} onClick={close}>
            <X />
          </button>
        </div>
      )}
    </div>
  );
}
