// Real servers with a scratch home, and the real WebMCP of the browser.
import { test as base, expect, type Page } from "@playwright/test";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { python } from "../scripts/python.mjs";

export { expect };
export const SAMPLE = { project_id: "waggle-webmcp" };

export const sampleFile = (name: string) =>
  fileURLToPath(new URL(`../../../../tests/exchange/samples/${name}`, import.meta.url));

export interface Server {
  link: string;
  /** Where the server runs. */
  folder: string;
  /** The printed link, leading to another page. */
  at(path: string): string;
  /** Runs `waggle-mcp` on the server's store, as an agent beside the browser would. */
  run(...words: string[]): string;
  /** Runs Python that has the server's store as `waggle`, and reads the JSON that it prints. */
  python<Printed>(project: string, code: string, input?: unknown): Printed;
}

const WITH_STORE = "import json, sys, waggle\nwaggle = waggle.Waggle()\n";

async function serve(command: string[], use: (server: Server) => Promise<void>) {
  const home = mkdtempSync(join(tmpdir(), "waggle-browser-"));
  const env = {
    HOME: home,
    USERPROFILE: home,
    PYTHONPATH: fileURLToPath(new URL("../../../..", import.meta.url)),
    PATH: process.env.PATH,
    PYTHONUTF8: "1",
    WAGGLE_MODEL: "deterministic",
    WAGGLE_PROJECT: "shop",
  };
  const folder = join(home, "shop");
  mkdirSync(folder);
  const options = { cwd: folder, env, encoding: "utf8", maxBuffer: Infinity } as const;
  const server = spawn(python, ["-m", "waggle", ...command, "--port", "0"], { cwd: folder, env });
  // The workspace prints its link, and a team's server logs its address.
  const isTeam = command[0] === "serve";
  if (!isTeam) server.stderr.pipe(process.stderr);
  const [line] = await once(createInterface(isTeam ? server.stderr : server.stdout), "line");
  const link: string = isTeam ? JSON.parse(line).url : line;
  await use({
    link,
    folder,
    at: (path) => new URL(path + new URL(link).hash, link).href,
    run: (...words) => execFileSync(python, ["-m", "waggle", ...words], options),
    python: (WAGGLE_PROJECT, code, input = null) =>
      JSON.parse(
        execFileSync(python, ["-c", WITH_STORE + code], {
          ...options,
          env: { ...env, WAGGLE_PROJECT },
          input: JSON.stringify(input),
        }) || "null",
      ),
  });
  server.kill();
  await once(server, "exit");
  rmSync(home, { recursive: true });
}

const serving = (
  ...command: string[]
): [
  (needs: object, use: (server: Server) => Promise<void>) => Promise<void>,
  { scope: "worker" },
] => [
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from the pattern.
  ({}, use) => serve(command, use),
  { scope: "worker" },
];

export const test = base.extend<
  { empty: Server },
  Record<"demo" | "local" | "scoped" | "tended" | "briefed" | "team", Server>
>({
  demo: serving("ui", "--no-open", "--demo"),
  local: serving("ui", "--no-open"),
  // Personal memory shows in every project, so its tests have a store of their own.
  scoped: serving("ui", "--no-open"),
  // Each of these has a repository of its own.
  tended: serving("ui", "--no-open"),
  briefed: serving("ui", "--no-open"),
  team: serving("serve", "--transport", "http"),
  // For one test alone: where an import goes depends on what the store already has.
  // eslint-disable-next-line no-empty-pattern -- as above.
  empty: ({}, use) => serve(["ui", "--no-open"], use),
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

/** Gives a project a memory of every standing. Returns their ids by their part in the story. */
export const fillWithStandings = (server: Server, project: string) =>
  server.python<Record<string, string>>(
    project,
    "from tests.web.standings import fill\nprint(json.dumps(fill(waggle)))",
  );

interface Tools {
  getTools(): Promise<{ name: string }[]>;
  executeTool(tool: unknown, input: object): Promise<string>;
}

export async function toolNames(page: Page) {
  const names = () =>
    page.evaluate(async () =>
      (await (document.modelContext as unknown as Tools).getTools()).map(({ name }) => name),
    );
  // Registering may outlast the page's load event.
  await expect.poll(names).toHaveLength(5);
  return names();
}

export async function tool(page: Page, name: string, input: object) {
  await toolNames(page);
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
