import fc from "fast-check";
import { expect, test } from "vitest";
import { CARD, overlap, type Point } from "./geometry";
import { arrange } from "./layout";

const window = { width: 1200, height: 750 };

const links = fc.array(fc.tuple(fc.nat(29), fc.nat(29)), { maxLength: 45, size: "max" });

function expectApart(points: Point[], count: number): void {
  const overlapping = points.filter((a) =>
    points.some((b) => a !== b && overlap({ ...a, ...CARD }, { ...b, ...CARD })),
  );
  expect(points.filter(({ x, y }) => Number.isFinite(x + y))).toHaveLength(count);
  expect(overlapping).toEqual([]);
}

test("no two cards of a small graph overlap, in a wide window or a narrow one", () => {
  const property = fc.property(links, fc.constantFrom(400, 1200), (pairs, width) =>
    expectApart(arrange({ count: 30, links: pairs, window: { ...window, width } }), 30),
  );
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("new cards and links move no card, and cover none", () => {
  const known = arrange({ count: 22, links: [], window });
  const property = fc.property(links, (pairs) => {
    const points = arrange({ count: 30, links: pairs, window, known });
    expect(points.slice(0, 22)).toEqual(known);
    expectApart(points, 30);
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
