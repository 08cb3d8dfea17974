import type { Page } from "@playwright/test";
import { expect, openPage, panel, press, row, test } from "./fixtures";

async function signIn(page: Page, key: string) {
  await page.getByLabel("API key").fill(key);
  await press(page, "Sign in");
}

test("a team's workspace follows the key: its scopes, its tenant and its end", async ({
  page,
  team,
}) => {
  const keyFor = (tenant: string, name: string, scopes: string) => {
    team.run("create-tenant", "--tenant-id", tenant);
    const flags = ["--tenant-id", tenant, "--name", name, "--scopes", scopes, "--json"];
    return JSON.parse(team.run("create-api-key", ...flags));
  };
  const writer = keyFor("acme", "Ada", "graph:read,graph:write,graph:review");
  const reader = keyFor("rival", "Grace", "graph:read");
  const auditor = keyFor("acme", "Edsger", "admin:read");

  await page.goto(`${team.link}/#token=${writer.key}`);
  await signIn(page, auditor.key);
  await expect(page.getByRole("alert")).toContainText("graph:read");
  await page.reload();
  await signIn(page, ` ${writer.key} `);
  await expect(page.getByText(`waggle-mcp setup --url ${team.link}`)).toBeVisible();
  await press(page, "Add memory");
  await page.getByLabel("What holds").fill("Builds use Ninja.");
  await press(page, "Save");
  await expect(row(page, "Builds use Ninja.")).toBeVisible();
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(writer.key);

  team.run("revoke-api-key", "--api-key-id", writer.api_key_id);
  await expect(page.getByText("This session has ended")).toBeVisible({ timeout: 60_000 });
  await expect(page.getByText("Ninja")).toHaveCount(0);
  await signIn(page, writer.key);
  await expect(page.getByRole("alert")).toContainText("revoked");

  await signIn(page, keyFor("acme", "Barbara", "graph:read,graph:write").key);
  await expect(page.getByRole("note")).toContainText("lacks graph:review");
  await row(page, "Builds use Ninja.").click();
  await expect(panel(page).getByRole("button", { name: "Correct", exact: true })).toBeVisible();
  await expect(panel(page).getByRole("button", { name: "Delete" })).toHaveCount(0);
  await press(page, "Propose a correction");
  await page.getByLabel("What holds").fill("Builds use Make.");
  await press(page, "Propose");
  await expect(page.getByRole("article")).toContainText("Builds use Make.");
  await expect(page.getByRole("button", { name: /Approve|Reject/ })).toHaveCount(0);
  await openPage(page, "Context");
  await press(page, "Sign out Barbara");

  await signIn(page, keyFor("acme", "Alan", "graph:read").key);
  await expect(page.getByRole("note")).toContainText("Read-only");
  await expect(page.getByText(/for you/).or(page.locator(".urgent"))).toHaveCount(0);
  await row(page, "Builds use Ninja.").click();
  await expect(panel(page)).toContainText("Stated directly");
  await expect(panel(page).getByRole("button", { name: /Keep|Pin|Dismiss/ })).toHaveCount(0);
  await press(page, "Close");
  await press(page, "Sign out Alan");

  await signIn(page, reader.key);
  await expect(page.getByText("Nothing is remembered yet")).toBeVisible();
  await expect(page.getByRole("note")).toContainText("Read-only");
  await expect(page.getByText(/Ninja|Add memory/)).toHaveCount(0);
  await press(page, "Sign out Grace");
  await expect(page.getByLabel("API key")).toBeVisible();
});
