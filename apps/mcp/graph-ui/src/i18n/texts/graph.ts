export const en = {
  "graph.canvas":
    "Graph of {nodes} memories and {edges} relations. The list shows the same memories.",
  "graph.legend": "Legend and filter",
  "graph.list": "List of memories",
  "graph.zoomIn": "Zoom in",
  "graph.zoomOut": "Zoom out",
  "graph.fit": "Fit to the window",
  "graph.time": "What held on",
  "graph.date": "Date",
  "graph.now": "Now",
  "graph.held": "{count} held",
  "graph.depth": "Distance",
  "graph.steps": "Distance {count}",
  "graph.unfocus": "Show the whole graph",
  "graph.arranging": "Arranging…",
  "graph.none": "Nothing to show for this date and filter.",
  "graph.zoomHint": "Zoom in to read the cards",
};

export const ja: typeof en = {
  "graph.canvas":
    "メモリー {nodes} 件と関係 {edges} 件のグラフ。同じメモリーを一覧でも確認できます。",
  "graph.legend": "凡例と絞り込み",
  "graph.list": "メモリーの一覧",
  "graph.zoomIn": "拡大",
  "graph.zoomOut": "縮小",
  "graph.fit": "全体を表示",
  "graph.time": "時点",
  "graph.date": "日付",
  "graph.now": "現在",
  "graph.held": "{count} 件が有効",
  "graph.depth": "距離",
  "graph.steps": "距離 {count}",
  "graph.unfocus": "グラフ全体を表示",
  "graph.arranging": "配置中…",
  "graph.none": "この日付と条件に該当するものはありません。",
  "graph.zoomHint": "拡大するとカードを読めます",
};
