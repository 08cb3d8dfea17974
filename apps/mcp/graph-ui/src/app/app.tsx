import { useQuery } from "@tanstack/react-query";
import { Fragment, useEffect, useMemo } from "react";
import { Failed, Loading } from "../components/states";
import { toast, Toasts } from "../components/toasts";
import { wasRenewed } from "../data/http";
import { needsKey, sessionQuery } from "../data/queries";
import { serverWorkspace } from "../data/server";
import { t } from "../i18n";
import { adjust, useAddress } from "../lib/address";
import { language } from "../lib/preferences";
import { useStore } from "../lib/store";
import { privateWorkspace, savedCopy } from "../private/tab";
import { Shell } from "./shell";
import { SignIn } from "./sign-in";

wasRenewed.subscribe(() => toast({ text: t("sample.renewed") }));

function Entrance() {
  const isPrivate = useStore(savedCopy) !== null;
  // A private copy needs no server, and asks nothing of it.
  const { data: session, error, refetch } = useQuery({ ...sessionQuery, enabled: !isPrivate });
  const named = useAddress().project;
  const project = named || session?.default_project || "";
  // The default moves as agents start projects, and neither the view nor a bookmark may follow it.
  useEffect(() => {
    if (project && !named) adjust({ project });
  }, [project, named]);
  const onServer = useMemo(() => serverWorkspace(project), [project]);

  if (isPrivate) return <Shell workspace={privateWorkspace} />;
  if (needsKey(error)) return <SignIn ended={session !== undefined} />;
  if (session) return <Shell workspace={onServer} session={session} />;
  return (
    <main className="entrance">
      {error ? <Failed error={error} retry={refetch} /> : <Loading />}
    </main>
  );
}

export function App() {
  return (
    <Fragment key={useStore(language)}>
      <Entrance />
      <Toasts />
    </Fragment>
  );
}
