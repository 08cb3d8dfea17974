import { Lock } from "lucide-react";
import { useRef } from "react";
import { openWorkspace, useChange } from "../../data/queries";
import { t } from "../../i18n";
import { checkFileSize } from "../../private/abhi-file";
import { loadPrivately } from "./actions";

export function LoadPrivate({ className }: { className: string }) {
  const picker = useRef<HTMLInputElement>(null);
  const load = useChange(async (file: File) => {
    checkFileSize(file.size);
    return loadPrivately(
      new Uint8Array(await file.arrayBuffer()),
      file.name,
      (await openWorkspace()).project,
      "person",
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
