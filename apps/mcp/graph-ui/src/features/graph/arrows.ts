// The course of an arrow, and where its label lies.
import type { Relation } from "../../data/types";
import { type Box, CARD, freeSpot, overlap, type Point, type Size } from "./geometry";
import type { SceneNode } from "./scene";

export type Placed = SceneNode & Point & { lines?: string[] };

export interface Course {
  from: Point;
  to: Point;
  /** How many earlier arrows join the same two cards. */
  lane: number;
}

export interface Arrow extends Course {
  relation: Relation;
  from: Placed;
  to: Placed;
}

export interface Label extends Box {
  /** The point of its arrow that it belongs to. Where that has no room, it lies beside. */
  on: Point;
}

/** An arrow longer than this has a label near each end, since one end is often out of view. */
const LONG = 700;
const STEP = { width: 12, height: 9 };
const STEPS_ALONG = 24;

/** A curve from side to side, or from top to bottom for cards above one another. */
export function curveOf({ from, to, lane }: Course) {
  const across = Math.abs(to.x - from.x) > CARD.width + 24;
  const [dx, dy] = across ? [Math.sign(to.x - from.x), 0] : [0, Math.sign(to.y - from.y) || 1];
  const shift = Math.ceil(lane / 2) * (lane % 2 ? 1 : -1) * (across ? 19 : 70);
  const port = ({ x, y }: Point, side: number) => ({
    x: x + (side * dx * CARD.width) / 2 + (across ? 0 : shift),
    y: y + (side * dy * CARD.height) / 2 + (across ? shift : 0),
  });
  const [start, end] = [port(from, 1), port(to, -1)];
  const control = ({ x, y }: Point) =>
    across ? { x: (start.x + end.x) / 2, y } : { x, y: (start.y + end.y) / 2 };
  return { start, end, dx, dy, controls: [control(start), control(end)] as const };
}

/** A card with the pills on its upper and lower edge. */
export const roomOf = ({ x, y }: Point): Box => ({
  x,
  y,
  width: CARD.width,
  height: CARD.height + 20,
});

/** Finds an arrow's labels places that overlap nothing in `taken`, and adds them to it. */
export function placeLabels(course: Course, size: Size, taken: Box[]): Label[] {
  const { start, end, controls } = curveOf(course);
  const along = (part: number): Point => {
    const rest = 1 - part;
    const mix = (axis: "x" | "y") =>
      rest ** 3 * start[axis] +
      3 * rest * part * (rest * controls[0][axis] + part * controls[1][axis]) +
      part ** 3 * end[axis];
    return { x: mix("x"), y: mix("y") };
  };
  const length = Math.max(1, Math.hypot(end.x - start.x, end.y - start.y));
  const wished = length > LONG ? [80 / length, 1 - 80 / length] : [0.5];
  return wished.map((part) => {
    const spots = Array.from({ length: STEPS_ALONG }, (_, at) => {
      const steps = Math.ceil(at / 2) * (at % 2 ? 1 : -1);
      return part + (steps * STEP.width) / length;
    })
      .filter((each) => each > 0 && each < 1)
      .map(along);
    const reach = STEPS_ALONG * STEP.width * 2;
    const around = { ...along(part), width: size.width + reach, height: size.height + reach };
    const near = taken.filter((each) => overlap(each, around));
    const free = spots.find((spot) => !near.some((each) => overlap(each, { ...size, ...spot })));
    const on = free ?? along(part);
    const label = { ...size, ...(free ?? freeSpot({ ...size, ...on }, taken, STEP)), on };
    taken.push(label);
    return label;
  });
}
