// Context as the agents' brief, what a new memory may replace, and settling from the panel.
import type { Page } from "@playwright/test";
import { expect, loadPrivately, panel, press, row, test } from "./fixtures";

const STORY = `from tests.branches.support import Repo
repo = Repo.new(".")
repo.commit("apps/web/index.js")
repo.commit("AGENTS.md", "- Never restart the queue")
waggle = type(waggle)()
waggle.remember("Never restart the queue", node_type="constraint")
jobs = waggle.remember("Jobs run on Celery.").memory
waggle.remember("Requests time out after 5 seconds.", applies_to=["apps/web"])
for number in range(90):
    waggle.remember(f"Service {number} listens on port {9000 + number}.", node_type="fact")
repo.start("spike")
repo.commit()
waggle.remember("Jobs run on Dramatiq.", supersedes=[jobs.id])
repo.switch("main")`;

const lines = (page: Page) => page.locator(".columns .claim");
const cause = (page: Page, name: string) => page.locator("details", { hasText: name });

test.describe("with more than fits", () => {
  test.beforeAll(({ briefed }) => briefed.python("shop", STORY));

  test("Context shows the brief for a branch, a folder and a client", async ({ page, briefed }) => {
    await page.goto(briefed.link);
    await expect(row(page, "Celery")).toBeVisible();
    const shown = await lines(page).allTextContents();
    await expect(cause(page, "No room").locator(".count")).toHaveText(`${92 - shown.length}`);
    await cause(page, "For other folders").getByText("For other folders").click();
    await expect(cause(page, "For other folders")).toContainText("time out");

    await press(page, "Exact text");
    const text = (await page.locator(".brief-text code").textContent())!;
    const told = [...text.matchAll(/^- \[.*?\] (.*)$/gm)].map(([, words]) => words);
    expect(told.toSorted()).toEqual(shown.toSorted());
    await press(page, "Exact text");

    await page.getByLabel("Branch").selectOption("spike");
    await page.getByLabel("Folder").fill("apps/web");
    await page.getByLabel("instruction files of").selectOption("Codex");
    await expect(cause(page, "In the instruction files").locator(".count")).toHaveText("1");
    await expect(lines(page).filter({ hasNotText: "Service" })).toHaveText([
      /Dramatiq/,
      /time out/,
    ]);
  });

  test("a private copy shows what a browser agent gets from it", async ({
    page,
    briefed,
  }, info) => {
    briefed.run("export", "--output", info.outputPath("a.abhi"));
    await page.goto(briefed.link);
    await loadPrivately(page, info.outputPath("a.abhi"));
    await expect(page.getByText("What a browser agent is told")).toBeVisible();
    await expect(lines(page)).toHaveCount(8);
    await expect(page.locator("summary .count")).toHaveText(["84", "1", "1"]);
    await expect(page.locator(".standpoint, .budget")).toHaveCount(0);
  });
});

test("a new memory shows what it may replace, and replaces it on request", async ({
  page,
  local,
}) => {
  for (const words of ["Staging uses port 8100.", "Invoices are sent monthly."])
    local.run("remember", words, "--project", "added");
  await page.goto(local.at("context?project=added"));
  await press(page, "Add memory");
  await page.getByLabel("What holds").fill("Staging uses port 8200.");
  await press(page, "Save");
  await expect(panel(page).locator(".may-replace .words")).toHaveText(["Staging uses port 8100."]);
  await press(page, "Replace it");
  await expect(lines(page)).toHaveText([/8200/, /Invoices/]);
  await press(page, "Undo");
  await expect(lines(page)).toHaveCount(3);
  await press(page, "No, they all hold");
  await expect(panel(page).locator(".may-replace")).toHaveCount(0);
});

test("a dispute is settled from the panel, which keeps the focus", async ({ page, local }) => {
  local.python(
    "disputed",
    `yen, euros = (waggle.remember(f"Prices are in {each}.").memory.id for each in ("yen", "euros"))
waggle.link(yen, "contradicts", euros)`,
  );
  await page.goto(local.at("memories?project=disputed"));
  await row(page, "yen").click();
  await panel(page).locator(".side", { hasText: "yen" }).getByRole("button").click();
  await expect(page.locator("main .claim")).toHaveText(["Prices are in yen."]);
  await expect(panel(page).getByRole("button", { name: "Pin" })).toBeFocused();
  await page.keyboard.press("d");
  await expect(panel(page).getByRole("button", { name: "Bring back" })).toBeFocused();
});
