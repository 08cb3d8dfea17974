// Before changes that exist only here are dropped, a person is offered them as a file.
import { Download, RotateCcw } from "lucide-react";
import { Button } from "../../components/controls";
import { FormDialog, showDialog } from "../../components/dialog";
import { useChange } from "../../data/queries";
import type { Workspace } from "../../data/types";
import { t } from "../../i18n";
import { useStore } from "../../lib/store";
import type { Copy } from "../../private/copy";
import { savedCopy } from "../../private/tab";
import { download, downloadCopy, hasUnsavedChanges, replacedCopies, reset } from "./actions";

interface OfferProps {
  title: string;
  text: string;
  save: () => Promise<unknown>;
  proceed: () => Promise<unknown>;
}

export function OfferDownload({ title, text, save, proceed }: OfferProps) {
  const leave = useChange(
    async (saving: boolean) => {
      if (saving) await save();
      await proceed();
    },
    { inline: true },
  );
  return (
    <FormDialog
      title={title}
      submit={t("unsaved.download")}
      onSubmit={() => leave.mutate(true)}
      state={leave}
      extra={
        <Button tone="danger" disabled={leave.isPending} onClick={() => leave.mutate(false)}>
          {t("unsaved.discard")}
        </Button>
      }
    >
      <p>{text}</p>
    </FormDialog>
  );
}

export function ResetButton({ workspace }: { workspace: Workspace }) {
  const startOver = useChange(reset);
  const ask = (text: string, save: OfferProps["save"]) =>
    showDialog(<OfferDownload title={t("unsaved.reset")} {...{ text, save }} proceed={reset} />);
  const press = () => {
    const copy = savedCopy.get();
    if (!copy) return ask(t("unsaved.sample"), () => download(workspace));
    const unsaved = [...replacedCopies.get(), copy].filter(hasUnsavedChanges);
    if (!unsaved.length) return startOver.mutate();
    const name = unsaved.map(({ fileName }) => fileName).join(", ");
    ask(t("unsaved.copy", { name }), () => Promise.all(unsaved.map(downloadCopy)));
  };
  return (
    <button className="item" disabled={startOver.isPending} onClick={press}>
      <RotateCcw /> {t("private.reset")}
    </button>
  );
}

export function ReplacedCopies() {
  const drop = (copy: Copy) =>
    replacedCopies.set(replacedCopies.get().filter((each) => each !== copy));
  const save = useChange((copy: Copy) => downloadCopy(copy).then(() => drop(copy)));
  return useStore(replacedCopies).map((copy) => (
    <div className="banner danger" role="alert" key={copy.activity[0]?.id}>
      <span className="grow">{t("unsaved.replaced", { name: copy.fileName })}</span>
      <Button icon={Download} onClick={() => save.mutate(copy)}>
        {t("files.download")}
      </Button>
      <Button onClick={() => drop(copy)}>{t("draft.discard")}</Button>
    </div>
  ));
}
