import { GitPullRequestArrow } from "lucide-react";
import { Link } from "../../components/controls";
import { Page, Section } from "../../components/page";
import { Empty, Paged } from "../../components/states";
import { isWaiting } from "../../data/memory";
import { useProject } from "../../data/queries";
import type { Proposal } from "../../data/types";
import { t } from "../../i18n";
import { pageAddress } from "../../lib/address";
import { ProposalCard } from "./proposal-card";

const cards = (proposals: Proposal[]) =>
  proposals.map((each) => <ProposalCard key={each.proposal_id} proposal={each} />);

export function ProposalsPage() {
  const { proposals } = useProject();
  // The oldest first, so that a new one never slides under a click that was meant for another.
  const waiting = proposals.filter(isWaiting).reverse();
  const settled = proposals.filter((each) => !isWaiting(each));
  return (
    <Page title={t("page.proposals")} lead={t("proposal.lead")}>
      {!waiting.length && (
        <Empty
          icon={GitPullRequestArrow}
          title={t("proposal.empty")}
          help={t("proposal.emptyHelp")}
        >
          <Link className="button" to={pageAddress("agent")}>
            {t("proposal.connect")}
          </Link>
        </Empty>
      )}
      <Paged items={waiting} first={20}>
        {cards}
      </Paged>
      {settled.length > 0 && (
        <Section title={t("proposal.settled")} count={settled.length}>
          <Paged items={settled} first={10}>
            {cards}
          </Paged>
        </Section>
      )}
    </Page>
  );
}
