import { closeDialog } from "../../components/dialog";
import { toast } from "../../components/toasts";
import { discardDrafts, PRIVATE_DRAFTS } from "../../data/drafts";
import { beginVisit } from "../../data/http";
import { client } from "../../data/queries";
import type { Workspace } from "../../data/types";
import { t } from "../../i18n";
import { forgetPrivateAddresses, go, pageAddress } from "../../lib/address";
import { createStore } from "../../lib/store";
import { tabRecord } from "../../lib/tab-storage";
import { type Copy, fileOf } from "../../private/copy";
import { eraseCopy, loadCopy, savedCopy } from "../../private/tab";

/** By the id of a copy's latest change, whether it was downloaded then. */
const downloaded = tabRecord<boolean>("private-downloads");

export const hasUnsavedChanges = ({ activity: [latest] }: Copy) =>
  latest !== undefined && !downloaded.get()[latest.id];

/** Copies with unsaved changes that an agent loaded another file over. They wait for a person. */
export const replacedCopies = createStore<Copy[]>([]);
addEventListener("beforeunload", (event) => {
  if (replacedCopies.get().length) event.preventDefault();
});

/** Nothing of the previous graph may stay on the screen. */
function startAfresh(): Promise<void> {
  closeDialog();
  go(pageAddress("context"));
  client.removeQueries({ queryKey: ["workspace"], type: "inactive" });
  return client.resetQueries({ queryKey: ["workspace"] });
}

export async function loadPrivately(
  ...[bytes, name, project, caller]: Parameters<typeof loadCopy>
) {
  const before = savedCopy.get();
  const result = await loadCopy(bytes, name, project, caller);
  if (caller === "agent" && before && hasUnsavedChanges(before))
    replacedCopies.set([...replacedCopies.get(), before]);
  forgetPrivateAddresses();
  discardDrafts(PRIVATE_DRAFTS);
  // Once React has drawn the copy, the refetch cannot go to the server.
  await new Promise((resolve) => setTimeout(resolve));
  await startAfresh();
  toast({ text: t("private.loaded") });
  return result;
}

/** Erases the tab's private copy if it has one, and otherwise renews the sample. */
export async function reset(): Promise<void> {
  if (savedCopy.get()) {
    forgetPrivateAddresses();
    eraseCopy();
    replacedCopies.set([]);
    downloaded.set({});
    discardDrafts(PRIVATE_DRAFTS);
  } else {
    await beginVisit();
    discardDrafts();
  }
  await startAfresh();
  toast({ text: t("private.wasReset") });
}

function saveFile(content: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function downloadCopy(copy: Copy): Promise<void> {
  saveFile(await fileOf(copy), copy.fileName);
  if (copy.activity[0]) downloaded.put(copy.activity[0].id, true);
}

export async function download(workspace: Workspace, passphrase = ""): Promise<void> {
  const copy = savedCopy.get();
  if (copy) return downloadCopy(copy);
  saveFile(await workspace.download(passphrase), `${workspace.project}.abhi`);
}
