// A memory's evidence amid its conversation, as `waggle/engine/read/browsing.py` gathers it.
import { shorten } from "../data/memory";
import type { Turn } from "../data/types";
import { grouped } from "../lib/grouped";
import type { Contents } from "./abhi-file";
import { graphOf, sourceOf, turnOf } from "./graph";
import type { EvidenceRecord, TranscriptRecord } from "./records";

const MOST_QUOTES = 12;
const CONTEXT_CHARS = 800;

function marked(said: TranscriptRecord, quotes: EvidenceRecord[]): Turn {
  const { session_id, role, observed_at, transcript_text: text, metadata } = said;
  const spans = quotes
    .map(({ source_text }) => ({ start: text.indexOf(source_text), length: source_text.length }))
    .sort((a, b) => a.start - b.start);
  const pieces: Turn["pieces"] = [];
  let at = 0;
  for (const { start, length } of spans) {
    const [from, to] = [Math.max(at, start), Math.max(at, start + length)];
    pieces.push({ text: text.slice(at, from).slice(-CONTEXT_CHARS), cited: false });
    pieces.push({ text: text.slice(from, to), cited: true });
    at = to;
  }
  pieces.push({ text: shorten(text.slice(at), CONTEXT_CHARS), cited: false });
  return {
    session_id,
    role,
    speaker: metadata.waggle.speaker,
    timestamp: observed_at,
    pieces: pieces.filter((each) => each.text),
  };
}

function withNeighbours(copy: Contents, said: TranscriptRecord): TranscriptRecord[] {
  const near = [-1, 0, 1].flatMap((step) => turnOf(copy, said.session_id, said.turn_index + step));
  const at = near.indexOf(said);
  return near.slice(Math.max(0, at - 1), at + 2);
}

/** The stretches of conversation that the memory was drawn from, oldest first. */
export function excerptsOf(copy: Contents, id: string): Turn[][] {
  const { evidence_records, created_at } = graphOf(copy).nodes.get(id)!;
  const timeOf = ({ observed_at }: EvidenceRecord) => observed_at ?? created_at;
  const cited = evidence_records
    .toSorted(
      (a, b) => Date.parse(timeOf(a)) - Date.parse(timeOf(b)) || a.turn_index - b.turn_index,
    )
    .slice(-MOST_QUOTES);
  const quotes = grouped(cited, (each) => sourceOf(copy, each));
  const stretches: Set<TranscriptRecord>[] = [];
  for (const said of quotes.keys()) {
    if (!said) continue;
    const [last, near] = [stretches.at(-1), withNeighbours(copy, said)];
    if (last && near.some((each) => last.has(each))) near.forEach((each) => last.add(each));
    else stretches.push(new Set(near));
  }
  // Imported evidence may come without its message.
  const alone = (quotes.get(undefined) ?? []).map((each): Turn[] => [
    {
      session_id: each.session_id,
      role: each.source_role,
      speaker: "",
      timestamp: timeOf(each),
      pieces: [{ text: each.source_text, cited: true }],
    },
  ]);
  return [
    ...stretches.map((stretch) => [...stretch].map((each) => marked(each, quotes.get(each) ?? []))),
    ...alone,
  ];
}
