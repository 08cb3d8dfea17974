import { Command } from "cmdk";
import { Folder, Languages, Moon, Plus, Sun } from "lucide-react";
import { useState } from "react";
import { closeDialog, Dialog, showDialog } from "../components/dialog";
import { StandingFlag, TypeIcon } from "../components/memory-parts";
import { Scope } from "../components/scope";
import { folded, holds } from "../data/memory";
import { useProject } from "../data/queries";
import { AddMemory } from "../features/memories/memory-forms";
import { useMatches } from "../features/memories/use-search";
import { t } from "../i18n";
import { go, openMemory, pageAddress, PAGES } from "../lib/address";
import { useCommitted } from "../lib/composition";
import { useHighlight } from "../lib/highlight";
import { language, theme } from "../lib/preferences";
import { PAGE_MARKS } from "./pages";

export const otherLanguage = () =>
  language.get() === "en"
    ? ({ code: "ja", name: "日本語" } as const)
    : ({ code: "en", name: "English" } as const);

export function Palette() {
  const { canEdit, project, session } = useProject();
  const [typed, setTyped] = useState("");
  const words = useCommitted(typed).trim();
  // Never deferred: Enter would open a match of earlier letters.
  const { found } = useMatches(words, false);
  const projects = session?.projects ?? [];
  const actions = [
    ...PAGES.map((page) => ({
      name: t(`page.${page}`),
      icon: PAGE_MARKS[page].icon,
      run: () => go(pageAddress(page)),
    })),
    ...(canEdit ? [{ name: t("do.add"), icon: Plus, run: () => showDialog(<AddMemory />) }] : []),
    ...projects
      .filter((name) => name !== project)
      .map((name) => ({
        name: `${t("shell.project")}: ${name}`,
        icon: Folder,
        run: () => go({ page: "context", project: name }),
      })),
    { name: t("theme.light"), icon: Sun, run: () => theme.set("light") },
    { name: t("theme.dark"), icon: Moon, run: () => theme.set("dark") },
    { name: otherLanguage().name, icon: Languages, run: () => language.set(otherLanguage().code) },
  ].filter(({ name }) => folded(name).includes(folded(words)));
  const memories = words ? found.filter(holds).slice(0, 8) : [];
  const values = [...actions.map(({ name }) => name), ...memories.map(({ id }) => id)];
  const highlight = useHighlight(values);
  const choose = (run: () => void) => () => {
    closeDialog();
    run();
  };
  return (
    <Dialog bare title={t("shell.search")}>
      <Command
        label={t("shell.search")}
        shouldFilter={false}
        loop
        vimBindings={false}
        {...highlight}
      >
        <Command.Input
          data-first
          placeholder={t("shell.search")}
          value={typed}
          onValueChange={setTyped}
        />
        <Command.List>
          <Command.Empty>{t("shell.nothing")}</Command.Empty>
          {actions.length > 0 && (
            <Command.Group heading={t("shell.actions")}>
              {actions.map(({ name, icon: Icon, run }) => (
                <Command.Item key={name} value={name} onSelect={choose(run)}>
                  <Icon /> <span>{name}</span>
                </Command.Item>
              ))}
            </Command.Group>
          )}
          {memories.length > 0 && (
            <Command.Group heading={t("page.memories")}>
              {memories.map((each) => (
                <Command.Item
                  key={each.id}
                  value={each.id}
                  onSelect={choose(() => openMemory(each.id))}
                >
                  <TypeIcon type={each.node_type} /> <span>{each.content}</span>
                  <Scope memory={each} />
                  <StandingFlag memory={each} />
                </Command.Item>
              ))}
            </Command.Group>
          )}
        </Command.List>
      </Command>
    </Dialog>
  );
}
