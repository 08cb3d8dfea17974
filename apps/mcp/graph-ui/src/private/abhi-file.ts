// The .abhi container: four magic bytes, then a ZIP of JSON lines. See docs/abhi-format.md.
import { strToU8, Unzip, UnzipInflate, unzipSync, zipSync } from "fflate";
import { Failure } from "../data/types";

const MAGIC = [0x57, 0x47, 0x4c, 0x01];
const MOST_BYTES = 700 * 1024;
const MOST_EXPANDED = 4 * 2 ** 20;
// Deflate expands a thousandfold at most, so one step overshoots the limit by 1 MiB at most.
const STEP = 1024;
const MOST_MEMBERS = 1000;
const MOST_RECORDS = 100_000;
const MANIFEST = "manifest.json";
const KINDS = ["transcripts", "nodes", "edges", "context_windows"] as const;

export type Row = Record<string, unknown>;
export type Contents = { manifest: Row } & Record<(typeof KINDS)[number], Row[]>;

export const isRow = (value: unknown): value is Row =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const rowOf = (value: unknown): Row => (isRow(value) ? value : {});

export const invalid = (cause: string) =>
  new Failure("INVALID_ABHI", `${cause} Export it again with "waggle-mcp export".`);

const tooLarge = (cause: string) =>
  new Failure("ABHI_TOO_LARGE", `${cause} Export one session, or use "waggle-mcp import".`);

export function checkFileSize(bytes: number): void {
  if (bytes > MOST_BYTES)
    throw tooLarge(`The file has ${Math.ceil(bytes / 1024)} KiB, and a tab takes at most 700 KiB.`);
}

/** Counts what really comes out, since the sizes that a ZIP states may be false. */
function inflate(zip: Uint8Array): Map<string, Blob> {
  const members = new Map<string, Blob>();
  let [expanded, count] = [0, 0];
  const reader = new Unzip((member) => {
    if (++count > MOST_MEMBERS) throw tooLarge("The file has more than 1,000 members.");
    const parts: Uint8Array<ArrayBuffer>[] = [];
    member.ondata = (error, part, final) => {
      if (error) throw error;
      expanded += part.length;
      if (expanded > MOST_EXPANDED) throw tooLarge("The file expands to more than 4 MiB.");
      parts.push(part.slice());
      if (final && members.has(member.name)) throw invalid("The file holds a member twice.");
      if (final) members.set(member.name, new Blob(parts));
    };
    member.start();
  });
  reader.register(UnzipInflate);
  try {
    unzipSync(zip, { filter: () => false }); // A file that was cut short has no directory.
    for (let at = 0; at < zip.length; at += STEP)
      reader.push(zip.subarray(at, at + STEP), at + STEP >= zip.length);
  } catch (error) {
    throw error instanceof Failure ? error : invalid("The file is damaged or incomplete.");
  }
  return members;
}

async function sha256(content: Blob): Promise<string> {
  if (!crypto.subtle)
    throw new Failure("SECURE_CONTEXT_REQUIRED", "Open this page over HTTPS, or on 127.0.0.1.");
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await content.arrayBuffer()));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function parse(text: string, where: string): Row {
  try {
    const value: unknown = JSON.parse(text);
    if (isRow(value)) return value;
  } catch {
    // Reported below, like any other value that is not a record.
  }
  throw invalid(`${where} is not a JSON record.`);
}

export async function unpack(bytes: Uint8Array, screen: (row: Row) => Row): Promise<Contents> {
  checkFileSize(bytes.length);
  if (MAGIC.some((byte, at) => bytes[at] !== byte))
    throw invalid("The file does not start as an .abhi file does.");
  const members = inflate(bytes.subarray(MAGIC.length));
  const missing = [MANIFEST, "nodes.jsonl", "edges.jsonl"].find((name) => !members.has(name));
  if (missing) throw invalid(`The file has no ${missing}.`);

  const manifest = screen(parse(await members.get(MANIFEST)!.text(), MANIFEST));
  const stated = (name: string) => rowOf(rowOf(manifest.members)[name]);
  if (
    rowOf(manifest.encryption).enabled ||
    KINDS.some((kind) => stated(`${kind}.jsonl`).encrypted)
  ) {
    throw new Failure(
      "ENCRYPTED_ABHI_UNSUPPORTED",
      "The file is encrypted, and a tab cannot open it. Export it without a passphrase.",
    );
  }
  const version = JSON.stringify(manifest.schema_version ?? null)
    .replaceAll('"', "")
    .slice(0, 20);
  if (version.split(".")[0] !== "2")
    throw invalid(`The file has schema version ${version}, and only 2.x can be read.`);

  const contents: Contents = {
    manifest,
    transcripts: [],
    nodes: [],
    edges: [],
    context_windows: [],
  };
  for (const kind of KINDS) {
    const name = `${kind}.jsonl`;
    const member = members.get(name) ?? new Blob();
    const digest = stated(name).sha256;
    if (digest && digest !== (await sha256(member)))
      throw invalid(`${name} does not match its checksum.`);
    const lines = (await member.text()).split("\n");
    if (lines.length > MOST_RECORDS) throw tooLarge(`${name} has more than 100,000 lines.`);
    contents[kind] = lines.flatMap<Row>((line, at) =>
      line.trim() ? screen(parse(line, `Line ${at + 1} of ${name}`)) : [],
    );
  }
  return contents;
}

function byCodePoint(one: string, other: string): number {
  let at = 0;
  while (at < one.length && one[at] === other[at]) at++;
  return (one.codePointAt(at) ?? -1) - (other.codePointAt(at) ?? -1);
}

/** What Python writes after reading this same text, since that is what a reader hashes. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (isRow(value)) {
    const keys = Object.keys(value)
      .filter((key) => value[key] !== undefined)
      .sort(byCodePoint);
    return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join(",")}}`;
  }
  if (typeof value === "number" && value !== 0 && Math.abs(value) < 1e-4)
    return value.toExponential().replace(/e-(\d)$/, "e-0$1");
  return JSON.stringify(value);
}

// The original Waggle splits lines on these too.
const escapeBreaks = (lines: string) =>
  lines.replace(
    /[\u0085\u2028\u2029]/g,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

const idOf = ({ id }: Row) => (typeof id === "string" ? id : "");

export async function pack(contents: Contents): Promise<Blob> {
  const [files, members, counts]: [Record<string, Uint8Array>, Row, Row] = [{}, {}, {}];
  const hashed: string[] = [];
  for (const kind of KINDS) {
    const rows = contents[kind].toSorted((a, b) => byCodePoint(idOf(a), idOf(b)));
    const lines = rows.map((row) => `${canonical(row)}\n`).join("");
    const body = escapeBreaks(lines);
    const size = (files[`${kind}.jsonl`] = strToU8(body)).length;
    members[`${kind}.jsonl`] = { sha256: await sha256(new Blob([body])), size, encrypted: false };
    counts[kind] = rows.length;
    hashed.push(lines);
  }
  const manifest = {
    ...contents.manifest,
    counts,
    members,
    includes_embeddings: false,
    signatures: { algorithm: "ed25519", present: false },
  };
  const covered = {
    ...manifest,
    content_hash: undefined,
    created_at: undefined,
    export_context: undefined,
  };
  const content_hash = `sha256:${await sha256(new Blob([canonical(covered), ...hashed]))}`;
  files[MANIFEST] = strToU8(canonical({ ...manifest, content_hash }));
  return new Blob([Uint8Array.from(MAGIC), zipSync(files, { mtime: "2000-01-01T00:00" }).slice()]);
}
