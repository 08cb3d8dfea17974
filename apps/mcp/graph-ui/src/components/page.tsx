import type { ReactNode } from "react";

interface Props {
  title: string;
  lead?: string;
  wide?: boolean;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, lead, wide, actions, children }: Props) {
  return (
    <div className={`page ${wide ? "wide" : ""}`}>
      <header>
        <div className="grow">
          <h1>{title}</h1>
          {lead && <p className="faint">{lead}</p>}
        </div>
        {actions}
      </header>
      {children}
    </div>
  );
}

export function Section({
  title,
  count,
  children,
}: {
  title: string;
  count?: number;
  children: ReactNode;
}) {
  return (
    <section className="section">
      <h2>
        {title} {count ? <span className="count">{count}</span> : null}
      </h2>
      {children}
    </section>
  );
}
