import { fileWith } from "./test-support";
import { expect, test } from "vitest";
import { loadCopy, privateWorkspace as workspace } from "./tab";

const SPELLINGS = [
  ["リンゴ", "りんご", "ﾘﾝｺﾞ"],
  ["サーバー", "さーばー", "ｻｰﾊﾞｰ"],
  ["ネコ", "ねこ", "ﾈｺ"],
];

test.each([0, 1, 2])("each spelling in kana finds spelling %i", async (written) => {
  const nodes = SPELLINGS.map((each, at) => ({
    id: `m${at}`,
    node_type: "note",
    content: `${each[written]}の画像は圧縮する`,
    created_at: "2025-03-01T09:00:00",
  }));
  await loadCopy(await fileWith(nodes), "shop.abhi", "shop", "person");
  for (const [at, spellings] of SPELLINGS.entries())
    for (const word of spellings)
      expect(await workspace.search(word, false), word).toMatchObject([{ id: `m${at}` }]);
});
