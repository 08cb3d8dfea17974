"""Two questions that their own words would not answer: where work stopped, and what failed."""

import re

from waggle.text.gist import key_terms
from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.terms import content_terms, normalise

_LONGEST_QUESTION = 300
_WE = r"(?:i|we|you)"
_HANDOFF = lazy_pattern(
    rf"\bwhere (?:did |have |had )?(?:{_WE}|things|work) (?:last )?(?:le(?:ave|ft)(?: \w+)? off"
    r"|le(?:ave|ft) (?:it|things)|stop(?:ped)?|g[eo]t to)\b"
    rf"|\bwhere (?:was i|were we)\b(?! \w+ing\b)"
    rf"|\bwhat (?:(?:was|were) {_WE}|{_WE} (?:was|were)) (?:last )?"
    r"(?:working on|doing|in the middle of)\b"
    rf"|\bwhat (?:did {_WE} (?:do|work on)|happened) (?:in (?:the|our) )?"
    r"(?:last (?:time|session|conversation)|last\W*$|previous (?:session|conversation))"
    r"|^\W*(?:(?:show|summari[sz]e|recap)(?: me)? )?(?:the |our |my )?"
    r"(?:hand-?off|(?:last|previous) (?:session|conversation))\W*$"
    r"|どこまで(?:やっ|やり|進[んめみ]|終わ|作業|でき|し[たて])|どこで(?:中断|止ま|止め|終わ)"
    r"|(?:前回|この前|さっき)[のは、]*(?:続き|作業|何を?[しや])|続きは?どこから|何を?(?:して|やって)い?たっけ"
    r"|上次.{0,4}(?:到哪|做了什)",
    re.IGNORECASE,
)
_FAILED = r"(?:fail(?:ed)?|(?:did|does|has|have)(?: not|n'?t) (?:work(?:ed)?|help|pan)(?: out)?)"
_DEAD_ENDS = lazy_pattern(
    rf"\b(?:what|which|anything|things?)\b.{{0,60}}\btr(?:y|ied)\b.{{0,80}}"
    rf"\b(?:{_FAILED}|drop(?:ped)?|abandon(?:ed)?|g[ai]ve up)"
    rf"|\bwhat (?:(?:have|did) {_WE} (?:already tr(?:y|ied)|tried)|(?:was|has been) tried)\b"
    r"|\bwhat (?:did|has)(?: not|n'?t) work(?:ed)?\b|\bdead[- ]ends?\b"
    r"|\b(?:failed|abandoned|dropped) (?:attempts|approach(?:es)?|experiments|ideas)\W*$"
    rf"|\b(?:approach(?:es)?|attempts|experiments|ideas) (?:that |have |were )?"
    rf"(?:{_FAILED}|abandoned|dropped)"
    r"|(?:試し|やってみ).{0,12}(?:失敗|だめ|ダメ|駄目|(?:うま|上手)くいか|やめ|断念)"
    r"|(?:失敗した|(?:うま|上手)くいかなかった|(?:だめ|ダメ)だった|断念した)"
    r"(?:こと|もの|方法|やり方|案|試み|アプローチ|のは)|何を試し",
    re.IGNORECASE,
)
_QUESTION_TERMS = frozenset(
    content_terms(
        "leave left off stop get got last previous time session conversation yesterday work tell "
        "middle happen show summarise summarize recap handoff hand pick continue resume remind "
        "try tried fail failed didn't doesn't hasn't haven't help pan drop abandon give gave "
        "already far anything thing dead end attempt approach experiment idea project "
        "前回 前 昨日 続き 続 作業 中断 止 終 進 何 教 試 失敗 駄目 ダメ 上手 断念 方法 方 案 "
        "アプローチ 今 上次 到哪 做了什么"
    )
)


def asks_for_handoff(text: str) -> bool:
    return len(text) <= _LONGEST_QUESTION and _HANDOFF.search(normalise(text)) is not None


def asks_for_dead_ends(text: str) -> bool:
    return len(text) <= _LONGEST_QUESTION and _DEAD_ENDS.search(normalise(text)) is not None


def subject_of(question: str) -> list[str]:
    """The terms that narrow such a question: "billing" in "where did I leave off on billing?"."""
    # In Japanese, a run of hiragana alone is grammar.
    terms = (each for each in key_terms(question) if not re.fullmatch("[ぁ-ん]+", each))
    return [each for each in terms if each not in _QUESTION_TERMS]
