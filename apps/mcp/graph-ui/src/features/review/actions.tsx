// What a person can do to a row, the key for each, and who may.
import {
  Check,
  CheckCheck,
  EyeOff,
  FolderTree,
  type LucideIcon,
  Pencil,
  Pin,
  PinOff,
  RotateCcw,
  Trash2,
} from "lucide-react";
import type { ComponentProps } from "react";
import { Button } from "../../components/controls";
import { holds, isChallenged, isDismissed, isEstablished, isGuess } from "../../data/memory";
import { useProject } from "../../data/queries";
import type { Memory, Step } from "../../data/types";
import { t } from "../../i18n";

const ACTIONS = {
  keep: ["y", Check],
  earlier: ["1", Check],
  later: ["2", Check],
  both: ["b", CheckCheck],
  bringBack: ["r", RotateCcw],
  dismiss: ["d", EyeOff],
  edit: ["e", Pencil],
  pin: ["p", Pin],
  unpin: ["u", PinOff],
  scope: ["s", FolderTree],
  erase: ["Delete", Trash2],
} satisfies Record<string, [key: string, icon: LucideIcon]>;

export type Action = keyof typeof ACTIONS;
export type Verdict = Exclude<Action, "edit" | "scope" | "erase">;

/** The step that each verdict on a row stands for. */
export type Choices = Partial<Record<Verdict, Step>>;

export const step = (act: Step["act"], ...ids: string[]): Step => ({ act, ids });

/** Pinning keeps too, so it is not offered where keeping would replace something. */
export function choicesFor(memory: Memory, replaces: boolean): Choices {
  const { id, pinned } = memory;
  if (isDismissed(memory)) return { bringBack: step("bring_back", id) };
  if (!holds(memory)) return {};
  const settled = isEstablished(memory) && !isGuess(memory) && !isChallenged(memory);
  return {
    ...(!settled && { keep: step("keep", id) }),
    dismiss: step("dismiss", id),
    ...(pinned ? { unpin: step("unpin", id) } : !replaces && { pin: step("pin", id) }),
  };
}

const NEED_REVIEW_SCOPE = ["keep", "confirm", "pin", "unpin", "approve", "reject"];

/** Returns a function that leaves out the choices which this reader may not take. */
export function useAllowed() {
  const { canEdit, session } = useProject();
  const may = ({ act }: Step) =>
    canEdit && (session?.can_review || !NEED_REVIEW_SCOPE.includes(act));
  return (choices: Choices): Choices =>
    Object.fromEntries(Object.entries(choices).filter(([, each]) => may(each)));
}

interface Props extends ComponentProps<typeof Button> {
  action: Action;
}

export function ActionButton({ action, children, ...rest }: Props) {
  const [key, icon] = ACTIONS[action];
  const shortcut = rest.disabled ? undefined : key;
  return (
    <Button icon={icon} data-key={shortcut} aria-keyshortcuts={shortcut} {...rest}>
      {children ?? t(`review.${action}`)}
      <kbd aria-hidden data-shows={key === "Delete" ? "Del" : key.toUpperCase()} />
    </Button>
  );
}
