import { Lock } from "lucide-react";
import { useRef } from "react";
import { showDialog } from "../../components/dialog";
import { openWorkspace, useChange } from "../../data/queries";
import { t } from "../../i18n";
import { checkFileSize } from "../../private/abhi-file";
import { openCopy } from "../../private/copy";
import { savedCopy } from "../../private/tab";
import { downloadCopy, hasUnsavedChanges, loadPrivately } from "./actions";
import { OfferDownload } from "./unsaved-changes";

export function LoadPrivate({ className }: { className: string }) {
  const picker = useRef<HTMLInputElement>(null);
  const load = useChange(async (file: File) => {
    checkFileSize(file.size);
    const bytes = new Uint8Array(await file.arrayBuffer());
    const given = [bytes, file.name, (await openWorkspace()).project, "person"] as const;
    const shown = savedCopy.get();
    if (!shown || !hasUnsavedChanges(shown)) return loadPrivately(...given);
    // A file that is refused replaces nothing, so there is nothing to ask.
    await openCopy(...given);
    showDialog(
      <OfferDownload
        title={t("unsaved.load", { name: file.name })}
        text={t("unsaved.copy", { name: shown.fileName })}
        save={() => downloadCopy(shown)}
        proceed={() => loadPrivately(...given)}
      />,
    );
  });
  return (
    <>
      <button className={className} onClick={() => picker.current?.click()}>
        <Lock /> {t("private.load")}
      </button>
      <input
        ref={picker}
        hidden
        type="file"
        accept=".abhi"
        onChange={({ target }) => {
          if (target.files?.[0]) load.mutate(target.files[0]);
          target.value = "";
        }}
      />
    </>
  );
}
