import { bytesOf, fileWith, storage, testFile } from "./test-support";
import fc from "fast-check";
import { strToU8, zipSync } from "fflate";
import { beforeEach, expect, test, vi } from "vitest";
import { Failure } from "../data/types";
import { canonical, unpack } from "./abhi-file";
import { loadCopy, privateWorkspace as workspace } from "./tab";

const sample = (name: string) => new Uint8Array(testFile(`exchange/samples/${name}`));
const expected = JSON.parse(testFile("exchange/samples/expected.json").toString()).files;
const node = {
  id: "a",
  node_type: "note",
  content: "Use tabs.",
  created_at: "2025-03-01T09:00:00",
};
const load = (bytes: Uint8Array, name = "shop.abhi") => loadCopy(bytes, name, "shop", "person");
const statuses = (records: { id: string; status: string }[]) =>
  Object.fromEntries(records.map(({ id, status }) => [id, status === "superseded"]));

/** Five MiB of zeros, in a ZIP that says they are ten bytes. */
function understated(): Uint8Array {
  const zip = zipSync({ "nodes.jsonl": new Uint8Array(5 * 2 ** 20) });
  const view = new DataView(zip.buffer);
  view.setUint32(22, 10, true);
  view.setUint32(view.getUint32(zip.length - 6, true) + 24, 10, true);
  return Uint8Array.from([0x57, 0x47, 0x4c, 1, ...zip]);
}

function withMembers(texts: Record<string, string>): Uint8Array {
  const members = {
    "manifest.json": '{"schema_version":"2.0.0"}',
    "nodes.jsonl": JSON.stringify(node),
    "edges.jsonl": "",
    ...texts,
  };
  const zip = zipSync(
    Object.fromEntries(Object.entries(members).map(([name, text]) => [name, strToU8(text)])),
  );
  return Uint8Array.from([0x57, 0x47, 0x4c, 1, ...zip]);
}

const nested = (depth: number) => `{"metadata":${"[".repeat(depth)}${"]".repeat(depth)}}`;

beforeEach(async () => {
  vi.restoreAllMocks();
  await load(await fileWith([node]));
});

test.each(["plain.abhi", "japanese.abhi", "superseded.abhi"])(
  "the original's %s keeps its statuses, also once saved again",
  async (name) => {
    expect((await load(sample(name))).node_count).toBe(expected[name].counts.nodes);
    expect(statuses((await workspace.snapshot()).memories)).toEqual(statuses(expected[name].nodes));
    await load(await bytesOf(await workspace.download("")));
    expect(statuses((await workspace.snapshot()).memories)).toEqual(statuses(expected[name].nodes));
  },
);

test.each(["signed.abhi", "with-embeddings.abhi"])("the original's %s loads", async (name) => {
  expect((await load(sample(name), name.toUpperCase())).node_count).toBe(
    expected[name].counts.nodes,
  );
});

const dangling = {
  id: "e",
  source_id: "a",
  target_id: "b",
  relationship: "updates",
  created_at: node.created_at,
};

test.each<[string, string, () => Uint8Array | Promise<Uint8Array>]>([
  ["encrypted", "ENCRYPTED_ABHI_UNSUPPORTED", () => sample("encrypted.abhi")],
  ["700 KiB", "ABHI_TOO_LARGE", () => new Uint8Array(700 * 1024 + 1)],
  ["4 MiB", "ABHI_TOO_LARGE", understated],
  ["40 deep", "ABHI_TOO_LARGE", () => withMembers({ "nodes.jsonl": nested(50) })],
  ["40 deep", "ABHI_TOO_LARGE", () => withMembers({ "manifest.json": nested(500_000) })],
  ["100,000 lines", "ABHI_TOO_LARGE", () => withMembers({ "edges.jsonl": "{}\n".repeat(10 ** 6) })],
  [
    "1,000 members",
    "ABHI_TOO_LARGE",
    () => withMembers(Object.fromEntries([...Array(1000).keys()].map((at) => [at, ""]))),
  ],
  [
    "Line 2 of edges.jsonl",
    "INVALID_ABHI",
    () => withMembers({ "edges.jsonl": `\n${"x".repeat(3 * 2 ** 20)}` }),
  ],
  ["does not start", "INVALID_ABHI", () => new Uint8Array()],
  ["incomplete", "INVALID_ABHI", () => sample("plain.abhi").slice(0, -40)],
  ["version 3.0.0", "INVALID_ABHI", () => fileWith([node], [], "3.0.0")],
  ["no memories", "INVALID_ABHI", () => fileWith([])],
  ["same id", "INVALID_ABHI", () => fileWith([node, node])],
  ["dangling", "INVALID_ABHI", () => fileWith([node], [dangling])],
  ["created_at", "INVALID_ABHI", () => fileWith([{ ...node, created_at: "soon" }])],
])("a refusal says “%s” and keeps the previous copy", async (cause, code, file) => {
  const before = [...storage.values()];
  await expect(load(await file())).rejects.toMatchObject({
    code,
    message: expect.stringContaining(cause),
  });
  expect([...storage.values()]).toEqual(before);
});

test("full storage changes nothing", async () => {
  vi.spyOn(sessionStorage, "setItem").mockImplementation(() => {
    throw new DOMException("", "QuotaExceededError");
  });
  const full = { code: "SESSION_STORAGE_FULL" };
  await expect(load(sample("plain.abhi"))).rejects.toMatchObject(full);
  await expect(
    workspace.propose({ memory_id: "a", proposed_content: "Use spaces." }, "agent"),
  ).rejects.toMatchObject(full);
  expect(await workspace.snapshot()).toMatchObject({ memories: [{ id: "a" }], proposals: [] });
});

test("a file cannot bring its own approval", async () => {
  const approved = {
    id: "c",
    status: "approved",
    proposed_content: "x",
    approved_content: "x",
    created_at: node.created_at,
  };
  await load(await fileWith([{ ...node, metadata: { waggle: { proposals: [approved] } } }]));
  await expect(workspace.apply("c", "agent")).rejects.toMatchObject({
    code: "PROPOSAL_NOT_APPROVED",
  });
});

test("a record with any value in any field is read, or refused with a cause", async () => {
  const said = { id: "t", observed_at: node.created_at, transcript_text: "Use tabs." };
  const proposal = { id: "c", proposed_content: "x", created_at: node.created_at };
  const fields = (names: string) =>
    fc.dictionary(
      fc.constantFrom(...names.split(" ")),
      fc.oneof(
        fc.jsonValue({ maxDepth: 2 }),
        fc.constantFrom("a", "b", "updates", "contradicts", true, { toString: 0 }),
      ),
      { maxKeys: 1 },
    );
  const property = fc.asyncProperty(
    fields("schema_version members encryption project __proto__"),
    fields("id content label tags valid_to evidence_records project metadata"),
    fields("status origin reason anchors proposals evidence tags standing pinned"),
    fields("id source_id target_id relationship metadata"),
    fields("session_id turn_index role metadata"),
    async (manifest, own, ours, edge, turn) => {
      const waggle = { proposals: [proposal], ...ours };
      const nodes = [
        { ...node, metadata: { waggle }, ...own },
        { ...node, id: "b" },
      ];
      const file = withMembers({
        "manifest.json": JSON.stringify({ schema_version: "2.0.0", ...manifest }),
        "nodes.jsonl": nodes.map((each) => JSON.stringify(each)).join("\r\n\r\n"),
        "edges.jsonl": JSON.stringify({ ...dangling, ...edge }),
        "transcripts.jsonl": JSON.stringify({ ...said, ...turn }),
        "context_windows.jsonl": `${JSON.stringify(own)}\n{}`,
      });
      await load(file).catch((error) => expect(error).toBeInstanceOf(Failure));
      const { memories } = await workspace.snapshot();
      await Promise.all([
        workspace.recall("tabs", 5),
        ...memories.map(({ id }) => workspace.detail(id)),
      ]);
      await load(await bytesOf(await workspace.download("")));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a secret in any field reaches neither the tab's storage nor a reply", async () => {
  const value = "Zq7x".repeat(8);
  const secret = `export API_TOKEN=${value}`;
  const waggle = { reason: secret, anchors: [{ target: secret }] };
  const metadata = { waggle, notes: [secret], [secret]: 1, password: value };
  const fields = { content: secret, tags: [secret], aliases: [secret], project: secret, metadata };
  const replies = [
    await load(await fileWith([{ ...node, ...fields }])),
    await workspace.recall(secret, 5),
    await workspace.propose(
      { memory_id: "a", proposed_content: `Or ${secret}`, reason: secret },
      "agent",
    ),
  ];
  expect(JSON.stringify([replies, ...storage.values()])).not.toContain(value);
});

test("only a person vouches for what a file calls approved", async () => {
  const file = await fileWith([{ ...node, metadata: { waggle: { origin: "approved" } } }]);
  const sources = [];
  for (const caller of ["person", "agent"] as const)
    sources.push(
      (await loadCopy(file, "shop.abhi", "shop", caller)).brief.current_state[0]?.source,
    );
  expect(sources).toEqual(["approved", "imported"]);
});

test("an older capture counts as noticed, and is saved again without a standing", async () => {
  const { brief } = await load(
    await fileWith([{ ...node, metadata: { waggle: { origin: "captured" } } }]),
  );
  expect(brief).toMatchObject({ current_state: [], noticed: 1 });
  expect((await workspace.recall("tabs", 5)).memories).toMatchObject([{ standing: "noticed" }]);
  const saved = await unpack(await bytesOf(await workspace.download("")), (row) => row);
  expect(saved.nodes[0]?.metadata).toEqual({ waggle: { origin: "captured" } });
});

test("a search with history finds nothing dismissed", async () => {
  await load(
    await fileWith([node, { ...node, id: "b", metadata: { waggle: { status: "dismissed" } } }]),
  );
  expect(await workspace.search("tabs", true)).toMatchObject([{ id: "a" }]);
});

test.each([
  ["認証はＪＷＴで行い、鍵はサーバーに置く", ["認証", "鍵", "jwt", "ｻｰﾊﾞｰ"]],
  ["เราใช้ฐานข้อมูลเดียว", ["ฐานข้อมูล"]],
  ["Build src/app.py with C++", ["c++", "app.py", "building"]],
])("recall finds “%s” by its words", async (content, queries) => {
  await load(await fileWith([node, { ...node, id: "b", content }]));
  for (const query of queries)
    expect((await workspace.recall(query, 5)).memories).toMatchObject([{ content }]);
  expect((await workspace.recall("決済 *", 5)).memories).toEqual([]);
});

test("the oldest wording of a long chain finds what holds, and nothing else", async () => {
  const nodes = [...Array(5000).keys()].map((at) => ({
    ...node,
    id: `${at}`,
    content: `Limit is ${at}`,
  }));
  const edges = nodes
    .slice(1)
    .map(({ id }, at) => ({ ...dangling, id, source_id: id, target_id: `${at}` }));
  await load(await fileWith(nodes, edges));
  for (const query of ["Limit is 0", "0"])
    expect((await workspace.recall(query, 5)).memories).toMatchObject([
      { content: "Limit is 4999" },
    ]);
});

test("a changed byte is either refused with a cause or changes no memory", async () => {
  const bytes = sample("plain.abhi");
  await load(bytes);
  const { memories } = await workspace.snapshot();
  const property = fc.asyncProperty(fc.nat(bytes.length - 1), fc.nat(255), async (at, value) => {
    await load(bytes.with(at, value)).catch((error) => expect(error).toBeInstanceOf(Failure));
    expect((await workspace.snapshot()).memories).toEqual(memories);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("any text survives a download", async () => {
  const property = fc.asyncProperty(fc.string({ unit: "binary" }), async (text) => {
    const content = `${text}\u2028.`;
    await load(await fileWith([{ ...node, content }]));
    await load(await bytesOf(await workspace.download("")));
    expect((await workspace.detail("a")).memory.content).toBe(content);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test("canonical JSON sorts and spells as Python does", () => {
  expect(canonical({ "𠮷": 1e-7, ｚ: 0.00001, 10: 0.5, 9: [null] })).toBe(
    '{"10":0.5,"9":[null],"ｚ":1e-05,"𠮷":1e-07}',
  );
});
