// What a file's records go through before a tab keeps them, as in `waggle/engine/transfer/screening.py`.
import { Failure } from "../data/types";
import { isRow, type Row } from "./abhi-file";
import { redact, REDACTED } from "./secrets";

const MOST_NESTING = 40;

// An id may look random, and is no secret for that.
const ID = /(?:^|_)ids?$|^(?:tags|project|target|winner)$/;

const clean = (text: string, key = "") => redact(text.toWellFormed(), { guess: !ID.test(key) });

/** In metadata that is not ours, only its key may show that a value is a secret. */
function isNamedSecret(key: string, text: string): boolean {
  const named = `${key.slice(-100)}: "${text.slice(0, 400)}"`;
  return redact(named) !== named;
}

function screenedValue(value: unknown, key: string, depth: number, foreign: boolean): unknown {
  if (depth > MOST_NESTING)
    throw new Failure(
      "ABHI_TOO_LARGE",
      `A record is nested more than ${MOST_NESTING} deep. Flatten its metadata.`,
    );
  // A tab cannot use vectors, and they would fill its storage.
  if (key === "embedding_b64") return "";
  if (Array.isArray(value))
    return value.map((each) => screenedValue(each, key, depth + 1, foreign));
  if (isRow(value)) {
    const isForeign = key === "metadata" || (foreign && key !== "waggle");
    return Object.fromEntries(
      Object.entries(value).map(([name, each]) => [
        isForeign ? clean(name) : name,
        screenedValue(each, name, depth + 1, isForeign),
      ]),
    );
  }
  if (typeof value !== "string" || !value) return value;
  const text = clean(value, key);
  return foreign && isNamedSecret(key, text) ? REDACTED : text;
}

export const screened = (row: Row) => screenedValue(row, "", 0, false) as Row;
