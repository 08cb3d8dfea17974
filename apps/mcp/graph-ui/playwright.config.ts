import { defineConfig } from "@playwright/test";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const onPath = (name: string) =>
  (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
const chromium =
  process.env.CHROMIUM ?? ["chromium", "google-chrome"].flatMap(onPath).find(existsSync);

const firefox = process.env.FIREFOX ?? ["firefox-esr", "firefox"].flatMap(onPath).find(existsSync);

// Beyond what Playwright turns off, so that a test run sends nothing anywhere.
const QUIET_FIREFOX = {
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.unified": false,
  "app.normandy.enabled": false,
  "app.shield.optoutstudies.enabled": false,
  "browser.region.network.url": "",
  "browser.region.update.enabled": false,
  "browser.topsites.contile.enabled": false,
  "dom.push.connection.enabled": false,
  "extensions.blocklist.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.trr.mode": 5,
  // Some services have no switch. Without names to resolve, they reach nothing.
  "network.dns.disabled": true,
};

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
    {
      name: "firefox",
      testDir: "e2e",
      testMatch: "*.spec.ts",
      grep: /@firefox/,
      use: {
        // A stock Firefox, driven over WebDriver BiDi.
        browserName: "firefox",
        channel: "moz-firefox",
        launchOptions: { executablePath: firefox, firefoxUserPrefs: QUIET_FIREFOX },
      },
    },
    { name: "screenshots", testDir: "e2e", testMatch: "screenshots.ts" },
    { name: "benchmark", testDir: "e2e", testMatch: "benchmark.ts" },
  ],
});
