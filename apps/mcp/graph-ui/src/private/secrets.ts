// The steps of `waggle/text/secrets`, for text that never reaches the server. Both take their rules
// from its `patterns.toml`, and both run `tests/text/secret_cases`.
import { SECRETS } from "./secret-patterns";

export const REDACTED = "[redacted]";
const PRIVATE = "[private]";
const ROUNDS = 4;
const LOOK_BACK = 80;
const LONGEST_BARE_VALUE = 200;
const JUDGED_CHARS = 200;
const SHORT_NAME = 4;

type Span = [start: number, end: number];
type Name = keyof typeof SECRETS.patterns;
interface Rule {
  find: string;
  names?: string[];
  within?: string;
  needs?: string;
  unless_after?: string;
  only_after?: string;
  guess?: boolean;
}
const { patterns, kinds } = SECRETS;
const RULES: Rule[] = SECRETS.rules;

const known = { g: new Map<string, RegExp>(), y: new Map<string, RegExp>() };

function compiled(source: string, how: "g" | "y"): RegExp {
  if (!known[how].has(source)) {
    const spelled = source.replace("(?i)", "").replaceAll("\\Z", "$");
    known[how].set(source, new RegExp(spelled, `d${how}${source.startsWith("(?i)") ? "i" : ""}`));
  }
  return known[how].get(source)!;
}

function matchAt(source: string, text: string, start: number) {
  const pattern = compiled(source, "y");
  pattern.lastIndex = start;
  return pattern.exec(text);
}

/** Unlike `matchAll`, this does not copy the pattern for each of a file's many short texts. */
function matches(source: string, text: string): RegExpExecArray[] {
  const [pattern, found] = [compiled(source, "g"), []] as [RegExp, RegExpExecArray[]];
  pattern.lastIndex = 0;
  for (let match; (match = pattern.exec(text));) found.push(match);
  return found;
}

const has = (source: string, text: string) => text.search(compiled(source, "g")) >= 0;
const is = (name: Name, value: string) => has(patterns[name], value);
const count = (name: Name, value: string) =>
  value.match(compiled(patterns[name], "g"))?.join("").length ?? 0;
const follows = (source: string, text: string, at: number) =>
  has(source, text.slice(Math.max(0, at - LOOK_BACK), at));
const endOf = (match: RegExpExecArray) => match.index + match[0].length;

/** One character for one, so that what is found in the plain text has the same place in the text. */
const plain = (text: string) =>
  text
    .replace(/[\uff01-\uff5e]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0))
    .replace(/[\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]/g, " ")
    .replace(/[“”„«»「」『』]/g, '"')
    .replace(/[‘’]/g, "'");

// The tests of `values.py`, which says what each means.
const filledIn = (value: string) =>
  value.length >= 3 && !is("placeholder", value) && !is("variable_or_path", value);
const noLabel = (value: string) =>
  filledIn(value) && !is("label", value) && !is("description", value);

function random(value: string): boolean {
  const oneCase = value === value.toLowerCase() || value === value.toUpperCase();
  if (value.length < 16 || oneCase || value.includes(" ")) return false;
  const [size, changes] = [value.length, count("change_of_kind", value)];
  const jumbled = 5 * changes >= size && size > 2 * count("spelled", value);
  const unspeakable = 8 * changes >= size && size > Math.max(23, 5 * count("vowel", value));
  return (jumbled || unspeakable) && filledIn(value) && !is("id", value);
}

function mixed(value: string): boolean {
  const other = (["code", "technical", "ticket"] as const).some((each) => is(each, value));
  return (value.length >= 4 && is("mixed", value) && noLabel(value) && !other) || random(value);
}

const unusual = (value: string) =>
  (value.length >= 6 && is("unusual", value) && mixed(value) && !is("name_with_number", value)) ||
  random(value);

const TESTS: Record<string, (value: string) => boolean> = {
  filled_in: filledIn,
  no_label: noLabel,
  chosen: (value) => mixed(value) || (is("word", value) && noLabel(value)),
  mixed,
  unusual,
  typed: (value) => is("typed", value) && unusual(value),
  key: (value) => random(value) || ((is("hex", value) || is("one_case", value)) && filledIn(value)),
  random,
  lone_token: (value) => random(value) || (is("prefixed", value) && !is("id", value)),
};

function valueOf(rule: Rule, match: RegExpExecArray, text: string, offset = 0): Span[] {
  const [start, end] = match.indices!.findLast(Boolean)!.map((each) => offset + each) as Span;
  const judged = text.slice(start, Math.min(end, start + JUDGED_CHARS));
  if (rule.needs && !TESTS[rule.needs]!(judged)) return [];
  if (rule.unless_after && follows(rule.unless_after, text, start)) return [];
  if (rule.only_after && !follows(rule.only_after, text, start)) return [];
  const cutShort = end - start === LONGEST_BARE_VALUE || offset + match.input.length === end;
  return [[start, cutShort ? endOf(matchAt(patterns.rest_of_value, text, end)!) : end]];
}

function anywhere(rule: Rule, text: string): Span[] {
  const spans: Span[] = [];
  for (const match of matches(rule.find, text))
    if (endOf(match) > (spans.at(-1)?.[1] ?? 0)) spans.push(...valueOf(rule, match, text));
  return spans;
}

function afterName(rule: Rule, text: string, at: number): Span[] {
  const match = matchAt(rule.within ?? rule.find, text, at);
  if (!match) return [];
  if (!rule.within) return valueOf(rule, match, text);
  return matches(rule.find, match[0]).flatMap((each) => valueOf(rule, each, text, at));
}

function kindOf(name: RegExpExecArray, text: string): string {
  const edge = (at: number) => matchAt(patterns.edge, text, at);
  const kind = kinds[name.findLastIndex(Boolean) - 1]!;
  if (!edge(endOf(name)) || (name[0].length <= SHORT_NAME && !edge(name.index))) return "";
  const about = matchAt(patterns.about, text, endOf(name));
  if (about && edge(endOf(about))) return "";
  const other = kind === "key" || kind === "token";
  return other && follows(patterns[`other_${kind}`], text, name.index) ? "" : kind;
}

function secretSpans(text: string, guess: boolean): Span[] {
  const rules = RULES.filter((rule) => guess || !rule.guess);
  const spans = rules.flatMap((rule) => (rule.names ? [] : anywhere(rule, text)));
  let covered = 0;
  for (const name of matches(patterns.name, text)) {
    const kind = name.index >= covered ? kindOf(name, text) : "";
    for (const rule of rules.filter(({ names }) => names?.includes(kind)))
      for (const span of afterName(rule, text, endOf(name))) {
        if (span[0] < covered) continue;
        covered = span[1];
        spans.push(span);
      }
  }
  return spans;
}

function privateSpans(text: string): Span[] {
  const [opened, spans] = [[], []] as [RegExpExecArray[], Span[]];
  for (const tag of matches(patterns.tag, text)) {
    if (tag[2] && !tag[1]) opened.push(tag);
    else if (tag[2] && opened.length) spans.push([opened.pop()!.index, endOf(tag)]);
  }
  const code = opened.length ? matches(patterns.code_span, text) : [];
  let next = 0;
  for (const tag of opened) {
    while (next < code.length && endOf(code[next]!) <= tag.index) next++;
    const inCode = next < code.length && code[next]!.index < tag.index;
    if (!inCode && !matchAt(patterns.called_a_tag, text, endOf(tag)))
      return [...spans, [tag.index, text.length]];
  }
  return spans;
}

function replaced(text: string, spans: Span[], marker: string): string {
  let [kept, from] = ["", 0];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
    if (start >= from) kept += text.slice(from, start) + marker;
    from = Math.max(from, end);
  }
  return kept + text.slice(from);
}

/** Without `guess`, a value that only looks random stays, as an id must. */
export function redact(given: string, { guess = true } = {}): string {
  let text = replaced(given, privateSpans(plain(given)), PRIVATE);
  // Taking one secret out can bring the next of a list close to its name.
  for (let round = 0; round < ROUNDS; round++) {
    const spans = secretSpans(plain(text), guess);
    if (!spans.length) break;
    text = replaced(text, spans, REDACTED);
  }
  return text;
}

/** A marker says nothing, so two texts must not look alike for sharing one. */
export const withoutMarkers = (text: string) =>
  text.replace(/\[(?:redacted|private|deleted)]/g, " ");
