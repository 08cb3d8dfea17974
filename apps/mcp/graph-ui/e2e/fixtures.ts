// Real servers with a scratch home, and the real WebMCP of the browser.
import { test as base, expect, type Page } from "@playwright/test";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { python } from "../scripts/python.mjs";

export { expect };
export const SAMPLE = { project_id: "waggle-webmcp" };

export const sampleFile = (name: string) =>
  fileURLToPath(new URL(`../../../../tests/exchange/samples/${name}`, import.meta.url));

interface Server {
  link: string;
  /** The printed link, leading to another page. */
  at(path: string): string;
  /** Runs `waggle-mcp` on the server's store, as an agent beside the browser would. */
  run(...words: string[]): string;
}

async function serve(flags: string[], use: (server: Server) => Promise<void>) {
  const home = mkdtempSync(join(tmpdir(), "waggle-browser-"));
  const options = {
    cwd: home,
    env: { HOME: home, USERPROFILE: home, WAGGLE_MODEL: "deterministic", WAGGLE_PROJECT: "shop" },
  };
  const server = spawn(python, ["-m", "waggle", "ui", "--no-open", "--port", "0", ...flags], {
    ...options,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [link] = await once(createInterface(server.stdout), "line");
  await use({
    link,
    at: (path) => new URL(path + new URL(link).hash, link).href,
    run: (...words) =>
      execFileSync(python, ["-m", "waggle", ...words], { ...options, encoding: "utf8" }),
  });
  server.kill();
  await once(server, "exit");
  rmSync(home, { recursive: true });
}

export const test = base.extend<object, { demo: Server; local: Server }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from the pattern.
  demo: [({}, use) => serve(["--demo"], use), { scope: "worker" }],
  // eslint-disable-next-line no-empty-pattern
  local: [({}, use) => serve([], use), { scope: "worker" }],
  page: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => request.url().includes("//127.0.0.1:") || faults.push(request.url()),
    );
    await use(page);
    expect(faults).toEqual([]);
  },
});

interface Tools {
  getTools(): Promise<{ name: string }[]>;
  executeTool(tool: unknown, input: object): Promise<string>;
}

export const toolNames = (page: Page) =>
  page.evaluate(async () =>
    (await (document.modelContext as unknown as Tools).getTools()).map(({ name }) => name),
  );

export async function tool(page: Page, name: string, input: object) {
  const text = await page.evaluate(
    async ({ name, input }) => {
      const context = document.modelContext as unknown as Tools;
      return context.executeTool(
        (await context.getTools()).find((each) => each.name === name),
        input,
      );
    },
    { name, input },
  );
  return JSON.parse(text);
}

export async function propose(page: Page, query: string, proposed_content: string, reason = "") {
  const [{ memory_id }] = (await tool(page, "recall_memory", { ...SAMPLE, query })).memories;
  return tool(page, "propose_memory_change", { ...SAMPLE, memory_id, proposed_content, reason });
}

export const press = (page: Page, name: string) =>
  page.getByRole("button", { name, exact: true }).last().click();

export const openPage = (page: Page, name: string) =>
  page.getByRole("navigation").getByRole("link", { name }).click();

export const row = (page: Page, text: string) =>
  page.getByRole("main").locator("[data-row]", { hasText: text });

export const panel = (page: Page) => page.getByRole("complementary", { name: "Memory" });

export const graph = (page: Page) => page.locator("canvas[aria-busy=false]");

export async function loadPrivately(page: Page, file: string) {
  const choosing = page.waitForEvent("filechooser");
  await press(page, "Load private .abhi");
  await (await choosing).setFiles(file);
}
