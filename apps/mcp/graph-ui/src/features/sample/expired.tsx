import { Hourglass } from "lucide-react";
import { Button } from "../../components/controls";
import { Empty } from "../../components/states";
import { beginVisit } from "../../data/http";
import { client, useChange } from "../../data/queries";
import { t } from "../../i18n";
import { go, pageAddress } from "../../lib/address";

async function startAgain(): Promise<void> {
  await beginVisit();
  go(pageAddress("context"));
  await client.resetQueries();
}

/** Stands in for the whole page, since nothing of the expired copy can be read or changed. */
export function Expired() {
  const restart = useChange(startAgain);
  return (
    <main className="entrance">
      <div role="alert">
        <Empty icon={Hourglass} title={t("failure.demo_expired")} help={t("sample.idle")}>
          <Button tone="primary" disabled={restart.isPending} onClick={() => restart.mutate()}>
            {t("sample.restart")}
          </Button>
        </Empty>
      </div>
    </main>
  );
}
