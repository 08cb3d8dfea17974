import { type LucideIcon, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { failureTitle, t } from "../i18n";
import { Cause } from "./cause";
import { Button } from "./controls";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  help?: string;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, help, children }: EmptyProps) {
  return (
    <div className="empty">
      <span className="emblem">
        <Icon />
      </span>
      <h2>{title}</h2>
      {help && <p>{help}</p>}
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <div className="loading" role="status" aria-label={t("shell.loading")}>
      <i />
      <i />
      <i />
      <i />
    </div>
  );
}

export function Failed({ error, retry }: { error: Error; retry: () => void }) {
  return (
    <div role="alert">
      <Empty icon={TriangleAlert} title={failureTitle(error)}>
        <Cause error={error} />
        <Button onClick={retry}>{t("do.retry")}</Button>
      </Empty>
    </div>
  );
}

/** A long form would have its failure below the fold. */
const reveal = (notice: HTMLElement | null) => void notice?.scrollIntoView({ block: "center" });

export function InlineFailure({ error }: { error: Error | null }) {
  if (!error) return null;
  return (
    <div ref={reveal} className="notice danger" role="alert">
      <strong>{failureTitle(error)}</strong>
      <Cause error={error} />
    </div>
  );
}

interface PagedProps<T> {
  items: T[];
  first: number;
  children: (shown: T[]) => ReactNode;
}

const PAGE = 100;

/** Draws the start of a long list, and more on request. */
export function Paged<T>({ items, first, children }: PagedProps<T>) {
  const [asked, setCount] = useState(first);
  // A button would take as much room as the one item that it hides.
  const count = items.length === asked + 1 ? items.length : asked;
  return (
    <>
      {children(items.slice(0, count))}
      {items.length > count && (
        <Button tone="quiet" className="more" onClick={() => setCount(count + PAGE)}>
          {t("do.more", { count: Math.min(PAGE, items.length - count) })}
        </Button>
      )}
    </>
  );
}
