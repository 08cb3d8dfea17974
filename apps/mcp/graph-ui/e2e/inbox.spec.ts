// The inbox, and many memories at once.
import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { expect, loadPrivately, openPage, panel, press, row, type Server, test } from "./fixtures";

const question = (page: Page) => page.locator(".question");
const asked = (page: Page) => question(page).getByRole("heading").first();
const count = (page: Page) => page.locator(".item.inbox .count");
const bar = (page: Page) => page.locator(".selection-bar").getByRole("status");
const toast = (page: Page) => page.locator(".toast");
const keys = (page: Page, typed: string) => page.keyboard.type(typed);

/** Two conversations, in which capture noticed `each` chores, numbered from the most promising. */
const chores = (server: Server, project: string, each: number) =>
  server.python(project, `from tests.web.standings import chores\nchores(waggle, ${each})`);

const stored = (server: Server, project: string) =>
  JSON.parse(server.run("list", "--all", "--project", project, "--json")).memories;

test.describe("with a question of each kind", () => {
  test.beforeAll(({ tended }) =>
    tended.python("shop", "from tests.web.standings import fill_inbox\nfill_inbox(waggle)"),
  );

  test("one key answers each, and Z takes them all back", async ({ page, tended }) => {
    const before = stored(tended, "shop");
    await page.goto(tended.at("inbox"));
    await expect(count(page)).toHaveText("7");
    const answers = [
      ["Did this change?", "Staging uses port 8100.", "y"],
      ["Which holds?", "Prices are in yen.", "1"],
      ["Make this change?", "Logs are kept a month.", "y"],
      ["The branch spike is gone. Did this land?", "Postfix", "d"],
      ["Does it still hold?", "jobs.py:1 These lines have changed", "y"],
      [/You said this in shop, .*blog/, "Never force-push.", "y"],
      ["Worth remembering?", "footer", "p"],
    ] as const;
    for (const [title, words, key] of answers) {
      await expect(asked(page)).toHaveText(title);
      await expect(question(page)).toContainText(words);
      await keys(page, key);
    }
    await expect(page.getByText("Nothing waits")).toBeVisible();
    await expect(toast(page)).toContainText("Pinned");
    await expect(count(page)).toHaveCount(0);
    const brief = tended.run("brief");
    for (const words of ["Try 8200", "in yen", "a month", "personal, in all projects", "footer"])
      expect(brief).toContain(words);
    expect(brief).not.toMatch(/8100|euros|Postfix|CHECK THIS/);

    await keys(page, "zzzzzzz");
    await expect(count(page)).toHaveText("7");
    await expect(asked(page)).toHaveText("Did this change?");
    expect(stored(tended, "shop").filter(({ status }: never) => status !== "dismissed")).toEqual(
      before.filter(({ status }: never) => status !== "dismissed"),
    );
  });

  test("a private copy lists what waits, and decides only proposals", async ({
    page,
    tended,
  }, info) => {
    tended.run("export", "--output", info.outputPath("a.abhi"));
    await page.goto(tended.link);
    await loadPrivately(page, info.outputPath("a.abhi"));
    await expect(page.getByText("Private session graph")).toBeVisible();
    await openPage(page, "Inbox");
    await expect(page.locator(".list .badge")).toHaveText([
      "May have changed",
      "Conflict",
      "Proposal",
    ]);
    await expect(page.locator("main :is([data-key=d], [type=checkbox])")).toHaveCount(0);
    await row(page, "a month").click();
    await press(page, "Reject");
    await expect(row(page, "a month")).toHaveCount(0);
  });

  for (const [locale, colorScheme, width] of [
    ["en", "light", 1440],
    ["ja", "dark", 400],
  ] as const)
    test.describe(`${locale}, ${colorScheme}, ${width} px`, () => {
      test.use({ locale, colorScheme, viewport: { width, height: 800 } });

      test("every question passes axe, and fits the window and a finger", async ({
        page,
        tended,
      }) => {
        const check = async () => {
          await expect(page.locator("[aria-busy=true], .loading")).toHaveCount(0);
          const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
          expect.soft(violations.flatMap(({ id, nodes }) => [id, nodes[0]?.html])).toEqual([]);
          const view = page.locator(".view");
          expect(await view.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
          const small = await view
            .locator("button, select, summary, label.tick")
            .evaluateAll((all) => all.filter((each) => each.getBoundingClientRect().height < 44));
          if (width < 500) expect(small).toEqual([]);
        };
        await page.goto(tended.at("inbox"));
        for (const each of await page
          .locator("[data-row]")
          .first()
          .waitFor()
          .then(() => page.locator("[data-row]").all())) {
          await each.click();
          await expect(question(page).locator("header").first()).toBeInViewport();
          const above = (await page.locator(".selection-bar").boundingBox())!;
          expect((await asked(page).boundingBox())!.y).toBeGreaterThan(above.y + above.height);
          await check();
        }
        await keys(page, "a");
        await check();
        await keys(page, "s");
        await expect(page.getByRole("dialog")).toBeVisible();
        await check();
        await page.goto(tended.at("context"));
        await page.locator("summary").last().click();
        await check();
      });
    });
});

test("a noticed memory stands beside its conversation, and is edited or given a scope", async ({
  page,
  local,
}) => {
  chores(local, "edited", 2);
  await page.goto(local.at("inbox?project=edited"));
  await expect(question(page).locator("mark")).toHaveText("Chore 1 can wait.");
  await expect(question(page).locator(".turn")).toHaveText([/Well\. Chore 1/, /Noted/]);

  await expect(async () => {
    await keys(page, "e");
    await expect(page.getByRole("dialog")).toBeVisible({ timeout: 500 });
  }).toPass();
  await page.getByLabel("What holds").clear();
  await keys(page, "Deploy, pay and sync daily.");
  await press(page, "Save");
  await expect(question(page).locator(".statement")).toHaveText("Chore 2 can wait.");
  await expect(panel(page)).toHaveCount(0);

  await keys(page, "s../elsewhere\n");
  await expect(page.getByRole("alert")).toContainText("repository");
  await page.getByLabel("Folders or globs").fill("apps/web");
  await press(page, "Save");
  await expect(count(page)).toHaveText("2");
  expect(stored(local, "edited")).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ content: "Deploy, pay and sync daily.", standing: "established" }),
      expect.objectContaining({ content: "Chore 2 can wait.", applies_to: ["apps/web"] }),
    ]),
  );
});

test("keys run ahead of a slow server, and the focus stays in the list", async ({
  page,
  local,
}) => {
  chores(local, "quick", 4);
  await page.goto(local.at("inbox?project=quick"));
  await row(page, "Chore 2").click();
  let answer = () => {};
  const answered = new Promise<void>((resolve) => (answer = resolve));
  await page.route("**/api/review?*", (route) => answered.then(() => route.continue()));
  await keys(page, "ddy");
  await expect(row(page, "Chore 5")).toBeFocused();
  await expect(count(page)).toHaveText("5");
  answer();
  await expect(toast(page)).toContainText("Kept");
  await keys(page, "z");
  await expect(row(page, "Chore 4")).toBeFocused();
  await expect(page.getByRole("link", { name: "Dismissed: 2" })).toBeVisible();
});

test("a key that is held down, or composes a word, decides nothing more", async ({
  page,
  local,
}) => {
  chores(local, "held", 2);
  await page.goto(local.at("inbox?project=held"));
  await row(page, "Chore 1").dispatchEvent("keydown", { key: "d", isComposing: true });
  await page.getByLabel("Conversation").press("d");
  await page.keyboard.press("Escape");
  for (let times = 0; times < 3; times++) await page.keyboard.down("d");
  await expect(toast(page)).toContainText("Dismissed");
  await expect(page.locator(".list .claim")).toHaveText([/2/, /3/, /4/]);
  await question(page).getByRole("button", { name: "Dismiss" }).dblclick();
  await expect(page.getByRole("link", { name: "Dismissed: 2" })).toBeVisible();
  await expect(page.locator(".list .claim")).toHaveText([/3/, /4/]);
  await expect(question(page).getByRole("button", { name: "Dismiss" })).toBeFocused();
});

test("twenty junk memories take three clicks and one request, and Undo restores them", async ({
  page,
  local,
}) => {
  chores(local, "junk", 12);
  const before = stored(local, "junk");
  const writes: string[] = [];
  page.on("request", (sent) => sent.method() === "POST" && writes.push(sent.url()));
  await page.goto(local.at("inbox?project=junk"));
  await row(page, "Chore 3 ").click();
  await row(page, "Chore 22").click({ modifiers: ["Shift"] });
  await expect(bar(page)).toHaveText("20 selected");
  await page.locator(".selection-bar").getByRole("button", { name: "Dismiss" }).click();
  await expect(toast(page)).toContainText("Dismissed: 20");
  await expect(row(page, "Chore 23")).toBeFocused();
  expect(writes).toHaveLength(1);
  await press(page, "Undo");
  await expect(count(page)).toHaveText("24");
  expect(stored(local, "junk")).toEqual(before);
});

test("rows are filtered, selected, dismissed, brought back and at last erased", async ({
  page,
  local,
}) => {
  chores(local, "many", 60);
  local.run("remember", "Use tabs.", "--project", "many", "--applies-to", "apps/web");
  await page.goto(local.at("memories?project=many"));
  const choose = (name: string, value: string) =>
    page.getByRole("combobox", { name }).selectOption(value);
  await choose("Scope", "in:apps/web");
  await expect(bar(page)).toHaveText("1 shown");
  await choose("Scope", "");
  await choose("Origin", "captured");
  await keys(page, "a");
  await expect(bar(page)).toHaveText("120 selected");
  await expect(page.getByRole("button", { name: "Erase" })).toHaveCount(0);
  await choose("Conversation", "monday");
  await expect(bar(page)).toHaveText("60 shown");
  await keys(page, "ad");
  await expect(page.getByText("No memories match")).toBeVisible();

  await choose("Status", "dismissed");
  await keys(page, "j");
  await page.keyboard.press("Shift+ArrowDown");
  await keys(page, "jjx");
  await expect(bar(page)).toHaveText("3 selected");
  await keys(page, "r");
  await expect(bar(page)).toHaveText("57 shown");
  await expect(page.locator("[data-row]:focus")).toHaveCount(1);
  await expect(count(page)).toHaveText("63");

  const boxes = page.locator(".selectable").getByRole("checkbox");
  await boxes.nth(1).click();
  await boxes.nth(10).click({ modifiers: ["Shift"] });
  await expect(boxes.nth(10)).toBeChecked();
  await page.keyboard.press("Delete");
  await expect(page.getByRole("dialog")).toContainText("Messages that lose");
  await press(page, "Erase 10 for good");
  await expect(bar(page)).toHaveText("47 shown");
});

test("a team's key does in the inbox what its scopes allow", async ({ page, team }) => {
  chores(team, "shop", 1);
  const tenant = ["--tenant-id", "local-default"];
  team.run("create-tenant", ...tenant);
  const signIn = async (scopes: string) => {
    const made = team.run(
      "create-api-key",
      ...tenant,
      "--name",
      scopes,
      "--scopes",
      scopes,
      "--json",
    );
    await page.getByLabel("API key").fill(JSON.parse(made).key);
    await press(page, "Sign in");
    await expect(question(page).locator("mark")).toBeVisible();
  };
  const answers = question(page).locator(".actions button");
  await page.goto(new URL("/inbox?project=shop", team.link).href);
  await signIn("graph:read");
  await expect(page.getByText("You can only read it.")).toBeVisible();
  await expect(page.locator("main :is(.actions, [type=checkbox])")).toHaveCount(0);
  await page.getByRole("button", { name: "Sign out" }).click();
  await signIn("graph:read,graph:write");
  await expect(answers).toHaveText(["Dismiss", "Edit", "Scope"]);
  await keys(page, "d");
  await expect(page.getByRole("link", { name: "Dismissed: 1" })).toBeVisible();
});
