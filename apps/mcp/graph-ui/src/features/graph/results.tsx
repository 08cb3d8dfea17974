import { Link } from "../../components/controls";
import { Flags, MemoryRows, TypeIcon } from "../../components/memory-parts";
import { Paged } from "../../components/states";
import type { Graph } from "../../data/past";
import { useProject } from "../../data/queries";
import type { Memory } from "../../data/types";
import { t } from "../../i18n";
import { useAddress } from "../../lib/address";
import { type Scene, unhiding } from "./scene";

interface Props {
  found: Memory[];
  /** The graph before the legend's filter. */
  graph: Graph;
  scene: Scene;
}

/** The memories that are drawn. A search also offers those that the focus, filter or date hides. */
export function Results({ found, graph, scene }: Props) {
  const { byId, moment } = useProject();
  const here = useAddress();
  const drawn = new Set(scene.nodes.map(({ memory }) => memory.id));
  const inFocus = new Set(graph.memories.map(({ id }) => id));
  const isLater = (id: string) => moment !== undefined && !byId.has(id);
  const dated = found.map((memory) => byId.get(memory.id) ?? memory);
  const listed = dated.filter(({ id }) => drawn.has(id));
  const hidden = here.q?.trim() ? dated.filter(({ id }) => !drawn.has(id)) : [];

  const offer = (memory: Memory) => {
    const { id } = memory;
    const focus = here.focus && !inFocus.has(id) ? id : here.focus;
    const at = isLater(id) ? "" : here.at;
    return (
      <li key={id}>
        <Link
          className="memory-row"
          to={{ ...here, ...unhiding(memory, here), focus, at, memory: id }}
          data-row
        >
          <TypeIcon type={memory.node_type} />
          <span className="text">
            <span className="claim">{memory.content}</span>
          </span>
          <span className="meta">
            <Flags memory={memory} />
          </span>
        </Link>
      </li>
    );
  };
  const offers = (title: string, memories: Memory[]) =>
    memories.length > 0 && (
      <section aria-label={title}>
        <h2>{title}</h2>
        <Paged items={memories} first={10}>
          {(shown) => <ul className="rows">{shown.map(offer)}</ul>}
        </Paged>
      </section>
    );

  return (
    <section className="results" aria-label={t("graph.list")}>
      {!listed.length && !hidden.length && <p className="none">{t("shell.nothing")}</p>}
      <Paged items={listed} first={50}>
        {(shown) => <MemoryRows detailed memories={shown} />}
      </Paged>
      {offers(
        t("graph.hidden"),
        hidden.filter(({ id }) => !isLater(id)),
      )}
      {offers(
        t("graph.later"),
        hidden.filter(({ id }) => isLater(id)),
      )}
    </section>
  );
}
