import { Copy, type LucideIcon } from "lucide-react";
import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { t } from "../i18n";
import { type Address, go, href } from "../lib/address";
import { toast, toastFailure } from "./toasts";

interface ButtonProps extends ComponentProps<"button"> {
  icon?: LucideIcon;
  tone?: "primary" | "quiet" | "danger";
}

export function Button({ icon: Icon, tone, children, className = "", ...rest }: ButtonProps) {
  return (
    <button type="button" className={`button ${tone ?? ""} ${className}`} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, className = "", ...rest }: ButtonProps & { label: string }) {
  return (
    <Button
      tone="quiet"
      className={`icon ${className}`}
      aria-label={label}
      title={label}
      {...rest}
    />
  );
}

export function Link({ to, ...rest }: ComponentProps<"a"> & { to: Address }) {
  const follow = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  };
  return <a href={href(to)} onClick={follow} {...rest} />;
}

export function Field({ label, children }: { label: string; children: ReactNode }) {
  return (
    <label className="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

export function CopyButton({ text }: { text: string }) {
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    toast({ text: t("do.copied") });
  };
  return <IconButton icon={Copy} label={t("do.copy")} onClick={() => copy().catch(toastFailure)} />;
}

export function Copyable({ text, code }: { text: string; code?: boolean }) {
  return (
    <div className="copyable">
      {code ? <code>{text}</code> : <span>{text}</span>}
      <CopyButton text={text} />
    </div>
  );
}
