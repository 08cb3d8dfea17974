// docs/taking-back.md, as the page does it.
import type { Page } from "@playwright/test";
import { expect, openPage, panel, press, row, type Server, test, tool } from "./fixtures";

const claims = (page: Page) => page.locator("main .claim");
const dialog = (page: Page) => page.getByRole("dialog");
const reason = (page: Page) => dialog(page).getByRole("textbox", { name: /^Why/ });

/** Opens a new project's one decision. `more` is Python that has it as `cache`. */
async function openCache(page: Page, local: Server, project: string, more = "") {
  const id = local.python<string>(
    project,
    `cache = waggle.remember("The cache is Redis.", reason="It has sorted sets.").memory
${more}
print(json.dumps(cache.id))`,
  );
  await page.goto(local.at(`memories?project=${project}&memory=${id}`));
  await expect(panel(page).locator(".statement")).toBeVisible();
  return id;
}

test("new words get the old reason only on request", async ({ page, local }) => {
  await openCache(page, local, "reasons");
  await press(page, "Correct");
  await page.getByLabel("What holds").fill("the cache is redis");
  await expect(reason(page)).toHaveValue("It has sorted sets.");
  await page.getByLabel("What holds").fill("The cache is Memcached.");
  await expect(reason(page)).toHaveValue("");
  await press(page, "Save");
  await expect(row(page, "Memcached")).toBeVisible();
  await expect(page.getByRole("main")).not.toContainText("sorted sets");

  await press(page, "Undo");
  await expect(panel(page).locator(".statement")).toHaveText("The cache is Redis.");
  await press(page, "Correct");
  await page.getByLabel("What holds").fill("The cache is Valkey.");
  await press(page, "It is still the reason");
  await press(page, "Save");
  await expect(row(page, "Valkey")).toContainText("It has sorted sets.");
});

test("a form that is out of date is refused, and keeps what was typed", async ({ page, local }) => {
  const id = await openCache(page, local, "stale");
  await press(page, "Correct");
  await reason(page).fill("It is fast.");
  local.run("correct", id, "--reason", "Ops runs it.");
  await press(page, "Save");
  await expect(dialog(page).getByRole("alert")).toContainText("Someone changed it meanwhile");
  await expect(dialog(page)).toContainText("Ops runs it.");
  await expect(row(page, "Redis")).toContainText("Ops runs it.");
  await press(page, "Carry my edits over to that");

  local.run("correct", id, "The cache is Valkey.");
  await press(page, "Save");
  await expect(dialog(page)).toContainText("it became:The cache is Valkey.");
  await press(page, "Carry my edits over to that");
  await press(page, "Save");
  await expect(claims(page)).toHaveText(["The cache is Valkey."]);
  await expect(row(page, "Valkey")).toContainText("It is fast.");
});

test("each undo goes one change further back", async ({ page, local }) => {
  const changes = `waggle.update(cache.id, reason="Ops runs it.", node_type="fact")
waggle.pin([cache.id])`;
  await openCache(page, local, "steps", changes);
  await expect(panel(page)).toContainText("Reason before: It has sorted sets.");
  await expect(panel(page)).toContainText("Type before: Decision");
  await press(page, "Dismiss");
  await expect(claims(page)).toHaveCount(0);
  await press(page, "Undo");
  await expect(row(page, "Redis")).toContainText("Pinned");
  await press(page, "Undo this change");
  await expect(row(page, "Redis")).not.toContainText("Pinned");
  await press(page, "Undo this change");
  await expect(row(page, "Redis")).toContainText("It has sorted sets.");
  await expect(panel(page).getByRole("button", { name: "Undo this change" })).toHaveCount(0);
  await openPage(page, "Activity");
  await expect(page.locator(".timeline li").first()).toContainText("You took back a change");
});

test("undoing a replacement dismisses it, unless both are to hold", async ({ page, local }) => {
  const replaced = `waggle.update(cache.id, content="The cache is Valkey.")`;
  await openCache(page, local, "one", replaced);
  await press(page, "Undo replacement");
  await expect(claims(page)).toHaveText(["The cache is Redis."]);
  await openCache(page, local, "both", replaced);
  await press(page, "Let both hold");
  await expect(claims(page)).toHaveText(["The cache is Valkey.", "The cache is Redis."]);
});

test("a settled conflict and a proposal's verdicts are undone", async ({ page, local }) => {
  const rival = `waggle.link(waggle.remember("The cache is Valkey.").memory.id, "contradicts", cache.id)`;
  const memory_id = await openCache(page, local, "settled", rival);
  await openPage(page, "Context");
  await press(page, "Keep this one");
  await expect(page.getByText("Conflicts to settle")).toBeHidden();
  await press(page, "Undo");
  await expect(page.getByText("Conflicts to settle")).toBeVisible();

  const proposal = { project_id: "settled", memory_id, proposed_content: "No cache." };
  await tool(page, "propose_memory_change", proposal);
  await openPage(page, "Proposals");
  for (const [button, status] of [
    ["Reject", "Rejected"],
    ["Withdraw rejection", "Waiting for review"],
    ["Approve", "Approved, not yet applied"],
    ["Apply approved change", "Applied"],
    ["Undo", "Approved, not yet applied"],
  ] as const) {
    await page.getByRole("article").getByRole("button", { name: button }).click();
    await expect(page.locator("article header .badge")).toHaveText(status);
  }
  await openPage(page, "Memories");
  await expect(claims(page)).toHaveText(["The cache is Valkey.", "The cache is Redis."]);
});

test("erasing first says what goes, what holds again and what stays", async ({ page, local }) => {
  const story = `cache = waggle.update(cache.id, content="The cache is Dragonfly.")
waggle.remember("Sessions expire hourly.", depends_on=[cache.id])
waggle.remember("Dragonfly needs a newer kernel for the cache.")
waggle.propose(cache.id, "The cache is gone.")`;
  await openCache(page, local, "erased", story);
  await press(page, "Delete");
  for (const text of [
    "Relations that are erased: 2",
    "The cache is Dragonfly. replaces The cache is Redis.",
    "Sessions expire hourly. depends on The cache is Dragonfly.",
    "Proposals that are erased: 1The cache is gone.",
    "holds again, flagged for a look:The cache is Redis.",
    "depend on it, and stay:Sessions expire hourly.",
    "Dragonfly needs a newer kernel for the cache.Open that memory",
  ])
    await expect(dialog(page)).toContainText(text);
  await page.getByLabel("Erase its other versions too").check();
  await expect(dialog(page)).toContainText("Erased with it:The cache is Redis.");
  await expect(dialog(page)).not.toContainText("holds again");
  expect(local.run("list", "--all", "--project", "erased")).toContain("The cache is Dragonfly.");
  await press(page, "Delete");
  await page.getByLabel("Status").selectOption("With history");
  await expect(claims(page)).toHaveText([/newer kernel/, /expire hourly/]);
});
