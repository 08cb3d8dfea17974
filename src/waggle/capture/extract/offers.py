"""Finds which of the assistant's suggestions an acceptance such as "the second one" means."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from waggle.capture import thresholds
from waggle.capture.extract import wording
from waggle.capture.models.tagger import Tags
from waggle.capture.models.tagger_inputs import Clauses
from waggle.text.terms import content_terms, mostly_cjk, normalise

_COST_OF_COMING_LATER = 0.1
_ITEM = re.compile(
    r"[-*•・]\s*(?!\*\w)|[①-⑨]|\**(?:option\s+|案)?\(?(?:\w|[iv]{2,3})[.):：．）]", re.IGNORECASE
)
_PICKS = [
    (place, re.compile(rf"(?<![a-z])(?:{words})(?![a-z])"))
    for place, words in (
        (0, "first|1st|former|top one|前者|最初|一つ目|ひとつ目"),
        (1, "second|2nd|middle|二つ目|ふたつ目|真ん中"),
        (2, "third|3rd|三つ目"),
        (3, "fourth|4th"),
        (-1, "last|latter|bottom one|後者|最後"),
    )
]
_NUMBER_OR_LETTER = re.compile(
    r"(?<![\w'.-])(?:([1-6])|([b-e]|a(?! +(?!it |then|please|is |sounds|works)[a-z])))"
    r"(?![\w'])(?!\.\d)",
    re.ASCII,
)
_PAUSE = re.compile(r"[.,;!](?: |$)|[。、] ?|\n")
_NUMBER_WORDS = re.compile(r"(?:^|number |option )(one|two|three)\b")
_REFUSED = re.compile(
    r"\b(?:not|no|never|skip) (?:option |the )?\w+|\w(?:は|じゃ)(?:なし|ない|なく|だめ)"
)
_CLOSING_CHARS = 200
_WORDS_OF_A_PICK = 5
_TERMS_OF_AN_OFFER = 3
_ALTERNATIVE = re.compile(
    r"(?:or|alternatively|otherwise|the (?:other|alternative)|another)\b"
    r"|または|あるいは|もしくは|一方",
    re.IGNORECASE,
)
_AFTERTHOUGHT = re.compile(r"\balso\b|も(?:あり|でき|可能)|しません")
_POINTS_BACK = re.compile(
    r"\b(?:there|to (?:it|that)|(?:do|use|take) (?:it|that))\b|そちら|それに", re.I
)
_INVITES = re.compile(
    r"[?？]|\b(?:I'd|(?:I|we|you) (?:would|could|can|might|should)|suggest\w*|recommend\w*"
    r"|propos\w+|options?|let's|how about|if you (?:want|like)|worth|(?:would|could) be)\b"
    r"|ますか|ましょう|いかが|おすすめ|お勧め|提案|できます|建[议議]|可以|까요",
    re.IGNORECASE,
)
_ASKS_TO_PROCEED = re.compile(
    r"\b(?:go ahead|proceed|get started|start on|sounds? good|look (?:good|right))\b[^.!?]*\?\W*$"
    r"|(?:進めて|よろしい).{0,12}か\W*$",
    re.IGNORECASE,
)
_THAT_ONE = re.compile(r"\bthe \w+ (?:one|option)\b", re.IGNORECASE)
_ASKS = re.compile(r"[?？]|\b(?:what|why|how|explain|neither)\b", re.IGNORECASE)
_RECOMMENDS = re.compile(
    r"recommend|I'd (?:go|pick|choose|take)|lean|my pick|おすすめ|お勧め|推奨", re.I
)


class Offer(NamedTuple):
    clauses: range
    chance: float
    listed: bool = False


def _groups(turn: Clauses, by_line: bool) -> list[range]:
    starts = [
        at
        for at, clause in enumerate(turn.clauses)
        if not at or (clause.opens_line if by_line else clause.opens_sentence)
    ]
    return [range(a, b) for a, b in zip(starts, [*starts[1:], len(turn.clauses)], strict=True)]


def offers_in(turn: Clauses, tags: Tags) -> list[Offer]:
    """The items of a list of options, or else the sentences and alternatives that suggest."""
    chances = tags.of("offer")
    items = [
        Offer(line, float(chances[line].max()), listed=True)
        for line in _groups(turn, by_line=True)
        if _ITEM.match(turn.clause_text(line[0]))
    ]
    if len(items) > 1 and max(each.chance for each in items) > thresholds.POSSIBLE_OFFER:
        return items
    # A report offers nothing, however it is answered.
    if not _INVITES.search(turn.text):
        return []
    offers = []
    for sentence in _groups(turn, by_line=False):
        starts = [at for at in sentence if at == sentence[0] or _opens_alternative(turn, at)]
        for start, stop in zip(starts, [*starts[1:], sentence.stop], strict=True):
            best = float(chances[start:stop].max())
            first = next(
                at for at in range(start, stop) if chances[at] >= min(thresholds.LIKELY_OFFER, best)
            )
            while first > start and _needed_by_the_next(turn, tags, first - 1):
                first -= 1
            offers.append(Offer(range(first, stop), best))
    for least in (thresholds.LIKELY_OFFER, thresholds.POSSIBLE_OFFER):
        if found := [each for each in offers if each.chance >= least]:
            return found
    return []


def _opens_alternative(turn: Clauses, at: int) -> bool:
    return _ALTERNATIVE.match(turn.clause_text(at)) is not None


def _needed_by_the_next(turn: Clauses, tags: Tags, at: int) -> bool:
    text = turn.clause_text(at)
    # A Japanese sentence says that it suggests only in its last words.
    least = 0.0 if mostly_cjk(text) else thresholds.POSSIBLE_OFFER
    return wording.leads_in(text) or tags.of("offer")[at] >= max(least, tags.of("why")[at])


def _only_suggestion(offers: Sequence[Offer], turn: Clauses) -> Offer:
    """Picks the one suggestion of a prose reply, whose other sentences explain it."""

    def text_of(offer: Offer) -> str:
        return turn.text[turn.clauses[offer.clauses[0]].start : turn.clauses[offer.clauses[-1]].end]

    main = [each for each in offers if not _AFTERTHOUGHT.search(text_of(each))] or offers
    chances = {each: each.chance - _COST_OF_COMING_LATER * at for at, each in enumerate(main)}
    best = max(main, key=lambda each: (wording.suggests(text_of(each)), chances[each]))
    thin = len(frozenset().union(*(turn.terms[at] for at in best.clauses))) < _TERMS_OF_AN_OFFER
    for before in offers:
        if before.clauses.stop == best.clauses.start and (
            thin or _POINTS_BACK.search(text_of(best))
        ):
            return best._replace(clauses=range(before.clauses.start, best.clauses.stop))
    return best


def _place_named(words: str) -> int | None:
    words = _REFUSED.sub(" ", normalise(words).lower()).strip()
    # In "1 won't do. 2", the pick is the one that stands alone.
    alone = filter(None, map(_NUMBER_OR_LETTER.fullmatch, _PAUSE.split(words)))
    if match := next(alone, None) or _NUMBER_OR_LETTER.search(words):
        return int(match[1]) - 1 if match[1] else ord(match[2]) - ord("a")
    if match := _NUMBER_WORDS.search(words):
        return ("one", "two", "three").index(match[1])
    return next((place for place, pattern in _PICKS if pattern.search(words)), None)


def picks_one(offers: Sequence[Offer], words: str) -> bool:
    """Whether they are little more than a listed option's number, letter, place or name."""
    listed = (
        len(offers) > 1
        and offers[0].listed
        and max(each.chance for each in offers) > thresholds.LIKELY_OFFER
    )
    brief = len(words.split()) <= _WORDS_OF_A_PICK and len(words) <= 8 * _WORDS_OF_A_PICK
    place = _place_named(words)
    picks = (place is not None and place < len(offers)) or _THAT_ONE.search(words) is not None
    return listed and brief and picks and not _ASKS.search(words)


def accepted(
    offers: Sequence[Offer], turn: Clauses, words: str, reply: Clauses | None
) -> Offer | None:
    """Finds which of `turn`'s offers the `words` accept, or `None` if that cannot be told."""
    if len(offers) < 2:
        return next(iter(offers), None)
    place = _place_named(words)
    if place is not None and place < len(offers):
        return offers[place]
    if offers[0].listed and _ASKS_TO_PROCEED.search(turn.text[-_CLOSING_CHARS:]):
        return None  # These are the steps of one plan, and no step stands for it.
    alternatives = offers[0].listed or any(_opens_alternative(turn, e.clauses[0]) for e in offers)
    terms = [frozenset().union(*(turn.terms[at] for at in each.clauses)) for each in offers]
    distinct = [own.difference(*(other for other in terms if other is not own)) for own in terms]
    advice = " ".join(
        turn.text[turn.clauses[each[0]].start : turn.clauses[each[-1]].end]
        for each in _groups(turn, by_line=False)
        if any(_RECOMMENDS.search(turn.clause_text(at)) for at in each)
    )
    replied = frozenset().union(*reply.terms) if reply else frozenset[str]()
    clues = (frozenset(content_terms(words)), replied, frozenset(content_terms(advice)))
    for clue in clues if alternatives else clues[:1]:
        shared = [len(each & clue) for each in distinct]
        if shared.count(max(shared)) == 1:
            return offers[shared.index(max(shared))]
    if not alternatives:
        return _only_suggestion(offers, turn)
    place = _place_named(advice)
    return offers[place] if place is not None and place < len(offers) else None
