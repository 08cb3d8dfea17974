import { expect, test } from "vitest";
import { tellingTerms } from "./keywords";
import { redact } from "./secrets";
import { testFile } from "./test-support";

const [small, digits] = ["abcdefghijklmnopqrstuvwxyz", "0123456789"];
const mixed = small + small.toUpperCase() + digits;
const ALPHABETS: Record<string, string> = {
  a: mixed,
  b: `${mixed}+/`,
  u: `${mixed}-_`,
  l: small + digits,
  U: small.toUpperCase() + digits,
  h: `${digits}abcdef`,
  H: `${digits}ABCDEF`,
  d: digits,
};

/** As `tests/text/secret_cases/README.md` describes. */
function cases(): string[] {
  let state = 1;
  const drawn = (alphabet: string) =>
    alphabet[(state = (state * 48271) % 2147483647) % alphabet.length];
  return testFile("text/secret_cases/tuning.txt")
    .toString()
    .replaceAll("‹uuid›", "‹h8›-‹h4›-‹h4›-‹h4›-‹h12›")
    .replaceAll("‹›", "")
    .replace(/‹(\w)(\d+)›/g, (_, kind: string, length: string) =>
      Array.from({ length: Number(length) }, () => drawn(ALPHABETS[kind]!)).join(""),
    )
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => line.replaceAll("⏎", "\n"));
}

test("every case loses its secrets, and nothing else", () => {
  const lines = cases();
  expect(lines.length).toBeGreaterThan(400);
  expect(lines.map((line) => redact(line.replace(/[⟦⟧]/g, "")))).toEqual(
    lines.map((line) => line.replace(/⟦[^⟧]*⟧/g, "[redacted]")),
  );
});

test("a marker is no term", () => {
  expect(tellingTerms("[redacted] billing [private]")).toEqual(tellingTerms("billing"));
});
