import type { Page } from "@playwright/test";
import { expect, openPage, panel, press, row, SAMPLE, test, tool } from "./fixtures";

const tour = (page: Page) => page.getByRole("region", { name: "Tour" });

/** The server forgets a copy when it expires, just as when another is begun in its place. */
async function expire(page: Page) {
  const sent = await page.waitForRequest(/api\/revision/);
  const authorization = (await sent.headerValue("authorization"))!;
  await page.evaluate(
    (authorization) =>
      fetch("visits", { method: "POST", headers: { authorization } }).then(() => {}),
    authorization,
  );
}

for (const width of [1440, 400]) {
  test(`at ${width} px the sample says what Waggle is, and gives a tour`, async ({
    page,
    demo,
  }) => {
    await page.setViewportSize({ width, height: 800 });
    await page.goto(demo.link);
    await expect(page.getByText("Waggle remembers a project’s decisions")).toBeInViewport({
      ratio: 1,
    });
    await press(page, "Take the tour");
    await expect(tour(page)).toContainText("A change of mind");
    await expect(panel(page).locator("del").first()).toBeInViewport();
    await expect(tour(page).getByRole("button", { name: "Next" })).toBeFocused();
    await page.keyboard.press("Enter");
    await expect(tour(page)).toContainText("The evidence");
    await expect(panel(page).locator("mark")).toBeInViewport();
    await press(page, "Next");
    await expect(page.getByText("with the photos attached").first()).toBeInViewport();
    await press(page, "Approve");
    await press(page, "Apply approved change");
    await press(page, "Next");
    await expect(tour(page)).toContainText("Ask yours");
    await expect(row(page, "PDF/A-3")).toBeVisible();
    await press(page, "Finish");
    await expect(tour(page)).toHaveCount(0);
  });
}

test("only the sample introduces itself", async ({ page, local }) => {
  await page.goto(local.at("context?project=own"));
  await expect(page.getByText("Nothing is remembered yet")).toBeVisible();
  await expect(page.getByRole("button", { name: "Take the tour" })).toHaveCount(0);
});

test("an expired sample says so, to the visitor and to their agent", async ({ page, demo }) => {
  await page.goto(demo.link);
  await openPage(page, "Proposals");
  await press(page, "Reject");
  await expect(page.getByText("No proposal waits for review")).toBeVisible();
  await expire(page);
  await expect(page.getByRole("alert")).toContainText("sample has expired");
  expect((await tool(page, "get_project_brief", SAMPLE)).error.code).toBe("DEMO_EXPIRED");
  await press(page, "Start with a fresh copy");
  await openPage(page, "Proposals");
  await expect(page.getByRole("button", { name: "Approve" })).toBeVisible();

  await expire(page);
  await page.reload();
  await expect(page.getByText("Your earlier copy of the sample had expired")).toBeVisible();
  await expect(page.getByRole("button", { name: "Approve" })).toBeVisible();
});
