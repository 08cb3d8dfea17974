// Typing through the browser's own input method events.
import type { Page } from "@playwright/test";
import { expect, press, row, test } from "./fixtures";

async function inputMethod(page: Page) {
  const browser = await page.context().newCDPSession(page);
  const compose = (text: string) =>
    browser.send("Input.imeSetComposition", {
      text,
      selectionStart: text.length,
      selectionEnd: text.length,
    });
  return {
    compose,
    commit: (text: string) => browser.send("Input.insertText", { text }),
    /** As Safari sends the key that ended a composition: afterwards, and with the code 229. */
    lateKey: (key: string, modifiers = 0) =>
      browser.send("Input.dispatchKeyEvent", {
        type: "rawKeyDown",
        key,
        modifiers,
        windowsVirtualKeyCode: 229,
      }),
  };
}

test.beforeAll(({ local }) => {
  local.python(
    "kana",
    `waggle.remember("認証はトークンで行う。")\nwaggle.remember("請求書は月末に送る。")`,
  );
});

test("the keys of a composition neither submit nor close a form", async ({ page, local }) => {
  await page.goto(local.at("memories?project=kana"));
  const { compose, commit, lateKey } = await inputMethod(page);
  await press(page, "Add memory");
  await compose("ろぐ");
  for (const key of ["Control+Enter", "Escape"]) await page.keyboard.press(key);
  await commit("ログ");
  await lateKey("Enter", 2);
  await page.getByLabel("Tags").focus();
  await compose("うんよう");
  await page.keyboard.press("Enter");
  await commit("運用");
  await expect(page.getByLabel("What holds")).toHaveValue("ログ");
  await page.keyboard.press("Enter");
  await expect(page.locator(".panel .statement")).toHaveText("ログ");
  await expect(page.locator(".panel .tag").first()).toHaveText("運用");
  await expect(page.locator("main .claim")).toHaveCount(3);
});

test("a search waits for the converted words", async ({ page, local }) => {
  await page.goto(local.at("memories?project=kana"));
  const { compose, commit, lateKey } = await inputMethod(page);
  const asked: string[] = [];
  page.on("request", (request) => {
    if (request.url().endsWith("graph/query")) asked.push(request.postDataJSON().query);
  });
  await page.getByRole("searchbox").focus();
  await compose("にんしょう");
  // Two polls outlast the pause after which typed words are sent.
  for (let polls = 0; polls < 2; polls++) await page.waitForResponse(/revision/);
  await expect(row(page, "請求書")).toBeVisible();
  await commit("認証");
  await lateKey("Escape");
  await expect(page.getByRole("searchbox")).toBeFocused();
  await expect(page.locator("main .claim")).toHaveText(["認証はトークンで行う。"]);
  await expect.poll(() => asked).toEqual(["認証"]);

  await page.keyboard.press("Control+k");
  await compose("せいきゅう");
  for (const key of ["Enter", "Escape"]) await page.keyboard.press(key);
  await commit("請求");
  await expect(page.getByRole("option", { name: "請求書" })).toBeVisible();
  await page.keyboard.press("Enter");
  await expect(page.locator(".panel .statement")).toHaveText("請求書は月末に送る。");
});
