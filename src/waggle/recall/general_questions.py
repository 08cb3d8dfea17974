"""Questions that name a kind of memory and no subject, such as "what did we decide?"."""

from typing import get_args

from waggle.model.records import NodeType
from waggle.recall.query import Query
from waggle.text.terms import content_terms, has_kana

_WORDS_FOR: dict[tuple[NodeType, ...], str] = {
    ("decision", "constraint", "preference"): "decide decision choose choice agree agreement settle"
    " 決 決定 方針 决 决定",
    ("constraint", "preference", "decision"): "rule convention constraint guideline policy standard"
    " practice restriction ルール 規約 制約 規則 约定 规则 规范 約定 規範",
    ("preference", "constraint", "decision"): "prefer preference 好 偏好",
    ("goal",): "goal aim 目標 目的 目标",
    get_args(NodeType): "know remember memory overview summary summarise summarize"
    " 知 覚 記憶 概要 记忆 记得 記得 知道",
}
_TERMS_FOR = {kinds: frozenset(content_terms(words)) for kinds, words in _WORDS_FOR.items()}
_NO_SUBJECT = frozenset(
    content_terms(
        "project repo repository codebase code team user far now already current existing main key"
        " important general make start begin follow apply need must list show tell give please"
        " anything everything thing store save プロジェクト リポジトリ 何 今 教 事項 一覧"
    )
).union(*_TERMS_FOR.values())
# Chinese has no spaces, so its pairs of characters run across words.
_CHINESE_GRAMMAR = frozenset("我们們你这這个個项項目專专案有什么麼哪些的了是做过過都要")
_CHINESE_OF_NO_SUBJECT = _CHINESE_GRAMMAR.union(*(t for t in _NO_SUBJECT if "一" <= t <= "鿿"))


def kinds_asked_for(query: Query) -> tuple[NodeType, ...]:
    """The kinds that it wants all of, the closest first. None if it has a subject of its own."""
    rest = "".join(query.telling - _NO_SUBJECT)
    if rest and (has_kana(query.text) or not _CHINESE_OF_NO_SUBJECT.issuperset(rest)):
        return ()
    return next((kinds for kinds, terms in _TERMS_FOR.items() if terms & query.telling), ())
