// The canvas as a thing to handle: zooming, panning, dragging and picking.
import { pointer, select } from "d3-selection";
import { zoom, zoomIdentity, type ZoomTransform } from "d3-zoom";
import type { Relation } from "../../data/types";
import type { Arrow, Placed } from "./arrows";
import { boundsOf, type Box, CARD, MOST_IN_RANKS, type Point } from "./geometry";
import { CARDS_FROM_SCALE, Painter } from "./painter";
import type { Scene } from "./scene";

export interface Handlers {
  select(id?: string): void;
  focus(id: string): void;
  editRelation(relation: Relation): void;
  connect(from: string, to: string): void;
}

const MARGIN = 20;
const REST_MS = 120;
const LEGIBLE_SCALE = 0.62;
/** How far beside a card or label a press still means it, in pixels of the screen. */
const SLACK = { mouse: 3, finger: 18 };

export class Viewer {
  handlers?: Handlers;
  private painter: Painter;
  private nodes: Placed[] = [];
  private arrows: Arrow[] = [];
  private points = new Map<string, Point>();
  private place?: DOMRect;
  private transform = zoomIdentity;
  private selected?: string;
  private matches: Set<string> | null = null;
  private lit: Set<string> | null = null;
  /** The person has chosen what to look at, so the view no longer fits itself. */
  private steered = false;
  private byFinger = false;
  private frame = 0;
  private stale = true;
  private rest?: ReturnType<typeof setTimeout>;
  private stop = new AbortController();
  private resizes = new ResizeObserver(() => this.resize());
  private zoom = zoom<HTMLCanvasElement, unknown>()
    .scaleExtent([0.01, 2.5])
    .clickDistance(4)
    .filter((event) => !event.button && (event.type !== "mousedown" || !this.at(event).node))
    .on("zoom", ({ transform, sourceEvent }: { transform: ZoomTransform; sourceEvent?: Event }) => {
      this.transform = transform;
      this.steered ||= Boolean(sourceEvent);
      this.move();
    });

  /** In a `focused` graph every card matters, so none fades for being far from the selected one. */
  constructor(
    private canvas: HTMLCanvasElement,
    private focused: boolean,
  ) {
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

  /** Draws a scene. Dragging a card writes its new place into `points`. */
  show({ nodes, relations }: Scene, points: Map<string, Point>): void {
    const wasDrawn = this.nodes.some(({ memory }) => memory.id === this.selected);
    const placed = new Map<string, Placed>();
    for (const node of nodes) {
      const point = points.get(node.memory.id);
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
    this.points = points;
    this.painter.forgetLabels();
    this.light();
    if (!this.steered) this.open();
    else if (!wasDrawn) this.reveal();
  }

  highlight(selected: string | undefined, matches: Set<string> | null): void {
    const changed = selected !== this.selected;
    [this.selected, this.matches] = [selected, matches];
    this.light();
    if (!changed || !this.points.size) return;
    this.steered = true;
    this.reveal();
  }

  /** The next arrangement is a new picture, in which the old viewpoint means nothing. */
  letGo(): void {
    this.steered = false;
  }

  /** Brings all that is drawn into view. */
  fit(): void {
    if (!this.nodes.length) return;
    const box = boundsOf(this.nodes);
    this.steered = true;
    this.view(box, this.fitting(box));
  }

  /** The first view. A small graph stays readable, even if it then does not all fit. */
  private open(): void {
    if (!this.points.size) return;
    const box = boundsOf([...this.points.values()]);
    const fitting = this.fitting(box);
    const tooSmall = this.points.size <= MOST_IN_RANKS && fitting < CARDS_FROM_SCALE * 1.2;
    this.view(box, tooSmall ? LEGIBLE_SCALE : fitting);
    this.reveal();
    this.steered = Boolean(this.selected);
  }

  private fitting({ width, height }: Box): number {
    const { clientWidth, clientHeight } = this.canvas;
    const scales = [(clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height];
    return Math.max(0.01, Math.min(1.1, ...scales));
  }

  /** Centres a box, or shows its upper left corner if it does not fit. */
  private view({ x, y, width, height }: Box, scale: number): void {
    const offset = (room: number, middle: number, size: number) =>
      Math.max(room / 2, MARGIN + (size * scale) / 2) - middle * scale;
    const { clientWidth, clientHeight } = this.canvas;
    select(this.canvas).call(
      this.zoom.transform,
      zoomIdentity
        .translate(offset(clientWidth, x, width), offset(clientHeight, y, height))
        .scale(scale),
    );
  }

  zoomBy(factor: number): void {
    this.steered = true;
    select(this.canvas).call(this.zoom.scaleBy, factor);
  }

  panBy(x: number, y: number): void {
    this.steered = true;
    this.shift(x, y);
  }

  private shift(x: number, y: number): void {
    select(this.canvas).call(this.zoom.translateBy, x / this.transform.k, y / this.transform.k);
  }

  /** Moves as little as it takes to read the selected card, with its neighbours if they fit. */
  private reveal(): void {
    const node = this.nodes.find(({ memory }) => memory.id === this.selected);
    if (!node) return;
    const { clientWidth, clientHeight } = this.canvas;
    const missing = (box: Box) => {
      const [x, y] = this.transform.apply([box.x, box.y]);
      const inward = (at: number, size: number, room: number) => {
        const half = Math.min(room / 2, (size * this.transform.k + MARGIN) / 2);
        return Math.max(half, Math.min(room - half, at)) - at;
      };
      return [inward(x, box.width, clientWidth), inward(y, box.height, clientHeight)] as const;
    };
    const card = boundsOf([node]);
    const [x, y] = missing(card).map(Math.abs) as [number, number];
    if (this.transform.k < CARDS_FROM_SCALE || x > clientWidth / 2 || y > clientHeight / 2)
      this.view(card, Math.max(this.transform.k, LEGIBLE_SCALE));
    const beside = this.arrows.flatMap(({ from, to }) =>
      from === node ? to : to === node ? from : [],
    );
    const around = boundsOf([node, ...beside]);
    this.shift(...missing(this.fitting(around) >= Math.min(1.1, this.transform.k) ? around : card));
  }

  private light(): void {
    const ends = this.arrows.map(({ relation }) => [relation.source_id, relation.target_id]);
    const { selected } = this;
    const isDrawn = this.nodes.some(({ memory }) => memory.id === selected);
    const around =
      selected && isDrawn && !this.focused
        ? new Set([selected, ...ends.filter((pair) => pair.includes(selected)).flat()])
        : null;
    this.lit = this.matches ? new Set([...this.matches, ...(around ?? [])]) : around;
    this.redraw();
  }

  private resize(): void {
    const [was, now] = [this.place, this.canvas.getBoundingClientRect()];
    if (!now.width) return;
    this.place = now;
    this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
    this.canvas.height = this.canvas.clientHeight * devicePixelRatio;
    if (!this.steered) this.open();
    else if (was) {
      // The picture stays where it is on the screen, when a list or a bar takes or gives room.
      this.shift(was.left - now.left, was.top - now.top);
      if (now.width < was.width || now.height < was.height) this.reveal();
    }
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
    cancelAnimationFrame(this.frame);
    [this.frame, this.stale] = [0, false];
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

  /** The card or label nearest to a press, if one is near enough. */
  private at(event: MouseEvent): { node?: Placed; arrow?: Arrow } {
    const { k } = this.transform;
    const [x, y] = this.transform.invert(pointer(event, this.canvas));
    const asDots = k < CARDS_FROM_SCALE;
    const size = asDots ? { width: 0, height: 0 } : CARD;
    let nearest =
      SLACK[this.byFinger ? "finger" : "mouse"] / k + (asDots ? Math.max(30, 3 / k) : 0);
    let found = {};
    const consider = (at: Point, { width, height }: typeof CARD, what: object) => {
      const beside = (distance: number, extent: number) =>
        Math.max(0, Math.abs(distance) - extent / 2);
      const distance = Math.hypot(beside(at.x - x, width), beside(at.y - y, height));
      if (distance <= nearest) [nearest, found] = [distance, what];
    };
    for (const [arrow, labels] of asDots ? [] : this.painter.labels)
      for (const label of labels) consider(label, label, { arrow });
    for (const node of this.nodes) consider(node, size, { node });
    return found;
  }

  private listen(): void {
    const { canvas } = this;
    const on = <Name extends "pointerdown" | "pointermove" | "click" | "dblclick">(
      name: Name,
      handle: (event: HTMLElementEventMap[Name]) => void,
    ) => canvas.addEventListener(name, handle, { signal: this.stop.signal });
    let held: Placed | undefined;
    let clicked: string | undefined;
    let travelled = 0;
    on("pointerdown", (event) => {
      this.byFinger = event.pointerType !== "mouse";
      held = this.byFinger ? undefined : this.at(event).node;
      travelled = 0;
    });
    on("pointermove", (event) => {
      if (held && event.buttons === 1) {
        travelled += Math.hypot(event.movementX, event.movementY);
        held.x += event.movementX / this.transform.k;
        held.y += event.movementY / this.transform.k;
        this.points.set(held.memory.id, { x: held.x, y: held.y });
        this.steered = true;
        this.painter.forgetLabels();
        return this.redraw();
      }
      if (event.buttons) return;
      held = undefined;
      const { node, arrow } = this.at(event);
      canvas.title = node?.memory.content ?? "";
      canvas.style.cursor = node || arrow ? "pointer" : "";
    });
    on("click", (event) => {
      if (travelled > 4 || event.detail > 1) return;
      const { node, arrow } = this.at(event);
      const id = (clicked = node?.memory.id);
      if (arrow) this.handlers?.editRelation(arrow.relation);
      else if (event.shiftKey && id && this.selected && id !== this.selected)
        this.handlers?.connect(this.selected, id);
      else this.handlers?.select(id);
    });
    // By the second click, the panel has moved the picture.
    on("dblclick", () => clicked && this.handlers?.focus(clicked));
  }
}
