export const en = {
  "agent.lead":
    "An agent in your browser can read this memory and propose corrections. Only you approve them.",
  "agent.ready": "WebMCP is on. Five tools are registered.",
  "agent.missing": "This browser does not offer WebMCP",
  "agent.missingShort": "No WebMCP here. How to get it",
  "agent.how":
    "Everything else works without it. To get it, open this page in the ChatGPT desktop app’s built-in browser and choose Site tools, or start Chrome with this flag:",
  "agent.try": "Try asking",
  "agent.ask1": "Use this page’s tools to brief me on the project {project}.",
  "agent.ask2": "What did we decide about storage in {project}, and why?",
  "agent.ask3":
    "That decision is out of date. Propose a correction, and apply it once I have approved it.",
  "agent.tools": "Tools",
  "agent.privacy":
    "Whatever a tool returns, and any file that you attach to the chat, reaches the AI service.",
  "tool.get_project_brief": "Reads the goal, decisions, constraints and open questions.",
  "tool.recall_memory": "Finds what holds now.",
  "tool.propose_memory_change": "Files a correction for your review. It changes nothing.",
  "tool.apply_approved_memory_change": "Writes exactly the text that you approved, once.",
  "tool.load_abhi_for_session": "Opens an .abhi file in this tab only.",
};

export const ja: typeof en = {
  "agent.lead":
    "ブラウザのエージェントは、このメモリーを読み、修正を提案できます。承認できるのはあなただけです。",
  "agent.ready": "WebMCP は有効です。5 つのツールを登録しました。",
  "agent.missing": "このブラウザは WebMCP に対応していません",
  "agent.missingShort": "WebMCP は無効です。有効にするには",
  "agent.how":
    "他の機能はそのまま使えます。有効にするには、ChatGPT デスクトップアプリの内蔵ブラウザでこのページを開いて「サイトツール」を選ぶか、次のフラグを付けて Chrome を起動してください:",
  "agent.try": "こう頼んでみましょう",
  "agent.ask1": "このページのツールで、プロジェクト {project} の概要を教えて。",
  "agent.ask2": "{project} の storage について、何をなぜ決めた？",
  "agent.ask3": "その決定は古くなった。修正を提案して、私が承認したら適用して。",
  "agent.tools": "ツール",
  "agent.privacy": "ツールが返した内容と、チャットに添付したファイルは AI サービスに送られます。",
  "tool.get_project_brief": "目標・決定・制約・未解決の質問を読みます。",
  "tool.recall_memory": "現在有効なメモリーを検索します。",
  "tool.propose_memory_change": "修正案を提出します。何も変更しません。",
  "tool.apply_approved_memory_change": "承認された文面を、そのまま一度だけ書き込みます。",
  "tool.load_abhi_for_session": ".abhi ファイルをこのタブの中だけで開きます。",
};
