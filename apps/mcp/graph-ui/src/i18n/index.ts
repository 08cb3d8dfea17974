import { instant } from "../data/days";
import { Failure } from "../data/types";
import { language } from "../lib/preferences";
import { en, ja } from "./texts";

export type Key = keyof typeof en;

export function t(key: Key, values: Record<string, string | number> = {}): string {
  const text = { en, ja }[language.get()][key];
  return text.replace(
    /\{(\w+)\}/g,
    (_, name: string) => values[name]?.toLocaleString(language.get()) ?? "",
  );
}

/** For names that come from data, which a newer writer may have added to. */
export const tOr = (key: string, otherwise: string) =>
  Object.hasOwn(en, key) ? t(key as Key) : otherwise;

export const actorName = (actor: string) => tOr(`actor.${actor}`, actor);

export const failureTitle = (error: Error) =>
  tOr(error instanceof Failure ? `failure.${error.code}` : "", t("failure.error"));

const formats = new Map<string, Intl.DateTimeFormat>();

function format(moment: string | number, options: Intl.DateTimeFormatOptions): string {
  const key = language.get() + JSON.stringify(options);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(language.get(), options));
  return formats.get(key)!.format(typeof moment === "string" ? instant(moment) : moment);
}

export const day = (moment: string | number) =>
  format(moment, { year: "numeric", month: "short", day: "numeric" });
export const clock = (moment: string) => format(moment, { timeStyle: "short" });
export const dayAndClock = (moment: string) => `${day(moment)} ${clock(moment)}`;

export function shortDay(moment: string): string {
  const thisYear = new Date(instant(moment)).getFullYear() === new Date().getFullYear();
  return thisYear ? format(moment, { month: "short", day: "numeric" }) : day(moment);
}
