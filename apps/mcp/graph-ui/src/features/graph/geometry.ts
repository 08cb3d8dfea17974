export const CARD = { width: 216, height: 62 };
export const MOST_IN_RANKS = 150;

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

/** A rectangle about its centre. */
export type Box = Point & Size;

export interface Shape {
  count: number;
  links: [number, number][];
  window: Size;
  /** Where each card already lies, if it does. */
  known?: (Point | undefined)[];
}

export const overlap = (a: Box, b: Box) =>
  2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height;

/** The least box that holds a card at each point. */
export function boundsOf(points: Point[]): Box {
  const span = (values: number[]) => [Math.min(...values), Math.max(...values)] as const;
  const [[left, right], [top, bottom]] = [
    span(points.map(({ x }) => x)),
    span(points.map(({ y }) => y)),
  ];
  return {
    x: (left + right) / 2,
    y: (top + bottom) / 2,
    width: right - left + CARD.width,
    height: bottom - top + CARD.height,
  };
}

/** The nearest place to a box at which it overlaps nothing, tried in rings of the given steps. */
export function freeSpot(box: Box, taken: Box[], step: Size): Point {
  for (let ring = 0; ; ring++) {
    const reach = {
      ...box,
      width: box.width + 2 * ring * step.width,
      height: box.height + 2 * ring * step.height,
    };
    const near = taken.filter((each) => overlap(each, reach));
    const spots: Point[] = [];
    for (let at = -ring; at <= ring; at++)
      for (const [x, y] of [
        [at, ring],
        [at, -ring],
        [ring, at],
        [-ring, at],
      ] as const)
        spots.push({ x: box.x + x * step.width, y: box.y + y * step.height });
    const distance = ({ x, y }: Point) => Math.hypot(x - box.x, y - box.y);
    const free = spots
      .sort((a, b) => distance(a) - distance(b))
      .find((spot) => !near.some((each) => overlap(each, { ...box, ...spot })));
    if (free) return free;
  }
}
