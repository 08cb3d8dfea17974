export const en = {
  "files.lead": "An .abhi file carries a project’s memories, relations and conversations.",
  "files.export": "Export",
  "files.exportHelp": "Save this project as one file, to back it up or to hand it to someone.",
  "files.download": "Download .abhi",
  "files.encrypt": "Passphrase to encrypt it (optional)",
  "files.import": "Import",
  "files.importHelp":
    "Merge a file into your stored memory. Your own corrections and deletions stand, and importing twice adds nothing.",
  "files.file": "File",
  "files.decrypt": "Passphrase, if it is encrypted",
  "files.imported": "Import finished",
  "files.counts": "Memories added: {added}. Updated: {updated}. Already here: {unchanged}.",
  "files.skipped": "Skipped: {count} ({why})",
  "files.open": "Open {project}",
  "private.title": "Open privately",
  "private.help":
    "Work on a file in this tab only, without merging it. It is never uploaded. It must be unencrypted and at most 700 KiB.",
  "private.caution":
    "The tab’s copy is not encrypted, and may come back when the browser restores its tabs. Whatever a tool returns reaches the AI service.",
  "private.load": "Load private .abhi",
  "private.badge": "Private session graph",
  "private.where": "{name} stays in this tab.",
  "private.download": "Download this copy",
  "private.loaded": "Loaded in this tab only",
  "private.reset": "Reset Demo",
  "private.resetHelp": "Reset Demo erases this tab’s copy, and never your stored memory.",
  "private.wasReset": "Back to the start",
  "skipped.in another project here": "in another project here",
  "skipped.worded differently here": "worded differently here",
  "skipped.corrected here": "corrected here",
  "skipped.deleted here": "deleted here",
};

export const ja: typeof en = {
  "files.lead": ".abhi ファイルには、プロジェクトのメモリー・関係・会話が入ります。",
  "files.export": "エクスポート",
  "files.exportHelp":
    "このプロジェクトを 1 つのファイルに保存し、バックアップや受け渡しに使えます。",
  "files.download": ".abhi をダウンロード",
  "files.encrypt": "暗号化するパスフレーズ（任意）",
  "files.import": "インポート",
  "files.importHelp":
    "保存済みのメモリーにファイルを統合します。自分の修正や削除は保たれ、二度インポートしても重複しません。",
  "files.file": "ファイル",
  "files.decrypt": "パスフレーズ（暗号化されている場合）",
  "files.imported": "インポートが完了しました",
  "files.counts": "追加したメモリー: {added} 件、更新: {updated} 件、変更なし: {unchanged} 件。",
  "files.skipped": "スキップ: {count} 件（{why}）",
  "files.open": "{project} を開く",
  "private.title": "プライベートに開く",
  "private.help":
    "ファイルを統合せず、このタブの中だけで扱います。アップロードはされません。暗号化されていない 700 KiB 以下のファイルが対象です。",
  "private.caution":
    "タブ内のコピーは暗号化されず、ブラウザがタブを復元すると再び現れることがあります。ツールが返した内容は AI サービスに送られます。",
  "private.load": "非公開の .abhi を開く",
  "private.badge": "プライベートセッショングラフ",
  "private.where": "{name} はこのタブにだけあります。",
  "private.download": "このコピーをダウンロード",
  "private.loaded": "このタブにだけ読み込みました",
  "private.reset": "デモをリセット",
  "private.resetHelp":
    "「デモをリセット」はこのタブのコピーを消します。保存済みのメモリーは残ります。",
  "private.wasReset": "最初の状態に戻しました",
  "skipped.in another project here": "ここでは別のプロジェクトにある",
  "skipped.worded differently here": "ここでは文面が異なる",
  "skipped.corrected here": "ここで修正済み",
  "skipped.deleted here": "ここで削除済み",
};
