import { Focus, List, ListFilter, X } from "lucide-react";
import { useMemo, useState } from "react";
import { IconButton } from "../../components/controls";
import { showDialog } from "../../components/dialog";
import { SearchBox } from "../../components/memory-parts";
import { NoMemories } from "../../components/no-memories";
import { isDismissed, isEditable } from "../../data/memory";
import type { Graph } from "../../data/past";
import { useProject } from "../../data/queries";
import type { Memory } from "../../data/types";
import { t } from "../../i18n";
import { address, adjust, go, openMemory, useAddress } from "../../lib/address";
import { AddMemoryButton } from "../memories/memory-forms";
import { RelationForm } from "../memories/relation-form";
import { useSearch } from "../memories/use-search";
import { AsOf } from "./as-of";
import { GraphCanvas } from "./graph-canvas";
import { Legend, StatusFilter } from "./legend";
import { Results } from "./results";
import { filterOf, neighbourhood, part, sceneOf } from "./scene";
import { TimeSlider } from "./time-slider";
import type { Handlers } from "./viewer";

const DEPTHS = [1, 2, 3, 4];

const handlersFor = (canEdit: boolean): Handlers => ({
  select: openMemory,
  focus: (id) => go({ ...address.get(), focus: id, status: "" }),
  editRelation: (relation) => {
    if (canEdit && isEditable(relation)) showDialog(<RelationForm relation={relation} />);
    else openMemory(relation.source_id);
  },
  connect: (from, to) =>
    canEdit ? showDialog(<RelationForm from={from} to={to} />) : openMemory(to),
});

function FocusBar({ centre, depth }: { centre: Memory; depth: number }) {
  return (
    <div className="banner">
      <Focus />
      <span className="grow clamp">{centre.content}</span>
      <select
        aria-label={t("graph.depth")}
        value={depth}
        onChange={(event) => adjust({ depth: event.target.value })}
      >
        {DEPTHS.map((count) => (
          <option key={count} value={count}>
            {t("graph.steps", { count })}
          </option>
        ))}
      </select>
      <IconButton
        icon={X}
        label={t("graph.unfocus")}
        onClick={() => go({ ...address.get(), focus: "", depth: "" })}
      />
    </div>
  );
}

/** `now` is today's project, and the context has it as of the chosen date. */
function Studio({ now, found }: { now: Graph; found: Memory[] }) {
  const then = useProject();
  const here = useAddress();
  const { q = "", hide, show, status } = here;
  const depth = DEPTHS.find((each) => `${each}` === here.depth) ?? 2;
  const centre = now.memories.find(({ id }) => id === here.focus);
  const filter = useMemo(() => filterOf({ hide, show, status }), [hide, show, status]);
  const withDismissed = !filter.hidden.includes("dismissed");
  const [graph, laidOut] = useMemo(() => {
    // Distilling dismisses many guesses, which would leave gaps if they were only hidden.
    const placed = (whole: Graph) => part(whole, (each) => withDismissed || !isDismissed(each));
    if (!centre) return [then, placed(now)];
    const near = neighbourhood(placed(then), centre.id, depth);
    return [near, near];
  }, [now, then, withDismissed, centre, depth]);
  const scene = useMemo(() => sceneOf(graph, filter), [graph, filter]);
  // Today's entries stay while the date moves, so that the legend does not jump.
  const explained = useMemo(
    () => ({
      memories: [...now.memories, ...then.memories],
      relations: [...now.relations.filter((each) => !each.resolved_at), ...graph.relations],
    }),
    [now, then, graph],
  );
  const matches = useMemo(() => (q.trim() ? new Set(found.map(({ id }) => id)) : null), [found, q]);
  const handlers = useMemo(() => handlersFor(then.canEdit), [then.canEdit]);
  const [listing, setListing] = useState(false);
  const [legendOpen, setLegendOpen] = useState(false);

  return (
    <div className={`studio ${legendOpen ? "legend-open" : ""}`}>
      <header className="row">
        <h1>{t("page.graph")}</h1>
        <SearchBox />
        <IconButton
          icon={List}
          label={t("graph.list")}
          aria-pressed={listing}
          onClick={() => setListing(!listing)}
        />
        <IconButton
          icon={ListFilter}
          className="legend-toggle"
          label={t("graph.legend")}
          aria-pressed={legendOpen}
          onClick={() => setLegendOpen(!legendOpen)}
        />
        <span className="grow" />
        <AddMemoryButton />
      </header>
      {!now.memories.length ? (
        <NoMemories />
      ) : (
        <>
          {centre && <FocusBar centre={centre} depth={depth} />}
          <Legend graph={explained} filter={filter}>
            <StatusFilter graph={graph} filter={filter} />
          </Legend>
          <div className="workbench">
            {(listing || matches) && <Results found={found} graph={graph} scene={scene} />}
            <div className="stage">
              <GraphCanvas
                key={centre && `${centre.id} ${depth}`}
                graph={laidOut}
                scene={scene}
                focused={Boolean(centre)}
                only={filter.only}
                selected={here.memory}
                matches={matches}
                handlers={handlers}
              />
            </div>
          </div>
          <TimeSlider
            memories={now.memories}
            held={scene.nodes.filter(({ held }) => held).length}
          />
        </>
      )}
    </div>
  );
}

export function GraphPage() {
  const now = useProject();
  const { found } = useSearch(useAddress().q ?? "", true);
  return (
    <AsOf>
      <Studio now={now} found={found} />
    </AsOf>
  );
}
