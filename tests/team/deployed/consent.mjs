// A person in a real browser: node consent.mjs CHROMIUM FOLDER LOCALE WIDTH ADDRESS, with TEAM_KEY.
// It prints what each page says, and fails where one is not accessible or does not fit.
import AxeBuilder from "@axe-core/playwright";
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const [executablePath, folder, locale, width, address] = process.argv.slice(2);
const isPhone = Number(width) < 600;
const browser = await chromium.launch({ executablePath });
const context = await browser.newContext({
  locale,
  viewport: { width: Number(width), height: 800 },
  colorScheme: isPhone ? "dark" : "light",
  // Chromium does not know Caddy's own authority.
  ignoreHTTPSErrors: true,
});
const page = await context.newPage();
const faults = [];
page.on("console", (each) => /Content Security Policy/.test(each.text()) && faults.push(each.text()));

async function look(name) {
  assert.deepEqual(faults, []);
  console.log(await page.locator("main").innerText());
  assert.deepEqual((await new AxeBuilder({ page }).analyze()).violations, []);
  assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await page.screenshot({ path: `${folder}/${name}-${locale}.png`, fullPage: true, caret: "initial" });
}

async function giveKey(key) {
  await page.getByLabel(/API/).fill(key);
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
}

await page.goto(address);
if (address.endsWith("/connections")) {
  await giveKey(process.env.TEAM_KEY);
  await look("connections");
  await page.getByRole("button").click();
  await page.getByRole("status").waitFor();
  await look("disconnected");
} else {
  await look("consent");
  await giveKey("mistyped");
  await page.getByRole("alert").waitFor();
  await look("mistyped");
  await giveKey(process.env.TEAM_KEY);
}
await browser.close();
