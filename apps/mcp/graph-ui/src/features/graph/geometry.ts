export const CARD = { width: 216, height: 62 };
export const MOST_IN_RANKS = 150;

export interface Point {
  x: number;
  y: number;
}

export interface Shape {
  count: number;
  links: [number, number][];
  /** The window's width over its height. */
  aspect: number;
}
