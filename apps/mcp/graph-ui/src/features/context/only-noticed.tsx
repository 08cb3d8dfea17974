import { Ear } from "lucide-react";
import { Copyable, Link } from "../../components/controls";
import { Empty } from "../../components/states";
import { useProject } from "../../data/queries";
import { t } from "../../i18n";
import { pageAddress } from "../../lib/address";

export function NoticedLink({ count }: { count: number }) {
  return (
    <Link className="aside-link" to={{ ...pageAddress("memories"), status: "noticed" }}>
      {t("context.noticed", { count })}
    </Link>
  );
}

export function OnlyNoticed({ count }: { count: number }) {
  const { workspace } = useProject();
  return (
    <Empty
      icon={Ear}
      title={t("context.onlyNoticed")}
      help={t(workspace.isPrivate ? "context.onlyNoticedInCopy" : "context.onlyNoticedHelp")}
    >
      <Copyable code text="waggle-mcp distill" />
      <Copyable code text="waggle-mcp review" />
      <NoticedLink count={count} />
    </Empty>
  );
}
