"""The forms in which people state something lasting, and what rules a sentence out.

`python -m training.evaluate --rules` shows what each entry earns.
"""

import re
from typing import NamedTuple

from waggle.capture import thresholds
from waggle.model.records import NodeType
from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.terms import normalise


class Form(NamedTuple):
    pattern: re.Pattern[str]
    node_type: NodeType
    explicit: bool
    """It says in so many words that it lasts, so only its wording is weighed."""
    least_wording: float
    """The chance that the `wording` model must give it."""


def _form(
    pattern: str, node_type: NodeType, *, explicit: bool = False, least: float | None = None
) -> Form:
    if least is None:
        least = thresholds.EXPLICIT_WORDING if explicit else thresholds.WORDING
    return Form(lazy_pattern(pattern), node_type, explicit, least)


_SETTING = r"^(?:(?:in|for|on|when(?:ever)?|before|after|important|rule)\b[^,:]{0,60}[,:] )?"
_WE = rf"{_SETTING}(?:we|i)"
_ARE = r"(?:'re| are|'m| am)"
_BECAUSE = r".{3,} (?:because|since|cuz|bc) "
_MUST = r"(?:should(?:n'?t)?|must(?:n'?t)?|(?:has|have) to)"
_A_THING = rf"{_SETTING}(?!(?:we|you|i|ask|consider|where|how) )(?:(?!we |you )[^\s,:│]+ ){{1,6}}"
_NOT_A_CHANGE = r"(?! (?:also|now|say|still|be able|have been|show|accept|mention|change))"
_THE_PROJECT = r"(?:repo\w*|project|codebase|app|machine|tool|package|service|team|site|game)"
_IN_THIS_PACKAGE = r"(?:in|for|of) this (?:package|service|app)"
# Not any noun: "the coverage in this package is 45" is a report.
_A_SETTING = (
    r"the (?:(?:\S+ ){0,3}(?:time-?out|port|limit|ttl|interval|retention|line (?:length|width)"
    r"|(?:page|batch|pool|chunk|buffer|cache|queue|indent|tab) (?:size|width)|threshold|budget"
    r"|quota|delay|backoff|expiry|lifetime|concurrency|cap|window|deadline|retry count)"
    r"|(?:max(?:imum)?|min(?:imum)?|default|target|required)(?: \S+){1,4})"
)

FORMS = {
    "never or always": _form(
        rf"{_SETTING}(?:please |we |you )?(?:never|always|(?:don'?t|do not) ever) "
        r"(?!mind|an? |the |again|gonna|been|ha[sd] |seen|said|get |got |fail|\w+[^e]ed )"
        r"|^(?:\S+ ){1,6}(?:must (?:never|always)|should never) (?!have )"
        r"|^(?:we|you) should always "
        r"|(?:絶対に?|決して).+(?:ないで|しない|禁止)|禁止(?:です|にする|で)?。?$"
        r"|必ず.+(?:こと|ください|[しいっ]て|する)。?$|^(?:永[远遠]|严禁|禁止)|一律",
        "constraint",
        explicit=True,
    ),
    "from now on": _form(
        r"^(?:going forward|in (?:the )?future,? (?:please|always|use|don'?t))|\bfrom now on\b"
        r"|^(?:今後|これからは).+[てでるいすとう]。?$|^(?:以[后後]|今后|从现在(?:开始|起))",
        "preference",
        explicit=True,
    ),
    "remember that": _form(
        r"^(?:please )?(?:remember|keep in mind|bear in mind|for future reference)(?: that |[,:] )"
        r"|覚えておいて|^[请請]?[记記]住",
        "fact",
        explicit=True,
    ),
    "we decided": _form(
        rf"{_WE}(?:'ve| have)? (?:decided|chose|chosen|picked|agreed|settled on|standardi[sz]ed on)"
        r" (?!(?:on )?nothing|with you)|ことに(?:した|しました|決め)|に決め(?:た|ました)"
        r"|に決定|採用(?:する|した|します)|(?:我们|我們)(?:已经)?[决決]定",
        "decision",
        explicit=True,
    ),
    "we are switching": _form(
        rf"{_SETTING}(?:we(?:'re| are|'ve| have|'ll| will)? )?(?:(?:switch|mov|migrat)(?:ing|ed)"
        r"|(?<=ll )(?:switch|move|migrate)) (?:\S+ ){0,5}from \S+ (?:\S+ ){0,2}to \S"
        r"|\w(?:から|をやめて).{1,30}[にへ](?:移行|変更|切り替え)(?:する|します|した|しました)",
        "decision",
        explicit=True,
    ),
    "we use it because": _form(
        rf"{_SETTING}we(?:'re| are|'ll| will)? (?:us(?:e|ing)|stor(?:e|ing)|keep|host|deploy"
        rf"|go(?:ing)? with|went with|switched|moved) {_BECAUSE}"
        rf"|^(?:\S+ ){{1,4}}(?:(?:is|are) \w+(?:ed|pt|ilt|ten|nt) (?:in|with|as|on|by|through)"
        rf"|lives? in|runs? on|uses) {_BECAUSE}",
        "decision",
        explicit=True,
    ),
    "a package's setting": _form(
        rf"^(?:{_IN_THIS_PACKAGE},? {_A_SETTING}|{_A_SETTING} {_IN_THIS_PACKAGE})"
        r" is \d[\d.,]* ?\w*\.?$",
        "fact",
        explicit=True,
        least=0,
    ),
    "goal": _form(r"^(?:the|our) (?:main |overall )?(?:goal|aim|focus) (?:of .+ )?is\b", "goal"),
    "ban": _form(
        rf"{_SETTING}(?:please )?(?:don'?t|do not|avoid|no(?= \w+ing| \w+s\b| \w+ \w+ in\b)) "
        r"(?!need|know|see|think|worry|understand|forget|do |changes)(?:\S+ ){2}"
        r"|ないこと|ないで(?:ください)?。?$|^(?:不要|别|不能)",
        "constraint",
    ),
    "make sure": _form(
        rf"{_SETTING}(?:please )?(?:(?:make sure|ensure)(?: that)? (?:to|you|we)"
        r"|remember to|(?:don'?t|do not) forget (?:to|of))\b",
        "constraint",
    ),
    "we should or must": _form(
        rf"{_SETTING}(?:we|you) {_MUST} (?:not|only|use|run|keep|follow|stay on|be at|make sure)\b"
        r"|必[须須]|こと。?$|[統统]一",
        "constraint",
    ),
    "on every occasion": _form(
        r"^(?:(?:whenever|every time|each time) (?:we|you)|(?:before|after) (?:every|each|any))\b"
        r"|\b(?:before|when) (?:creating|opening|merging) (?:a|any) (?:pr|pull request)\b|^毎回",
        "constraint",
    ),
    "what we do": _form(
        rf"{_WE}(?:{_ARE} (?:using|on|running \w+ (?:as|on|in))| (?:only |also )?(?:use|keep|store"
        r"|deploy|support)| (?:don'?t|do not|can'?t) (?:really )?(?:use|have an?|support|run"
        r"|commit|care))\b|\bwe only (?:do|use|support|run)\b",
        "decision",
    ),
    "where it lives": _form(
        r"^(?:\S+ ){1,4}(?:(?:is|are) (?:deployed|hosted|stored|published|archived|managed|written"
        r"|built|located)|(?:comes?|lives?) (?:from|in))\b|^we (?:\w+ ){0,2}renamed .+ to ",
        "fact",
    ),
    "what we will use": _form(
        rf"{_WE}(?:(?:'ll| will|{_ARE} going to| want to| would) (?:also |just |only )?"
        rf"(?:use|go with|rely on|stick|keep)|{_ARE} (?:going|sticking) with) "
        r"|^let'?s (?:just )?(?:use|go with|(?:stick|stay) (?:with|to)"
        r"|rely on) (?:(?!to )\S+ ){1,5}"
        r"(?:for|as|on|in|instead|not|throughout|everywhere|because)\b",
        "decision",
    ),
    "taste": _form(rf"{_WE} (?:also )?(?:prefer|(?:don'?t|do not) want(?:ed)?)\b", "preference"),
    "use this, not that": _form(
        rf"{_SETTING}(?:please |only )?(?:use|prefer) "
        r".*\b(?:not|never|instead of|rather|for (?:all|every)|whenever|everywhere|throughout)\b",
        "preference",
    ),
    "a thing must": _form(
        rf"{_A_THING}(?:must(?:n'?t)?|(?:has|have) to)\b{_NOT_A_CHANGE}", "constraint"
    ),
    "a thing should": _form(
        rf"{_A_THING}should(?:n'?t)?\b{_NOT_A_CHANGE}",
        "constraint",
        least=thresholds.WORDING_OF_A_WISH,
    ),
}

DISQUALIFIERS = {
    name: lazy_pattern(pattern)
    for name, pattern in {
        "asks": r"\?|^(?:can|could|would|should|shall|is|are|does|did|why|what|how|which)\b"
        r"|\b(?:can|could|would) (?:you|we)\b|[吗嗎呢]|(?:かな?|っけね?|かしら|でしょう)。?$"
        r"|[决決]定.{0,8}(?:什[么麼]|哪)",
        "hedges": r"\b(?:may ?be|perhaps|somehow|i (?:also )?(?:think|guess|assume|thought)"
        r"|might|probably|wonder\w*|not sure|don'?t know|seems?|what if|let'?s say|says|said)\b"
        r"|かも|可能|好像",
        "leans on the sentence before": r"^(?:it|its|that|they|there|which|otherwise|even|then|or"
        r"|not|first|next|now|finally|instead|because|since|if (?:so|not))\b|^(?:て|が|ので)"
        r"|\binstead(?:[,.]|$)",
        "points at something unnamed": rf"\b(?:this(?! {_THE_PROJECT})|these|those|above|below)\b"
        r"|^(?:\S+ ){0,3}(?:it|them|they|that one)\b|\b(?:do|to|with|of|like|use|before) that\b"
        r"|\b(?:using|with|for|about|to|of) it\W*$"
        r"|\b(?:something|the one|the \w+ ones|the approach|the following|as follows)\b"
        r"|\b(?:your|the) (?:suggest|recommend|propos)\w+|\bwith [a-e1-9]\b"
        r"|\b(?:(?:option|approach) \w\b|the (?:first|second|third|last|other|same)(?: one)?\W*$)"
        r"|[こそ]れ(?!から)|[こそ]の(?!プロジェクト|リポ|パッケージ|サービス)"
        r"|[这這那][个個些样樣](?!项目|專案|仓库)",
        "is for this task": r"\b(?:for now|yet|right now|today|tonight|tomorrow|for the moment"
        r"|just (?:tell|show|answer|explain|plan|list|do|validate|check)|until (?:i|we)"
        r"|first\W*$|then)"
        r"\b|#\d|@\S+/|\b(?:phase|step|stage|item|task|pr|issue) \d"
        r"|\b(?:keep|leave) .+ (?:as[ -]is|as (?:it is|they are)|same|unchanged|untouched)\b"
        r"|一旦|まだ|今回|今日|とりあえず|先不|先别|[暂暫][时時]|[这這]次|今天",
        "forbids work itself": r"\b(?:not|don'?t|no|never) (?:\w+ )?(?:(?:write|change|modify|edit"
        r"|touch|make|use|run|call|fix|do|implement|commit|push)\w* (?:any ?\w*|(?:the )?code"
        r"|files|changes|tools)(?: (?:or \w+|changes|files|else|at all))?|stop|ask\w*(?: \w+){0,3}"
        r"|code changes|commit|push)(?:[,.;!]|$| and| but| just| only)"
        r"|\b(?:not|don'?t|never) (?:change|modify|touch|do) anything\b"
        r"|^(?:please )?(?:do not|don'?t) (?:touch|change|modify|edit|fix|delete|remove|start)\b"
        r"|\b(?:reply|respond|answer|output|return) (?:only |with |in )+(?:json|yes|a single)"
        r"|コード[はを](?:書か|変更し)ない|不要(?:写|修改|改)(?:任何)?代码",
        "is a command, a lead-in or cut off": r"^[/@]|:$|\b(?:and|or|the|are|is|be)$",
    }.items()
}


def is_disqualified(words: str) -> bool:
    plain = normalise(words).lower()
    return any(each.search(plain) for each in DISQUALIFIERS.values())


def stating_form(words: str) -> Form | None:
    """The first form that a sentence has, unless something rules it out."""
    plain = normalise(words).lower()
    # A question is ruled out first, which spares a hook compiling every form.
    if plain.endswith("?"):
        return None
    form = next((each for each in FORMS.values() if each.pattern.search(plain)), None)
    return None if form is None or is_disqualified(words) else form
