import type { Page } from "@playwright/test";
import { card, inView, picture, watchCanvas } from "./canvas";
import { expect, graph, panel, row, test } from "./fixtures";

test.use({ viewport: { width: 400, height: 800 }, hasTouch: true, isMobile: true });
test.beforeEach(({ page }) => watchCanvas(page));

type Spot = [x: number, y: number];

/** Moves each finger in a straight line. Playwright itself can only tap. */
async function swipe(page: Page, ...fingers: [from: Spot, to: Spot][]) {
  const device = await page.context().newCDPSession(page);
  for (let step = 0; step <= 5; step++) {
    const between = (from: number, to: number) => from + ((to - from) * step) / 5;
    await device.send("Input.dispatchTouchEvent", {
      type: step ? "touchMove" : "touchStart",
      touchPoints: fingers.map(([from, to], id) => ({
        id,
        x: between(from[0], to[0]),
        y: between(from[1], to[1]),
      })),
    });
  }
  await device.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

test("a finger pans the graph, two zoom it, and a tap opens a label or a card", async ({
  page,
  demo,
}) => {
  await page.goto(demo.at("graph"));
  const before = await picture(page);
  const [first] = await inView(page, before.cards);
  await swipe(page, [
    [first!.x, first!.y],
    [first!.x + 30, first!.y + 100],
  ]);
  expect(await card(page, first!.text)).toEqual({ ...first, x: first!.x + 30, y: first!.y + 100 });
  await expect(panel(page)).toHaveCount(0);

  await swipe(
    page,
    [
      [150, 350],
      [125, 350],
    ],
    [
      [250, 350],
      [275, 350],
    ],
  );
  const { scale, pills } = await picture(page);
  expect(scale).toBeCloseTo(1.5 * before.scale);
  expect(await page.evaluate(() => visualViewport!.scale)).toBe(1);

  const label = (await inView(page, pills)).find(({ text }) => /^(?!challenges)[a-z]/.test(text))!;
  await page.touchscreen.tap(label.x + label.width / 2 + 3, label.y);
  await expect(page.getByRole("dialog")).toContainText("Edit relation");
  await page.getByRole("button", { name: "Cancel" }).tap();

  const centres = (await picture(page)).cards.map((each) => ({ ...each, width: 0, height: 0 }));
  const lowest = (await inView(page, centres))
    .filter(({ y }) => y < 600)
    .sort((a, b) => b.y - a.y)[0]!;
  await page.touchscreen.tap(lowest.x, lowest.y);
  await expect(panel(page)).toContainText(lowest.text);
  expect(await inView(page, [await card(page, lowest.text)])).toHaveLength(1);
});

test("the panel leaves the neighbourhood in view", async ({ page, demo }) => {
  await page.goto(demo.at("memories"));
  await row(page, "kept in SQLite").tap();
  await page.getByRole("button", { name: "Show its neighbourhood" }).tap();
  const { cards, scale } = await picture(page);
  expect(await inView(page, cards)).toHaveLength(5);
  expect(scale).toBeGreaterThan(0.6);
  const canvas = (await graph(page).boundingBox())!;
  expect(canvas.y + canvas.height).toBeLessThanOrEqual((await panel(page).boundingBox())!.y);
});

for (const width of [400, 900, 1100]) {
  test(`at ${width} px Tab reaches nothing behind the panel`, async ({ page, demo }) => {
    await page.setViewportSize({ width, height: 800 });
    await page.goto(demo.at("memories"));
    await row(page, "kept in SQLite").click();
    await expect(panel(page).locator("mark")).toBeVisible();
    for (let step = 0; step < 2; step++) {
      await page.keyboard.press("Shift+Tab");
      const isCovered = await page.evaluate(() => {
        const { left, top, width, height } = document.activeElement!.getBoundingClientRect();
        const there = document.elementFromPoint(left + width - 4, top + height / 2);
        return !document.activeElement!.closest(".panel") && Boolean(there?.closest(".panel"));
      });
      expect(isCovered).toBe(false);
    }
    await panel(page).getByRole("button", { name: "Close" }).click();
    await expect(row(page, "kept in SQLite")).toBeFocused();
  });
}
