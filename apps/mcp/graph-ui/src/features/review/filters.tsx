// Filters by where a memory came from and where it holds. Each offers only what is there.
import { instant } from "../../data/days";
import type { Memory } from "../../data/types";
import { dayAndClock, t } from "../../i18n";
import { type Address, adjust, useAddress } from "../../lib/address";

type Name = "origin" | "scope" | "conversation";
type Option = [value: string, label: string];

const ID_CHARS = 12;

function scopesOf({ personal, applies_to, branch }: Memory): string[] {
  const scopes = applies_to.map((path) => `in:${path}`);
  if (branch) scopes.push(`on:${branch}`);
  return scopes.length ? scopes : [personal ? "personal" : "project"];
}

const VALUES: Record<Name, (memory: Memory) => string[]> = {
  origin: ({ origin }) => [origin],
  scope: scopesOf,
  conversation: ({ conversations }) => conversations,
};
const NAMES = Object.keys(VALUES) as Name[];

export const NO_FILTERS = { origin: "", scope: "", conversation: "" };

export const filtersOf = (address: Address) => NAMES.map((name) => address[name] ?? "");

export const passes = (memory: Memory, address: Address) =>
  NAMES.every((name) => !address[name] || VALUES[name](memory).includes(address[name]));

function labelOf(name: Name, value: string, latest: Memory): string {
  if (name === "origin") return t(`origin.${latest.origin}`);
  if (name === "conversation")
    return `${dayAndClock(latest.valid_from)} · ${value.slice(0, ID_CHARS)}`;
  if (value === "personal") return t("scope.personal");
  if (value === "project") return t("review.in.project");
  const place = value.slice("in:".length);
  return t(value.startsWith("in:") ? "scope.onlyIn" : "scope.onlyOn", {
    paths: place,
    branch: place,
  });
}

function optionsOf(name: Name, latestFirst: Memory[]): Option[] {
  const found = new Map<string, { latest: Memory; count: number }>();
  for (const memory of latestFirst)
    for (const value of VALUES[name](memory)) {
      const { latest = memory, count = 0 } = found.get(value) ?? {};
      found.set(value, { latest, count: count + 1 });
    }
  return [...found].map(([value, { latest, count }]) => [
    value,
    `${labelOf(name, value, latest)} (${count})`,
  ]);
}

/** Absent where there is nothing to choose between. */
export function Filter({ name, options }: { name: Name | "kind"; options: Option[] }) {
  const value = useAddress()[name] ?? "";
  if (options.length < 2 && !value) return null;
  return (
    <select
      aria-label={t(`filter.${name}`)}
      value={value}
      onChange={(event) => adjust({ [name]: event.target.value })}
    >
      <option value="">{t(`filter.any.${name}`)}</option>
      {options.map(([each, label]) => (
        <option key={each} value={each}>
          {label}
        </option>
      ))}
      {value && options.every(([each]) => each !== value) && (
        <option value={value}>{t("filter.noneLeft")}</option>
      )}
    </select>
  );
}

export function Filters({ memories }: { memories: Memory[] }) {
  const latestFirst = memories
    .map((memory) => ({ memory, at: instant(memory.valid_from) }))
    .sort((a, b) => b.at - a.at)
    .map(({ memory }) => memory);
  return NAMES.map((name) => (
    <Filter key={name} name={name} options={optionsOf(name, latestFirst)} />
  ));
}
