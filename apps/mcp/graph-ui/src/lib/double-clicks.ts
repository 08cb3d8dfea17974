// The first click of a double-click often moves the page: a card goes, or a panel opens.

const CONTROLS = "button, a, label, summary";

const pressed = ({ target }: MouseEvent) =>
  (target as Element).closest(CONTROLS) ?? (target as Element);

/**
 * Keeps a double-click's later clicks from whatever was not under its first.
 * A button acts once, since its meaning may have changed too, unless it is in `[data-repeats]`.
 */
export function guardDoubleClicks(): void {
  let first: Element | undefined;
  const guard = (event: MouseEvent) => {
    const now = pressed(event);
    if (event.type === "mousedown" && event.detail === 1) first = now;
    if (event.detail < 2) return;
    if (now === first && (!now.matches("button, a") || now.closest("[data-repeats]"))) return;
    if (event.type === "dblclick") first?.dispatchEvent(new MouseEvent("dblclick"));
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of ["mousedown", "click", "dblclick"] as const)
    addEventListener(type, guard, { capture: true });
}
