// Reads Graph Studio's canvas as a person would: by the cards and words that were last drawn.
import type { Page } from "@playwright/test";
import { type Box, CARD } from "../src/features/graph/geometry";
import { expect, graph } from "./fixtures";

export interface Picture {
  scale: number;
  /** In the window's pixels. */
  cards: (Box & { text: string })[];
  /** The labels of relations, and the statuses on cards. */
  pills: (Box & { text: string })[];
  /** The SVG paths of the dots that show a status. */
  shapes: string[];
}

/** Runs in the page, and leaves each picture on its canvas. */
export function record(cardWidth: number): void {
  const pen = CanvasRenderingContext2D.prototype;
  const blank = (): Picture => ({ scale: 0, cards: [], pills: [], shapes: [] });
  let [picture, last] = [blank(), { text: "" }];
  const after = (
    name: keyof typeof pen,
    note: (pen: CanvasRenderingContext2D, ...given: never[]) => void,
  ) => {
    const draw = pen[name] as (...given: never[]) => void;
    Object.assign(pen, {
      [name](this: CanvasRenderingContext2D, ...given: never[]) {
        draw.apply(this, given);
        note(this, ...given);
      },
    });
  };
  window.Path2D = class extends Path2D {
    constructor(readonly shape: string) {
      super(shape);
    }
  } as typeof Path2D;
  after("clearRect", ({ canvas }) => Object.assign(canvas, { picture: (picture = blank()) }));
  after("setTransform", (_, scale: number) => (picture.scale = scale / devicePixelRatio));
  after("roundRect", (pen, left: number, top: number, width: number, height: number) => {
    const kind = width === cardWidth ? "cards" : height === 16 ? "pills" : null;
    const { x, y } = pen
      .getTransform()
      .transformPoint({ x: left + width / 2, y: top + height / 2 });
    const { scale } = picture;
    const box = {
      x: x / devicePixelRatio,
      y: y / devicePixelRatio,
      width: width * scale,
      height: height * scale,
      text: "",
    };
    if (kind) picture[kind].push((last = box));
  });
  after("fillText", (_, text: string) => (last.text += text));
  for (const name of ["fill", "stroke"] as const)
    after(name, (_, path?: { shape: string }) => path && picture.shapes.push(path.shape));
}

/** Call this before the page is opened. */
export const watchCanvas = (page: Page) => page.addInitScript(record, CARD.width);

/** What is drawn, once that has come to rest. */
export async function picture(page: Page): Promise<Picture> {
  const read = () =>
    graph(page).evaluate(async (canvas: HTMLCanvasElement & { picture: Picture }) => {
      await new Promise(requestAnimationFrame);
      await new Promise(requestAnimationFrame);
      const { left, top } = canvas.getBoundingClientRect();
      const placed = (boxes: Picture["cards"]) =>
        boxes.map((box) => ({ ...box, x: Math.round(box.x + left), y: Math.round(box.y + top) }));
      const { cards, pills } = canvas.picture;
      return { ...canvas.picture, cards: placed(cards), pills: placed(pills) };
    });
  let seen = await read();
  await expect(async () => {
    const before = seen;
    seen = await read();
    expect(seen.scale).toBeGreaterThan(0);
    expect(seen).toEqual(before);
  }).toPass();
  return seen;
}

export async function card(page: Page, words: string) {
  let found: Picture["cards"][number] | undefined;
  await expect(async () => {
    const { cards } = await picture(page);
    found = cards.find(({ text }) => text.includes(words));
    expect(found, `"${words}" among ${cards.map(({ text }) => text)}`).toBeDefined();
  }).toPass();
  return found!;
}

/** Those of the boxes that lie wholly on the canvas. */
export async function inView<Each extends Box>(page: Page, boxes: Each[]): Promise<Each[]> {
  const { x: left, y: top, width: across, height: down } = (await graph(page).boundingBox())!;
  return boxes.filter(
    ({ x, y, width, height }) =>
      Math.abs(x - left - across / 2) <= (across - width) / 2 &&
      Math.abs(y - top - down / 2) <= (down - height) / 2,
  );
}
