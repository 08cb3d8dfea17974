import { readFileSync } from "node:fs";
import {
  expect,
  loadPrivately,
  openPage,
  press,
  propose,
  row,
  SAMPLE,
  sampleFile,
  test,
  tool,
  toolNames,
} from "./fixtures";

const APPLY = "apply_approved_memory_change";
const upload = (name: string) => ({
  ...SAMPLE,
  file_name: name,
  content_base64: readFileSync(sampleFile(name), "base64"),
});

test("an agent proposes, a person edits and approves, and the agent applies once", async ({
  page,
  demo,
}) => {
  await page.goto(demo.link);
  expect((await toolNames(page)).sort()).toEqual([
    APPLY,
    "get_project_brief",
    "load_abhi_for_session",
    "propose_memory_change",
    "recall_memory",
  ]);
  const { proposal_id, target } = await propose(page, "storage", "Storage: Realm.");
  expect((await tool(page, APPLY, { proposal_id })).error.code).toBe("PROPOSAL_NOT_APPROVED");

  await openPage(page, "Proposals");
  await press(page, "Edit");
  await page.getByLabel("Proposed text").fill("Storage: Realm 12.");
  await press(page, "Approve");
  await expect(page.getByText("Approved, not yet applied")).toBeVisible();
  expect((await tool(page, APPLY, { proposal_id, content: "Mine." })).error.code).toBe(
    "INVALID_INPUT",
  );
  expect(await tool(page, APPLY, { proposal_id })).toMatchObject({
    already_applied: false,
    authoritative_memory: { content: "Storage: Realm 12.", supersedes: [target.memory_id] },
  });
  expect((await tool(page, APPLY, { proposal_id })).already_applied).toBe(true);
  await expect(page.getByText("Approved, not yet applied")).toBeHidden();
});

test("the page applies with the same checks, and a rival proposal goes stale", async ({
  page,
  demo,
}) => {
  await page.goto(demo.at("proposals"));
  const rival = await propose(page, "storage", "Storage: Realm.");
  await propose(page, "storage", "Storage: LMDB.");
  await press(page, "Approve");
  await press(page, "Apply approved change");
  await expect(page.getByText("Stale", { exact: true })).toBeVisible();
  expect((await tool(page, APPLY, { proposal_id: rival.proposal_id })).error.code).toBe(
    "PROPOSAL_STALE",
  );
  await press(page, "Reset Demo");
  await press(page, "Discard changes");
  await expect(row(page, "kept in SQLite")).toBeVisible();
  await expect(page.getByText("LMDB")).toHaveCount(0);
});

test("failures come back as data", async ({ page, demo }) => {
  await page.goto(demo.link);
  const failures: [string, object, string][] = [
    ["get_project_brief", {}, "INVALID_INPUT"],
    ["get_project_brief", { project_id: "another" }, "PROJECT_NOT_IN_WORKSPACE"],
    ["recall_memory", { ...SAMPLE, query: " " }, "INVALID_INPUT"],
    ["recall_memory", { ...SAMPLE, query: "storage", limit: 11 }, "INVALID_INPUT"],
    [
      "propose_memory_change",
      { ...SAMPLE, memory_id: "m-0", proposed_content: "x" },
      "MEMORY_NOT_FOUND",
    ],
    [APPLY, { proposal_id: "c-0" }, "PROPOSAL_NOT_FOUND"],
    [APPLY, { proposal_id: ".." }, "PROPOSAL_NOT_FOUND"],
    [
      "load_abhi_for_session",
      { ...upload("plain.abhi"), content_base64: "~/plain.abhi" },
      "INVALID_ABHI",
    ],
    [
      "load_abhi_for_session",
      { ...upload("plain.abhi"), content_base64: "A".repeat(960_000) },
      "ABHI_TOO_LARGE",
    ],
    ["load_abhi_for_session", upload("encrypted.abhi"), "ENCRYPTED_ABHI_UNSUPPORTED"],
  ];
  for (const [name, input, code] of failures)
    expect((await tool(page, name, input)).error.code).toBe(code);
});

test("a private copy stays in its tab, is corrected there, and downloads as a valid file", async ({
  page,
  demo,
  empty,
}) => {
  await page.goto(demo.link);
  await expect(row(page, "kept in SQLite")).toBeVisible();
  const sent: string[] = [];
  page.on(
    "request",
    (request) => /\/api\/(?!revision)/.test(request.url()) && sent.push(request.url()),
  );

  expect(await tool(page, "load_abhi_for_session", upload("japanese.abhi"))).toMatchObject({
    ...SAMPLE,
    status: "loaded_for_browser_session",
    original_project: "ほたる会計",
    node_count: 5,
  });
  await expect(row(page, "kept in SQLite")).toHaveCount(0);
  await propose(page, "データベース", "本番のデータベースは MySQL にする。");
  await page.reload();
  await expect(page.getByText("Private session graph")).toBeVisible();
  await openPage(page, "Proposals");
  await press(page, "Approve");
  await press(page, "Apply approved change");
  await loadPrivately(page, sampleFile("encrypted.abhi"));
  await expect(page.getByRole("alert")).toContainText("encrypted");
  const { memories } = await tool(page, "recall_memory", { ...SAMPLE, query: "PostgreSQL" });
  expect(memories[0].content).toContain("MySQL");

  const saving = page.waitForEvent("download");
  await press(page, "Download this copy");
  empty.run("import", await (await saving).path());
  const imported = JSON.parse(
    empty.run("list", "--all", "--project", "ほたる会計", "--json"),
  ).memories;
  expect(imported[0]).toMatchObject({
    id: memories[0].memory_id,
    origin: "approved",
    supersedes: memories[0].supersedes,
  });
  expect(sent).toEqual([]);

  const otherTab = await page.context().newPage();
  await otherTab.goto(demo.link);
  await expect(row(otherTab, "kept in SQLite")).toBeVisible();
  await press(page, "Reset Demo");
  await expect(row(page, "kept in SQLite")).toBeVisible();
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
});

test("without WebMCP the page works and says how to get it", async ({
  playwright,
  launchOptions,
  demo,
}) => {
  const browser = await playwright.chromium.launch({
    ...launchOptions,
    args: ["--disable-features=WebMCP"],
  });
  const page = await browser.newPage();
  await page.goto(demo.link);
  await expect(row(page, "kept in SQLite")).toBeVisible();
  await page.getByText("No WebMCP here").click();
  await expect(page.getByText("--enable-features=WebMCP")).toBeVisible();
  await browser.close();
});
