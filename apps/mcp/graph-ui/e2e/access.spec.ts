import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { expect, fillWithStandings, propose, row, test } from "./fixtures";

const SETUPS = {
  "light, wide, English": { colorScheme: "light", locale: "en" },
  "dark, narrow, Japanese": {
    colorScheme: "dark",
    locale: "ja",
    viewport: { width: 360, height: 740 },
    hasTouch: true,
  },
} as const;

/** What a finger would miss. A tick box counts with its label. */
const smallTargets = (page: Page) =>
  page.locator("a, button, input, select, summary, [role=option]").evaluateAll((controls) =>
    controls
      .filter((each) => each.checkVisibility({ visibilityProperty: true }))
      .filter((each) => !each.matches(".skip, .unseen"))
      .filter((each) => {
        const isTick = each.matches("[type=checkbox], [type=radio]");
        const { width, height } = (
          (isTick && each.closest("label")) ||
          each
        ).getBoundingClientRect();
        return Math.round(Math.min(width, height)) < 44;
      })
      .map((each) => each.outerHTML.slice(0, 160)),
  );

async function check(page: Page) {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  expect
    .soft(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)))
    .toEqual([]);
  const spills = await page
    .locator("html, .view, .panel-body")
    .evaluateAll((boxes) => boxes.some((box) => box.scrollWidth > box.clientWidth));
  expect.soft(spills, page.url()).toBe(false);
  if (await page.evaluate(() => matchMedia("(pointer: coarse)").matches))
    expect.soft(await smallTargets(page), page.url()).toEqual([]);
}

for (const [name, setup] of Object.entries(SETUPS)) {
  test.describe(name, () => {
    test.use(setup);

    test("every page passes axe and fits the window", async ({ page, demo }) => {
      await page.goto(demo.link);
      await expect(page.locator("html")).toHaveAttribute("lang", setup.locale);
      await propose(page, "storage", "Storage: inspections are kept in Realm on the tablet.");
      await expect(page.locator("h1")).toBeAttached();
      for (const key of "cipagfbm") {
        await page.keyboard.type(`g${key}`);
        await expect(page.locator(".loading, [aria-busy=true]")).toHaveCount(0);
        await check(page);
      }
      await row(page, "kept in SQLite").click();
      await expect(page.locator("mark")).toBeVisible();
      await check(page);
      for (const key of ["e", "l", "Delete", "Control+k"]) {
        await page.keyboard.press(key);
        await expect(page.getByRole("dialog")).toBeVisible();
        await check(page);
        await page.keyboard.press("Escape");
        await expect(page.getByRole("dialog")).toBeHidden();
      }
    });

    test("every standing passes axe and fits the window", async ({ page, local }) => {
      const project = `standing-${setup.locale}`;
      const ids = fillWithStandings(local, project);
      for (const path of ["context?", "memories?status=all&"]) {
        await page.goto(local.at(`${path}project=${project}`));
        await expect(row(page, "8100")).toBeVisible();
        await check(page);
      }
      for (const part of ["challenged", "challenger", "dismissed", "holds again"]) {
        await page.goto(local.at(`context?project=${project}&memory=${ids[part]}`));
        await expect(page.locator(".panel .notice")).toBeVisible();
        await check(page);
      }
    });
  });
}
