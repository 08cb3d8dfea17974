// The canvas as a thing to handle: zooming, panning, dragging and picking.
import { pointer, select } from "d3-selection";
import { zoom, zoomIdentity, type ZoomTransform } from "d3-zoom";
import type { Relation } from "../../data/types";
import { CARD, MOST_IN_RANKS, type Point } from "./geometry";
import { type Arrow, CARDS_FROM_SCALE, curveOf, Painter, type Placed } from "./painter";
import type { Scene } from "./scene";

export interface Handlers {
  select(id?: string): void;
  focus(id: string): void;
  editRelation(relation: Relation): void;
  connect(from: string, to: string): void;
}

const MARGIN = 28;
const REST_MS = 120;
const LEGIBLE_SCALE = 0.62;

export class Viewer {
  handlers?: Handlers;
  private painter: Painter;
  private nodes: Placed[] = [];
  private arrows: Arrow[] = [];
  private moved = new Map<string, Point>();
  private transform = zoomIdentity;
  private selected?: string;
  private matches: Set<string> | null = null;
  private lit: Set<string> | null = null;
  private bounds: Point[] = [];
  private steered = false;
  private frame = 0;
  private stale = true;
  private rest?: ReturnType<typeof setTimeout>;
  private stop = new AbortController();
  private resizes = new ResizeObserver(() => this.resize());
  private zoom = zoom<HTMLCanvasElement, unknown>()
    .scaleExtent([0.01, 2.5])
    .clickDistance(4)
    .filter((event) => !event.button && (event.type !== "mousedown" || !this.nodeAt(event)))
    .on("zoom", ({ transform, sourceEvent }: { transform: ZoomTransform; sourceEvent?: Event }) => {
      this.transform = transform;
      this.steered ||= Boolean(sourceEvent);
      this.move();
    });

  constructor(private canvas: HTMLCanvasElement) {
    this.painter = new Painter(canvas.getContext("2d")!);
    select(canvas).call(this.zoom).on("dblclick.zoom", null);
    this.resizes.observe(canvas);
    this.listen();
    this.restyle();
  }

  destroy(): void {
    this.stop.abort();
    this.resizes.disconnect();
    clearTimeout(this.rest);
    cancelAnimationFrame(this.frame);
    select(this.canvas).on(".zoom", null);
  }

  restyle(): void {
    this.painter.forgetTheme();
    this.redraw();
  }

  show({ nodes, relations }: Scene, points: Map<string, Point>): void {
    const placed = new Map<string, Placed>();
    for (const node of nodes) {
      const point = this.moved.get(node.memory.id) ?? points.get(node.memory.id);
      if (point) placed.set(node.memory.id, { ...node, x: point.x, y: point.y });
    }
    const lanes = new Map<string, number>();
    this.nodes = [...placed.values()];
    this.arrows = relations.flatMap((relation) => {
      const [from, to] = [placed.get(relation.source_id), placed.get(relation.target_id)];
      const pair = [relation.source_id, relation.target_id].sort().join("\n");
      const lane = lanes.get(pair) ?? 0;
      lanes.set(pair, lane + 1);
      return from && to ? [{ relation, from, to, lane }] : [];
    });
    this.bounds = [...points.values()];
    this.light();
    if (!this.steered) this.fit(true);
  }

  highlight(selected: string | undefined, matches: Set<string> | null): void {
    const changed = selected !== this.selected;
    [this.selected, this.matches] = [selected, matches];
    this.light();
    if (changed) this.reveal();
  }

  /** At first a small graph stays readable, even if it then does not all fit. */
  fit(legibly = false): void {
    if (!this.bounds.length) return;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const span = (values: number[], size: number) => {
      const [low, high] = [Math.min(...values), Math.max(...values)];
      return { low: low - size / 2, middle: (low + high) / 2, size: high - low + size };
    };
    const across = span(
      this.bounds.map(({ x }) => x),
      CARD.width,
    );
    const down = span(
      this.bounds.map(({ y }) => y),
      CARD.height,
    );
    const fitting = Math.min(
      1.1,
      (width - 2 * MARGIN) / across.size,
      (height - 2 * MARGIN) / down.size,
    );
    const scale = Math.max(
      fitting,
      legibly && this.bounds.length <= MOST_IN_RANKS ? LEGIBLE_SCALE : 0.01,
    );
    const offset = (room: number, { low, middle }: typeof across) =>
      Math.max(room / 2 - middle * scale, MARGIN - low * scale);
    select(this.canvas).call(
      this.zoom.transform,
      zoomIdentity.translate(offset(width, across), offset(height, down)).scale(scale),
    );
    this.steered = !legibly;
    if (legibly) this.reveal();
  }

  zoomBy(factor: number): void {
    this.steered = true;
    select(this.canvas).call(this.zoom.scaleBy, factor);
  }

  panBy(x: number, y: number): void {
    this.steered = true;
    select(this.canvas).call(this.zoom.translateBy, x / this.transform.k, y / this.transform.k);
  }

  /** Centres the selected card, unless it and its neighbours can already be read. */
  private reveal(): void {
    const node = this.nodes.find(({ memory }) => memory.id === this.selected);
    if (!node) return;
    const { k } = this.transform;
    const within = (at: number, room: number, size: number) =>
      Math.abs(at - room / 2) < (room - size * k) / 2;
    const beside = this.arrows
      .filter(({ from, to }) => from === node || to === node)
      .flatMap(({ from, to }) => [from, to]);
    const seen = [node, ...beside].every((each) => {
      const [x, y] = this.transform.apply([each.x, each.y]);
      return (
        within(x, this.canvas.clientWidth, CARD.width) &&
        within(y, this.canvas.clientHeight, CARD.height)
      );
    });
    if (seen && k >= CARDS_FROM_SCALE) return;
    select(this.canvas)
      .call(this.zoom.scaleTo, Math.max(k, LEGIBLE_SCALE))
      .call(this.zoom.translateTo, node.x, node.y);
  }

  private light(): void {
    const ends = this.arrows.map(({ relation }) => [relation.source_id, relation.target_id]);
    const { selected } = this;
    const isDrawn = this.nodes.some(({ memory }) => memory.id === selected);
    const around =
      selected && isDrawn
        ? new Set([selected, ...ends.filter((pair) => pair.includes(selected)).flat()])
        : null;
    this.lit = this.matches ? new Set([...this.matches, ...(around ?? [])]) : around;
    this.redraw();
  }

  private resize(): void {
    this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
    this.canvas.height = this.canvas.clientHeight * devicePixelRatio;
    // Opening a memory narrows the canvas, and the card should stay under the pointer.
    if (this.steered || this.selected) this.reveal();
    else this.fit(true);
    this.paint();
  }

  /** While a large graph moves, its last picture moves with it. It is drawn anew at rest. */
  private move(): void {
    if (this.nodes.length <= MOST_IN_RANKS) return this.redraw();
    clearTimeout(this.rest);
    this.rest = setTimeout(() => this.redraw(), REST_MS);
    this.nextFrame();
  }

  private redraw(): void {
    this.stale = true;
    this.nextFrame();
  }

  private nextFrame(): void {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      if (this.stale) this.paint();
      else this.painter.slide(this.transform);
    });
  }

  private paint(): void {
    this.stale = false;
    const { nodes, arrows, transform, selected, lit, canvas } = this;
    this.painter.paint({
      nodes,
      arrows,
      transform,
      selected,
      lit,
      width: canvas.clientWidth,
      height: canvas.clientHeight,
    });
  }

  private pointOf(event: MouseEvent): Point {
    const [x, y] = this.transform.invert(pointer(event, this.canvas));
    return { x, y };
  }

  private nodeAt(event: MouseEvent): Placed | undefined {
    const { x, y } = this.pointOf(event);
    const dot = Math.max(30, 4 / this.transform.k);
    const [across, down] =
      this.transform.k < CARDS_FROM_SCALE ? [dot, dot] : [CARD.width / 2, CARD.height / 2];
    return this.nodes.findLast(
      (node) => Math.abs(node.x - x) < across && Math.abs(node.y - y) < down,
    );
  }

  private arrowAt(event: MouseEvent): Arrow | undefined {
    if (this.transform.k < CARDS_FROM_SCALE) return undefined;
    const { x, y } = this.pointOf(event);
    return this.arrows.find((arrow) => {
      const { middle } = curveOf(arrow);
      return Math.abs(middle.x - x) < 36 && Math.abs(middle.y - y) < 10;
    });
  }

  private listen(): void {
    const { canvas } = this;
    const on = <Name extends "pointerdown" | "pointermove" | "click" | "dblclick">(
      name: Name,
      handle: (event: HTMLElementEventMap[Name]) => void,
    ) => canvas.addEventListener(name, handle, { signal: this.stop.signal });
    let held: Placed | undefined;
    let travelled = 0;
    on("pointerdown", (event) => {
      held = event.pointerType === "mouse" ? this.nodeAt(event) : undefined;
      travelled = 0;
    });
    on("pointermove", (event) => {
      if (held && event.buttons === 1) {
        travelled += Math.hypot(event.movementX, event.movementY);
        held.x += event.movementX / this.transform.k;
        held.y += event.movementY / this.transform.k;
        this.moved.set(held.memory.id, { x: held.x, y: held.y });
        return this.redraw();
      }
      if (event.buttons) return;
      const node = this.nodeAt(event);
      canvas.title = node?.memory.content ?? "";
      canvas.style.cursor = node || this.arrowAt(event) ? "pointer" : "";
    });
    on("click", (event) => {
      if (travelled > 4 || event.detail > 1) return;
      const id = this.nodeAt(event)?.memory.id;
      const arrow = id ? undefined : this.arrowAt(event);
      if (arrow) this.handlers?.editRelation(arrow.relation);
      else if (event.shiftKey && id && this.selected && id !== this.selected)
        this.handlers?.connect(this.selected, id);
      else this.handlers?.select(id);
    });
    on("dblclick", () => this.selected && this.handlers?.focus(this.selected));
  }
}
