import { readFileSync } from "node:fs";
import { vi } from "vitest";
import { pack, type Row } from "./abhi-file";

export const storage = new Map<string, string>();

vi.stubGlobal("sessionStorage", {
  getItem: (key: string) => storage.get(key) ?? null,
  setItem: (key: string, value: string) => storage.set(key, value),
  removeItem: (key: string) => storage.delete(key),
});

export const testFile = (path: string) =>
  readFileSync(new URL(`../../../../../tests/${path}`, import.meta.url));

export const bytesOf = async (file: Blob) => new Uint8Array(await file.arrayBuffer());

export async function fileWith(nodes: Row[], edges: Row[] = [], schema_version = "2.0.0") {
  return bytesOf(
    await pack({
      manifest: { schema_version },
      nodes,
      edges,
      transcripts: [],
      context_windows: [],
    }),
  );
}
