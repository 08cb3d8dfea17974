"""The words of the pages for signing in, in English and Japanese."""

from typing import NamedTuple

_TEXTS = {
    "consent.title": (
        "Connect an app to your team's memory",
        "アプリをチームのメモリーに接続",
    ),
    "consent.name": ("It calls itself", "アプリが名乗る名前"),
    "consent.publisher": ("Described by", "アプリ情報の提供元"),
    "consent.host": ("Access goes to", "アクセス権の渡し先"),
    "consent.server": ("Memory at", "メモリーのサーバー"),
    "consent.check": (
        "Any app can use any name. Go on only if you started this just now, and you trust {host}.",
        "名前はアプリが自由に名乗れます。いま自分で接続を始め、{host} を信頼できる場合にだけ"
        "続けてください。",
    ),
    "consent.loopback": (
        "This address is a program on your own computer, and any program there can use any name. "
        "Go on only if you started this just now.",
        "渡し先はこのコンピューター上のプログラムで、名前は自由に名乗れます。"
        "いま自分で接続を始めた場合にだけ続けてください。",
    ),
    "consent.scopes": (
        "What it may do, as far as your key allows",
        "許可する操作（キーの権限の範囲内）",
    ),
    "graph:read": (
        "Read memories and conversations in all projects",
        "すべてのプロジェクトのメモリーと会話を読む",
    ),
    "graph:write": ("Add and correct memories", "メモリーを追加・訂正する"),
    "graph:review": (
        "Erase memories, and change what a person pinned or approved",
        "メモリーを消去し、人がピン留め・承認した内容を変更する",
    ),
    "consent.allow": ("Allow", "許可する"),
    "consent.deny": ("Deny", "拒否する"),
    "consent.later": ("See or disconnect your apps", "接続中のアプリの確認・解除"),
    "unnamed": ("No name", "名前なし"),
    "key": ("Your API key", "あなたの API キー"),
    "key.hint": (
        "The app never sees it, and loses its access when the key is revoked.",
        "キーはアプリには渡りません。キーが失効すると、アプリのアクセス権もなくなります。",
    ),
    "key.unknown": (
        "This key is not known here. Paste the whole key.",
        "このキーは登録されていません。キー全体を貼り付けてください。",
    ),
    "key.revoked": (
        "This key is revoked. Ask whoever runs the server for a new one.",
        "このキーは失効しています。サーバーの管理者に新しいキーを依頼してください。",
    ),
    "key.expired": (
        "This key has expired. Ask whoever runs the server for a new one.",
        "このキーは期限切れです。サーバーの管理者に新しいキーを依頼してください。",
    ),
    "key.narrow": (
        "This key lacks the graph:read scope. Ask for one that has it.",
        "このキーには graph:read スコープがありません。スコープのあるキーを依頼してください。",
    ),
    "failure.title": ("That did not work", "処理できませんでした"),
    "failure.help": (
        "Nothing was changed. Start again, or show this to whoever runs the server:",
        "何も変更されていません。最初からやり直すか、次の内容をサーバーの管理者に伝えてください。",
    ),
    "failure.back": ("Return to {host}", "{host} に戻る"),
    "apps.title": ("Connected apps", "接続中のアプリ"),
    "apps.hint": (
        "Give the key with which you connected them.",
        "接続に使ったキーを入力してください。",
    ),
    "apps.again": (
        "This page was open too long. Give your key again.",
        "時間が経過しました。もう一度キーを入力してください。",
    ),
    "apps.show": ("Show apps", "アプリを表示"),
    "apps.none": ("No app is connected with this key.", "このキーで接続中のアプリはありません。"),
    "apps.may": ("May", "許可した操作"),
    "apps.since": ("Connected", "接続した日時"),
    "apps.renewed": ("Last renewed", "最終更新"),
    "apps.revoke": ("Disconnect {name}", "{name} の接続を解除"),
    "apps.revoked": ("The app is disconnected.", "アプリの接続を解除しました。"),
}
_LANGUAGES = ("en", "ja")


class Texts(NamedTuple):
    language: str

    @classmethod
    def preferred(cls, accept_language: str) -> "Texts":
        """Takes the first language that there are texts for. Browsers list the favourite first."""
        asked = (each.strip().lower()[:2] for each in accept_language.split(","))
        return cls(next((each for each in asked if each in _LANGUAGES), "en"))

    def __call__(self, text: str, /, **values: str) -> str:
        return _TEXTS[text][_LANGUAGES.index(self.language)].format(**values)
