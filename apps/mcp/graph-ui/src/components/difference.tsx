import { diffArrays } from "diff";
import { useMemo } from "react";

// Japanese has no spaces, so the browser finds the words.
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const words = (text: string) => Array.from(segmenter.segment(text), ({ segment }) => segment);
const LONGEST_COMPARED = 20_000;

type Part = { kind: "same" | "removed" | "added"; text: string };

function compare(before: string, after: string): Part[] {
  const changes =
    before.length + after.length <= 2 * LONGEST_COMPARED &&
    diffArrays(words(before), words(after), { maxEditLength: 600 });
  const parts: Part[] = [];
  let [removed, added] = changes ? ["", ""] : [before, after];
  const endChange = () => {
    parts.push({ kind: "removed", text: removed }, { kind: "added", text: added });
    removed = added = "";
  };
  for (const change of changes || []) {
    const text = change.value.join("");
    // A space that two rewritten phrases share would cut them into confetti.
    const joins = text === " " && removed && added;
    if (!change.added && !change.removed && !joins) {
      endChange();
      parts.push({ kind: "same", text });
      continue;
    }
    if (!change.added) removed += text;
    if (!change.removed) added += text;
  }
  endChange();
  return parts.filter(({ text }) => text);
}

interface Props {
  before: string;
  after: string;
  /** One side of a side-by-side view. Without it, both are shown in one text. */
  side?: "before" | "after";
}

export function Difference({ before, after, side }: Props) {
  const parts = useMemo(() => compare(before, after), [before, after]);
  return (
    <p className="prose difference">
      {parts.map(({ kind, text }, at) => {
        if (kind === "removed") return side !== "after" && <del key={at}>{text}</del>;
        if (kind === "added") return side !== "before" && <ins key={at}>{text}</ins>;
        return text;
      })}
    </p>
  );
}
