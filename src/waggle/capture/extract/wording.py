"""Tidies quoted words into a sentence that reads on its own. It removes; it never rephrases."""

import re

from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.terms import mostly_cjk

_FILLER = lazy_pattern(
    r"""(?:
        (?:ok(?:ay)?|k|oh|ah|ugh|hm+|lol|so|and|also|plus|but|btw|fyi|well|yeah?|ya|yep|yes|right
          |alright|anyways?|actually|by\ the\ way|ps|nah|wait|done|got\ it|noted|understood)
        [,.:!\s]+(?!now\b)
      | (?:no|changed|update|correction|decision|note|reminder)[,:]\s+
      | (?:あと|それと|ちなみに|じゃあ|では|やっぱり?|はい|いや|承知しました)(?![でかは])[、。\s]*
    )+""",
    re.VERBOSE | re.IGNORECASE,
)
_LIST_MARKER = lazy_pattern(
    r"(?:[-*•・①-⑨]\s*)?(?:(?:option\s+|案)?\(?(?:\d{1,2}|[a-z]|[iv]{2,3})(?:[.):]\s+|[：．）]\s*))?",
    re.IGNORECASE,
)
_OFFER_LEAD = lazy_pattern(
    r"""(?:
        (?:or|alternatively|otherwise|either|personally|also|separately|instead)[,:]?\s+
      | (?:I|we|you)(?:'d|\ would|\ could|\ can|\ might|\ should)?\s+
        (?:suggest|recommend|propose|lean\ towards?|go\ with)(?:\ that)?(?:\ we)?\s+
      | (?:I|we|you)(?:'d|\ would|\ could|\ can|\ might|\ should)(?:\ just|\ also)?\s+
      | (?:shall|should|could|can)\ (?:I|we)\s+
      | (?:(?:do\ you\ )?want|would\ you\ like)\ (?:me\ )?to\s+
      | (?:what\ if(?:\ we)?|how\ about(?:\ we)?|what\ about|why\ not|let's)\s+
      | (?:one|another|the\ \w+)\ (?:option|way|fix|idea)\ (?:is|would\ be)(?:\ to)?\s+
    )+""",
    re.VERBOSE | re.IGNORECASE,
)
_ADVICE = lazy_pattern(
    r"\bI(?:'d| would)? (?:suggest|recommend|propose|prefer|rather)\b|おすすめ|お勧め|いかが", re.I
)
_OFFER_TAIL = lazy_pattern(
    r"(?:のは(?:いかが|どう)で(?:しょう|す)か|ことを(?:おすすめ|お勧め|提案)します|こともできます)?[?？。]*$"
)
_CAUSE = lazy_pattern(r"(?:because(?! of)|since|as|cause|cuz|bc|coz)\s+", re.IGNORECASE)
_LEAD_IN = lazy_pattern(
    r"(?:(?:and|but|so|also) )?(?:when(?:ever)?|if|for(?! now)|in|on|at|after|before|once|until"
    r"|unless|during|below|above)\b.*,$|.{0,60}[:：]$|.*(?:は|には|では|なら|たら|とき)、$",
    re.IGNORECASE,
)
_RELAYS = lazy_pattern(
    r"\b(?:translate|summari[sz]e|proofread|rewrite|review|pasted?|says|said|wrote"
    r"|think (?:of|about)|(?:mail|message|comment|notes?|text|post|article|output|report) from)"
    r"\b.*[:?]$|(?:翻訳|要約|翻译|总结).*[:：]$",
    re.IGNORECASE,
)
_JAPANESE_SENTENCE = lazy_pattern(r"[^。！？\n]+")
_WRITTEN_STYLE = lazy_pattern(
    r"(?:である|であった|[さら]れ[るた]|れてい[るた]|ている|ていた|とな(?:る|った)|がある|した|った)。"
)
_SPOKEN_STYLE = lazy_pattern(
    r"(?:です|ます|ました|ください|[しいっ]て|よう|[ねよ]|たい|から|ので|で|にする|いく)(?:[。！？]|$)"
)
_DOCUMENT_CHARS, _DOCUMENT_SENTENCE_CHARS = 50, 25
_INTRODUCTION_CHARS = 300
_LOOSE_ENDS = " \t\\,;:、，；：-–—"


def _sentence(text: str) -> str:
    text = text.strip().rstrip(_LOOSE_ENDS)
    first = text.partition(" ")[0]
    # Only a plain word gets a capital: an identifier's case is part of it.
    return (
        text[0].upper() + text[1:] if first.replace("'", "").isalpha() and first.islower() else text
    )


def _without(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.match(text)
    return (text[match.end() :] if match else text) or text


def _plain(text: str) -> str:
    return _without(_LIST_MARKER, " ".join(text.replace("**", "").split()))


def claim_wording(text: str) -> str:
    return _sentence(_without(_FILLER, _plain(text)))


def offer_wording(text: str) -> str:
    """Turns an offer into a statement: "Shall I move it to TOML?" to "Move it to TOML"."""
    plain = _plain(_without(_OFFER_LEAD, _plain(text)))
    return _sentence(_OFFER_TAIL.sub("", plain, count=1)) or text


def suggests(text: str) -> bool:
    return _OFFER_LEAD.match(_plain(text)) is not None


def advises(text: str) -> bool:
    """Whether it is the assistant's own advice, which restates nothing of the person's."""
    return _ADVICE.search(text) is not None


def reason_wording(text: str) -> str:
    return _without(_CAUSE, _without(_FILLER, _plain(text))).rstrip(_LOOSE_ENDS)


def leads_in(text: str) -> bool:
    return _LEAD_IN.match(text) is not None and _FILLER.fullmatch(f"{text} ") is None


def reads_as_document(text: str) -> bool:
    """Whether it is in the style of a Japanese article, which nobody chats in."""
    if len(text) < _DOCUMENT_CHARS or not mostly_cjk(text) or _SPOKEN_STYLE.search(text):
        return False
    lengths = [len(each) for each in _JAPANESE_SENTENCE.findall(text)]
    long_winded = max(lengths, default=0) >= 2 * _DOCUMENT_SENTENCE_CHARS
    return long_winded or (
        _WRITTEN_STYLE.search(text) is not None and max(lengths) >= _DOCUMENT_SENTENCE_CHARS
    )


def goes_on(text: str) -> bool:
    return text.lower().startswith(
        ("then ", "or ", "but ", "with ", "except ", "not ", "which ", "unless ")
    )


def is_a_reason(text: str) -> bool:
    opens = text[:8].lower().startswith(("because ", "cuz ", "bc ", "coz "))
    return opens or text.endswith(("ので。", "だから。", "ですから。"))


def withdrawal(content: str) -> str:
    """Words the memory that "scrap that" makes."""
    return f"取りやめ: {content}" if mostly_cjk(content) else f"Dropped, no longer holds: {content}"


def introduces_other_words(text: str) -> bool:
    return _RELAYS.search(text[-_INTRODUCTION_CHARS:]) is not None
