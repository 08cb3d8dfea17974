import { Download, Lock, type LucideIcon, Upload } from "lucide-react";
import { type FormEvent, type ReactNode, useState } from "react";
import { EnglishDetail } from "../../components/cause";
import { Button, Field, Link } from "../../components/controls";
import { Page } from "../../components/page";
import { InlineFailure } from "../../components/states";
import { PERSONAL } from "../../data/memory";
import { useChange, useProject } from "../../data/queries";
import { importFile } from "../../data/server";
import type { Receipt } from "../../data/types";
import { t, tOr } from "../../i18n";
import { download } from "./actions";
import { LoadPrivate } from "./load-private";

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

const projectName = (name: string) => (name === PERSONAL ? t("scope.personalMemory") : name);

function Imported({ receipt: { projects, skipped, notices, ...counts } }: { receipt: Receipt }) {
  return (
    <div className="notice good" role="status">
      <strong>
        {t(counts.added || counts.updated ? "files.imported" : "files.nothingNew", {
          names: projects.map(projectName).join(", "),
        })}
      </strong>
      <p>{t("files.counts", counts)}</p>
      {Object.entries(skipped).map(([why, count]) => (
        <p key={why}>{t("files.skipped", { count, why: tOr(`skipped.${why}`, why) })}</p>
      ))}
      {notices.length > 0 && <EnglishDetail text={notices.join(" ")} />}
      {projects.map((project) => (
        <p key={project}>
          <Link to={{ page: "context", project }}>
            <u>{t("files.open", { project: projectName(project) })}</u>
          </Link>
        </p>
      ))}
    </div>
  );
}

interface DestinationProps {
  /** Where the file's memories go if they keep their projects. */
  own: string[];
  disabled: boolean;
  onChoose: (into: string) => void;
}

/** The question takes the focus, so that a second Enter answers nothing. */
const takeFocus = (question: HTMLElement | null) => void question?.focus();

function Destination({ own, disabled, onChoose }: DestinationProps) {
  const { project } = useProject();
  const names = own.map(projectName).join(", ");
  // Personal memory and a project's never mix.
  const mayJoin = ![project, ...own].includes(PERSONAL);
  return (
    <div
      ref={takeFocus}
      tabIndex={-1}
      className="notice stack"
      role="group"
      aria-label={t("files.where")}
    >
      <strong>{t("files.where")}</strong>
      <p>{t("files.belongsTo", { names })}</p>
      <div className="row wrap">
        {mayJoin && (
          <Button disabled={disabled} onClick={() => onChoose(project)}>
            {t("files.into", { names: project })}
          </Button>
        )}
        <Button disabled={disabled} onClick={() => onChoose("")}>
          {t("files.into", { names })}
        </Button>
      </div>
    </div>
  );
}

function Import({ mostBytes }: { mostBytes: number }) {
  const { project } = useProject();
  const [asked, setAsked] = useState<{ form: FormData; own: string[] }>();
  const merge = useChange(
    async ({ form, into }: { form: FormData; into?: string }) => {
      const send = (query: Parameters<typeof importFile>[3]) =>
        importFile(form.get("file") as File, String(form.get("passphrase")), mostBytes, query);
      const own = into === undefined ? (await send({ dry_run: true })).projects : [];
      if (own.some((each) => each !== project)) {
        setAsked({ form, own });
        return null;
      }
      const receipt = await send({ into: into ?? "" });
      setAsked(undefined);
      return receipt;
    },
    { inline: true },
  );
  const startOver = () => {
    setAsked(undefined);
    merge.reset();
  };
  return (
    <Task icon={Upload} title={t("files.import")} help={t("files.importHelp")}>
      <form
        className="stack"
        onChange={startOver}
        onSubmit={submitting((form) => merge.mutate({ form }))}
      >
        <Field label={t("files.file")}>
          <input name="file" type="file" accept=".abhi" required disabled={merge.isPending} />
        </Field>
        <Field label={t("files.decrypt")}>
          <input name="passphrase" type="password" autoComplete="off" readOnly={merge.isPending} />
        </Field>
        {asked ? (
          <Destination
            own={asked.own}
            disabled={merge.isPending}
            onChoose={(into) => merge.mutate({ form: asked.form, into })}
          />
        ) : (
          <Button type="submit" disabled={merge.isPending}>
            {t(merge.isPending ? "shell.loading" : "files.import")}
          </Button>
        )}
        <InlineFailure error={merge.error} />
        {merge.data && <Imported receipt={merge.data} />}
      </form>
    </Task>
  );
}

export function FilesPage() {
  const mostBytes = useProject().session?.import_bytes ?? 0;
  return (
    <Page title={t("page.files")} lead={t("files.lead")}>
      <Export />
      {mostBytes > 0 && <Import mostBytes={mostBytes} />}
      <Task icon={Lock} title={t("private.title")} help={t("private.help")}>
        <div className="stack">
          <LoadPrivate className="button" />
          <p className="faint">{t("private.caution")}</p>
        </div>
      </Task>
    </Page>
  );
}
