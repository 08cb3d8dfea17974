import type { Page } from "@playwright/test";
import { overlap } from "../src/features/graph/geometry";
import { card, inView, picture, watchCanvas } from "./canvas";
import { expect, graph, panel, press, row, type Server, test } from "./fixtures";

test.beforeEach(({ page }) => watchCanvas(page));

const dateBox = (page: Page) => page.getByLabel("Date", { exact: true });
const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toLocaleDateString("sv");

test("Graph Studio travels in time, filters, focuses and edits relations", async ({
  page,
  demo,
}) => {
  await page.goto(demo.at("graph"));
  await expect(graph(page)).toHaveAccessibleName(/27 memories and 17 relations/);
  await press(page, "List of memories");
  const slider = page.getByRole("slider");
  await slider.fill(`${Number(await slider.getAttribute("min")) + 5}`);
  await expect(page.getByText("5 held")).toBeVisible();
  await expect(row(page, "SQLite")).toHaveCount(0);
  await press(page, "Now");
  await press(page, "Replaced");
  await expect(graph(page)).toHaveAccessibleName(/23 memories/);

  await row(page, "pull requests").click();
  await press(page, "Show its neighbourhood");
  await expect(graph(page)).toHaveAccessibleName(/1 memories and 0 relations/);
  await press(page, "Add relation");
  await page.getByRole("combobox", { name: "Other memory" }).fill("location");
  await expect(page.getByRole("dialog").locator("[aria-selected=true]")).toContainText("location");
  await page.keyboard.press("Enter");
  await press(page, "Save");
  await expect(graph(page)).toHaveAccessibleName(/2 memories and 1 relations/);
  const [label] = (await picture(page)).pills;
  await page.mouse.click(label!.x, label!.y);
  await page.getByRole("combobox", { name: "Relation" }).selectOption("depends on");
  await press(page, "Save");
  await expect(panel(page)).toContainText("depends on");
  await press(page, "Edit relation");
  await press(page, "Remove relation");
  await expect(graph(page)).toHaveAccessibleName(/1 memories and 0 relations/);
});

test("a double-click on a card at the right gives its neighbourhood", async ({ page, demo }) => {
  await page.goto(demo.at("graph"));
  const { cards } = await picture(page);
  const { x, y, text } = cards.reduce((one, other) => (other.x > one.x ? other : one));
  await page.mouse.click(x, y);
  await expect(panel(page)).toContainText(text);
  expect((await panel(page).boundingBox())!.x).toBeLessThan(x);
  await page.goto(demo.at("graph"));
  await picture(page);
  const written: string[] = [];
  page.on("request", (request) => request.method() === "GET" || written.push(request.url()));
  await page.mouse.dblclick(x, y, { delay: 60 });
  await expect(page.locator(".studio .banner")).toContainText(text);
  const near = (await picture(page)).cards;
  expect(near.length).toBeLessThan(cards.length);
  expect(await inView(page, near)).toEqual(near);
  expect(written).toEqual([]);
});

test("a date is typed digit by digit", async ({ page, demo }) => {
  await page.goto(demo.at("graph"));
  // The first passes through 31 June and the second through 30 February, on some days.
  for (const [digits, date] of [
    ["12312019", "2019-12-31"],
    ["06152020", "2020-06-15"],
    ["01302021", "2021-01-30"],
    ["02032022", "2022-02-03"],
  ] as const) {
    await dateBox(page).click({ position: { x: 14, y: 14 } });
    await page.keyboard.type(digits, { delay: 20 });
    await expect(dateBox(page)).toHaveValue(date);
    await expect(page).toHaveURL(new RegExp(`at=${date}`));
    await dateBox(page).blur();
  }
  await expect(page.getByText("Nothing to show for this date")).toBeVisible();
  await press(page, "Now");
  await expect(dateBox(page)).toHaveValue(daysAgo(0));
});

test("a past date holds for the graph, the list and the panel, and changes nothing", async ({
  page,
  demo,
}) => {
  await page.goto(demo.at("graph"));
  await press(page, "List of memories");
  // Today's changes: a pin, another reason and a relation.
  await row(page, "is built in React").click();
  await press(page, "Pin");
  await press(page, "Correct");
  await page.getByRole("dialog").getByLabel("Why").fill("Hiring is easy.");
  await press(page, "Save");
  await press(page, "Add relation");
  await page.getByRole("combobox", { name: "Other memory" }).fill("location");
  await page.getByRole("dialog").getByRole("option", { name: "location" }).click();
  await press(page, "Save");
  await expect(panel(page)).toContainText("location");
  await expect(row(page, "is built in React")).toContainText("Pinned");
  await expect(row(page, "A nightly job")).toContainText("Check this");

  await dateBox(page).fill(daysAgo(40));
  await expect(graph(page)).toHaveAccessibleName(/9 memories and 3 relations/);
  await expect(page.locator(".results [data-row]")).toHaveCount(9);
  await expect(page.locator(".results .badge")).toHaveCount(0);
  await expect(panel(page)).toContainText("The whole team knows React.");
  await expect(panel(page)).not.toContainText(/Hiring|location|Pinned/);

  await row(page, "each inspection is a JSON file").click();
  await expect(panel(page)).toContainText("The past cannot be changed.");
  await expect(panel(page)).not.toContainText(/Replaced|SQLite/);
  await expect(panel(page).getByRole("button")).toHaveCount(3);
  await press(page, "Show its neighbourhood");
  await expect(graph(page)).toHaveAccessibleName(/2 memories and 1 relations/);
  await expect(dateBox(page)).toHaveValue(daysAgo(40));
  const [label] = (await picture(page)).pills;
  await page.mouse.click(label!.x, label!.y);
  await expect(panel(page).locator(".statement")).toContainText("A nightly job");
  for (const key of ["n", "e", "l", "Delete"]) await page.keyboard.press(key);
  await expect(page.getByRole("dialog")).toHaveCount(0);

  await dateBox(page).fill(daysAgo(55));
  await expect(panel(page)).toContainText("did not exist yet");
  await press(page, "Back to now");
  await expect(panel(page)).toContainText("Check this");
});

test("a conflict shows from the day on which it began", async ({ page, demo }) => {
  await page.goto(demo.at(`graph?q=stay+on+the+tablet&at=${daysAgo(2)}`));
  const badges = row(page, "for 30 days").locator(".badge");
  await expect(badges).toHaveText(["Disputed"]);
  await dateBox(page).fill(daysAgo(10));
  await expect(badges).toHaveText([]);
  await expect(row(page, "for 30 days")).toBeVisible();
});

test("a search offers what the focus, the legend or the date hides", async ({ page, demo }) => {
  await page.goto(demo.at(`graph?q=nightly&hide=constraint&at=${daysAgo(30)}`));
  await row(page, "A nightly job").click();
  await press(page, "Show its neighbourhood");
  const offered = (name: string, words: string) =>
    page.getByRole("region", { name }).getByRole("link", { name: words });

  await page.getByRole("searchbox").fill("location");
  await offered("Outside this view", "location").click();
  await expect(page.locator(".studio .banner")).toContainText("location");
  await card(page, "location");
  await expect(dateBox(page)).toHaveValue(daysAgo(30));

  await page.getByRole("searchbox").fill("dictate");
  await offered("After this date", "dictate").click();
  await card(page, "dictate");
  await expect(dateBox(page)).toHaveValue(daysAgo(0));
});

test.describe("with 400 memories", () => {
  test.beforeAll(({ local }) =>
    local.python("large", "from tests.web.large_graph import fill\nfill(waggle)"),
  );
  const open = (page: Page, local: Server, query = "") =>
    page.goto(local.at(`graph?project=large${query}`));

  test("the view holds when a relation is added and when the panel closes", async ({
    page,
    local,
  }) => {
    await open(page, local, "&q=item+200:");
    await graph(page).waitFor();
    await row(page, "Item 200:").click();
    await press(page, "Add relation");
    const before = await inView(page, (await picture(page)).cards);
    expect(before.length).toBeGreaterThan(3);
    await page.getByRole("combobox", { name: "Other memory" }).fill("item 20:");
    await page.getByRole("dialog").getByRole("option", { name: "Item 20:" }).click();
    await press(page, "Save");
    await expect(panel(page)).toContainText("Item 20:");
    expect((await picture(page)).cards).toEqual(expect.arrayContaining(before));

    local.run("remember", "A newcomer arrives.", "--project", "large");
    await expect(graph(page)).toHaveAccessibleName(/401 memories/);
    await panel(page).getByRole("button", { name: "Close" }).click();
    await page.getByRole("searchbox").clear();
    expect((await picture(page)).cards).toEqual(expect.arrayContaining(before));
  });

  test("each status has a shape of its own, and a filter, and the legend is whole", async ({
    page,
    local,
  }) => {
    await page.setViewportSize({ width: 1100, height: 800 });
    await open(page, local);
    const { cards, shapes } = await picture(page);
    expect(cards).toEqual([]);
    const legend = page.getByRole("group", { name: "Legend and filter" });
    const explained = [];
    for (const name of ["Disputed", "May have changed", "Pinned", "Noticed", "Replaced"])
      explained.push(
        await legend.getByRole("button", { name, exact: true }).locator("path").getAttribute("d"),
      );
    expect([...new Set(shapes)].sort()).toEqual(explained.sort());

    await legend.getByLabel("Show only").selectOption("Disputed (2)");
    await expect(graph(page)).toHaveAccessibleName(/ 2 memories/);
    const { x, y } = await card(page, "Item 390:");
    await page.mouse.click(x, y);
    await expect(panel(page)).toContainText("Disputed");
    for (const entry of await legend.getByRole("button").all())
      await expect(entry).toBeInViewport({ ratio: 0.99 });
    await legend.getByLabel("Show only").selectOption("Every status");
    await legend.getByRole("button", { name: "Disputed" }).click();
    await expect(graph(page)).toHaveAccessibleName(/ 39\d memories/);
  });

  test("labels lie clear of cards and of each other, and open their relation", async ({
    page,
    local,
  }) => {
    await open(page, local, "&q=item+100:");
    await graph(page).waitFor();
    await row(page, "Item 100:").click();
    await panel(page).getByRole("button", { name: "Close" }).click();
    await page.getByRole("searchbox").clear();
    const { cards, pills } = await picture(page);
    // Places are rounded to whole pixels.
    const labels = pills
      .filter(({ text }) => /^[a-z]/.test(text))
      .map((each) => ({ ...each, width: each.width - 2, height: each.height - 2 }));
    expect(labels.length).toBeGreaterThan(20);
    const covered = labels.filter((label) =>
      [...cards, ...labels].some((other) => other !== label && overlap(label, other)),
    );
    expect(covered).toEqual([]);
    for (const { x, y, text } of (await inView(page, labels)).slice(0, 4)) {
      await page.mouse.click(x, y);
      await expect(page.getByRole("combobox", { name: "Relation" }).locator(":checked")).toHaveText(
        text,
      );
      await press(page, "Cancel");
    }
  });
});
