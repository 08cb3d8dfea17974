import { Focus, List, X } from "lucide-react";
import { useMemo, useState } from "react";
import { IconButton } from "../../components/controls";
import { showDialog } from "../../components/dialog";
import { MemoryRows, SearchBox } from "../../components/memory-parts";
import { NoMemories } from "../../components/no-memories";
import { Paged } from "../../components/states";
import { isEditable } from "../../data/memory";
import { useProject } from "../../data/queries";
import { t } from "../../i18n";
import { address, adjust, go, openMemory, useAddress } from "../../lib/address";
import { AddMemoryButton } from "../memories/memory-forms";
import { RelationForm } from "../memories/relation-form";
import { useSearch } from "../memories/use-search";
import { GraphCanvas } from "./graph-canvas";
import { Legend, momentOf, TimeSlider } from "./graph-controls";
import { neighbourhood, sceneOf, withoutDismissed } from "./scene";
import type { Handlers } from "./viewer";

const DEPTHS = [1, 2, 3, 4];

const handlersFor = (canEdit: boolean): Handlers => ({
  select: openMemory,
  focus: (id) => go({ ...address.get(), focus: id }),
  editRelation: (relation) => {
    if (!isEditable(relation)) openMemory(relation.source_id);
    else if (canEdit) showDialog(<RelationForm relation={relation} />);
  },
  connect: (from, to) => canEdit && showDialog(<RelationForm from={from} to={to} />),
});

export function GraphPage() {
  const { memories, relations, byId, canEdit } = useProject();
  const here = useAddress();
  const { q = "", hide = "", focus = "", show } = here;
  const depth = DEPTHS.find((each) => `${each}` === here.depth) ?? 2;
  const centre = byId.get(focus);
  const moment = momentOf(here.at);
  const hidden = useMemo(() => hide.split(",").filter(Boolean), [hide]);
  const graph = useMemo(() => {
    // Distilling dismisses many guesses, which would leave gaps if they were only hidden.
    const stored = { memories, relations };
    const whole = show === "dismissed" ? stored : withoutDismissed(stored);
    return centre ? neighbourhood(whole, centre.id, depth) : whole;
  }, [memories, relations, show, centre, depth]);
  const scene = useMemo(() => sceneOf(graph, hidden, moment), [graph, hidden, moment]);
  const { found } = useSearch(q, true);
  const matches = useMemo(() => (q.trim() ? new Set(found.map(({ id }) => id)) : null), [found, q]);
  const handlers = useMemo(() => handlersFor(canEdit), [canEdit]);
  const [listing, setListing] = useState(false);
  const drawn = useMemo(() => new Set(scene.nodes.map(({ memory }) => memory.id)), [scene]);
  const listed = found.filter(({ id }) => drawn.has(id));

  return (
    <div className="studio">
      <header className="row wrap">
        <h1>{t("page.graph")}</h1>
        <SearchBox />
        <IconButton
          icon={List}
          label={t("graph.list")}
          aria-pressed={listing}
          onClick={() => setListing(!listing)}
        />
        <span className="grow" />
        <AddMemoryButton />
      </header>
      {!memories.length ? (
        <NoMemories />
      ) : (
        <>
          {centre && (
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
                onClick={() => go({ ...here, focus: "", depth: "" })}
              />
            </div>
          )}
          <Legend graph={graph} hidden={hidden} />
          <div className="workbench">
            {(listing || matches) && (
              <section className="results" aria-label={t("graph.list")}>
                {!listed.length && <p className="none">{t("shell.nothing")}</p>}
                <Paged items={listed} first={50}>
                  {(shown) => <MemoryRows detailed memories={shown} />}
                </Paged>
              </section>
            )}
            <div className="stage">
              <GraphCanvas
                key={centre && `${centre.id} ${depth}`}
                graph={graph}
                scene={scene}
                selected={here.memory}
                matches={matches}
                handlers={handlers}
              />
            </div>
          </div>
          <TimeSlider
            graph={graph}
            moment={moment}
            held={scene.nodes.filter(({ held }) => held).length}
          />
        </>
      )}
    </div>
  );
}
