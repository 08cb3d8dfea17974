import {
  type KeyboardEvent,
  type ReactNode,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { t } from "../i18n";
import { createStore, useStore } from "../lib/store";
import { Button } from "./controls";
import { InlineFailure } from "./states";

const current = createStore<ReactNode>(null);

export const showDialog = (dialog: ReactNode) => current.set(dialog);
export const closeDialog = () => current.set(null);

export function Dialogs() {
  return useStore(current);
}

interface Props {
  title: string;
  /** Without a heading of its own, and closed by a click outside. */
  bare?: boolean;
  children: ReactNode;
}

/** The browser's own modal traps focus, and needs no injected style, which our policy forbids. */
export function Dialog({ title, bare, children }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("[data-first]")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={element}
      className={bare ? "bare" : ""}
      aria-labelledby={heading}
      onCancel={closeDialog}
      onClick={(event) => bare && event.target === element.current && closeDialog()}
    >
      <h2 id={heading} className={bare ? "unseen" : ""}>
        {title}
      </h2>
      {children}
    </dialog>
  );
}

interface FormProps extends Props {
  submit: string;
  onSubmit: () => void;
  state: { error: Error | null; isPending: boolean };
  danger?: boolean;
  disabled?: boolean;
  extra?: ReactNode;
  /** Cancel discards it. Leaving in any other way keeps it. */
  draft?: { exists: boolean; discard: () => void };
}

function submitOnControlEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
    event.currentTarget.requestSubmit();
}

export function FormDialog({
  title,
  submit,
  onSubmit,
  state,
  danger,
  disabled,
  extra,
  draft,
  children,
}: FormProps) {
  const [resumed, setResumed] = useState(draft?.exists);
  const discard = () => {
    draft?.discard();
    setResumed(false);
  };
  return (
    <Dialog title={title}>
      <form
        className="stack"
        onKeyDown={submitOnControlEnter}
        onSubmit={(event) => {
          event.preventDefault();
          if (!disabled && !state.isPending) onSubmit();
        }}
      >
        {resumed && (
          <p className="notice plain row">
            <span className="grow">{t("draft.kept")}</span>
            <Button onClick={discard}>{t("draft.discard")}</Button>
          </p>
        )}
        {children}
        <InlineFailure error={state.error} />
        <footer className="row wrap">
          {extra}
          <span className="grow" />
          <Button
            onClick={() => {
              discard();
              closeDialog();
            }}
          >
            {t("do.cancel")}
          </Button>
          <Button
            type="submit"
            // Where no field takes the focus, a button that discards must not.
            data-first={extra || resumed ? "" : undefined}
            tone={danger ? "danger" : "primary"}
            disabled={disabled || state.isPending}
          >
            {submit}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
