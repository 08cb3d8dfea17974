import { Maximize, Shuffle, ZoomIn, ZoomOut } from "lucide-react";
import { type KeyboardEvent, useEffect, useMemo, useRef, useState } from "react";
import { IconButton } from "../../components/controls";
import type { Graph } from "../../data/past";
import { t } from "../../i18n";
import { isDark } from "../../lib/preferences";
import { MOST_IN_RANKS, type Point, type Shape } from "./geometry";
import type { Scene } from "./scene";
import { type Handlers, Viewer } from "./viewer";

const PANS: Record<string, [number, number]> = {
  ArrowLeft: [80, 0],
  ArrowRight: [-80, 0],
  ArrowUp: [0, 80],
  ArrowDown: [0, -80],
};

/** With more new cards than this share of all, the graph is arranged afresh. */
const MOST_NEW = 1 / 3;

interface Props {
  /** What is laid out. Filters and the date only hide parts of it, so nothing jumps. */
  graph: Graph;
  scene: Scene;
  focused: boolean;
  /** The status that the scene is narrowed to. */
  only: string;
  selected?: string;
  matches: Set<string> | null;
  handlers: Handlers;
}

export function GraphCanvas({ graph, scene, focused, only, selected, matches, handlers }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const viewer = useRef<Viewer>(null);
  const [layout, setLayout] = useState({ points: new Map<string, Point>(), outline: "" });
  const places = useRef(layout.points);
  const [round, setRound] = useState(0);

  // As text, so that a refetch that changes no node and no link lays nothing out again.
  const outline = useMemo(() => {
    const ids = graph.memories.map(({ id }) => id).reverse();
    const numbers = new Map(ids.map((id, at) => [id, at]));
    const links = graph.relations
      .map((each) => [numbers.get(each.source_id), numbers.get(each.target_id)])
      .reverse();
    return JSON.stringify({ ids, links, round });
  }, [graph, round]);

  useEffect(() => {
    const made = (viewer.current = new Viewer(canvas.current!, focused));
    const unsubscribe = isDark.subscribe(() => made.restyle());
    return () => {
      unsubscribe();
      made.destroy();
    };
  }, [focused]);

  useEffect(() => {
    const { ids, links } = JSON.parse(outline) as { ids: string[]; links: Shape["links"] };
    const known = ids.map((id) => places.current.get(id));
    const afresh = known.filter((point) => !point).length > ids.length * MOST_NEW;
    const worker = new Worker(new URL("./layout.worker.ts", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<Point[]>) => {
      places.current = new Map(ids.map((id, at) => [id, data[at]!]));
      if (afresh) viewer.current?.letGo();
      setLayout({ points: places.current, outline });
    };
    const { clientWidth, clientHeight } = canvas.current!;
    worker.postMessage({
      count: ids.length,
      links,
      window: { width: clientWidth || 1, height: clientHeight || 1 },
      known: afresh ? undefined : known,
    } satisfies Shape);
    return () => worker.terminate();
  }, [outline]);

  useEffect(() => viewer.current?.highlight(selected, matches), [selected, matches]);
  useEffect(() => viewer.current?.show(scene, layout.points), [scene, layout.points]);
  useEffect(() => {
    if (viewer.current) viewer.current.handlers = handlers;
  }, [handlers]);

  const arranged = layout.outline === outline;
  const fittedTo = useRef(only);
  useEffect(() => {
    if (!arranged || fittedTo.current === only) return;
    fittedTo.current = only;
    viewer.current?.fit();
  }, [only, arranged]);

  const rearrange = () => {
    places.current = new Map();
    setRound(round + 1);
  };
  const pan = (event: KeyboardEvent) => {
    const step = PANS[event.key];
    if (step) viewer.current?.panBy(...step);
  };

  return (
    <>
      <canvas
        ref={canvas}
        role="img"
        tabIndex={0}
        aria-busy={!arranged}
        aria-label={t("graph.canvas", { nodes: scene.nodes.length, edges: scene.relations.length })}
        onKeyDown={pan}
      />
      {(!arranged || !scene.nodes.length) && (
        <p className="floating note">{t(arranged ? "graph.none" : "graph.arranging")}</p>
      )}
      {scene.nodes.length > MOST_IN_RANKS && (
        <p className="faint zoom-hint">{t("graph.zoomHint")}</p>
      )}
      <div className="floating zoom" data-repeats>
        <IconButton
          icon={ZoomIn}
          data-key="+"
          label={t("graph.zoomIn")}
          onClick={() => viewer.current?.zoomBy(1.4)}
        />
        <IconButton
          icon={ZoomOut}
          data-key="-"
          label={t("graph.zoomOut")}
          onClick={() => viewer.current?.zoomBy(1 / 1.4)}
        />
        <IconButton
          icon={Maximize}
          data-key="0"
          label={t("graph.fit")}
          onClick={() => viewer.current?.fit()}
        />
        <IconButton icon={Shuffle} label={t("graph.rearrange")} onClick={rearrange} />
      </div>
    </>
  );
}
