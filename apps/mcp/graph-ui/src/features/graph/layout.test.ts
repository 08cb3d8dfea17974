import fc from "fast-check";
import { expect, test } from "vitest";
import { CARD } from "./geometry";
import { arrange } from "./layout";

const window = { width: 1200, height: 750 };

test("no two cards of a small graph overlap", () => {
  const links = fc.array(fc.tuple(fc.nat(29), fc.nat(29)), { maxLength: 45, size: "max" });
  const property = fc.property(links, (pairs) => {
    const points = arrange({ count: 30, links: pairs, window });
    const overlapping = points.filter((a) =>
      points.some(
        (b) => a !== b && Math.abs(a.x - b.x) < CARD.width && Math.abs(a.y - b.y) < CARD.height,
      ),
    );
    expect(points.filter(({ x, y }) => Number.isFinite(x + y))).toHaveLength(30);
    expect(overlapping).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("a large graph puts linked cards nearer than others", () => {
  const links = Array.from({ length: 200 }, (_, at): [number, number] => [at, at + 200]);
  const points = arrange({ count: 400, links, window });
  const length = (shift: number) =>
    links.reduce(
      (sum, [a, b]) =>
        sum +
        Math.hypot(
          points[a]!.x - points[(b + shift) % 400]!.x,
          points[a]!.y - points[(b + shift) % 400]!.y,
        ),
      0,
    );
  expect(length(0)).toBeLessThan(length(7) / 3);
});

test("a large graph without links is spread out", () => {
  const points = arrange({ count: 400, links: [], window });
  expect(new Set(points.map(({ x }) => x)).size).toBe(400);
});
