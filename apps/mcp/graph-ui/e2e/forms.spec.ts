// A form says beforehand what it will do, afterwards what it did, and loses nothing that was typed.
import type { Page } from "@playwright/test";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, openPage, panel, press, row, type Server, test } from "./fixtures";

const dialog = (page: Page) => page.getByRole("dialog");
const toast = (page: Page) => page.locator(".toast");
const card = (page: Page) => page.getByRole("article").first();

/** Opens a page of a new project with one decision. `more` is Python that has it as `cache`. */
async function open(page: Page, local: Server, path: string, project: string, more = "") {
  const id = local.python<string>(
    project,
    `cache = waggle.remember("The cache is Redis.", reason="It has sorted sets.").memory
${more}
print(json.dumps(cache.id))`,
  );
  await page.goto(local.at(`${path}?project=${project}&memory=${id}`));
  await expect(panel(page).locator(".statement")).toBeVisible();
  return id;
}

const PROPOSED = `waggle.propose(cache.id, "The cache is Valkey.", reason="Its licence is open.")`;

test("an approval has the reason that the person saw, and can be withdrawn", async ({
  page,
  local,
}) => {
  await open(page, local, "proposals", "reviewed", PROPOSED);
  await expect(card(page)).toContainText("It has sorted sets.");
  const approveEdited = async () => {
    await press(page, "Edit");
    await expect(page.getByLabel("Proposed text")).toBeFocused();
    await expect(page.getByLabel("Why (stored")).toHaveValue("Its licence is open.");
    await page.getByLabel("Proposed text").fill("There is no cache.");
    await page.getByLabel("Why (stored").fill("It is fast enough.");
    await openPage(page, "Activity");
    await openPage(page, "Proposals");
    await press(page, "Approve");
    await expect(card(page).locator("header .badge")).toHaveText("Approved, not yet applied");
  };
  await approveEdited();
  await press(page, "Withdraw approval");
  await approveEdited();
  await press(page, "Apply approved change");
  await expect(card(page).getByRole("button", { name: /Withdraw/ })).toHaveCount(0);
  await card(page).getByRole("link", { name: "Open memory" }).click();
  await expect(panel(page).locator(".versions li").first()).toContainText(
    /It is fast enough.*approved proposal. Reviewer: You/,
  );
  await expect(panel(page)).not.toContainText("licence");
});

test("a reason that changed meanwhile makes a proposal stale", async ({ page, local }) => {
  const id = await open(page, local, "proposals", "outrun", PROPOSED);
  await press(page, "Approve");
  await expect(card(page)).toContainText("Approved, not yet applied");
  local.run("correct", id, "--reason", "Ops runs it.");
  await expect(card(page).locator("header .badge")).toHaveText("Stale");
  await expect(card(page).getByRole("button", { name: /Apply|Approve/ })).toHaveCount(0);
});

test("History gives each change's cause, in the page's language", async ({ page, local }) => {
  const story = `rival = waggle.remember("The cache is Valkey.").memory
waggle.resolve(waggle.link(rival.id, "contradicts", cache.id).id, winner=rival.id)
cache = rival`;
  await open(page, local, "memories", "caused", story);
  await press(page, "Correct");
  await page.getByLabel("What holds").fill("There is no cache.");
  await dialog(page).getByLabel("Why").fill("It is fast enough.");
  await press(page, "Save");
  const versions = page.locator(".versions li");
  await expect(versions).toContainText([
    /It is fast enough.*Changed by: You/,
    "It won a conflict.",
    "It has sorted sets.",
  ]);
  await press(page, "日本語");
  await expect(versions.nth(1)).toContainText("競合の解決");
  await expect(versions.locator(".grounds")).not.toContainText([/conflict|place/]);
});

test("changing a replacement says what holds again", async ({ page, local }) => {
  const replaced = `cache = waggle.update(cache.id, content="The cache is Valkey.")`;
  await open(page, local, "memories", "relinked", replaced);
  await press(page, "Edit relation");
  await expect(dialog(page)).toContainText("relation, this memory holds again:The cache is Redis.");
  await dialog(page).getByLabel("Relation", { exact: true }).selectOption("relates to");
  await expect(dialog(page)).toContainText("and agents get it:The cache is Redis.");
  await press(page, "Save");
  await expect(page.locator("main .claim")).toHaveCount(2);
});

test("a repeat is reported as what it was", async ({ page, local }) => {
  await open(page, local, "memories", "repeated");
  await press(page, "Add memory");
  await page.getByLabel("What holds").fill("The cache is Redis.");
  await dialog(page).getByLabel("Type").selectOption("Fact");
  await press(page, "Save");
  await expect(toast(page)).toContainText("Already remembered (Decision). Nothing was added.");
  await press(page, "Change its type to Fact");
  await expect(panel(page).locator("header h2")).toHaveText("Fact");

  await press(page, "Add memory");
  await page.getByLabel("What holds").fill("The cache is Redis.");
  await dialog(page).getByLabel("Tags").fill("ops");
  await press(page, "Save");
  await expect(toast(page)).toContainText("That memory was updated");

  local.run("remember", "The cache is Redis.", "--reason", "Ops runs it.", "--project", "repeated");
  await expect(row(page, "Redis")).toContainText("Ops runs it.");
  await openPage(page, "Activity");
  await expect(page.locator(".timeline li").first()).toContainText("Command line said again");
});

test("an export of another project goes where the person says", async ({ page, local }, info) => {
  const file = info.outputPath("origin.abhi");
  local.run("remember", "Builds use Ninja.", "--project", "origin");
  local.run("export", "--project", "origin", "--output", file);
  await page.goto(local.at("files?project=elsewhere"));
  await page.getByLabel("File", { exact: true }).setInputFiles(file);
  await press(page, "Import");
  await press(page, "Import into origin");
  await expect(page.getByRole("status")).toContainText("no new memories for origin");
  await press(page, "Import");
  await press(page, "Import into elsewhere");
  await expect(page.getByRole("status")).toContainText("Imported into elsewhere");
  await openPage(page, "Memories");
  await expect(row(page, "Builds use Ninja.")).toBeVisible();
});

test("a draft outlasts Esc, another page and a reload, until Cancel", async ({ page, local }) => {
  const id = await open(page, local, "memories", "drafted");
  await press(page, "Correct");
  await dialog(page).getByLabel("Why").fill("It is fast.");
  await page.keyboard.press("Escape");
  await press(page, "Add memory");
  await page.getByLabel("What holds").fill("Half a thought");
  await page.keyboard.press("Escape");
  local.run("correct", id, "--reason", "Ops runs it.");
  await openPage(page, "Activity");
  await page.goBack();
  await page.reload();

  await press(page, "Add memory");
  await expect(page.getByLabel("What holds")).toHaveValue("Half a thought");
  await press(page, "Cancel");
  await press(page, "Add memory");
  await expect(page.getByLabel("What holds")).toHaveValue("");
  await press(page, "Cancel");
  // A resumed draft must not overwrite what changed while it lay.
  await press(page, "Correct");
  await press(page, "Save");
  await expect(dialog(page).getByRole("alert")).toContainText("Someone changed it meanwhile");
  await expect(dialog(page).getByRole("alert")).not.toContainText(id);
  await expect(dialog(page).getByRole("textbox", { name: /^Why/ })).toHaveValue("It is fast.");
});

test("a failure goes once the server is back and it is tried again", async ({ page, local }) => {
  await open(page, local, "proposals", "offline", PROPOSED);
  await page.route("**/api/**", (route) => route.abort());
  await press(page, "Approve");
  await expect(toast(page)).toContainText("The server does not answer");
  await expect(page.locator(".banner.danger")).toBeVisible();
  await page.unrouteAll();
  await expect(page.locator(".banner.danger")).toHaveCount(0);
  await expect(panel(page).locator(".statement")).toBeVisible();
  await press(page, "Approve");
  await expect(card(page)).toContainText("Approved, not yet applied");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a refusal is in the page's language, without ids or flags", async ({ page, local }, info) => {
  const apart = `cache = waggle.remember("Tabs it is.", applies_to=["web"]).memory
waggle.remember("Spaces it is.", applies_to=["api"])`;
  await open(page, local, "files", "refused", apart);
  const file = info.outputPath("locked.abhi");
  const saving = page.waitForEvent("download");
  await page.getByLabel("Passphrase to encrypt").fill("correct-horse");
  await press(page, "Download .abhi");
  await (await saving).saveAs(file);
  await page.getByLabel("File", { exact: true }).setInputFiles(file);
  await press(page, "Import");
  await expect(page.getByRole("alert")).toContainText("Enter the passphrase");
  await expect(page.getByRole("alert")).not.toContainText("--");

  await press(page, "日本語");
  await press(page, "関係を追加");
  await dialog(page).getByRole("option", { name: "Spaces it is." }).click();
  await dialog(page).getByLabel("関係", { exact: true }).selectOption("置き換える");
  await press(page, "保存");
  await expect(dialog(page).getByRole("alert")).toContainText("対象のパスが異なる");
  await expect(dialog(page).getByRole("alert")).not.toContainText(/[a-z]/);
});

test("Activity says when it is cut", async ({ page, local }) => {
  const busy = `entry = (cache.project_id, "confirmed", cache.id)
waggle.edit(lambda editor: [editor.log(*entry) for _ in range(499)])`;
  const id = await open(page, local, "activity", "busy", busy);
  const note = page.getByText("Only the latest 500 entries");
  await expect(page.locator(".timeline li").first()).toBeVisible();
  await expect(note).toHaveCount(0);
  local.run("correct", id, "--reason", "Ops runs it.");
  await expect(note).toBeVisible();
});

test("a decision record's evidence quotes the record", async ({ page, local }) => {
  const folder = join(local.folder, "adr");
  mkdirSync(folder);
  const decision = "We will send all mail through **RabbitMQ**.";
  const record = `# 1. Queue mail\n\n## Status\n\nAccepted\n\n## Decision\n\n${decision}\n`;
  writeFileSync(join(folder, "0001-queue.md"), record);
  local.run("ingest", "adr/0001-queue.md");
  await page.goto(local.at("memories?project=shop"));
  await row(page, "RabbitMQ").click();
  const evidence = panel(page).getByRole("figure");
  await expect(evidence).toContainText(`Read from adr/0001-queue.md## Decision${decision}`);
  rmSync(folder, { recursive: true });
  await page.reload();
  await expect(evidence.locator("mark")).toContainText("all mail through RabbitMQ.");
});
