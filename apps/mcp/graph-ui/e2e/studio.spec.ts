import { expect, graph, panel, press, row, test } from "./fixtures";

test("Graph Studio travels in time, filters, focuses and edits relations", async ({
  page,
  demo,
}) => {
  await page.goto(demo.at("graph"));
  await expect(graph(page)).toHaveAccessibleName(/27 memories and 17 relations/);
  await press(page, "List of memories");
  const slider = page.getByRole("slider");
  await slider.fill(`${Number(await slider.getAttribute("min")) + 5}`);
  await expect(page.getByText("5 held")).toBeVisible();
  await expect(row(page, "SQLite")).toHaveCount(0);
  await press(page, "Now");
  await press(page, "Replaced");
  await expect(graph(page)).toHaveAccessibleName(/23 memories/);

  await row(page, "pull requests").click();
  await press(page, "Show its neighbourhood");
  await expect(graph(page)).toHaveAccessibleName(/1 memories and 0 relations/);
  await press(page, "Add relation");
  await page.getByRole("combobox", { name: "Other memory" }).fill("location");
  await expect(page.getByRole("dialog").locator("[aria-selected=true]")).toContainText("location");
  await page.keyboard.press("Enter");
  await press(page, "Save");
  await expect(graph(page)).toHaveAccessibleName(/2 memories and 1 relations/);
  await graph(page).click(); // The label lies midway between the two cards.
  await page.getByRole("combobox", { name: "Relation" }).selectOption("depends on");
  await press(page, "Save");
  await expect(panel(page)).toContainText("depends on");
  await press(page, "Edit relation");
  await press(page, "Remove relation");
  await expect(graph(page)).toHaveAccessibleName(/1 memories and 0 relations/);
});
