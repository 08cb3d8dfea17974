import { defineConfig } from "@playwright/test";
import { findProgram } from "./e2e/programs";

const chromium = process.env.CHROMIUM ?? findProgram("chromium", "google-chrome");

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
    { name: "firefox", testDir: "e2e", testMatch: "firefox.mjs" },
    { name: "screenshots", testDir: "e2e", testMatch: "screenshots.ts" },
    { name: "benchmark", testDir: "e2e", testMatch: "benchmark.ts" },
  ],
});
