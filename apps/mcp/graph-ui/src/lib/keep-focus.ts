import { type FocusEvent, useLayoutEffect, useRef } from "react";

let focusedLast: EventTarget | null = null;
addEventListener("focusin", ({ target }) => (focusedLast = target));

/**
 * When an action takes away what had the focus, gives it to the first match of `selector`.
 * Spread the result on the element that holds both.
 */
export function useKeepFocus(selector: string) {
  const last = useRef<{ box: HTMLElement; focused: Element }>(null);
  useLayoutEffect(() => {
    if (last.current?.focused !== focusedLast || last.current.focused.isConnected) return;
    if (document.activeElement === document.body)
      (last.current.box.querySelector<HTMLElement>(selector) ?? last.current.box).focus();
  });
  const onFocus = ({ currentTarget, target }: FocusEvent<HTMLElement>) => {
    last.current = { box: currentTarget, focused: target };
  };
  return { onFocus, tabIndex: -1 };
}
