// How a memory stands, and a person's say in that: keeping, dismissing and pinning.
import { Check, EyeOff, Pin, PinOff } from "lucide-react";
import { Button } from "../../components/controls";
import { MemoryLink } from "../../components/memory-parts";
import {
  holds,
  isChallenged,
  isDismissed,
  isEstablished,
  isGuess,
  isNoticed,
} from "../../data/memory";
import { useChange, useProject } from "../../data/queries";
import { edits } from "../../data/server";
import type { Detail, Memory } from "../../data/types";
import { t } from "../../i18n";

type Props = Pick<Detail, "memory" | "keeping_replaces">;

const links = (ids: string[]) => ids.map((id) => <MemoryLink key={id} id={id} />);

function Keep({ memory, keeping_replaces }: Props) {
  const keep = useChange(() => edits.keep(memory.id), { done: t("memory.kept") });
  return (
    <Button icon={Check} disabled={keep.isPending} onClick={() => keep.mutate()}>
      {t(keeping_replaces.length ? "do.keepAndReplace" : "do.keep")}
    </Button>
  );
}

function TogglePin({ memory: { id, pinned } }: { memory: Memory }) {
  const pin = useChange((wanted: boolean) => edits.pin(id, wanted));
  return (
    <Button
      icon={pinned ? PinOff : Pin}
      disabled={pin.isPending}
      onClick={() => pin.mutate(!pinned)}
    >
      {t(pinned ? "do.unpin" : "do.pin")}
    </Button>
  );
}

function Dismiss({ memory }: { memory: Memory }) {
  const done = t(memory.supersedes.length ? "memory.dismissedReplacement" : "memory.dismissed");
  const dismiss = useChange(() => edits.dismiss(memory.id), {
    done,
    undo: (dismissed) => dismissed,
  });
  return (
    <Button icon={EyeOff} disabled={dismiss.isPending} onClick={() => dismiss.mutate()}>
      {t("do.dismiss")}
    </Button>
  );
}

function Explanation({ memory, keeping_replaces }: Props) {
  const { canEdit } = useProject();
  return (
    <>
      {(isNoticed(memory) || isDismissed(memory)) && (
        <div className="notice plain stack">
          <p>{t(isNoticed(memory) ? "memory.isNoticed" : "memory.isDismissed")}</p>
          {memory.reworded_as && (
            <>
              <p>{t("memory.rewordedAs")}</p>
              <MemoryLink id={memory.reworded_as} />
            </>
          )}
          {canEdit && keeping_replaces.length > 0 && (
            <>
              <p>{t("memory.keepingReplaces")}</p>
              {links(keeping_replaces)}
            </>
          )}
        </div>
      )}
      {isChallenged(memory) && (
        <div className="notice stack">
          <p>{t("memory.isChallenged")}</p>
          {links(memory.challenged_by)}
          {canEdit && <p>{t("memory.challengeHelp")}</p>}
        </div>
      )}
    </>
  );
}

export function Standing(props: Props) {
  const { canEdit } = useProject();
  const { memory, keeping_replaces } = props;
  const settled = isEstablished(memory) && !isGuess(memory) && !isChallenged(memory);
  return (
    <>
      <Explanation {...props} />
      {canEdit && (holds(memory) || isDismissed(memory)) && (
        <div className="row wrap">
          {!settled && <Keep {...props} />}
          {/* Pinning keeps too, and only Keep says what that replaces. */}
          {holds(memory) && !keeping_replaces.length && <TogglePin memory={memory} />}
          {holds(memory) && <Dismiss memory={memory} />}
        </div>
      )}
    </>
  );
}
