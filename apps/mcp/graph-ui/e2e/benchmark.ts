// Graph Studio with 5,000 memories and 6,000 relations: npm run benchmark.
import { writeFileSync } from "node:fs";
import { RELATIONSHIPS, NODE_TYPES } from "../src/data/types";
import { pack } from "../src/private/abhi-file";
import { expect, graph, press, test } from "./fixtures";

const [NODES, EDGES, TOPIC] = [5000, 6000, 50];

function largeFile(): Promise<Blob> {
  const created_at = (at: number) => new Date(Date.UTC(2025, 0, 1) + at * 7_200_000).toISOString();
  const nodes = Array.from({ length: NODES }, (_, at) => ({
    id: `m${at}`,
    project: "large",
    node_type: NODE_TYPES[Math.floor(at / TOPIC) % NODE_TYPES.length],
    content: `Service ${Math.floor(at / TOPIC)} keeps setting ${at} at its measured value.`,
    created_at: created_at(at),
  }));
  const edges = Array.from({ length: EDGES }, (_, at) => {
    const source = (at * 7) % NODES;
    const target =
      at % 40
        ? source - (source % TOPIC) + ((at * at + Math.floor(at / 97)) % TOPIC)
        : (at * 131 + 1) % NODES;
    return {
      id: `r${at}`,
      source_id: `m${source}`,
      target_id: `m${target}`,
      relationship: RELATIONSHIPS[2 + (at % 5)],
      created_at: created_at(source),
    };
  });
  return pack({
    manifest: { schema_version: "2.0.0" },
    nodes,
    edges,
    transcripts: [],
    context_windows: [],
  });
}

test("5,000 nodes", async ({ page, local }, info) => {
  const file = info.outputPath("large.abhi");
  writeFileSync(file, new Uint8Array(await (await largeFile()).arrayBuffer()));
  local.run("import", file);
  const began = Date.now();
  await page.goto(local.at("graph?project=large"));
  await expect(page.locator("canvas")).toHaveAccessibleName(/5,000 memories/);
  console.log(`loaded: ${Date.now() - began} ms`);
  await expect(graph(page)).toBeVisible({ timeout: 90_000 });
  console.log(`laid out: ${Date.now() - began} ms`);

  async function pan(name: string) {
    const frames = await graph(page).evaluate(async (canvas) => {
      const times: number[] = [];
      for (let frame = 0; frame <= 120; frame++) {
        canvas.dispatchEvent(
          new KeyboardEvent("keydown", {
            key: frame % 4 < 2 ? "ArrowLeft" : "ArrowRight",
            bubbles: true,
          }),
        );
        times.push(await new Promise(requestAnimationFrame));
      }
      return times
        .slice(1)
        .map((time, at) => time - times[at]!)
        .sort((a, b) => a - b);
    });
    console.log(
      `panning ${name}: median ${frames[60]!.toFixed(0)} ms, 95% ${frames[114]!.toFixed(0)} ms a frame`,
    );
    await page.waitForTimeout(500);
    await page.screenshot({ path: info.outputPath(`${name}.png`) });
  }
  await pan("the whole graph");
  for (let step = 0; step < 9; step++) await press(page, "Zoom in");
  await pan("among cards");
});
