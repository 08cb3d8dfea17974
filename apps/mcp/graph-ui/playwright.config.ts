import { defineConfig } from "@playwright/test";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const onPath = (name: string) =>
  (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
const chromium =
  process.env.CHROMIUM ?? ["chromium", "google-chrome"].flatMap(onPath).find(existsSync);

export default defineConfig({
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    reducedMotion: "reduce",
    actionTimeout: 20_000,
    launchOptions: { executablePath: chromium, args: ["--enable-features=WebMCP"] },
  },
  projects: [
    { name: "tests", testDir: "e2e", testMatch: "*.spec.ts" },
    { name: "screenshots", testDir: "e2e", testMatch: "screenshots.ts" },
    { name: "benchmark", testDir: "e2e", testMatch: "benchmark.ts" },
  ],
});
