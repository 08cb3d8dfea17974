// Draws the pictures in docs/images: npm run screenshots.
import { expect, graph, openPage, press, propose, row, test } from "./fixtures";

test("screenshots", async ({ page, demo }) => {
  const save = async (name: string) => {
    await page.mouse.move(120, 500);
    await page.screenshot({ path: `../../../docs/images/${name}.png` });
  };
  await page.goto(demo.link);
  await expect(row(page, "kept in SQLite")).toBeVisible();
  await save("workspace");

  await openPage(page, "Inbox");
  await expect(page.locator("mark").nth(1)).toBeVisible();
  await save("inbox");

  await openPage(page, "Memories");
  await row(page, "kept in SQLite").click();
  await expect(page.locator("mark")).toBeVisible();
  await save("memory");

  await propose(
    page,
    "storage",
    "Storage: inspections are kept in SQLite, and photos as files beside it.",
    "Photos made the database grow past 2 GB during the pilot.",
  );
  await press(page, "Review");
  await save("proposals");

  await page.emulateMedia({ colorScheme: "dark" });
  await openPage(page, "Graph Studio");
  await expect(graph(page)).toBeVisible();
  await save("graph-studio");
});
