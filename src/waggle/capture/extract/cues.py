"""Kinds of wording that the linear models weigh, each under its name."""

from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.terms import normalise

_CUES = {
    "always": r"\b(?:always|every ?time|each time|whenever)\b|必ず|常に|毎回|一律|每次|总是|永远",
    "never": r"\b(?:never|ever)\b|絶対|禁止|严禁|不许|不准",
    "from_now_on": r"from now on|going forward|in (?:the )?future|今後|これから|以[后後]|今后",
    "remember": r"\b(?:remember|keep in mind|don'?t forget|note that|fyi)\b|覚え|[记記]住",
    "choice": r"\b(?:decided|chose|go(?:ing)? with|(?:stick|stay)(?:ing)? with|rely on"
    r"|(?:will|let'?s|going to|should|want to) use)\b|ことにし|[决決]定",
    "habit": r"\b(?:we|i)(?:'re| are|'m| am)? (?:only |don'?t |do not |always )?"
    r"(?:use|using|run|running|keep|store|deploy|support|on)\b",
    "contrast": r"\b(?:switch|mov|migrat|renam)\w* .{0,80}\bto\b|instead of|rather than|, not ",
    "we": r"\b(?:we|our)\b",
    "opens_with_we": r"^we\b",
    "must": r"\b(?:must|has to|have to|required)\b|必[须須]|こと。?$",
    "should": r"\bshould",
    "opens_with_ban": r"^(?:please )?(?:never|don'?t|do not|no|avoid|stop)\b",
    "negation": r"\b(?:don'?t|shouldn'?t|not|no)\b|ないで|不要",
    "make_sure": r"\b(?:make sure|ensure)\b",
    "taste": r"\b(?:i|we) (?:prefer|like|hate|don'?t want)",
    "everywhere": r"\b(?:all|every(?:thing|where)?|each|any(?:thing)?|throughout|only)\b"
    r"|[統统]一|全て|すべて|所有",
    "occasion": r"\b(?:before|after|when) (?:you |we |every |each |any )?\w+ing\b"
    r"|^(?:before|when|after)\b",
    "reason": r"\b(?:because|since|cause|otherwise|so that)\b|ので|因[为為]",
    "git": r"\b(?:commit\w*|prs?|pull requests?|branch\w*|merg\w+|push\w*|rebase|main|master)\b"
    r"|コミット|提交",
    "process": r"\b(?:test\w*|coverage|reviews?|docs?|documentation|release\w*|lint\w*|ci"
    r"|(?:sub)?agents?|secrets?|dependenc\w+)\b",
    "project": r"\b(?:this|the|our) (?:repo\w*|project|codebase|team|app|tool|product|machine"
    r"|package)\b|プロジェクト|项目|專案",
    "screen": r"\b(?:button|page|screen|icon|click\w*|menu|modal|tab|colou?r|px|header|dialog"
    r"|window|display\w*|shown?|view)\b|ボタン|画面|表示|按钮|显示",
    "points": r"\b(?:it|this|that|these|those|them|they|here|there|above|below|same)\b"
    r"|[こそ][れの]|[这那這][个個]",
    "question": r"\?\s*$|^(?:can|could|would|should|is|are|does|did|why|what|how|which|where)\b",
    "hedge": r"\b(?:maybe|perhaps|i think|i guess|might|probably|not sure|seems?|what if|could)\b"
    r"|かな|かも|可能",
    "problem": r"\b(?:error|fail\w*|bug|broke\w*|crash\w*|still|wrong|issue|doesn'?t|isn'?t)\b",
    "past": r"\b(?:was|were|did|just|already|got|had)\b",
    "numbered_item": r"#\d|\b(?:phase|step|option|item|task|pr|issue) ?\d",
    "digit": r"\d",
    "path": r"@\S|\S/\S|^/",
    "code": "`",
    "lets": r"\blet'?s\b",
    "you": r"\byou\b",
    "me": r"\b(?:i|me)\b",
    "sequence": r"\b(?:then|now|next|first|again)\b",
}
_PATTERNS = {name: lazy_pattern(pattern) for name, pattern in _CUES.items()}


def cues_in(text: str) -> dict[str, float]:
    plain = normalise(text).lower()
    return {name: float(bool(pattern.search(plain))) for name, pattern in _PATTERNS.items()}
