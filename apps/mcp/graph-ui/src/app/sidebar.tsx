import { Keyboard, Languages, LogOut, Monitor, Moon, Search, Sun } from "lucide-react";
import { use } from "react";
import { Button, IconButton, Link } from "../components/controls";
import { showDialog } from "../components/dialog";
import { discardDrafts } from "../data/drafts";
import { signOut } from "../data/http";
import { holds, isWaiting, PERSONAL } from "../data/memory";
import { client, ProjectContext } from "../data/queries";
import type { Session, Workspace } from "../data/types";
import { LoadPrivate } from "../features/files/load-private";
import { useWaiting } from "../features/inbox/questions";
import { ResetButton } from "../features/files/unsaved-changes";
import { t } from "../i18n";
import { go, pageAddress, PAGES, useAddress } from "../lib/address";
import { language, theme, THEMES } from "../lib/preferences";
import { useStore } from "../lib/store";
import { hasWebMcp } from "../webmcp/register";
import logo from "./logo.svg";
import { PAGE_MARKS } from "./pages";
import { otherLanguage, Palette } from "./palette";
import { ShortcutList } from "./shortcuts";

const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };

function Preferences() {
  const chosen = useStore(theme);
  const other = otherLanguage();
  return (
    <div className="row preferences">
      <div className="segments">
        {THEMES.map((each) => (
          <IconButton
            key={each}
            icon={THEME_ICONS[each]}
            label={t(`theme.${each}`)}
            aria-pressed={each === chosen}
            onClick={() => theme.set(each)}
          />
        ))}
      </div>
      <Button
        tone="quiet"
        icon={Languages}
        lang={other.code}
        onClick={() => language.set(other.code)}
      >
        {other.name}
      </Button>
      <IconButton
        icon={Keyboard}
        data-key="?"
        label={t("keys.title")}
        onClick={() => showDialog(<ShortcutList />)}
      />
    </div>
  );
}

/** What is only noticed can wait, so it alone does not call for attention. */
function InboxCount() {
  const { waiting = [] } = useWaiting();
  const urgent = use(ProjectContext)?.canEdit && waiting.some(({ kind }) => kind !== "noticed");
  if (!waiting.length) return null;
  return (
    <span className={`count ${urgent ? "urgent" : ""}`}>
      {waiting.length.toLocaleString(language.get())}
    </span>
  );
}

function Navigation() {
  const { page: open } = useAddress();
  const project = use(ProjectContext);
  const waiting = project?.proposals.filter(isWaiting).length;
  return (
    <nav aria-label={t("shell.pages")}>
      {PAGES.map((page) => {
        const Icon = PAGE_MARKS[page].icon;
        return (
          <Link
            key={page}
            className={`item ${page}`}
            to={pageAddress(page)}
            aria-current={page === open && "page"}
          >
            <Icon />
            <span className="grow">{t(`page.${page}`)}</span>
            {page === "inbox" && <InboxCount />}
            {page === "memories" && (
              <span className="count">
                {project?.memories.filter(holds).length.toLocaleString(language.get())}
              </span>
            )}
            {page === "proposals" && waiting ? (
              <span className={`count ${project?.canReview ? "urgent" : ""}`}>{waiting}</span>
            ) : null}
          </Link>
        );
      })}
    </nav>
  );
}

interface Props {
  workspace: Workspace;
  session?: Session;
  connected: boolean;
}

export function Sidebar({ workspace, session, connected }: Props) {
  const { page } = useAddress();
  const names = [...new Set([...(session?.projects ?? []), workspace.project])].sort();
  const toolsReady = useStore(hasWebMcp);
  const leave = () => {
    signOut();
    discardDrafts();
    void client.resetQueries();
  };
  return (
    <aside className="sidebar" aria-label={t("shell.menu")}>
      <div className="row brand">
        <img src={logo} alt="" width={22} height={22} />
        <strong className="grow">Waggle</strong>
        {session && (
          <span className={`pulse ${connected ? "" : "off"}`}>
            {t(!connected ? "shell.paused" : session.can_write ? "shell.live" : "shell.readOnly")}
          </span>
        )}
      </div>
      <select
        className="project"
        aria-label={t("shell.project")}
        value={workspace.project}
        onChange={(event) => go({ page, project: event.target.value })}
      >
        {names.map((name) => (
          <option key={name} value={name}>
            {name === PERSONAL ? t("scope.personalMemory") : name}
          </option>
        ))}
      </select>
      <button className="item" onClick={() => showDialog(<Palette />)}>
        <Search />
        <span className="grow">{t("shell.search")}</span>
        <kbd>{navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K"}</kbd>
      </button>
      <Navigation />
      <span className="grow" />
      {!toolsReady && (
        <Link className="hint" to={pageAddress("agent")}>
          {t("agent.missingShort")}
        </Link>
      )}
      {session?.mode === "demo" && <p className="hint">{t("shell.sample")}</p>}
      {workspace.isPrivate && <p className="hint">{t("private.resetHelp")}</p>}
      <LoadPrivate className="item" />
      {(workspace.isPrivate || session?.mode === "demo") && <ResetButton workspace={workspace} />}
      {session?.mode === "team" && (
        <button className="item" onClick={leave}>
          <LogOut /> <span className="grow">{t("shell.signOut")}</span>
          <span className="count clamp">{session.actor}</span>
        </button>
      )}
      <Preferences />
    </aside>
  );
}
