"""What the words of an item, and of the headings above it, make of it."""

import re
from collections.abc import Sequence

from waggle.model.records import NodeType

_FIRM = re.compile(
    r"\b(?:must|never|always|do not|don[’']t|shall|required|forbidden|prohibited|not allowed"
    r"|mandatory|cannot|may not|(?-i:IMPORTANT|CRITICAL)|is frozen)\b|^(?:no|only)\b"
    r"|禁止|必ず|必須|しないこと|てはいけ",
    re.I,
)
_SOFT = re.compile(
    r"\b(?:prefer\w*|should|avoid|favou?r|recommended|ideally|try to|we use|instead of"
    r"|rather than)\b|(?:^|[,:.] )(?:please )?(?:use|run|keep|write|add|follow|make|ensure|put|name"
    r"|check|update|include|ask|treat|test|commit|format|document|place|create|call|return|read"
    r"|indent|wrap|store|handle|pin|install|import|leave|stick|be|split|log|validate|throw|reuse)"
    r"\b(?!:)|ください|すること|推奨|使う|使用する|ないこと|使わない",
    re.I,
)
_RULES = re.compile(
    r"rule|convention|style|guideline|standard|practice|principle|prefer|constraint|requirement"
    r"|gotcha|pitfall|important|invariant|decision|^do\b|always|規約|ルール|原則|注意",
    re.I,
)
_BAN = re.compile(
    r"\b(?:never|do not|don[’']?ts?|avoid\w*|forbidden|prohibited|not to do|must not|not allowed"
    r"|anti-?patterns?|mistakes?|bad|wrong|incorrect|banned|disallowed|discouraged|off.limits"
    r"|no-?gos?|out of scope|non-goals?)\b|[❌🚫⛔]"
    r"|禁止|てはいけ|(?:やら|し)ないこと|避ける|間違い|アンチパターン",
    re.I,
)
_BOTH_WAYS = re.compile(r"\bdo[’']?s? ?(?:and|&|/) ?don[’']?ts?", re.I)
_BARE_BAN = re.compile(r"\W*(?:never|do not|don[’']?ts?)(?: do)?\W*", re.I)
_STARTS_NEGATED = re.compile(r"\W*(?:never|do not|don[’']t|no|avoid)\b", re.I)
_PAST = re.compile(
    r"\W*(?:deprecated|obsolete|outdated|superseded|rejected|no longer)\b|廃止|非推奨", re.I
)
_PASSING = re.compile(
    r"\W*(?:to.?dos?(?: list)?|road ?map|backlog|next steps|change ?log|recent changes"
    r"|(?:current|remaining|completed|open|pending) (?:tasks?|work|focus|sprint)"
    r"|future (?:work|plans|enhancements|improvements))\W*(?:\(.*)?",
    re.I,
)
_DECISIONS = re.compile(r"\bdecisions\b|決定事項", re.I)
_ANY_FILE_HAS = re.compile(
    r"\b(?:rules?|guide(?:line)?s?|guidance|conventions?|cod(?:e|ing)|style|general|important|key"
    r"|notes?|instructions?|project|overview|development|core|critical|best|practices|standards"
    r"|principles|and|repository|other|misc\w*|additional|preferences|memory|agents?|claude|gemini"
    r"|md)\b|コーディング|規約|ルール|概要|プロジェクト|[\W\d_]",
    re.I,
)
_CODE = re.compile(r"(```|~~~~).*?\1|``.*?``|`[^`]*`", re.DOTALL)


def is_firm(text: str) -> bool:
    return bool(_FIRM.search(_CODE.sub("code", text)))


def is_a_ban(caption: str) -> bool:
    """Whether what is listed under it is what not to do."""
    return bool(_BAN.search(_BOTH_WAYS.sub("", caption)))


def turns_round(heading: str) -> bool:
    return is_a_ban(heading) or bool(_PAST.match(heading))


def is_a_statement(heading: str) -> bool:
    """Whether a heading says something by itself, unlike "Current status"."""
    is_a_sentence = heading.endswith((".", "!", "。")) or ": " in heading
    advises = is_firm(heading) or (bool(_SOFT.search(heading)) and not heading.istitle())
    return is_a_sentence or (advises and len(heading.split()) > 2)


def names_rules(caption: str) -> bool:
    return bool(_RULES.search(caption)) or is_a_ban(caption)


def adds_sense(heading: str, text: str) -> bool:
    """False for a heading such as "Guidelines", and for "Never" above "Do not push"."""
    if _BARE_BAN.fullmatch(heading) and _STARTS_NEGATED.match(text):
        return False
    return is_a_ban(heading) or bool(_ANY_FILE_HAS.sub("", _BOTH_WAYS.sub("", heading)))


def is_passing(headings: Sequence[str]) -> bool:
    """Whether they head the state of the work, which is soon out of date."""
    return any(_PASSING.fullmatch(each) for each in headings)


def type_of(headings: Sequence[str], text: str, *, listed: bool) -> NodeType:
    """`text` is an item with the words that lead into it."""
    words, nearest = _CODE.sub("code", text), headings[-1] if headings else ""
    if any(_PAST.match(each) for each in headings) or is_passing(headings):
        return "note"
    lead, colon, _ = words.partition(":")
    if _FIRM.search(words) or any(map(is_a_ban, headings)) or (colon and is_a_ban(lead)):
        return "constraint"
    if _FIRM.search(_BOTH_WAYS.sub("", nearest)):
        return "constraint"
    if _DECISIONS.search(nearest):
        return "decision"
    return "preference" if _SOFT.search(words) or (listed and _RULES.search(nearest)) else "fact"
