// The private copy beside the Python engine: the same file must give the same memories.
import fc from "fast-check";
import { readFileSync } from "node:fs";
import { marksOf } from "../src/data/memory";
import { graphAt } from "../src/data/past";
import type { Change, Detail, Memory, Recalled, Snapshot, Waiting } from "../src/data/types";
import { openCopy } from "../src/private/copy";
import { graphOf } from "../src/private/graph";
import { inboxOf } from "../src/private/inbox";
import { detailOf, proposalOf } from "../src/private/views";
import { redact } from "../src/private/secrets";
import { byWorth } from "../src/private/brief-order";
import { expect, loadPrivately, press, SAMPLE, type Server, test, tool } from "./fixtures";

type Seen = { statuses: Record<string, string> } & Record<string, string[]>;

async function get<Reply>({ link }: Server, path: string): Promise<Reply> {
  const headers = { Authorization: `Bearer ${link.split("#token=")[1]}`, Connection: "close" };
  return (await fetch(new URL(`api/${path}`, link), { headers })).json();
}

async function bothWays(server: Server, project: string, file: string) {
  server.run("export", "--project", project, "--output", file);
  return {
    stored: await get<Snapshot>(server, `graph?project=${project}`),
    copy: await openCopy(readFileSync(file), "a.abhi", project, "person"),
  };
}

test("the script that both stores run gives the same answers in a private copy", async ({
  page,
  local,
}, info) => {
  const [questions, seen] = local.python<[Record<string, string>, Seen]>(
    "script",
    "from tests.stores.one_script import *\nprint(json.dumps([QUESTIONS, script(waggle)]))",
  );
  const file = info.outputPath("script.abhi");
  local.run("export", "--project", "script", "--output", file);
  await page.goto(local.link);
  await loadPrivately(page, file);
  await expect(page.getByText("Private session graph")).toBeVisible();

  const expectRows = async (address: string, contents: string[]) => {
    await page.goto(new URL(address, local.link).href);
    if (address.startsWith("graph")) await press(page, "List of memories");
    const shown = async () =>
      (await page.locator("main .claim:not(.results > section *)").allTextContents()).sort();
    await expect.poll(shown).toEqual(contents.toSorted());
  };
  const having = (status?: string) =>
    Object.keys(seen.statuses).filter((each) => !status || seen.statuses[each] === status);
  await expectRows("memories?status=all", having());
  for (const status of ["disputed", "superseded"])
    await expectRows(`memories?status=${status}`, having(status));
  await expectRows("memories?status=check", seen.review!);
  await expectRows(`graph?at=2026-01-15&hide=superseded&q=${questions.now}`, seen.then!);

  for (const [name, query] of Object.entries(questions)) {
    const memories: Recalled[] = (await tool(page, "recall_memory", { ...SAMPLE, query })).memories;
    expect(memories.map(({ content, status }) => [content, status]).sort(), name).toEqual(
      seen[name]!.map((content) => [content, seen.statuses[content]]).sort(),
    );
  }
  const dated = { ...SAMPLE, query: questions.now, as_of: "2026-01-15" };
  expect((await tool(page, "recall_memory", dated)).error.message).toContain("as_of");
});

test("any history has the same statuses and links in a private copy", async ({ local }, info) => {
  local.python("wander", "from tests.stores.one_script import *\nwander(waggle, 500)");
  const { stored, copy } = await bothWays(local, "wander", info.outputPath("a.abhi"));

  const LINKS = ["supersedes", "superseded_by", "conflicts_with", "needs_review"] as const;
  const standing = (memories: Memory[]) =>
    Object.fromEntries(
      memories.map((each) => [
        each.id,
        [each.status, ...LINKS.map((name) => each[name].toSorted())],
      ]),
    );
  expect(new Set(stored.memories.map(({ status }) => status)).size).toBe(4);
  expect(standing(graphOf(copy).memories)).toEqual(standing(stored.memories));
  const waiting = (proposals: Snapshot["proposals"]) =>
    proposals.map(({ proposal_id, status }) => [proposal_id, status]).sort();
  expect(waiting(copy.proposals.map((each) => proposalOf(copy, each)))).toEqual(
    waiting(stored.proposals),
  );
});

test("any verdicts leave the same standing, challenges and order in a private copy", async ({
  local,
}, info) => {
  local.python("judged", "from tests.web.standings import wander\nwander(waggle, 300)");
  const { stored, copy } = await bothWays(local, "judged", info.outputPath("a.abhi"));
  const standing = (memories: Memory[]) =>
    Object.fromEntries(
      memories.map((each) => [
        each.id,
        [
          [each.status, each.standing, each.pinned, each.kept, each.holds_again_after],
          [each.challenged_by, each.later_words],
          [each.supersedes.toSorted(), each.needs_review.toSorted()],
        ],
      ]),
    );
  expect(new Set(stored.memories.flatMap(marksOf)).size).toBe(7);
  expect(standing(graphOf(copy).memories)).toEqual(standing(stored.memories));
  expect(byWorth(copy).map(({ id }) => id)).toEqual(
    local.python("judged", "print(json.dumps(waggle.brief().by_worth))"),
  );
  const asked = (waiting: Waiting[]) => waiting.map(({ kind, id }) => `${kind} ${id}`).sort();
  expect(asked(inboxOf(copy))).toEqual(asked(await get(local, "review?project=judged")));
});

test("Graph Studio's past is what the server showed at that time", async ({ local }) => {
  local.python("past", "from tests.web.standings import wander\nwander(waggle, 120)");
  const [then, moment] = [await get<Snapshot>(local, "graph?project=past"), Date.now()];
  local.python(
    "past",
    `for number, each in enumerate(waggle.memories()):
    if number % 3 == 0: waggle.remember(f"Later {number}", supersedes=[each.id])
    elif number % 3 == 1 and each.established: waggle.update(each.id, reason="Later", node_type="goal"); waggle.pin([each.id])`,
  );
  const now = await get<Snapshot>(local, "graph?project=past");
  const changes = await get<Change[]>(local, "graph/changes?project=past");
  const standing = (memories: Memory[]) =>
    Object.fromEntries(
      memories.map((each) => [
        each.id,
        [
          each.reason,
          each.node_type,
          each.conflicts_with.toSorted(),
          each.superseded_by.toSorted(),
          marksOf(each).filter((mark) => mark !== "check"),
        ],
      ]),
    );
  expect(now.memories.length).toBeGreaterThan(then.memories.length);
  expect(standing(graphAt(now, changes, moment).memories)).toEqual(standing(then.memories));
});

test("replacements that run in circles end the same way in a private copy", async ({
  empty,
}, info) => {
  const file = info.outputPath("circles.abhi");
  const code = `from tests.exchange.support import tangled
open(json.load(sys.stdin), "wb").write(tangled(seed=1, size=150))`;
  empty.python("shop", code, file);
  empty.run("import", file);
  const stored = await get<Snapshot>(empty, "graph?project=shop");
  const copy = await openCopy(readFileSync(file), "a.abhi", "shop", "person");
  const standing = (memories: Memory[]) =>
    memories.map((each) => [each.id, each.status, each.superseded_by.toSorted()]).sort();
  expect(stored.memories).toHaveLength(150);
  expect(standing(graphOf(copy).memories)).toEqual(standing(stored.memories));
});

test("a private copy shows the same evidence as the server", async ({ local }, info) => {
  local.python("shop", "from waggle.web import sample\nsample.fill(waggle)");
  const { stored, copy } = await bothWays(local, SAMPLE.project_id, info.outputPath("a.abhi"));
  const texts = ({ excerpts }: Detail) => excerpts.map((turns) => turns.map((each) => each.pieces));
  expect(stored.memories.length).toBeGreaterThan(20);
  for (const { id } of stored.memories)
    expect(texts(detailOf(copy, id))).toEqual(texts(await get(local, `graph/nodes?id=${id}`)));
});

test("a tab takes out the same secrets as the server", ({ local }) => {
  const oneOf = (words: string) => fc.constantFrom(...words.split("|"));
  const name = oneOf(
    "password|DB_PASSWORD|pwd|api key|API_TOKEN|client_secret|STRIPE_KEY|PRIMARY_KEY|sort_key|Bearer|" +
      "cookie|パスワード|ＡＰＩキー|ПАРОЛЬ|密码|curl -u admin|mysql -u root -p|postgres://app|https://|" +
      "login|PIN|pass|key|token|暗証番号|`<private>`|--password|Authorization: Basic|<private>|</private>|ghp_|sk-|AKIA|-----BEGIN PRIVATE KEY-----|🐝",
  );
  const link = oneOf('|=| = |:|: |": |：| is | was set to |は| |\n|", "value": |\\n');
  const value = fc.oneof(
    oneOf("$TOKEN|os.environ[x]|monthly|lexer.next|hunter2|123456|None|/etc/key|short-lived|****"),
    fc.stringMatching(/^[A-Za-z0-9]{4,40}$/, { size: "large" }),
    fc.stringMatching(/^[0-9a-f]{30,40}$/),
    fc.string(),
  );
  const quoted = fc.tuple(oneOf("||\"|'|`|「"), value).map(([mark, text]) => mark + text + mark);
  const phrase = fc.tuple(name, link, quoted, oneOf("| |. |@db |, |\r\n|です。"));
  const texts = fc
    .sample(fc.array(phrase, { minLength: 1, maxLength: 3 }), { seed: 1, numRuns: 5000 })
    .map((phrases) => phrases.flat().join(""));
  const code = `from waggle.text.secrets import redact
print(json.dumps([redact(text) for text in json.load(sys.stdin)]))`;
  const expected = local.python<string[]>("shop", code, texts);

  expect(texts.filter((text, at) => text !== expected[at]).length).toBeGreaterThan(1000);
  const differing = texts.flatMap((text, at) =>
    redact(text) === expected[at] ? [] : { text, server: expected[at], tab: redact(text) },
  );
  expect(differing.slice(0, 5)).toEqual([]);
});
