import type { Locator, Page } from "@playwright/test";
import { expect, panel, test } from "./fixtures";

/** A double-click whose second click comes once the page has answered the first. */
async function doubleClick(page: Page, target: Locator, answered: () => Promise<void>) {
  await target.click();
  await answered();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

/** The changes that the page has asked of the server. */
function watchWrites(page: Page) {
  const writes: string[] = [];
  page.on("request", (request) => {
    const url = request.url();
    if (request.method() === "POST" && /review|apply|resolve/.test(url)) writes.push(url);
  });
  return writes;
}

test("a double-click decides one proposal", async ({ page, local }) => {
  local.python(
    "twice",
    `for name in ["cache", "queue", "mailer", "logger"]:
    waggle.propose(waggle.remember(f"The {name} is ours.").memory.id, f"The {name} is bought.")`,
  );
  await page.goto(local.at("proposals?project=twice"));
  const writes = watchWrites(page);
  for (const [name, status] of [
    ["Reject", "rejected"],
    ["Approve", "approved"],
    ["Apply approved change", "applied"],
  ]) {
    const button = page.getByRole("button", { name, exact: true }).first();
    await doubleClick(page, button, () => expect(page.locator(`article.${status}`)).toHaveCount(1));
  }
  await expect(page.locator("article.pending")).toHaveCount(2);
  expect(writes).toHaveLength(3);
});

test("a double-click settles one conflict, and pins without unpinning", async ({ page, local }) => {
  const id = local.python<string>(
    "rivals",
    `for name in ["cache", "queue"]:
    one, other = (waggle.remember(f"The {name} is {how}.").memory.id for how in ["ours", "bought"])
    waggle.link(one, "contradicts", other)
print(json.dumps(waggle.remember("Prices are in cents.").memory.id))`,
  );
  await page.goto(local.at(`context?project=rivals&memory=${id}`));
  const writes = watchWrites(page);
  const keep = page.getByRole("button", { name: "Keep this one" });
  await doubleClick(page, keep.first(), () => expect(keep).toHaveCount(2));
  const unpin = panel(page).getByRole("button", { name: "Unpin" });
  const pin = panel(page).getByRole("button", { name: "Pin", exact: true });
  await doubleClick(page, pin, () => expect(unpin).toBeEnabled());
  await expect(keep).toHaveCount(2);
  expect(writes).toHaveLength(2);
});
