// Where each card goes. A small graph is laid out in ranks, to be read; a large one as islands.
import dagre from "@dagrejs/dagre";
import { forceCollide, forceLink, forceSimulation, forceX, forceY } from "d3-force";
import { packSiblings } from "d3-hierarchy";
import { UndirectedGraph } from "graphology";
import louvain from "graphology-communities-louvain";
import { grouped } from "../../lib/grouped";
import {
  boundsOf,
  CARD,
  freeSpot,
  MOST_IN_RANKS,
  type Point,
  type Shape,
  type Size,
} from "./geometry";

const GAP = { x: 92, y: 24 };
const GAP_DOWNWARD = { ranksep: 44, nodesep: 16, edgesep: 8 };
const NARROW = 640;
const DISC = 76;
const MOST_IN_FORCES = 1500;

interface Block {
  members: Map<number, Point>;
  width: number;
  height: number;
}

function components({ count, links }: Shape): number[][] {
  const groups = Array.from({ length: count }, (_, node) => [node]);
  for (const [one, other] of links) {
    if (groups[one] === groups[other]) continue;
    const joined = [...groups[one]!, ...groups[other]!];
    for (const node of joined) groups[node] = joined;
  }
  return [...new Set(groups)];
}

function inRanks(nodes: number[], { links }: Shape, downward: boolean): Block {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph(
    downward
      ? { rankdir: "TB", ...GAP_DOWNWARD }
      : { rankdir: "LR", ranksep: GAP.x, nodesep: GAP.y, edgesep: GAP.y },
  );
  for (const node of nodes) graph.setNode(`${node}`, { ...CARD });
  for (const [from, to] of links) if (nodes.includes(from)) graph.setEdge(`${from}`, `${to}`, {});
  dagre.layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  const members = new Map(nodes.map((node) => [node, graph.node(`${node}`) as Point]));
  return { members, width, height };
}

const PITCH = CARD.width + GAP.x;
const columnsOf = (width: number) => Math.ceil((width + GAP.x - 1) / PITCH);

/** Drops each block, the widest first, into the columns where it ends up highest. */
function pack(blocks: Block[], columns: number) {
  const floors = new Array<number>(columns).fill(0);
  const points: Point[] = [];
  for (const { members, width, height } of blocks) {
    const span = Math.min(columns, columnsOf(width));
    const tops = floors
      .slice(0, columns - span + 1)
      .map((_, at) => Math.max(...floors.slice(at, at + span)));
    const top = Math.min(...tops);
    const column = tops.indexOf(top);
    floors.fill(top + height + GAP.y + 8, column, column + span);
    for (const [node, { x, y }] of members) points[node] = { x: x + column * PITCH, y: y + top };
  }
  return points;
}

/** The arrangement that fits the window at the largest scale. A narrow one may read downward. */
function ranked(shape: Shape): Point[] {
  const { window } = shape;
  const tries = (window.width < NARROW ? [false, true] : [false]).flatMap((downward) => {
    const blocks = components(shape).map((nodes) => inRanks(nodes, shape, downward));
    blocks.sort((a, b) => b.width - a.width || b.height - a.height);
    const fewest = columnsOf(blocks[0]?.width ?? CARD.width);
    return Array.from({ length: 10 }, (_, more) => pack(blocks, fewest + more));
  });
  const room = ({ width, height }: Size) => Math.max(width / window.width, height / window.height);
  return tries.reduce((best, each) => (room(boundsOf(each)) < room(boundsOf(best)) ? each : best));
}

/** A sunflower spiral, in which no two discs overlap. */
function spiral(count: number): Point[] {
  return Array.from({ length: count }, (_, at) => {
    const [radius, angle] = [1.25 * DISC * Math.sqrt(at + 0.5), at * Math.PI * (3 - Math.sqrt(5))];
    return { x: radius * Math.cos(angle), y: radius * Math.sin(angle) };
  });
}

function island(members: number[], links: Shape["links"]) {
  const points = spiral(members.length);
  const place = new Map(members.map((node, at) => [node, at]));
  const inner = links.flatMap(([from, to]) =>
    place.has(from) && place.has(to) ? { source: place.get(from)!, target: place.get(to)! } : [],
  );
  if (inner.length && members.length <= MOST_IN_FORCES) {
    forceSimulation(points)
      .force("links", forceLink(inner).distance(2 * DISC))
      .force("room", forceCollide(DISC))
      .force("x", forceX().strength(0.02))
      .force("y", forceY().strength(0.02))
      .alphaDecay(0.06)
      .stop()
      .tick(70);
  }
  return { members, points, r: Math.max(...points.map(({ x, y }) => Math.hypot(x, y))) + 2 * DISC };
}

/** Closely linked memories form an island, and those without links share one. */
function islands({ count, links }: Shape): Point[] {
  const graph = new UndirectedGraph();
  for (const [from, to] of links) if (from !== to) graph.mergeEdge(from, to);
  const community = louvain(graph, { randomWalk: false });
  const groups = grouped(Array(count).keys(), (node) => community[node]);
  const linksFrom = grouped(links, ([from]) => community[from]);
  const placed: Point[] = [];
  const discs = [...groups]
    .map(([name, members]) => island(members, linksFrom.get(name) ?? []))
    .sort((a, b) => b.r - a.r);
  for (const { members, points, x, y } of packSiblings(discs)) {
    // Cards are wide, and were arranged as discs.
    points.forEach(
      (point, at) => (placed[members[at]!] = { x: 2 * (x + point.x), y: y + point.y }),
    );
  }
  return placed;
}

/** Leaves the known cards where they are. A new one goes beside one that it is linked to. */
function extended({ count, links, known = [] }: Shape): Point[] {
  const room = { width: PITCH - 1, height: CARD.height + GAP.y - 1 };
  const step = { width: PITCH, height: CARD.height + GAP.y };
  const taken = known.flatMap((point) => (point ? { ...room, ...point } : []));
  const whole = boundsOf(taken);
  const below = { x: whole.x, y: whole.y + whole.height / 2 + step.height };
  const points = Array.from({ length: count }, (_, node) => known[node]);
  for (const [node, point] of points.entries()) {
    if (point) continue;
    const link = links.find((ends) => ends.includes(node) && ends.some((end) => points[end]));
    const other = link?.map((end) => points[end]).find(Boolean);
    const wished = other
      ? { x: other.x + (link![0] === node ? -PITCH : PITCH), y: other.y }
      : below;
    points[node] = freeSpot({ ...room, ...wished }, taken, step);
    taken.push({ ...room, ...points[node] });
  }
  return points as Point[];
}

/** The positions, in the order of the nodes. */
export function arrange(shape: Shape): Point[] {
  if (shape.known) return extended(shape);
  const small = shape.count <= MOST_IN_RANKS && shape.links.length <= 2 * MOST_IN_RANKS;
  return small ? ranked(shape) : islands(shape);
}
