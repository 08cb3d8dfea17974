import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { python } from "../scripts/python.mjs";
import { expect, press, test } from "./fixtures";

test("`ui` on a laptop shows the team's memory, and the browser never has the saved key", async ({
  page,
  team,
}) => {
  team.run("create-tenant", "--tenant-id", "laptops");
  const keyFor = (name: string): string =>
    JSON.parse(team.run("create-api-key", "--tenant-id", "laptops", "--name", name, "--json")).key;
  const [saved, own] = [keyFor("Saved"), keyFor("Typed")];
  const env = { HOME: team.folder, WAGGLE_PROJECT: "shop", WAGGLE_URL: team.link };
  const ui = spawn(python, ["-m", "waggle", "ui", "--no-open", "--port", "0"], {
    cwd: team.folder,
    env: { ...env, USERPROFILE: env.HOME, WAGGLE_API_KEY: saved },
  });
  try {
    const [link] = await once(createInterface(ui.stdout), "line");
    const sent: string[] = [link];
    page.on("request", (request) => sent.push(request.url(), JSON.stringify(request.headers())));
    await page.goto(link);
    await press(page, "Add memory");
    await page.getByLabel("What holds").fill("Builds use Ninja.");
    await press(page, "Save");
    await expect(page.getByText("Builds use Ninja.").first()).toBeVisible();
    const onServer = await fetch(`${team.link}/api/graph?project=shop`, {
      headers: { "X-API-Key": own },
    });
    expect(await onServer.text()).toContain("Builds use Ninja.");

    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.locator("input[name=key]").fill(own);
    await press(page, "Sign in");
    await expect(page.getByRole("button", { name: "Sign out" })).toContainText("Typed");
    expect(sent.join()).not.toContain(saved);
  } finally {
    ui.kill();
  }
});
