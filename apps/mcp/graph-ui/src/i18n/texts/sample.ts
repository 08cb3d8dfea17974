export const en = {
  "sample.about": "About this sample",
  "sample.what":
    "Waggle remembers a project’s decisions for you and your AI coding agents: the one that holds now, never the one it replaced.",
  "sample.this":
    "This is a sample, about an app for inspecting wind turbines. Change what you like.",
  "sample.renewed": "Your earlier copy of the sample had expired. This is a fresh one.",
  "sample.idle": "A copy is deleted when it has not been used for a while.",
  "sample.restart": "Start with a fresh copy",
  "failure.demo_expired": "This copy of the sample has expired, and its changes are gone",
  "tour.title": "Tour",
  "tour.start": "Take the tour",
  "tour.step": "{number} of {count}",
  "tour.back": "Back",
  "tour.next": "Next",
  "tour.done": "Finish",
  "tour.end": "End the tour",
  "tour.change": "A change of mind",
  "tour.change.text":
    "The team decided one thing, and weeks later another. Agents now get only the later decision. The earlier one stays under History.",
  "tour.evidence": "The evidence",
  "tour.evidence.text":
    "The marked words are where it was decided, in a conversation with a coding agent. Nobody had to write it down.",
  "tour.proposal": "A proposal waits for you",
  "tour.proposal.text":
    "An agent thinks that a memory is out of date. Nothing changes until you approve and apply its text. Try it; the Inbox has all else that waits.",
  "tour.gone": "You have settled this one already. Reset Demo brings it back.",
  "tour.agent": "What an agent is told",
  "tour.withAgent":
    "Each new conversation starts with this brief. An agent in this browser can read it too. Ask yours:",
  "tour.withoutAgent":
    "Each new conversation starts with this brief. You need no agent to try the rest: open a memory and choose “Propose a correction”.",
};

export const ja: typeof en = {
  "sample.about": "このサンプルについて",
  "sample.what":
    "Waggle は、人と AI コーディングエージェントのためにプロジェクトの決定を記憶し、置き換えられた古い決定ではなく、いま有効な決定を伝えます。",
  "sample.this":
    "これは風車の点検アプリを題材にしたサンプルです（内容は英語）。自由に変更できます。",
  "sample.renewed": "前回のサンプルは期限切れのため、新しいコピーを開きました。",
  "sample.idle": "しばらく使われなかったコピーは削除されます。",
  "sample.restart": "新しいコピーで始める",
  "failure.demo_expired": "このサンプルは期限切れになり、変更内容は消去されました",
  "tour.title": "ツアー",
  "tour.start": "ツアーを始める",
  "tour.step": "{number} / {count}",
  "tour.back": "戻る",
  "tour.next": "次へ",
  "tour.done": "完了",
  "tour.end": "ツアーを終了",
  "tour.change": "方針の変更",
  "tour.change.text":
    "チームは一度決めたことを、数週間後に変えました。エージェントに渡るのは新しい決定だけで、以前の決定は履歴に残ります。",
  "tour.evidence": "根拠",
  "tour.evidence.text":
    "色の付いた部分が、コーディングエージェントとの会話で決めたときの言葉です。誰かが書き留める必要はありません。",
  "tour.proposal": "確認待ちの提案",
  "tour.proposal.text":
    "エージェントが、古くなったメモリーの修正を提案しています。あなたが承認して適用するまで、何も変わりません。試してみましょう。ほかの確認待ちは受信箱にあります。",
  "tour.gone": "この項目はすでに処理済みです。デモをリセットすると元に戻ります。",
  "tour.agent": "エージェントに渡る内容",
  "tour.withAgent":
    "新しい会話は毎回この概要から始まります。このブラウザのエージェントも読めます。こう聞いてみましょう:",
  "tour.withoutAgent":
    "新しい会話は毎回この概要から始まります。エージェントがなくても、メモリーを開いて「修正を提案」を選べば試せます。",
};
