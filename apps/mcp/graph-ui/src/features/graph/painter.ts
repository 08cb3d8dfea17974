// Draws the graph: cards and labelled arrows when they can be read, dots from further away.
import type { ZoomTransform } from "d3-zoom";
import { scopeOf } from "../../components/scope";
import { type Mark, nameOf, shorten } from "../../data/memory";
import type { Relation, RelationKind } from "../../data/types";
import { t } from "../../i18n";
import { CARD, type Point } from "./geometry";
import type { SceneNode } from "./scene";
import { wrapped } from "./wrapping";

export const CARDS_FROM_SCALE = 0.4;

const SCOPE_CHARS = 24;

export const LINES: Record<RelationKind, { color: string; dash: number[] }> = {
  updates: { color: "accent-text", dash: [] },
  contradicts: { color: "danger", dash: [5, 4] },
  depends_on: { color: "decision", dash: [] },
  part_of: { color: "concept", dash: [] },
  derived_from: { color: "fact", dash: [] },
  relates_to: { color: "note", dash: [] },
  similar_to: { color: "note", dash: [2, 4] },
  challenges: { color: "accent-text", dash: [2, 3] },
};

const PILLS: Record<Mark, [ink: string, paper: string]> = {
  superseded: ["faint", "canvas"],
  dismissed: ["faint", "canvas"],
  elsewhere: ["faint", "canvas"],
  dropped: ["faint", "canvas"],
  unsettled: ["accent-text", "accent-soft"],
  noticed: ["soft", "line"],
  disputed: ["danger", "danger-soft"],
  challenged: ["accent-text", "accent-soft"],
  check: ["accent-text", "accent-soft"],
  pinned: ["good", "good-soft"],
};

export type Placed = SceneNode & Point & { lines?: string[] };

export interface Arrow {
  relation: Relation;
  from: Placed;
  to: Placed;
  /** How many earlier arrows join the same two cards. */
  lane: number;
}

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

/** A curve from side to side, or from top to bottom for cards above one another. */
export function curveOf({ from, to, lane }: Arrow) {
  const across = Math.abs(to.x - from.x) > CARD.width + 24;
  const [dx, dy] = across ? [Math.sign(to.x - from.x), 0] : [0, Math.sign(to.y - from.y) || 1];
  const shift = Math.ceil(lane / 2) * (lane % 2 ? 1 : -1) * (across ? 19 : 70);
  const port = ({ x, y }: Point, side: number) => ({
    x: x + (side * dx * CARD.width) / 2 + (across ? 0 : shift),
    y: y + (side * dy * CARD.height) / 2 + (across ? shift : 0),
  });
  const [start, end] = [port(from, 1), port(to, -1)];
  return { start, end, dx, dy, middle: { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 } };
}

export class Painter {
  private colors = new Map<string, string>();
  private font = "";
  private painted?: ZoomTransform;
  private picture?: OffscreenCanvas;

  constructor(private pen: CanvasRenderingContext2D) {}

  forgetTheme(): void {
    this.colors.clear();
    this.font = getComputedStyle(this.pen.canvas).fontFamily;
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
    for (const arrow of arrows.slice(0, MOST_LABELS)) {
      fade(arrow.from, arrow.to);
      this.label(arrow);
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

  private dots(
    nodes: Placed[],
    { transform: { k }, selected, lit }: Frame,
    isLit: (node: Placed) => boolean,
  ): void {
    const { pen } = this;
    for (const node of nodes) {
      const { memory, held, x, y } = node;
      const radius = Math.max(
        memory.id === selected ? 7 / k : 0,
        (lit && isLit(node) ? 3 : 1.6) / k,
        26,
      );
      pen.globalAlpha = !isLit(node)
        ? FADED
        : !held
          ? 0.35
          : memory.standing === "noticed"
            ? 0.6
            : 1;
      pen.fillStyle = this.color(memory.node_type);
      if (radius * k < 2.5) {
        pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
        continue;
      }
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
    }
  }

  private arrow(arrow: Arrow): void {
    const { pen } = this;
    const { start, end, middle, dx, dy } = curveOf(arrow);
    const { color, dash } = LINES[arrow.relation.relationship];
    const base = { x: end.x - 7 * dx, y: end.y - 7 * dy };
    pen.strokeStyle = pen.fillStyle = this.color(color);
    pen.lineWidth = 1.3;
    pen.setLineDash(dash);
    pen.beginPath();
    pen.moveTo(start.x, start.y);
    if (dx) pen.bezierCurveTo(middle.x, start.y, middle.x, end.y, base.x, base.y);
    else pen.bezierCurveTo(start.x, middle.y, end.x, middle.y, base.x, base.y);
    pen.stroke();
    pen.setLineDash([]);
    pen.beginPath();
    pen.moveTo(end.x, end.y);
    pen.lineTo(base.x + 4 * dy, base.y + 4 * dx);
    pen.lineTo(base.x - 4 * dy, base.y - 4 * dx);
    pen.fill();
  }

  private label(arrow: Arrow): void {
    const { pen } = this;
    const { x, y } = curveOf(arrow).middle;
    const { relationship } = arrow.relation;
    this.pill(t(`relation.${nameOf(arrow.relation)}`), x, y, LINES[relationship].color, "canvas");
    pen.globalAlpha = 1;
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
    pen.roundRect(x - width / 2, y - 8, width, 16, 5);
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
      this.pill(text, right - width / 2, top - 2, ...PILLS[mark]);
      right -= width + 4;
    }
  }
}
