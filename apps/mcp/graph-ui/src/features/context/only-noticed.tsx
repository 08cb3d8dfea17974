import { Ear } from "lucide-react";
import { Copyable, Link } from "../../components/controls";
import { Empty } from "../../components/states";
import { useProject } from "../../data/queries";
import { t } from "../../i18n";
import { pageAddress } from "../../lib/address";

export function OnlyNoticed() {
  const { workspace } = useProject();
  return (
    <Empty
      icon={Ear}
      title={t("context.onlyNoticed")}
      help={t(workspace.isPrivate ? "context.onlyNoticedInCopy" : "context.onlyNoticedHelp")}
    >
      <Copyable code text="waggle-mcp distill" />
      <Link className="button" to={pageAddress("inbox")}>
        {t("brief.toInbox")}
      </Link>
    </Empty>
  );
}
