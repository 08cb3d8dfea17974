import { useQuery } from "@tanstack/react-query";
import { Download, Eye, Lock, Menu, Search } from "lucide-react";
import { type ComponentType, useEffect, useMemo, useState } from "react";
import { Button, IconButton } from "../components/controls";
import { Dialogs, showDialog } from "../components/dialog";
import { Failed, Loading } from "../components/states";
import { hasExpired } from "../data/http";
import { client, keyOf, ProjectContext, useChange, useLiveUpdates } from "../data/queries";
import type { Session, Workspace } from "../data/types";
import { ActivityPage } from "../features/activity/activity-page";
import { AgentPage } from "../features/agent/agent-page";
import { ContextPage } from "../features/context/context-page";
import { FilesPage } from "../features/files/files-page";
import { ReplacedCopies } from "../features/files/unsaved-changes";
import { download } from "../features/files/actions";
import { AsOf } from "../features/graph/as-of";
import { GraphPage } from "../features/graph/graph-page";
import { InboxPage } from "../features/inbox/inbox-page";
import { MemoriesPage } from "../features/memories/memories-page";
import { MemoryPanel } from "../features/memories/memory-panel";
import { ProposalsPage } from "../features/proposals/proposals-page";
import { Expired } from "../features/sample/expired";
import { Tour, Welcome } from "../features/sample/tour";
import { failureTitle, t } from "../i18n";
import { type Address, type Page, useAddress } from "../lib/address";
import { useStore } from "../lib/store";
import { savedCopy } from "../private/tab";
import { CrashGuard } from "./crash-guard";
import { Palette } from "./palette";
import { Sidebar } from "./sidebar";

const VIEWS: Record<Page, ComponentType> = {
  context: ContextPage,
  inbox: InboxPage,
  memories: MemoriesPage,
  proposals: ProposalsPage,
  activity: ActivityPage,
  graph: GraphPage,
  files: FilesPage,
  agent: AgentPage,
};

function PrivateBanner({ workspace }: { workspace: Workspace }) {
  const name = useStore(savedCopy)?.fileName ?? "";
  const save = useChange(() => download(workspace));
  return (
    <div className="banner private">
      <Lock />
      <strong>{t("private.badge")}</strong>
      <span className="grow">{t("private.where", { name })}</span>
      <Button icon={Download} onClick={() => save.mutate()}>
        {t("private.download")}
      </Button>
    </div>
  );
}

/** Says what a team's key may not do, since the controls for that are absent. */
function KeyBanner({ session: { can_write } }: { session: Session }) {
  return (
    <div className="banner private" role="note">
      <Eye />
      <strong>{t(can_write ? "key.noReview" : "shell.readOnly")}</strong>
      <span className="grow">{t(can_write ? "key.noReviewHelp" : "key.readOnlyHelp")}</span>
    </div>
  );
}

export function Shell({ workspace, session }: { workspace: Workspace; session?: Session }) {
  const address = useAddress();
  const { data, error, refetch } = useQuery({
    queryKey: keyOf(workspace),
    queryFn: () => workspace.snapshot(),
  });
  // While a refetch fails, what is shown is out of date.
  const outage = useLiveUpdates(workspace, session) ?? (data ? error : null);
  const canEdit = session?.can_write ?? false;
  const project = useMemo(() => {
    if (!data) return null;
    const byId = new Map(data.memories.map((memory) => [memory.id, memory]));
    return {
      ...data,
      workspace,
      session,
      byId,
      canEdit,
      canReview: canEdit || workspace.isPrivate,
    };
  }, [data, workspace, session, canEdit]);
  const isSample = project && session?.mode === "demo";
  // Any move closes the menu, since the address is then another one.
  const [menuOpenAt, setMenuOpenAt] = useState<Address>();
  const menuOpen = menuOpenAt === address;
  const View = VIEWS[address.page];
  const title = `${t(`page.${address.page}`)} · ${workspace.project} · Waggle`;
  useEffect(() => {
    document.title = title;
  }, [title]);

  if (hasExpired(outage ?? error)) return <Expired />;
  return (
    <ProjectContext value={project}>
      <div className={`shell ${menuOpen ? "menu-open" : ""}`}>
        <Button className="skip" onClick={() => document.querySelector("main")?.focus()}>
          {t("shell.skip")}
        </Button>
        <header className="topbar">
          <IconButton
            icon={Menu}
            label={t("shell.menu")}
            aria-expanded={menuOpen}
            onClick={() => setMenuOpenAt(menuOpen ? undefined : address)}
          />
          <strong className="grow">{workspace.project}</strong>
          <IconButton
            icon={Search}
            label={t("shell.search")}
            onClick={() => showDialog(<Palette />)}
          />
        </header>
        <Sidebar workspace={workspace} session={session} connected={!outage} />
        {isSample && <Tour />}
        <div className="sheet">
          <main tabIndex={-1}>
            {workspace.isPrivate && <PrivateBanner workspace={workspace} />}
            <ReplacedCopies />
            {session?.mode === "team" && !session.can_review && <KeyBanner session={session} />}
            {outage && project && (
              <div className="banner danger" role="alert">
                <strong className="grow">{failureTitle(outage)}</strong>
                <Button onClick={() => client.invalidateQueries()}>{t("do.retry")}</Button>
              </div>
            )}
            {project?.omitted ? (
              <p className="banner">{t("shell.omitted", { count: project.omitted })}</p>
            ) : null}
            <div className="view" key={`${keyOf(workspace)} ${address.page}`}>
              {isSample && address.page === "context" && <Welcome />}
              <CrashGuard>
                {project ? (
                  <View />
                ) : error ? (
                  <Failed error={error} retry={refetch} />
                ) : (
                  <Loading />
                )}
              </CrashGuard>
            </div>
          </main>
          {project && address.memory && (
            <AsOf>
              <MemoryPanel key={address.memory} id={address.memory} />
            </AsOf>
          )}
        </div>
        {project && <Dialogs />}
      </div>
    </ProjectContext>
  );
}
