import fc from "fast-check";
import { expect, test } from "vitest";
import { between, rowOf } from "./selection";

const KEYS = [..."abcdefgh"];

test("the cursor stays, or goes to the next row that is left, or else to the last", () => {
  const holds = fc.property(fc.constantFrom(...KEYS), fc.subarray(KEYS), (key, left) => {
    const expected = left.find((each) => each >= key) ?? left.at(-1) ?? "new";
    expect(rowOf({ key, among: KEYS }, ["new", ...left])).toBe(expected);
  });
  fc.assert(holds, { seed: 1 });
});

test("a range runs either way, and from a row that has gone it is one row", () => {
  expect(between(KEYS, "e", "c")).toEqual(["c", "d", "e"]);
  expect(between(KEYS, "c", "e")).toEqual(["c", "d", "e"]);
  expect(between(KEYS, "gone", "e")).toEqual(["e"]);
});
