// `waggle/model/times.py` is the server's counterpart.
const MIDNIGHT = /^(\d{4}-\d\d-\d\dT00:00:00)(?:Z|[+-][\d:]+)$/;

/** A time that is exactly midnight stands for its date, which begins at the viewer's midnight. */
export const instant = (time: string) => Date.parse(time.replace(MIDNIGHT, "$1"));

const DAY_MS = 86_400_000;

/** Days are the viewer's own, counted from 1970. */
export const dayNumber = (moment: number) =>
  Math.floor((moment - new Date(moment).getTimezoneOffset() * 60_000) / DAY_MS);

export const dateOf = (number: number) => new Date(number * DAY_MS).toISOString().slice(0, 10);

export const today = () => dayNumber(Date.now());

/** The end of a past day. Today, a later day and what is no date are null, which is now. */
export function pastMoment(date = ""): number | null {
  const moment = Date.parse(`${date}T23:59:59.999`);
  return moment < Date.now() ? moment : null;
}
