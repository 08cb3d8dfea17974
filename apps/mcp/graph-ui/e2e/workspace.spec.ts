import {
  expect,
  graph,
  loadPrivately,
  openPage,
  panel,
  press,
  row,
  sampleFile,
  test,
  tool,
} from "./fixtures";

test("a memory shows its reason, evidence and history, at an address that lasts", async ({
  page,
  demo,
}) => {
  await page.goto(demo.link);
  await row(page, "kept in SQLite").click();
  await page.reload();
  await expect(panel(page)).toContainText("A transaction survives a dead battery.");
  await expect(panel(page).locator("mark")).toContainText(
    "moving storage from JSON files to SQLite",
  );
  await expect(panel(page).locator("del")).toContainText("JSON");
  await press(page, "Undo replacement");
  await expect(page.locator(".claim", { hasText: "is a JSON file" })).toBeVisible();
});

test("memories are added, corrected, found and deleted from the keyboard", async ({
  page,
  demo,
}) => {
  await page.goto(demo.at("memories"));
  await expect(row(page, "SQLCipher")).toBeVisible();
  await page.keyboard.press("n");
  await page.getByLabel("What holds").fill("Releases ship on Tuesdays.");
  await page.keyboard.press("Control+Enter");
  await expect(panel(page)).toContainText("Tuesdays");
  await page.keyboard.press("e");
  await page.getByLabel("What holds").fill("Releases ship on Fridays.");
  await page.keyboard.press("Control+Enter");
  await expect(panel(page).locator("ins")).toHaveText("Fridays");
  await page.keyboard.press("Escape");
  await page.keyboard.press("/");
  await page.keyboard.type("tuesdays");
  await expect(page.locator("main .claim")).toHaveText(["Releases ship on Fridays."]);
  for (const key of ["Escape", "j", "Enter"]) await page.keyboard.press(key);
  await expect(panel(page)).toContainText("Fridays");
  await page.keyboard.press("Delete");
  await press(page, "Delete");
  await expect(page.locator("main .claim")).toHaveText(["Releases ship on Tuesdays."]);
  await page.getByRole("searchbox").fill("fridays");
  await expect(page.getByText("No memories match")).toBeVisible();
  await page.keyboard.press("Control+k");
  await page.keyboard.type("activ");
  await expect(page.getByRole("dialog").getByRole("option", { selected: true })).toHaveText(
    "Activity",
  );
  await page.keyboard.press("Enter");
  await expect(page.locator(".timeline li")).toContainText(["You brought back", "You deleted"]);
});

test("a conflict is settled and a flagged memory is checked", async ({ page, demo }) => {
  await page.goto(demo.link);
  await page.getByRole("button", { name: "Keep this one" }).first().click();
  await expect(page.getByText("Conflicts to settle")).toBeHidden();
  await expect(row(page, "for 90 days")).toContainText(
    "Was: Synced inspections stay on the tablet for 30",
  );
  await row(page, "Check this").click();
  await press(page, "It still holds");
  await expect(page.getByText("Check this")).toHaveCount(0);
});

test("the page asks for a key, and then follows what agents write", async ({ page, local }) => {
  await page.goto(new URL("context?project=fresh", local.link).href);
  await page.getByLabel("Key or link").fill("not-the-key");
  await press(page, "Sign in");
  await expect(page.getByRole("alert")).toContainText("not accepted");
  await page.getByLabel("Key or link").fill(local.link);
  await press(page, "Sign in");
  await expect(page.getByText("Nothing is remembered yet")).toBeVisible();
  local.run("remember", "Builds use Ninja.", "--project", "fresh");
  await expect(row(page, "Builds use Ninja.")).toBeVisible();
  local.run("remember", "Docs use Sphinx.", "--project", "site");
  await page.getByLabel("Project").selectOption("site");
  await expect(page.locator("main .claim")).toHaveText(["Docs use Sphinx."]);
  expect((await tool(page, "get_project_brief", { project_id: "site" })).decisions).toHaveLength(1);
});

test("a file is imported and exported", async ({ page, local }) => {
  await page.goto(local.at("files"));
  await expect(page).toHaveURL(/files\?project=shop$/);
  await page.getByLabel("File", { exact: true }).setInputFiles(sampleFile("encrypted.abhi"));
  await press(page, "Import");
  await expect(page.getByRole("alert")).toContainText("passphrase");
  await page.getByLabel("Passphrase, if it is encrypted").fill("correct-horse");
  await press(page, "Import");
  await page.getByRole("button", { name: "Import into" }).last().click();
  await expect(page.getByText("Memories added: 12.")).toBeVisible();
  await page
    .getByRole("link", { name: /^Open / })
    .first()
    .click();
  await openPage(page, "Import and export");
  const saving = page.waitForEvent("download");
  await press(page, "Download .abhi");
  expect(JSON.parse(local.run("validate", await (await saving).path(), "--json")).valid).toBe(true);
});

test("markup in a name, a memory or a label stays text in every view", async ({
  page,
  local,
}, info) => {
  const markup =
    '</script><img src=x onerror="window.hit=1"><svg onload=hit=1>[a](javascript:hit=1){count}$&';
  const { id } = JSON.parse(
    local.run(
      "remember",
      markup,
      "--label",
      markup,
      "--reason",
      markup,
      "--tag",
      markup,
      "--project",
      markup,
      "--json",
    ),
  );
  const file = info.outputPath("markup.abhi");
  local.run("export", "--project", markup, "--output", file);
  await page.goto(local.at(`context?project=${encodeURIComponent(markup)}`));
  for (const privately of [false, true]) {
    if (privately) {
      await loadPrivately(page, file);
      await expect(page.getByText("Private session graph")).toBeVisible();
    }
    await tool(page, "propose_memory_change", {
      project_id: markup,
      memory_id: id,
      proposed_content: `${markup}!`,
    });
    for (const name of ["Context", "Proposals", "Activity", "Browser agent", "Memories"]) {
      await openPage(page, name);
      await expect(page.getByRole("main")).toContainText(markup);
    }
    await page.keyboard.press("Control+k");
    await page.keyboard.type("onerror");
    await expect(page.getByRole("dialog")).toContainText(markup);
    await page.keyboard.press("Escape");
    await row(page, markup).click();
    await press(page, "Show its neighbourhood");
    await expect(graph(page)).toBeVisible();
    await expect(panel(page)).toContainText(markup);
    await expect(page.locator("img[src=x], [onload], a[href^=javascript]")).toHaveCount(0);
    expect(await page.evaluate(() => "hit" in window)).toBe(false);
  }
});
