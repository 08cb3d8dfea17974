// Draws the graph: cards and labelled arrows when they can be read, dots from further away.
import type { ZoomTransform } from "d3-zoom";
import { scopeOf } from "../../components/scope";
import { nameOf, shorten } from "../../data/memory";
import { t } from "../../i18n";
import { type Arrow, curveOf, type Label, type Placed, placeLabels, roomOf } from "./arrows";
import { type Box, CARD, type Point } from "./geometry";
import { LINES, STATUSES } from "./symbols";
import { wrapped } from "./wrapping";

export const CARDS_FROM_SCALE = 0.4;

const SCOPE_CHARS = 24;

export interface Frame {
  nodes: Placed[];
  arrows: Arrow[];
  transform: ZoomTransform;
  width: number;
  height: number;
  selected?: string;
  /** When set, everything else fades. */
  lit: Set<string> | null;
}

const FADED = 0.22;
const MOST_LABELS = 400;
const PILL_HEIGHT = 16;
const SHAPES = new Map(Object.values(STATUSES).map(({ shape }) => [shape, new Path2D(shape)]));

export class Painter {
  /** Those that have been drawn. They keep their places until a card or an arrow changes. */
  labels = new Map<Arrow, Label[]>();
  private taken?: Box[];
  private colors = new Map<string, string>();
  private font = "";
  private painted?: ZoomTransform;
  private picture?: OffscreenCanvas;

  constructor(private pen: CanvasRenderingContext2D) {}

  forgetTheme(): void {
    this.colors.clear();
    this.font = getComputedStyle(this.pen.canvas).fontFamily;
  }

  forgetLabels(): void {
    this.labels.clear();
    this.taken = undefined;
  }

  private color(name: string): string {
    if (!this.colors.has(name))
      this.colors.set(name, getComputedStyle(this.pen.canvas).getPropertyValue(`--${name}`));
    return this.colors.get(name)!;
  }

  /** Shows what was last painted, shifted and scaled to another viewpoint. */
  slide({ k, x, y }: ZoomTransform): void {
    const { pen, painted } = this;
    const { width, height } = pen.canvas;
    if (!painted || !width || !height) return;
    if (!this.picture) {
      this.picture = new OffscreenCanvas(width, height);
      this.picture.getContext("2d")!.drawImage(pen.canvas, 0, 0);
    }
    const scale = k / painted.k;
    const shift = (now: number, then: number) =>
      Math.round((now - then * scale) * devicePixelRatio);
    pen.resetTransform();
    pen.globalAlpha = 1;
    pen.clearRect(0, 0, width, height);
    pen.drawImage(
      this.picture,
      shift(x, painted.x),
      shift(y, painted.y),
      width * scale,
      height * scale,
    );
  }

  paint(frame: Frame): void {
    const { pen } = this;
    [this.painted, this.picture] = [frame.transform, undefined];
    const { transform, width, height, lit } = frame;
    const { k, x, y } = transform;
    const ratio = devicePixelRatio;
    pen.resetTransform();
    pen.clearRect(0, 0, width * ratio, height * ratio);
    pen.setTransform(k * ratio, 0, 0, k * ratio, x * ratio, y * ratio);
    const [left, top] = [-x / k - CARD.width, -y / k - CARD.height];
    const [right, bottom] = [(width - x) / k + CARD.width, (height - y) / k + CARD.height];
    const inView = (a: Point, b = a) =>
      Math.max(a.x, b.x) > left &&
      Math.min(a.x, b.x) < right &&
      Math.max(a.y, b.y) > top &&
      Math.min(a.y, b.y) < bottom;
    const nodes = frame.nodes.filter((node) => inView(node));
    const isLit = (node: Placed) => !lit || lit.has(node.memory.id);

    if (k < CARDS_FROM_SCALE) {
      this.threads(
        frame.arrows.filter(({ from, to }) => inView(from, to)),
        k,
        lit ? FADED : 0.4,
      );
      if (lit)
        this.threads(
          frame.arrows.filter(({ from, to }) => isLit(from) && isLit(to)),
          k,
          1,
        );
      return this.dots(nodes, frame, isLit);
    }
    const arrows = frame.arrows.filter(({ from, to }) => inView(from) || inView(to));
    const fade = (...ends: Placed[]) => (pen.globalAlpha = ends.every(isLit) ? 1 : FADED);
    for (const arrow of arrows) {
      fade(arrow.from, arrow.to);
      // A line to a distant island would otherwise cross out everything on its way.
      if (
        !lit &&
        !(inView(arrow.from) && inView(arrow.to)) &&
        nodes.length < frame.nodes.length / 4
      )
        pen.globalAlpha = FADED;
      this.arrow(arrow);
    }
    const lighted = (arrow: Arrow) => Number(isLit(arrow.from) && isLit(arrow.to));
    for (const arrow of arrows.sort((a, b) => lighted(b) - lighted(a)).slice(0, MOST_LABELS)) {
      fade(arrow.from, arrow.to);
      this.label(arrow, (this.taken ??= frame.nodes.map(roomOf)));
    }
    for (const node of nodes) {
      fade(node);
      this.card(node, node.memory.id === frame.selected);
    }
  }

  private threads(arrows: Arrow[], scale: number, alpha: number): void {
    const { pen } = this;
    pen.globalAlpha = alpha;
    // Lines under a device pixel wide take the canvas's fast path.
    pen.lineWidth = 0.95 / scale / devicePixelRatio;
    for (const [relationship, { color }] of Object.entries(LINES)) {
      pen.strokeStyle = this.color(color);
      pen.beginPath();
      for (const { relation, from, to } of arrows) {
        if (relation.relationship !== relationship) continue;
        pen.moveTo(from.x, from.y);
        pen.lineTo(to.x, to.y);
      }
      pen.stroke();
    }
  }

  private dots(nodes: Placed[], frame: Frame, isLit: (node: Placed) => boolean): void {
    const { pen } = this;
    const { k } = frame.transform;
    const lookOf = ({ marks: [mark] }: Placed) => mark && STATUSES[mark];
    // What asks for a look is drawn last, so that nothing covers it.
    const stands = (node: Placed) => Number(lookOf(node)?.stands ?? false);
    for (const node of nodes.sort((a, b) => stands(a) - stands(b))) {
      const { memory, x, y } = node;
      const look = lookOf(node);
      const least =
        memory.id === frame.selected
          ? 7
          : look?.stands
            ? 5.5
            : look || (frame.lit && isLit(node))
              ? 3
              : 1.6;
      const radius = Math.max(least / k, look?.stands ? 36 : 26);
      pen.globalAlpha = isLit(node) ? 1 : FADED;
      pen.fillStyle = pen.strokeStyle = this.color(look?.ink ?? memory.node_type);
      if (look) {
        pen.save();
        pen.transform(radius / 5.5, 0, 0, radius / 5.5, x, y);
        pen.lineWidth = 2;
        if (look.stands) pen.fill(SHAPES.get(look.shape)!);
        else pen.stroke(SHAPES.get(look.shape)!);
        pen.restore();
      } else if (radius * k < 2.5) pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
      else {
        pen.beginPath();
        pen.arc(x, y, radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  private arrow(arrow: Arrow): void {
    const { pen } = this;
    const { start, end, controls, dx, dy } = curveOf(arrow);
    const { color, dash } = LINES[arrow.relation.relationship];
    const base = { x: end.x - 7 * dx, y: end.y - 7 * dy };
    pen.strokeStyle = pen.fillStyle = this.color(color);
    pen.lineWidth = 1.3;
    pen.setLineDash(dash);
    pen.beginPath();
    pen.moveTo(start.x, start.y);
    pen.bezierCurveTo(controls[0].x, controls[0].y, controls[1].x, controls[1].y, base.x, base.y);
    pen.stroke();
    pen.setLineDash([]);
    pen.beginPath();
    pen.moveTo(end.x, end.y);
    pen.lineTo(base.x + 4 * dy, base.y + 4 * dx);
    pen.lineTo(base.x - 4 * dy, base.y - 4 * dx);
    pen.fill();
  }

  private label(arrow: Arrow, taken: Box[]): void {
    const { pen } = this;
    const text = t(`relation.${nameOf(arrow.relation)}`);
    const { color } = LINES[arrow.relation.relationship];
    if (!this.labels.has(arrow)) {
      const size = { width: this.pillWidth(text), height: PILL_HEIGHT };
      this.labels.set(arrow, placeLabels(arrow, size, taken));
    }
    for (const { x, y, on } of this.labels.get(arrow)!) {
      pen.strokeStyle = this.color(color);
      pen.lineWidth = 0.6;
      pen.beginPath();
      pen.moveTo(on.x, on.y);
      pen.lineTo(x, y);
      pen.stroke();
      this.pill(text, x, y, color, "canvas");
    }
  }

  private pillWidth(text: string): number {
    this.pen.font = `500 11px ${this.font}`;
    return this.pen.measureText(text).width + 8;
  }

  private pill(text: string, x: number, y: number, ink: string, paper: string): void {
    const { pen } = this;
    const width = this.pillWidth(text);
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    pen.fillStyle = this.color(paper);
    pen.beginPath();
    pen.roundRect(x - width / 2, y - PILL_HEIGHT / 2, width, PILL_HEIGHT, 5);
    pen.fill();
    pen.fillStyle = this.color(ink);
    pen.fillText(text, x, y + 0.5);
  }

  private card(node: Placed, selected: boolean): void {
    const { pen } = this;
    const { memory, held, marks } = node;
    const [left, top] = [node.x - CARD.width / 2, node.y - CARD.height / 2];
    const past = !held;
    pen.beginPath();
    pen.roundRect(left, top, CARD.width, CARD.height, 9);
    pen.fillStyle = this.color(past ? "canvas" : "raised");
    pen.fill();
    pen.strokeStyle = this.color(selected ? "focus" : "line-strong");
    pen.lineWidth = selected ? 2.5 : 1;
    pen.setLineDash(past && !selected ? [4, 3] : []);
    pen.stroke();
    pen.setLineDash([]);

    pen.beginPath();
    pen.roundRect(left + 7, top + 10, 3.5, CARD.height - 20, 2);
    pen.fillStyle = this.color(past ? "line-strong" : memory.node_type);
    pen.fill();

    pen.font = `450 13px ${this.font}`;
    pen.textAlign = "left";
    pen.textBaseline = "middle";
    pen.fillStyle = this.color(past ? "faint" : "text");
    const fits = (line: string) => pen.measureText(line).width <= CARD.width - 30;
    const lines = (node.lines ??= wrapped(memory.content, fits));
    lines.forEach((line, at) =>
      pen.fillText(line, left + 18, node.y + 1 + (at - (lines.length - 1) / 2) * 16),
    );

    const scope = shorten(
      scopeOf(memory)
        .map(({ short }) => short)
        .join(" · "),
      SCOPE_CHARS,
    );
    if (scope)
      this.pill(
        scope,
        left + 10 + this.pillWidth(scope) / 2,
        top + CARD.height + 2,
        "soft",
        "line",
      );

    let right = left + CARD.width - 10;
    for (const mark of marks) {
      const text = t(`status.${mark}`);
      const width = this.pillWidth(text);
      if (right - width < left) break;
      this.pill(text, right - width / 2, top - 2, STATUSES[mark].ink, STATUSES[mark].paper);
      right -= width + 4;
    }
  }
}
