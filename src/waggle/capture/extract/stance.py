"""Tells "ok" from "ok, but why?". The tagger sees that a suggestion is answered, and seldom how."""

import re

from waggle.text.terms import normalise

_OPENING_CHARS = 240
_PUTS_OFF = re.compile(
    r"(?:hold (?:on|off)|hang on|wait|no\b(?! (?:objection|problem))|nope|nah|not (?:now|yet|today)"
    r"|(?:maybe )?later|meh|hm+\b|いや|それより|待って|ちょっと待|今はいい)",
    re.IGNORECASE,
)
_CUE = re.compile(
    r"""
    (?P<goes>
        \b(?:(?<!not\ )(?<!n't\ )(?:do\ it|go\ (?:ahead|for\ it|with)|ship\ it)
          | let'?s\ (?:do|go|have)|why\ not|no\ reason\ not
          | but\ (?:actually\ )?(?:yes|yeah|ok(?:ay)?|fine|sure|agreed|all\ ?right))\b
      | やろう|やりましょう|やるか|お願い|そうする|そうしよう|進めて|それでいいや)
    # Refusing
    | (?:^|[,.!]\ ?|\b(?:oo?h|but)\ )(?:no|nope|nah|never)(?:\ (?:thanks|way))?\ ?(?:[,.!]|$)
    | \b(?:let'?s\ not|don'?t\ think\ so|disagree|i\ refuse|rather\ not|dead\ body|we'?re\ not
        | not\ (?:for\ us|doing|willing|sure|convinced)|leave\ it(?=\ ?(?:[,.!]|$|as\b|for\b)))\b
    | 見送|やら(?:ない|ん)|いら(?:ない|ん)|やめ(?:と|てお|ます)|いいや|反対|無理
    # Objecting
    | \b(?:in\ (?:theory|principle)|tried\ (?:that|it)|if\ you\ want
        | (?:but|except|though)\ (?:\w+\ ){0,2}?(?:can'?t|cannot|won'?t|too\ \w+)
        | (?:but|except)\ (?:that|it|this|my|our|i|we|they|there|why|how|what|where|who))\b
    # Putting off
    | \b(?:not\ (?:now|yet|today|this\ \w+|for\ now|while|until)|maybe|perhaps|park\ (?:it|that)
        | (?:think|sleep)\ (?:about|on|it\ over)|consider\ (?:it|that)|get\ back\ to\ you
        | (?:i'?ll|let\ me|(?:need|have)\ to)\ (?:ask|check\ with|talk\ to|run\ \w+\ by|discuss)
        | ask\ me\ again|hold\ (?:on|off)|hang\ on|wait(?=\ ?[,.!]))\b
    | 保留|持ち帰|検討|考え(?:る|ます|と|させ)|待ち|聞いてみ|決められ|また今度
    """,
    re.VERBOSE,
)
_ASKS_AT_ONCE = re.compile(r"[^.!。！\n]{0,40}\b(?:why(?! not)|what|how|who|where)\b[^.!\n]*\?")


def holds_back(answer: str) -> bool:
    """Whether it refuses, objects, asks or puts off. Where it wavers, its last word counts."""
    opening = normalise(answer[:_OPENING_CHARS]).lower()
    if cues := list(_CUE.finditer(opening)):
        return not cues[-1]["goes"]
    return bool(_PUTS_OFF.match(opening) or _ASKS_AT_ONCE.match(opening))
