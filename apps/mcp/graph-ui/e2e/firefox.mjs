// The main flows in a stock Firefox: npm run test:firefox.
// Playwright's own WebDriver BiDi sends commands that the ESR lacks, so Puppeteer drives it.
/* global process, document, localStorage */
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import puppeteer from "puppeteer-core";
import { CARD } from "../src/features/graph/geometry";
import { record } from "./canvas";
import { expect, sampleFile, test as base } from "./fixtures";
import { findProgram } from "./programs";

// Beyond what Puppeteer turns off, so that a test run sends nothing anywhere.
const QUIET = {
  "app.normandy.enabled": false,
  "browser.region.network.url": "",
  "dom.push.connection.enabled": false,
  "network.captive-portal-service.enabled": false,
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.unified": false,
  // Some services have no switch. With no name resolved, they reach nothing.
  "network.dns.disabled": true,
  "network.trr.mode": 5,
};

const test = base.extend({
  firefox: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from the pattern.
    async ({}, use) => {
      const home = mkdtempSync(join(tmpdir(), "waggle-firefox-"));
      const downloads = mkdtempSync(join(home, "downloads-"));
      const browser = await puppeteer.launch({
        browser: "firefox",
        executablePath: process.env.FIREFOX ?? findProgram("firefox-esr", "firefox"),
        env: { HOME: home, PATH: process.env.PATH, TZ: process.env.TZ },
        defaultViewport: { width: 1440, height: 900 },
        // The test's own limit applies.
        timeout: 0,
        extraPrefsFirefox: {
          ...QUIET,
          "browser.download.folderList": 2,
          "browser.download.dir": downloads,
        },
      });
      await use({ browser, downloads });
      await browser.close();
      rmSync(home, { recursive: true });
    },
    { scope: "worker" },
  ],
  tab: async ({ firefox, demo }, use) => {
    const tab = await firefox.browser.newPage();
    const faults = [];
    tab.on("pageerror", (error) => faults.push(error.message));
    await tab.evaluateOnNewDocument(record, CARD.width);
    await tab.goto(demo.link);
    await shows(tab, "main", "kept in SQLite");
    await use(tab);
    await tab.evaluate(() => localStorage.clear());
    await tab.close();
    expect(faults).toEqual([]);
  },
});

const shows = (tab, part, words) =>
  expect
    .poll(() => tab.$$eval(part, (all) => all.map((each) => each.textContent).join()))
    .toContain(words);

/** Clicks the last button or link that has these words or this label. */
async function press(tab, words) {
  const found = await tab.waitForFunction(
    (words) =>
      [...document.querySelectorAll("button:enabled, a")].findLast(
        (each) =>
          each.checkVisibility({ visibilityProperty: true }) &&
          (each.ariaLabel === words || each.textContent.trim().startsWith(words)),
      ),
    {},
    words,
  );
  await found.click();
}

async function withControl(tab, key) {
  await tab.keyboard.down("Control");
  await tab.keyboard.press(key);
  await tab.keyboard.up("Control");
}

test("the tour leads to a proposal that is applied, with no browser agent", async ({ tab }) => {
  await press(tab, "Take the tour");
  await shows(tab, ".panel del", "JSON");
  await press(tab, "Next");
  await shows(tab, ".panel mark", "moving storage");
  await press(tab, "Next");
  await press(tab, "Approve");
  await press(tab, "Apply approved change");
  await press(tab, "Next");
  await shows(tab, ".tour", "You need no agent");
  await shows(tab, "main", "PDF/A-3");
});

test("a memory is added, corrected and found from the keyboard", async ({ tab }) => {
  await tab.keyboard.type("gm");
  await shows(tab, "h1", "Memories");
  for (const [key, day] of [
    ["n", "Tuesdays"],
    ["e", "Fridays"],
  ]) {
    await tab.keyboard.press(key);
    await tab.waitForSelector("dialog[open] textarea");
    await withControl(tab, "a");
    await tab.keyboard.type(`Ship on ${day}.`);
    await withControl(tab, "Enter");
    await shows(tab, ".panel .statement", day);
  }
  await tab.reload();
  await shows(tab, ".panel del", "Tuesdays");
  await tab.keyboard.type("/tuesdays");
  await expect
    .poll(() => tab.$$eval("main .claim", (all) => all.map((each) => each.textContent)))
    .toEqual(["Ship on Fridays."]);
});

test("Graph Studio is dragged, focused and set to a typed date", async ({ tab }) => {
  await press(tab, "Graph Studio");
  const rightmost = async () => {
    await tab.waitForFunction(() => document.querySelector("canvas")?.picture?.cards.length);
    return tab.$eval("canvas", (canvas) => {
      const { left, top } = canvas.getBoundingClientRect();
      const { x, y, text } = canvas.picture.cards.reduce((one, other) =>
        other.x > one.x ? other : one,
      );
      return { x: Math.round(x + left), y: Math.round(y + top), text };
    });
  };
  const { x, y, text } = await rightmost();
  await tab.mouse.move(x, y);
  await tab.mouse.down();
  await tab.mouse.move(x + 30, y + 20, { steps: 2 });
  await tab.mouse.up();
  await expect.poll(rightmost).toEqual({ x: x + 30, y: y + 20, text });

  await tab.mouse.click(x + 10, y + 20);
  await press(tab, "Show its neighbourhood");
  await shows(tab, ".studio .banner", text);
  await tab.click("[type=date]", { offset: { x: 16, y: 16 } });
  await tab.keyboard.type("06152020");
  await shows(tab, ".panel", "did not exist yet on Jun 15, 2020");
  await press(tab, "Back to now");
  await shows(tab, ".panel .statement", text);
});

test("a private copy opens, outlasts a reload and downloads as a valid file", async ({
  tab,
  firefox,
  demo,
}) => {
  await (await tab.$(".sidebar [type=file]")).uploadFile(sampleFile("japanese.abhi"));
  await shows(tab, "main", "Private session graph");
  await tab.reload();
  await shows(tab, "main", "PostgreSQL");
  await press(tab, "Download this copy");
  const saved = () => readdirSync(firefox.downloads).map((name) => join(firefox.downloads, name));
  await expect(() =>
    expect(JSON.parse(demo.run("validate", saved()[0], "--json")).valid).toBe(true),
  ).toPass();
});
