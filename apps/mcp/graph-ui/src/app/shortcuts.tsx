import { Button } from "../components/controls";
import { closeDialog, Dialog, showDialog } from "../components/dialog";
import { type Key, t } from "../i18n";
import { address, go, pageAddress, PAGES } from "../lib/address";
import { PAGE_MARKS } from "./pages";
import { Palette } from "./palette";

const CHORD_MS = 1500;
const TYPED_IN = "input:not([type=checkbox]), textarea, select";

function moveToRow(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")];
  const focused = rows.findIndex(
    (row) => row === document.activeElement || row.closest("li")?.querySelector("input:focus"),
  );
  const at = focused < 0 ? rows.findIndex((row) => row.ariaCurrent === "true") : focused;
  const next = rows[Math.max(0, at + step)];
  next?.focus();
  if (address.get().memory) next?.click();
}

/** A button with `data-key` is pressed by that key, so a shortcut works only where its button does. */
export function listenForShortcuts(): void {
  let pressedG = -Infinity;
  addEventListener("keydown", (event) => {
    const { key, timeStamp } = event;
    const target = event.target as HTMLElement;
    const modified = event.ctrlKey || event.metaKey;
    if (event.isComposing || event.altKey || document.querySelector("dialog[open]")) return;
    if (modified && key === "k") {
      event.preventDefault();
      return showDialog(<Palette />);
    }
    if (key === "Escape" && target.matches("input:not([type=checkbox]), select")) {
      event.preventDefault(); // The browser would empty a search box.
      return target.blur();
    }
    if (modified || target.matches(TYPED_IN)) return;

    const page =
      timeStamp - pressedG < CHORD_MS && PAGES.find((each) => PAGE_MARKS[each].key === key);
    // While rows are selected, no key acts on the open memory instead.
    const within = document.querySelector(".selection-bar.active") ? ":not(.panel *)" : "";
    const button = document.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]${within}`);
    pressedG = key === "g" && !page ? timeStamp : -Infinity;
    if (page) go(pageAddress(page));
    else if (key === "j" || key === "k") moveToRow(key === "j" ? 1 : -1);
    else if (key === "/") {
      const search = document.querySelector<HTMLElement>("input[type=search]");
      if (search) search.focus();
      else showDialog(<Palette />);
    }
    // A key that is held down must not decide one thing after another.
    else if (button && !event.repeat) button.click();
    else return;
    event.preventDefault();
  });
}

const SHORTCUTS: [Key, string][] = [
  ["shell.search", "Ctrl/⌘ K"],
  ["keys.filter", "/"],
  ["keys.move", "J K"],
  ["keys.select", "X ⇧↓ A"],
  ["keys.verdicts", "Y D P S"],
  ["review.undoLast", "Z"],
  ["do.add", "N"],
  ["memory.correct", "E"],
  ["link.add", "L"],
  ["memory.inGraph", "F"],
  ["do.delete", "Del"],
  ["keys.close", "Esc"],
  ["keys.graph", "←↑↓→ + - 0"],
  ...PAGES.map((page): [Key, string] => [
    `page.${page}`,
    `G ${PAGE_MARKS[page].key.toUpperCase()}`,
  ]),
];

export function ShortcutList() {
  return (
    <Dialog title={t("keys.title")}>
      <dl className="shortcuts">
        {SHORTCUTS.map(([name, keys]) => (
          <div className="row" key={name}>
            <dt className="grow">{t(name)}</dt>
            <dd className="row">
              {keys.split(" ").map((key, at) => (
                <kbd key={at}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
      <Button onClick={closeDialog}>{t("do.close")}</Button>
    </Dialog>
  );
}
