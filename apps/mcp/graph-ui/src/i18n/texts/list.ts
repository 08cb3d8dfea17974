export const en = {
  "memories.search": "Search memories",
  "memories.type": "Type",
  "memories.anyType": "All types",
  "memories.status": "Status",
  "memories.holding": "Holds now",
  "memories.all": "With history",
  "memories.otherBranches": "Of other branches",
  "memories.count": "{count} shown",
  "memories.none": "No memories match",
  "memories.noneHelp": "Try other words, or include history.",
};

export const ja: typeof en = {
  "memories.search": "メモリーを検索",
  "memories.type": "種類",
  "memories.anyType": "すべての種類",
  "memories.status": "状態",
  "memories.holding": "現在有効",
  "memories.all": "履歴を含む",
  "memories.otherBranches": "ほかのブランチ",
  "memories.count": "{count} 件",
  "memories.none": "一致するメモリーはありません",
  "memories.noneHelp": "別の言葉で検索するか、履歴を含めてください。",
};
