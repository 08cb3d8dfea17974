import { CircleCheck } from "lucide-react";
import { Copyable } from "../../components/controls";
import { Page, Section } from "../../components/page";
import { useProject } from "../../data/queries";
import { t, tOr } from "../../i18n";
import { useStore } from "../../lib/store";
import { hasWebMcp } from "../../webmcp/register";
import { TOOLS } from "../../webmcp/tools";

export function AgentPage() {
  const { project } = useProject();
  return (
    <Page title={t("page.agent")} lead={t("agent.lead")}>
      {useStore(hasWebMcp) ? (
        <p className="notice good row">
          <CircleCheck /> <strong>{t("agent.ready")}</strong>
        </p>
      ) : (
        <div className="notice stack">
          <strong>{t("agent.missing")}</strong>
          <p>{t("agent.how")}</p>
          <Copyable code text="--enable-features=WebMCP" />
        </div>
      )}
      <Section title={t("agent.try")}>
        {(["agent.ask1", "agent.ask2", "agent.ask3"] as const).map((key) => (
          <Copyable key={key} text={t(key, { project })} />
        ))}
      </Section>
      <Section title={t("agent.tools")}>
        <dl className="card definitions">
          {TOOLS.map(({ name, title }) => (
            <div key={name}>
              <dt>
                <code>{name}</code>
              </dt>
              <dd>{tOr(`tool.${name}`, title)}</dd>
            </div>
          ))}
        </dl>
        <p className="faint">{t("agent.privacy")}</p>
      </Section>
    </Page>
  );
}
