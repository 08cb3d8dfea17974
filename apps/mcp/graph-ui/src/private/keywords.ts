// Recall in a tab, which has no sentence model: keywords, weighted by how rare they are.
import { stemmer } from "stemmer";
import { folded, heirs, holds, isDismissed } from "../data/memory";
import type { Memory } from "../data/types";
import { withoutMarkers } from "./secrets";

// These scripts have no spaces between words, or join particles to them, so they are cut in pairs.
const SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Myanmar", "Khmer"];
const CJK = `${SCRIPTS.map((name) => `\\p{sc=${name}}`).join("")}ー`;
const WORDS = new RegExp(
  `(?<cjk>[${CJK}]+)|(?:(?![${CJK}])[\\p{L}\\p{N}\\p{M}]){1,64}(?:\\+\\+|#)?`,
  "gu",
);
const STOP_WORDS = new Set(
  `a about an and any are as at be been but by can could did do does for from had has have how i if
  in into is it its me my of on or our s should so t that the their them there these they this to us
  was we were what when where which who why will with would you your`.split(/\s+/),
);
// Replaced wording leads to its replacement, but counts for less than that one's own words.
const OLD_WORDING = 0.8;
const WEAKEST_SHOWN = 0.25;

const bigrams = ([...letters]: string) =>
  letters.slice(1).map((letter, at) => letters[at] + letter);
const unaccented = (word: string) => word.normalize("NFD").replace(/[\u0300-\u036f]/g, "");

/** The terms that show two texts to share a subject, not just grammar. */
export function tellingTerms(text: string): string[] {
  return [...folded(withoutMarkers(text)).matchAll(WORDS)].flatMap(({ 0: word, groups }) => {
    if (!groups?.cjk) return STOP_WORDS.has(word) ? [] : stemmer(unaccented(word));
    const runs = word.split(/\p{sc=Hiragana}[\p{sc=Hiragana}ー]*/u).filter(Boolean);
    return (runs.length ? runs : [word]).flatMap((run) =>
      [...run].length > 1 ? bigrams(run) : run,
    );
  });
}

// Nothing marks where a word in kana ends, so every three in a row are tried. Two hiragana are
// mostly grammar, and count only where they open a phrase.
const THREE_KANA = /(?=([ぁ-ゖー]{3}|[ァ-ヶー]{3}))/gu;
const TWO_KATAKANA = /(?<![ァ-ヶー])([ァ-ヶー]{2})(?![ァ-ヶー])/gu;
const TWO_HIRAGANA =
  /(?<![\p{L}\p{N}])(?![こそあど][のれこう])([ぁ-ゖー]{2})(?=[のはがをにでとも]|\P{L}|$)/gu;
const pieces = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map((found) => found[1]!);
const otherScript = (kana: string) =>
  String.fromCharCode(kana.charCodeAt(0) + (kana < "ァ" ? 0x60 : -0x60));

/** A query's katakana in hiragana, and its hiragana in katakana. */
const respellings = (query: string) =>
  [THREE_KANA, TWO_KATAKANA, TWO_HIRAGANA]
    .flatMap((pattern) => pieces(folded(query), pattern))
    .map((piece) => piece.replace(/[^ー]/gu, otherScript));

const indexed = new WeakMap<Memory, Set<string>>();

function termsOf(memory: Memory): Set<string> {
  if (!indexed.has(memory)) {
    const text = folded([memory.content, memory.label, memory.reason, ...memory.tags].join("\n"));
    const runs = [...text.matchAll(WORDS)].flatMap(({ groups }) => groups?.cjk ?? []);
    const parts = runs.flatMap((run) => [...run, ...bigrams(run), ...pieces(run, THREE_KANA)]);
    indexed.set(memory, new Set([...tellingTerms(text), ...parts]));
  }
  return indexed.get(memory)!;
}

/** The best first. Without history, a replaced memory that matches gives way to what holds now. */
export function search(byId: Map<string, Memory>, query: string, withHistory: boolean): Memory[] {
  const own = new Map<Memory, number>();
  const memories = [...byId.values()].filter((memory) => !isDismissed(memory));
  for (const term of new Set([...tellingTerms(query), ...respellings(query)])) {
    const having = memories.filter((memory) => termsOf(memory).has(term));
    const rarity = Math.log(1 + (memories.length + 0.5) / (having.length + 0.5));
    for (const each of having)
      own.set(each, (own.get(each) ?? 0) + rarity / (1 + 0.1 * Math.log(termsOf(each).size)));
  }
  const scores = new Map<Memory, number>();
  const raise = (memory: Memory, score: number) =>
    scores.set(memory, Math.max(score, scores.get(memory) ?? 0));
  const seen = new Set<string>();
  // The best match comes first, so no later one could raise an heir that it has reached.
  for (const [memory, score] of [...own].sort((a, b) => b[1] - a[1])) {
    for (const heir of heirs(byId, memory.id, seen)) raise(heir, score * OLD_WORDING);
    if (holds(memory)) raise(memory, score);
    else if (withHistory) raise(memory, score * OLD_WORDING ** 2);
  }
  const ranked = [...scores].sort((a, b) => b[1] - a[1]);
  return ranked
    .filter(([, score]) => score >= WEAKEST_SHOWN * ranked[0]![1])
    .map(([memory]) => memory);
}
