import fc from "fast-check";
import { expect, test } from "vitest";
import { placeLabels, roomOf } from "./arrows";
import { overlap } from "./geometry";

test("a label overlaps no card and no other label, even among cards that were piled up", () => {
  const point = fc.record({ x: fc.integer({ min: 0, max: 1500 }), y: fc.nat(500) });
  const cards = fc.array(point, { minLength: 20, maxLength: 20 });
  const links = fc.array(fc.tuple(fc.nat(19), fc.nat(19), fc.nat(2)), { minLength: 30 });
  const property = fc.property(cards, links, (points, pairs) => {
    const taken = points.map(roomOf);
    const labels = pairs.flatMap(([from, to, lane]) =>
      placeLabels({ from: points[from]!, to: points[to]!, lane }, { width: 70, height: 16 }, taken),
    );
    const others = [...points.map(roomOf), ...labels];
    expect(labels.length).toBeGreaterThanOrEqual(pairs.length);
    expect(labels.filter((a) => others.some((b) => a !== b && overlap(a, b)))).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
