import { Download, Lock, type LucideIcon, Upload } from "lucide-react";
import { type FormEvent, type ReactNode, useRef } from "react";
import { Button, Field, Link } from "../../components/controls";
import { Page } from "../../components/page";
import { InlineFailure } from "../../components/states";
import { client, openWorkspace, sessionQuery, useChange, useProject } from "../../data/queries";
import { importFile } from "../../data/server";
import type { Receipt } from "../../data/types";
import { t } from "../../i18n";
import { checkFileSize } from "../../private/container";
import { download, loadPrivately } from "./private-actions";

export function LoadPrivate({ className }: { className: string }) {
  const picker = useRef<HTMLInputElement>(null);
  const load = useChange(async (file: File) => {
    checkFileSize(file.size);
    return loadPrivately(
      new Uint8Array(await file.arrayBuffer()),
      file.name,
      (await openWorkspace()).project,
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

interface TaskProps {
  icon: LucideIcon;
  title: string;
  help: string;
  children: ReactNode;
}

function Task({ icon: Icon, title, help, children }: TaskProps) {
  return (
    <section className="card task">
      <div>
        <h2>
          <Icon /> {title}
        </h2>
        <p className="faint">{help}</p>
      </div>
      {children}
    </section>
  );
}

const submitting = (send: (form: FormData) => void) => (event: FormEvent<HTMLFormElement>) => {
  event.preventDefault();
  send(new FormData(event.currentTarget));
};

function Export() {
  const { workspace, memories } = useProject();
  const save = useChange(
    (form: FormData) => download(workspace, String(form.get("passphrase") ?? "")),
    { inline: true },
  );
  return (
    <Task icon={Download} title={t("files.export")} help={t("files.exportHelp")}>
      <form className="stack" onSubmit={submitting(save.mutate)}>
        {!workspace.isPrivate && (
          <Field label={t("files.encrypt")}>
            <input name="passphrase" type="password" autoComplete="new-password" />
          </Field>
        )}
        <Button type="submit" tone="primary" disabled={save.isPending || !memories.length}>
          {t("files.download")}
        </Button>
        <InlineFailure error={save.error} />
      </form>
    </Task>
  );
}

function Imported({ receipt: { projects, skipped, notices, ...counts } }: { receipt: Receipt }) {
  return (
    <div className="notice good" role="status">
      <strong>{t("files.imported")}</strong>
      <p>{t("files.counts", counts)}</p>
      {Object.entries(skipped).map(([why, count]) => (
        <p key={why}>{t("files.skipped", { count, why })}</p>
      ))}
      {notices.map((notice) => (
        <p key={notice}>{notice}</p>
      ))}
      {projects.map((project) => (
        <p key={project}>
          <Link to={{ page: "context", project }}>
            <u>{t("files.open", { project })}</u>
          </Link>
        </p>
      ))}
    </div>
  );
}

function Import() {
  const merge = useChange(
    (form: FormData) => importFile(form.get("file") as File, String(form.get("passphrase"))),
    { inline: true },
  );
  return (
    <Task icon={Upload} title={t("files.import")} help={t("files.importHelp")}>
      <form className="stack" onSubmit={submitting(merge.mutate)}>
        <Field label={t("files.file")}>
          <input name="file" type="file" accept=".abhi" required />
        </Field>
        <Field label={t("files.decrypt")}>
          <input name="passphrase" type="password" autoComplete="off" />
        </Field>
        <Button type="submit" disabled={merge.isPending}>
          {t(merge.isPending ? "shell.loading" : "files.import")}
        </Button>
        <InlineFailure error={merge.error} />
        {merge.data && <Imported receipt={merge.data} />}
      </form>
    </Task>
  );
}

export function FilesPage() {
  const { canEdit } = useProject();
  return (
    <Page title={t("page.files")} lead={t("files.lead")}>
      <Export />
      {canEdit && client.getQueryData(sessionQuery.queryKey)?.can_import && <Import />}
      <Task icon={Lock} title={t("private.title")} help={t("private.help")}>
        <div className="stack">
          <LoadPrivate className="button" />
          <p className="faint">{t("private.caution")}</p>
        </div>
      </Task>
    </Page>
  );
}
