// docs/webmcp.md, "Private files": what leaves the tab, and what is lost.
import type { Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import {
  expect,
  loadPrivately,
  openPage,
  panel,
  press,
  propose,
  row,
  SAMPLE,
  sampleFile,
  test,
  tool,
} from "./fixtures";

const FILE = sampleFile("japanese.abhi");
const banner = (page: Page) => page.getByText("Private session graph");

async function openCopy(page: Page, link: string) {
  await page.goto(link);
  await loadPrivately(page, FILE);
  await expect(banner(page)).toBeVisible();
}

async function downloaded(page: Page, button: string) {
  const saving = page.waitForEvent("download");
  await press(page, button);
  return (await saving).path();
}

test("nothing of a private file reaches a request, or outlives a reset", async ({ page, demo }) => {
  const seen: Promise<string>[] = [];
  page.on("request", (request) => {
    const parts = [request.url(), request.postData()];
    seen.push(request.allHeaders().then((headers) => JSON.stringify([parts, headers])));
  });
  await openCopy(page, demo.link);
  const [{ memory_id }] = (await tool(page, "recall_memory", { ...SAMPLE, query: "PostgreSQL" }))
    .memories;
  const isOfTheFile = (text: string) => /PostgreSQL|Hushed/.test(text) || text.includes(memory_id);

  await openPage(page, "Memories");
  await page.getByRole("searchbox").fill("PostgreSQL");
  await row(page, "PostgreSQL").first().click();
  await press(page, "Propose a correction");
  await page.getByLabel("What holds").fill("Hushed words.");
  await page.reload();
  await expect(page.getByRole("searchbox")).toHaveValue("PostgreSQL");
  await press(page, "Propose a correction");
  await expect(page.getByLabel("What holds")).toHaveValue("Hushed words.");
  await page.keyboard.press("Escape");
  await press(page, "Show its neighbourhood");
  await page.goBack();
  await expect(page.getByRole("searchbox")).toHaveValue("PostgreSQL");
  const links = await page
    .locator("a")
    .evaluateAll((all) => all.map((a) => a.getAttribute("href")));
  expect(links.filter((each) => isOfTheFile(each ?? ""))).toEqual([]);

  await press(page, "Reset Demo");
  await expect(row(page, "kept in SQLite")).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("searchbox")).toHaveValue("");
  await expect(panel(page)).toHaveCount(0);
  await page.reload();
  await expect(row(page, "kept in SQLite")).toBeVisible();

  const browser = await page.context().newCDPSession(page);
  const { entries } = await browser.send("Page.getNavigationHistory");
  const kept = await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));
  const traces = [
    ...(await Promise.all(seen)),
    ...entries.map((each) => JSON.stringify(each)),
    kept,
  ];
  expect(traces.filter(isOfTheFile)).toEqual([]);
});

test("a copy's changes are offered as a file before they go", async ({ page, demo, local }) => {
  const hasProposal = (file: string, into: string) => {
    local.run("import", file, "--project", into);
    return local.run("review", "--json", "--project", into);
  };
  await openCopy(page, demo.link);
  await propose(page, "PostgreSQL", "It is MySQL.");
  await loadPrivately(page, FILE);
  await press(page, "Cancel");
  await press(page, "Reset Demo");
  await press(page, "Cancel");
  await loadPrivately(page, FILE);
  expect(hasProposal(await downloaded(page, "Download and continue"), "first")).toContain("MySQL");
  await expect(page.getByRole("dialog")).toHaveCount(0);

  await propose(page, "PostgreSQL", "It is MariaDB.");
  const content_base64 = readFileSync(FILE, "base64");
  await tool(page, "load_abhi_for_session", { ...SAMPLE, file_name: "b.abhi", content_base64 });
  await expect(page.getByRole("alert")).toContainText("in place of japanese.abhi");
  expect(hasProposal(await downloaded(page, "Download .abhi"), "second")).toContain("MariaDB");

  await propose(page, "PostgreSQL", "It is Oracle.");
  await downloaded(page, "Download this copy");
  await press(page, "Reset Demo");
  await expect(banner(page)).toHaveCount(0);
});

test("erasing a copy leaves the sample, and resetting the sample asks", async ({ page, demo }) => {
  await page.goto(demo.at("memories"));
  await press(page, "Add memory");
  await page.getByLabel("What holds").fill("Builds use Ninja.");
  await press(page, "Save");
  await expect(row(page, "Ninja")).toBeVisible();
  await loadPrivately(page, FILE);
  await expect(banner(page)).toBeVisible();
  await press(page, "Reset Demo");
  await openPage(page, "Memories");
  await expect(row(page, "Ninja")).toBeVisible();

  await press(page, "Reset Demo");
  await expect(page.getByRole("dialog")).toContainText("in every tab");
  await downloaded(page, "Download and continue");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await openPage(page, "Memories");
  await expect(row(page, "kept in SQLite")).toBeVisible();
  await expect(row(page, "Ninja")).toHaveCount(0);
});
