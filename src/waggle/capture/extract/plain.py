"""Finds plain statements: sentences that read on their own and plainly reach beyond the task."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from waggle.capture import thresholds
from waggle.capture.extract import wording
from waggle.capture.extract.branch_words import without_this_branch
from waggle.capture.extract.cues import cues_in
from waggle.capture.extract.forms import is_disqualified, stating_form
from waggle.capture.extract.prompt_score import settling_odds
from waggle.capture.extract.sentences import Prompt, Sentence, read_prompt
from waggle.capture.models.linear import chance_of, log_odds
from waggle.model.records import NodeType
from waggle.text.terms import content_terms, mostly_cjk

_FEWEST_WORDS, _FEWEST_TERMS = 3, 2
_SWITCHES = re.compile(
    r"\b(?:(?:switch|migrat)\w* (?:\S+ ){1,4}to|changed? (?:of|my|our) (?:mind|plan)|scrap that"
    r"|(?:i|we) prefer)\b",
    re.IGNORECASE,
)
_NEVER_AGAIN = re.compile(
    r"(?:please )?(?:never|(?:don'?t|do not)(?: ever)?)(?: ever)? do (?:that|this|it)"
    r"(?: ever)? again\W*$",
    re.IGNORECASE,
)
_WHAT_YOU_DID = re.compile(r"you(?:'ve| have)?(?: just)? (?!are|were|have)\w+ \S", re.IGNORECASE)
_REMEMBER = re.compile(
    r"(?:please )?(?:remember|keep in mind|bear in mind|for future reference)(?: that |[,:] )",
    re.IGNORECASE,
)


class PlainStatement(NamedTuple):
    start: int
    end: int
    reason_start: int
    node_type: NodeType
    content: str
    reason: str = ""


def lasting_inputs(prompt: Prompt, sentence: Sentence) -> tuple[str, dict[str, float]]:
    """A sentence's words, and the named features of it and of its place."""
    return sentence.words, cues_in(sentence.words) | {
        "terms": math.log1p(len(set(content_terms(sentence.words)))) / 3,
        "sentences_beside_it": math.log(len(prompt.sentences)) / 3,
        "opens_the_prompt": float(sentence is prompt.sentences[0]),
        "ends_the_prompt": float(sentence is prompt.sentences[-1]),
        "has_pasted": float(prompt.has_pasted),
        "in_cjk": float(mostly_cjk(sentence.words)),
    }


def lasting_odds(prompt: Prompt, sentence: Sentence) -> float:
    return log_odds("lasting", *lasting_inputs(prompt, sentence))


def lasting_chance(prompt: Prompt, sentence: Sentence, settling: float) -> float:
    """The sentence's own odds, with a share of its prompt's odds of settling something."""
    return chance_of(lasting_odds(prompt, sentence) + thresholds.SETTLING_SHARE * settling)


def _is_relayed(prompt: Prompt, number: int) -> bool:
    """Whether the words are another's: after "Translate this:", or under a question."""
    sentence = prompt.sentences[number]
    if not number:
        return False
    before = prompt.sentences[number - 1]
    on_a_new_line = "\n" in prompt.text[before.end : sentence.start]
    return on_a_new_line and wording.introduces_other_words(prompt.text[before.start : before.end])


def _ban_on_what_happened(prompt: Prompt, number: int) -> PlainStatement | None:
    """Joins "Never do that again" to the sentence before, which says what was done."""
    sentence, before = prompt.sentences[number], prompt.sentences[number - 1]
    if not (number and _NEVER_AGAIN.match(sentence.words) and _WHAT_YOU_DID.match(before.words)):
        return None
    content = wording.claim_wording(prompt.text[before.start : sentence.end])
    if len(content.encode()) > thresholds.LONGEST_STATEMENT_BYTES:
        return None
    return PlainStatement(before.start, sentence.end, sentence.end, "constraint", content)


def _is_too_short(claim: str) -> bool:
    few_words = claim.isascii() and len(claim.split()) < _FEWEST_WORDS
    return few_words or len(set(content_terms(claim))) < _FEWEST_TERMS


def _statements(prompt: Prompt) -> Iterator[PlainStatement]:
    settling = None
    for number, sentence in enumerate(prompt.sentences):
        if _is_relayed(prompt, number):
            return
        if ban := _ban_on_what_happened(prompt, number):
            yield ban
            continue
        claim = wording.claim_wording(prompt.text[sentence.start : sentence.reason_start])
        if len(claim.encode()) > thresholds.LONGEST_STATEMENT_BYTES:
            continue
        reason = wording.reason_wording(prompt.text[sentence.reason_start : sentence.end])
        # A reason may hedge, or point at the claim, and the claim still stands.
        asks = reason.endswith(("?", "？"))
        said, words = without_this_branch(claim), without_this_branch(sentence.words)
        form = None if asks else stating_form(f"{said} because x" if reason else said)
        if opener := _REMEMBER.match(claim):
            claim = wording.claim_wording(claim[opener.end() :])
        if form is None or _is_too_short(claim) or (opener and is_disqualified(claim)):
            continue
        standing_alone = chance_of(log_odds("wording", words, cues_in(words)))
        if standing_alone < form.least_wording:
            continue
        if not form.explicit:
            settling = settling_odds(prompt) if settling is None else settling
            if lasting_chance(prompt, sentence, settling) * standing_alone < thresholds.PLAIN:
                continue
        span = (sentence.start, sentence.end, sentence.reason_start)
        yield PlainStatement(*span, form.node_type, claim, reason)


def plain_statements(prompt: Prompt) -> list[PlainStatement]:
    return list(islice(_statements(prompt), thresholds.MOST_CLAIMS_A_MESSAGE))


def may_settle(text: str) -> bool:
    """Whether a prompt is worth asking the agent about."""
    prompt = read_prompt(text)
    said = [each.words for each in prompt.sentences]
    if not any(map(content_terms, said)):
        return False
    return (
        chance_of(settling_odds(prompt)) >= thresholds.MAY_SETTLE
        or any(map(_SWITCHES.search, said))
        or bool(plain_statements(prompt))
    )
