import { fileWith } from "../private/test-support";
import { beforeEach, expect, test } from "vitest";
import type { Row } from "../private/abhi-file";
import { loadCopy, privateWorkspace } from "../private/tab";
import { estimateTokens, TOKEN_BUDGET } from "./budget";
import { TOOLS } from "./tools";

const tab = { workspace: async () => privateWorkspace, load: loadCopy };
const call = (name: string, input: object) =>
  TOOLS.find((each) => each.name === name)!.execute({ project_id: "shop", ...input }, tab);
const TYPES = ["decision", "constraint", "goal", "question", "note"];

const memory = (at: number, node_type: string, content: string): Row => ({
  id: `m-${at}`,
  node_type,
  content,
  created_at: new Date(Date.UTC(2025, 0, 1) + at * 1000).toISOString(),
});

beforeEach(async () => {
  await loadCopy(await fileWith([memory(1, "note", "Use tabs.")]), "a.abhi", "shop", "person");
});

test.each(["Routine note. ", "日々の記録。"])(
  "with many long memories such as “%s”, a result fits and short ones stay whole",
  async (words) => {
    const nodes = [
      ...[...Array(300).keys()].map((at) => memory(at, TYPES[at % 5]!, words.repeat(200))),
      memory(300, "note", words.repeat(15_000)),
      memory(301, "constraint", "Never log request bodies"),
      memory(302, "decision", "Drop the XML exporter"),
    ];
    const content_base64 = Buffer.from(await fileWith(nodes)).toString("base64");
    const results = [
      await call("load_abhi_for_session", { content_base64, file_name: "shop.abhi" }),
      await call("get_project_brief", {}),
      await call("recall_memory", { query: words, limit: 10 }),
      await call("propose_memory_change", { memory_id: "m-300", proposed_content: "Less." }),
    ].map((each) => JSON.stringify(each));
    for (const result of results) {
      expect(estimateTokens(result)).toBeLessThanOrEqual(TOKEN_BUDGET);
      expect(result).toContain('"truncated":true');
    }
    expect(results[1]).toMatch(
      /"Drop the XML exporter".*"Never log request bodies".*left out: 273/,
    );
  },
);

test("a brief fits though every memory has long later words", async () => {
  const words = "日々の記録。".repeat(100);
  const held = [...Array(30).keys()].map((at) => ({
    ...memory(at, TYPES[at % 5]!, words),
    metadata: { waggle: { reason: words } },
  }));
  const later = [...Array(90).keys()].map((at) => ({
    ...memory(100 + at, "note", words),
    metadata: { waggle: { standing: "noticed" } },
  }));
  const challenges = [...Array(90).keys()].map((at) => ({
    id: `r-${at}`,
    source_id: `m-${100 + at}`,
    target_id: `m-${at % 30}`,
    relationship: "relates_to",
    created_at: "2025-02-01T00:00:00Z",
    metadata: { waggle: { challenge: true } },
  }));
  await loadCopy(await fileWith([...held, ...later], challenges), "a.abhi", "shop", "person");
  const result = JSON.stringify(await call("get_project_brief", {}));
  expect(estimateTokens(result)).toBeLessThanOrEqual(TOKEN_BUDGET);
  expect(result.match(/"later_words":\["日々/g)).toHaveLength(30);
});

test("recall says so when nothing is known", async () => {
  expect(await call("recall_memory", { query: "invoices" })).toMatchObject({
    memories: [],
    notice: expect.stringContaining("Nothing relevant is known"),
  });
});
