import { bytesOf, fileWith, storage, testFile } from "./test-support";
import fc from "fast-check";
import { zipSync } from "fflate";
import { beforeEach, expect, test, vi } from "vitest";
import { Failure } from "../data/types";
import { canonical } from "./container";
import { loadCopy, privateWorkspace as workspace } from "./tab";

const sample = (name: string) => new Uint8Array(testFile(`exchange/samples/${name}`));
const expected = JSON.parse(testFile("exchange/samples/expected.json").toString()).files;
const node = {
  id: "a",
  node_type: "note",
  content: "Use tabs.",
  created_at: "2025-03-01T09:00:00",
};
const load = (bytes: Uint8Array, name = "shop.abhi") => loadCopy(bytes, name, "shop");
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
