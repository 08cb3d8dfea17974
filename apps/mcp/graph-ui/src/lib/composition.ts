// While an input method turns keystrokes into Japanese, its keys and its letters are its own.
import { useState } from "react";
import { createStore, useStore } from "./store";

/** Safari ends a composition before it reports the key that ended it, with this code. */
const HANDLED_BY_INPUT_METHOD = 229;
// A phone's keyboard composes every Latin word too, and those letters are final.
const AWAITS_CONVERSION = /[\u3000-\u9fff\uff00-\uffef]/;

const converting = createStore(false);

/** Keeps the keys of a composition from every form, dialog and shortcut. */
export function guardComposition(): void {
  const capture = { capture: true };
  const guard = (event: KeyboardEvent) => {
    if (!event.isComposing && event.keyCode !== HANDLED_BY_INPUT_METHOD) return;
    event.stopImmediatePropagation();
    if (event.key === "Enter" || event.key === "Escape") event.preventDefault();
  };
  const follow = ({ data }: CompositionEvent) => converting.set(AWAITS_CONVERSION.test(data));
  addEventListener("keydown", guard, capture);
  addEventListener("compositionupdate", follow, capture);
  for (const end of ["compositionend", "focusin"])
    addEventListener(end, () => converting.set(false), capture);
}

/** What was typed, without the letters that still wait to be converted. */
export function useCommitted(typed: string): string {
  const isConverting = useStore(converting);
  const [committed, setCommitted] = useState(typed);
  if (!isConverting && committed !== typed) setCommitted(typed);
  return isConverting ? committed : typed;
}
