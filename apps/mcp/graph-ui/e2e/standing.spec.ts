import type { Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import type { Brief } from "../src/data/types";
import {
  expect,
  fillWithStandings,
  graph,
  loadPrivately,
  openPage,
  panel,
  press,
  row,
  type Server,
  test,
  tool,
} from "./fixtures";

const ESTABLISHED = [
  "Releases ship on Tuesdays.",
  "Orders live in Postgres.",
  "Jobs wait in Redis.",
  "Staging uses port 8100.",
];
const VERDICTS = /^(Keep|Pin|Unpin|Dismiss)/;

const claims = (page: Page) => page.locator("main .claim");
const verdicts = (page: Page) => panel(page).getByRole("button", { name: VERDICTS });

/** Opens a page of a new project that has every standing, and returns the memories' ids. */
async function open(page: Page, local: Server, project: string, path = "context") {
  const ids = fillWithStandings(local, project);
  await page.goto(local.at(`${path}?project=${project}`));
  return ids;
}

for (const project of ["stored", "private"]) {
  test(`a ${project} project briefs what is established, and labels the rest`, async ({
    page,
    local,
  }, info) => {
    const ids = await open(page, local, project);
    if (project === "private") {
      local.run("export", "--project", project, "--output", info.outputPath("a.abhi"));
      await loadPrivately(page, info.outputPath("a.abhi"));
      await expect(page.getByText("Private session graph")).toBeVisible();
    }
    await expect(claims(page)).toHaveText(ESTABLISHED);
    await expect(row(page, "Tuesdays")).toContainText("Pinned");
    await expect(row(page, "8100")).toContainText("May have changed");

    const brief: Brief = await tool(page, "get_project_brief", { project_id: project });
    expect(brief.decisions.map(({ content }) => content)).toEqual(ESTABLISHED);
    expect(brief).toMatchObject({ current_state: [], noticed: 2 });
    const recall = (query: string) => tool(page, "recall_memory", { project_id: project, query });
    expect(await recall("footer")).toMatchObject({
      memories: [{ standing: "noticed" }],
      notice: expect.stringContaining("noticed"),
    });
    expect((await recall("staging port")).memories).toMatchObject([
      { challenged_by: [ids.challenger], later_words: ["Try 8200 for now."] },
    ]);
    expect((await recall("Kafka")).memories).toEqual([]);

    await page.getByRole("link", { name: "Said later: “Try 8200 for now.”" }).click();
    await expect(panel(page)).toContainText("only noticed this");
    await expect(panel(page).locator(".relation")).toContainText("challenges");
    await expect(verdicts(page)).toHaveCount(project === "private" ? 0 : 2);
    await press(page, "Close");

    await page.getByText("Only noticed", { exact: true }).click();
    await expect(page.locator(".left-out .badge")).toHaveText(["Noticed", "Noticed"]);
    await openPage(page, "Memories");
    const show = (label: string) => page.getByLabel("Status").selectOption(label);
    await show("Holds now");
    await expect(claims(page)).toHaveCount(6);
    await show("Replaced");
    await expect(claims(page)).toHaveText(["Orders live in MySQL."]);
    await show("With history");
    await row(page, "Kafka").click();
    await expect(panel(page).locator(".badge").first()).toHaveText("Dismissed");
    await expect(panel(page)).not.toContainText(/Replaced|This is history|Undo replacement/);
    await row(page, "ok postgres").click();
    await expect(panel(page)).toContainText("other words:Orders live in Postgres.");
    await row(page, "Redis").click();
    await expect(panel(page)).toContainText("It holds again");
    await expect(panel(page)).not.toContainText("It rests on");
  });
}

test("keeping a challenger replaces, dismissing takes that back, and Activity tells it", async ({
  page,
  local,
}) => {
  await open(page, local, "challenger");
  await page.getByRole("link", { name: "Said later" }).click();
  await expect(panel(page)).toContainText("Keeping it replaces:Staging uses port 8100.");
  await press(page, "Keep, and replace the earlier one");
  await expect(row(page, "Try 8200")).toContainText("Was: Staging uses port 8100.");
  await press(page, "Dismiss");
  await expect(claims(page)).toHaveText(ESTABLISHED);
  await expect(row(page, "8100")).toContainText("Check this");
  await expect(verdicts(page)).toHaveText(["Keep, and replace the earlier one"]);
  await openPage(page, "Activity");
  await expect(page.locator(".timeline p")).toContainText([
    "You brought back",
    "You dismissed",
    "You kept",
    "put a captured memory in other words",
    "found a possible change",
  ]);
});

test("a challenged memory is kept, and a noticed one is pinned and unpinned", async ({
  page,
  local,
}) => {
  await open(page, local, "verdicts", "memories");
  await row(page, "8100").click();
  await expect(panel(page)).toContainText("This was said later:Try 8200 for now.");
  await press(page, "Keep");
  await expect(page.getByRole("main").locator(".badge.challenged")).toHaveCount(0);
  await expect(verdicts(page)).toHaveText(["Pin", "Dismiss"]);

  await row(page, "footer").click();
  await expect(verdicts(page)).toHaveText(["Keep", "Pin", "Dismiss"]);
  await press(page, "Pin");
  await expect(row(page, "footer").locator(".badge")).toHaveText(["Pinned"]);
  await press(page, "Unpin");
  await expect(row(page, "footer").locator(".badge")).toHaveCount(0);
  await openPage(page, "Context");
  await expect(row(page, "footer")).toBeVisible();
});

test("erasing and correcting say what else they change", async ({ page, local }) => {
  await open(page, local, "erasing", "memories");
  const dialog = page.getByRole("dialog");
  await row(page, "Try 8200").click();
  await press(page, "Correct");
  await expect(dialog).toContainText("challenges:Staging uses port 8100.");
  await press(page, "Cancel");

  await row(page, "in Postgres").click();
  await expect(panel(page).locator(".statement")).toHaveText("Orders live in Postgres.");
  await press(page, "Delete");
  await expect(dialog).toContainText("holds again, flagged for a look:Orders live in MySQL.");
  await expect(dialog).toContainText("Erased with it:ok postgres it is");
  await press(page, "Delete");
  await row(page, "MySQL").click();
  await expect(panel(page)).toContainText("It holds again");
  await press(page, "It still holds");
  await expect(row(page, "MySQL").locator(".badge")).toHaveCount(0);
  await page.getByLabel("Status").selectOption("Dismissed");
  await expect(claims(page)).toHaveText(["Kafka carries the queue."]);
});

test("Graph Studio draws a challenge, and what is dismissed only on request", async ({
  page,
  local,
}) => {
  await open(page, local, "drawn", "graph");
  const legend = page.getByRole("group", { name: "Legend and filter" });
  const toggle = (name: string) => legend.getByRole("button", { name }).click();
  await expect(graph(page)).toHaveAccessibleName(/7 memories and 2 relations/);
  await toggle("Dismissed");
  await expect(graph(page)).toHaveAccessibleName(/9 memories and 3 relations/);
  await expect(page.getByText("6 held")).toBeVisible();
  await toggle("Noticed");
  await expect(graph(page)).toHaveAccessibleName(/7 memories and 2 relations/);
  await toggle("Noticed");

  await press(page, "List of memories");
  await row(page, "8100").click();
  await press(page, "Show its neighbourhood");
  await expect(graph(page)).toHaveAccessibleName(/2 memories and 1 relations/);
  await expect(legend).toContainText("challenges");
  await graph(page).click(); // The label lies midway between the two cards.
  await expect(panel(page).locator(".statement")).toHaveText("Try 8200 for now.");
  await expect(panel(page).getByRole("button", { name: "Edit relation" })).toHaveCount(0);
  await press(page, "Add relation");
  const kinds = page.getByRole("combobox", { name: "Relation" });
  await expect(kinds).toContainText("contradicts");
  await expect(kinds).not.toContainText("challenges");
});

test("with only noticed memories, Context says how to establish some", async ({ page, local }) => {
  local.python("young", "from tests.web.standings import notice\nnotice(waggle, 'Try 8200.')");
  await page.goto(local.at("context?project=young"));
  await expect(page.getByText("Nothing is established yet")).toBeVisible();
  await expect(page.locator("main code")).toHaveText(["waggle-mcp distill"]);
  await expect(page.getByRole("main")).not.toContainText("8200");
  await page.getByRole("link", { name: "Review them in the inbox" }).click();
  await expect(row(page, "8200")).toBeVisible();
});

test("standing survives a private copy and its download", async ({ page, local, demo }, info) => {
  await open(page, local, "travelled");
  const file = info.outputPath("a.abhi");
  local.run("export", "--project", "travelled", "--output", file);
  const content_base64 = readFileSync(file, "base64");
  await tool(page, "load_abhi_for_session", {
    project_id: "travelled",
    file_name: "a.abhi",
    content_base64,
  });
  const saving = page.waitForEvent("download");
  await press(page, "Download this copy");
  // The sample's server leaves the store in its home unused.
  demo.run("import", await (await saving).path());
  const listed = (server: Server) =>
    JSON.parse(server.run("list", "--all", "--project", "travelled", "--json")).memories;
  expect(listed(local)).toHaveLength(9);
  expect(listed(demo)).toEqual(listed(local));
});
