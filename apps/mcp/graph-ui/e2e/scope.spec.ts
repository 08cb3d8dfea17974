// Where a memory holds: personal, paths and branches.
import AxeBuilder from "@axe-core/playwright";
import { expect, loadPrivately, openPage, panel, press, row, test, tool } from "./fixtures";

const STORY = `from tests.branches.support import Repo
repo = Repo.new(".")
repo.commit("apps/web/index.js")
waggle = type(waggle)()
jobs = waggle.remember("Jobs run on Celery.").memory
waggle.remember("Requests time out after 5 seconds.", applies_to=["apps/web"])
waggle.remember("Write British English.", personal=True)
for branch, content in (("spike", "Jobs run on Dramatiq."), ("old", "Jobs run on RQ.")):
    repo.start(branch)
    repo.commit()
    waggle.remember(content, supersedes=[jobs.id])
    repo.switch("main")
repo.delete("old")`;

test.beforeAll(({ scoped }) => scoped.python("shop", STORY));

test("a memory's scope shows wherever the memory does", async ({ page, scoped }) => {
  await page.goto(scoped.link);
  await expect(row(page, "British").locator(".scope")).toHaveText("Personal");
  await page.getByText("For other folders and files").click();
  await expect(row(page, "time out").locator(".scope")).toHaveText("apps/web");
  await expect(row(page, "Dramatiq")).toHaveCount(0);
  await row(page, "Celery").click();
  await expect(panel(page)).toContainText("this replaces it:Jobs run on Dramatiq.spike");

  await openPage(page, "Memories");
  await page.getByLabel("Status").selectOption("Of other branches");
  await expect(row(page, "RQ")).toContainText("Tried, and dropped");
  await expect(row(page, "Dramatiq")).toContainText("On another branch");
  await row(page, "Dramatiq").click();
  await expect(panel(page)).toContainText("Only on the branch spike");
  await expect(panel(page)).not.toContainText(/This is history|Undo replacement|Replaced/);
  await expect(panel(page).locator(".relation")).toContainText("replaces on its branch");
  expect((await new AxeBuilder({ page }).setLegacyMode().analyze()).violations).toEqual([]);

  await page.keyboard.press("Control+k");
  await page.keyboard.type("time out");
  await expect(page.getByRole("dialog").locator(".scope")).toHaveText("apps/web");
  const asked = { project_id: "shop", query: "requests time out", limit: 1 };
  expect((await tool(page, "recall_memory", asked)).memories).toMatchObject([
    { applies_to: ["apps/web"], personal: false },
  ]);
});

test("a private copy shows scope too, and has nothing personal", async ({ page, scoped }, info) => {
  scoped.run("export", "--output", info.outputPath("a.abhi"));
  await page.goto(scoped.at("memories?status=all"));
  await loadPrivately(page, info.outputPath("a.abhi"));
  await expect(page.getByText("Private session graph")).toBeVisible();
  await openPage(page, "Memories");
  await page.getByLabel("Status").selectOption("With history");
  await expect(row(page, "time out").locator(".scope")).toHaveText("apps/web");
  await expect(row(page, "Dramatiq")).toContainText("On another branch");
  await expect(row(page, "British")).toHaveCount(0);
});

test("a form gives a memory paths, or makes it personal", async ({ page, scoped }) => {
  await page.goto(scoped.at("memories"));
  await press(page, "Add memory");
  await page.getByLabel("What holds").fill("Indent with tabs.");
  await page.getByLabel("Only in these folders").fill("../elsewhere");
  await press(page, "Save");
  await expect(page.getByRole("alert")).toContainText("repository");
  await page.getByLabel("Only in these folders").fill("apps/web, *.sql");
  await press(page, "Save");
  await expect(panel(page)).toContainText(/Only in .*apps\/web/);
  await press(page, "Correct");
  await page.getByLabel("Personal: in all your projects").check();
  await press(page, "Save");
  await expect(row(page, "tabs").locator(".scope")).toHaveText(["Personal"]);
  await page.getByLabel("Project").selectOption("Personal memory");
  await expect(page.locator("main .claim")).toHaveText([/tabs/, /British/]);
});
