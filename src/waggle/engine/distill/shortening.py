"""Shortens a turn to what a reader needs: the person's own words, and what they answered."""

import re
from collections.abc import Callable, Sequence

from waggle.capture import thresholds
from waggle.capture.extract.forms import stating_form
from waggle.capture.extract.plain import lasting_odds
from waggle.capture.extract.prompt_score import settling_odds
from waggle.capture.extract.sentences import read_prompt
from waggle.capture.models.linear import chance_of
from waggle.recall.work_summary import next_steps, sentences_of
from waggle.text.clauses import own_sentences
from waggle.text.gist import key_terms
from waggle.text.quoting import shorten
from waggle.text.spans import Span
from waggle.text.tokens import estimate_tokens

LONGEST_PROMPT, _PLAIN_PROMPT, _PASTED = 550, 140, 70
_PLAN, _FINDING, _REPORT, _SENTENCE = 380, 170, 55, 80
_SHORTEST_SENTENCE = 8
_SHORT_ANSWER = 25
_SENTENCES_WEIGHED = 5000
_GAP = " … "
_CHANGE = re.compile(
    r"\b(?:instead|no longer|any ?more|switch\w*|moving|replac\w+|drop|scrap|actually|after all"
    r"|chang(?:ed|e of) (?:my |our )?(?:mind|plan)|from now|decided|is now|are now)\b"
    r"|やっぱ|やめ|変更|移行|改[用成为]|不再",
    re.IGNORECASE,
)
_AGREES = re.compile(
    r"\W*(?:y(?:es|eah?|ep|up)?|ok(?:ay)?|sure|agreed?|approved?|lgtm|sounds|looks good"
    r"|makes sense|(?:please |let'?s )?(?:go\b|do\b|proceed|implement|apply)|option|the \w+ one"
    r"|both|all|i agree|[a-e]\W*$|\d)\b"
    r"|.{0,30}(?:はい|うん|そう[しで]|それで|お願い|進めて|好|可以|同意|是的|方案)",
    re.IGNORECASE,
)
_PROPOSES = re.compile(
    r"\b(?:recommend\w*|suggest\w*|propos\w+|option|approach|plan|I'd|should|would|instead)\b"
    r"|[?？]|おすすめ|推奨|提案|方針|建[议議]|方案",
    re.IGNORECASE,
)
_CHOICE = re.compile(r"\b(?:options?|recommend\w*)\b|おすすめ|推奨|方針|方案", re.IGNORECASE)
_FOUND = re.compile(
    r"\b(?:root cause|the (?:real |actual |underlying )?(?:cause|culprit|problem|issue|catch) "
    r"(?:is|was)|caused by|turn(?:s|ed) out|gotcha|pitfall|caveat|silently|not supported|workaround"
    r"|(?:does|did|wo)n'?t (?:work|support)|dead end|limitation|lesson)\b|原因|教訓|落とし穴|根因",
    re.IGNORECASE,
)
_ITEM = re.compile(r"\W{0,4}(?:option \w|\w[.)] )", re.IGNORECASE)
_LINE = re.compile(r"[^\n]*\w[^\n]*")


def _tidy(text: str, most: int) -> str:
    text = " ".join(text[: 8 * most].replace("**", "").split())
    while (tokens := estimate_tokens(text)) > most:
        text = shorten(text, len(text) * most // tokens)
    return text


def _best(
    text: str, spans: Sequence[Span], worth: Callable[[int], float], room: int, longest: int
) -> str:
    """The spans of most worth that fit, in their order, with a mark where words are left out."""
    kept: dict[int, str] = {}
    for number in sorted(range(len(spans)), key=lambda number: -worth(number)):
        words = _tidy(text[slice(*spans[number])], min(room, longest) if not kept else longest)
        if (tokens := estimate_tokens(words) + 1) <= room or not kept:
            kept[number], room = words, room - tokens
        if room < _SHORTEST_SENTENCE:
            break
    pieces, at = [], 0
    for number in sorted(kept):
        pieces += [_GAP if re.search(r"\w", text[at : spans[number][0]]) else " ", kept[number]]
        at = spans[number][1]
    return ("".join(pieces) + _GAP * bool(re.search(r"\w", text[at:]))).strip()


def short_prompt(text: str, most: int = LONGEST_PROMPT) -> str:
    prompt = read_prompt(text)
    if estimate_tokens(text) <= min(most, _PLAIN_PROMPT) and prompt.sentences:
        return _tidy(text, most)
    if not prompt.sentences:
        return f"(pasted) {_tidy(text, min(most, _PASTED))}"
    half = _SENTENCES_WEIGHED // 2
    sentences = [*prompt.sentences[:half], *prompt.sentences[half:][-half:]]
    seen: set[frozenset[str]] = set()
    worths = []
    for each in sentences:
        terms = frozenset(term for term in key_terms(each.words) if not term[0].isdigit())
        tells = bool(stating_form(each.words)) + bool(_CHANGE.search(each.words))
        worths.append(lasting_odds(prompt, each) + 3 * tells - 3 * (terms in seen))
        seen.add(terms)
    settles = chance_of(settling_odds(prompt)) >= thresholds.MAY_SETTLE or max(worths) > 0
    room = min(most, LONGEST_PROMPT if settles else _PLAIN_PROMPT)
    spans = [(each.start, each.end) for each in sentences]
    return _best(text, spans, worths.__getitem__, room, 2 * _SENTENCE)


def may_accept(prompt: str, reply_before: str) -> bool:
    """Whether it is a yes after a proposal, or any short answer after a choice was laid out."""
    picks = prompt and estimate_tokens(prompt) <= _SHORT_ANSWER and _CHOICE.search(reply_before)
    return bool(picks or (_AGREES.match(prompt) and _PROPOSES.search(reply_before)))


def short_reply(text: str, answer: str, most: int = _PLAN, *, is_last: bool = False) -> str:
    """Shortens a reply to its findings, and to what `answer`, the next prompt, may accept."""
    accepted = may_accept(answer, text)
    room = _FINDING if _FOUND.search(text) else _REPORT
    # The reader writes the handoff from the last reply, so that keeps more, and its next steps.
    room = min(most, _PLAN if accepted or is_last else room)
    steps = set(key_terms(" ".join(next_steps(list(sentences_of(text)))))) if is_last else set()
    if estimate_tokens(text) <= room:
        return _tidy(text, room)
    sentences = own_sentences(text)[-_SENTENCES_WEIGHED:]
    starts = {text.rfind("\n", 0, start) + 1 for start, _ in sentences[:200]}
    # Headings name the options, and are no one's own sentences.
    headings = (m.span() for m in _LINE.finditer(text[:20_000]) if m[0].startswith("#"))
    spans = sorted([*sentences, *(each for each in headings if each[0] not in starts)])
    said, named = [text[start:end] for start, end in spans], set(key_terms(answer))
    found = [bool(_FOUND.search(each)) for each in said]

    def worth(number: int) -> float:
        words = said[number]
        # The sentence after "Root cause:" is the cause.
        finding = 2 * found[number] + 1.5 * (number > 0 and found[number - 1])
        finding += 3 * bool(steps and key_terms(words) and steps >= set(key_terms(words)))
        if not accepted:
            # "Here is what changed:" says nothing itself.
            return finding - words.rstrip("*").endswith((":", "：")) - number / len(spans)
        leads = number > 0 and said[number - 1].rstrip("*").endswith((":", "："))
        introduced = leads and _PROPOSES.search(said[number - 1])
        offers = 2 * bool(introduced or _PROPOSES.search(words)) + 2 * bool(_ITEM.match(words))
        shared = min(2, len(named.intersection(key_terms(words))))
        return offers + shared + finding / 2 + number / len(spans)

    return _best(text, spans, worth, room, _SENTENCE) if spans else _tidy(text, _PASTED)
