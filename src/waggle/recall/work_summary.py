"""Picks from the end of a conversation what was asked, what was done and what was to come next.

It quotes whole sentences, chosen by their wording and place, and needs no model.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

from waggle.model.handoff import WorkSummary
from waggle.model.records import Message
from waggle.recall.questions import asks_for_handoff
from waggle.text.blocks import blocks
from waggle.text.clauses import own_sentences
from waggle.text.gist import key_terms
from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.markers import PERSONAL_MARKER
from waggle.text.terms import content_terms

Quotable: TypeAlias = Callable[[Message, str], bool]
"""Whether a sentence of a message may be quoted."""

_CHARS_READ = 8000
_SENTENCES_A_PART = 4
_TERMS_OF_A_REQUEST = 3
_TERMS_OF_A_REPORT = 2
_PROMPTS_OF_ONE_TASK = 12

# Words that say nothing about the subject: assent, hurrying on, and the chores of git.
_ROUTINE = frozenset(
    content_terms(
        "yes yeah yep ok okay sure great good perfect nice cool thanks thank hi hello hey done "
        "go ahead continue proceed try again also now all everything sounds looks right next "
        "implement plan fix check run work status commit push pull merge create open make pr "
        "request branch main master change ci pass green wait squash rebase stage message verify "
        "summary complete successfully clean ready need want can just them up new got "
        "github gitlab remote origin draft review reviewed here forget execute "
        "はい お願い 続けて 進めて ありがとう 完了 コミット プッシュ マージ 実装 確認 修正 "
        "作成 変更 承知 了解 好的 继续 提交 完成"
    )
)
_REQUEST = lazy_pattern(
    r"\b(?:please|let'?s|(?:can|could|would) (?:you|we)|(?:i|we)(?:'d| would)? (?:want|need|like)"
    r"|should|help me)\b|[?？]$"
    r"|^(?:add|fix|make|implement|update|write|create|remove|change|review|investigate|move)\b"
    r"|[てで](?:ください|下さい|ほしい|欲しい|くれ)|て[。！]?$|たい|よう[。！]?$|请|帮我|請|幫我",
    re.IGNORECASE,
)
_NEXT = lazy_pattern(
    r"^\W*(?:next|then|todo|to do|remaining|left|pending|outstanding|follow-?ups?)\b"
    r"|\bnext (?:steps?|up|session|time|task|thing)\b|\b(?:what's|up|is|comes) next\b"
    r"|\b(?:still (?:needs?|have to|has to|to do|missing|open|pending|fail\w*)|not yet|tomorrow"
    r"|(?<!nothing )(?:remains|left) to|what(?:'s| is) left|what remains|blocked (?:on|by)"
    r"|waiting (?:on|for)|(?:you|we)(?:'ll| will)? need to|(?:have|has)n't been)"
    r"|(?:^|; )I(?:'ll| will) "
    r"|次(?:は|に|回|の(?:ステップ|作業|タスク|アクション))|残(?:り|タスク|作業|課題)"
    r"|未(?:対応|完了|着手|実装)"
    r"|明日|今後の(?:課題|予定|作業)|あとは|下一步|接下来|接下來|剩[余餘下]",
    re.IGNORECASE,
)
_OWN_PLAN = lazy_pattern(
    r"^(?!.*\bif\b).*\b(?:tomorrow|next (?:time|session|week)|later|on monday)\b|^next\b"
    r"|明日|次回|来週|あとで|後で|続きは|明天|下次",
    re.IGNORECASE,
)
_OFFER = lazy_pattern(
    r"\b(?:want (?:me )?to|should (?:i|we)|shall (?:i|we)|would you like|ready (?:to|for))\b"
    r"|ますか|ましょうか|要不要|需要我",
    re.IGNORECASE,
)
_PLEASANTRY = lazy_pattern(
    r"\b(?:anything else|something (?:else|specific)|let me know|feel free|what would you like"
    r"|what(?:'s| is) next\?|you(?:'re| are) (?:absolutely )?right|^here(?:'s| is| are)\b"
    r"|(?:good|great) (?:catch|question|point|instinct|idea)|apologi[sz]e|sorry)"
    r"|何かあれば|お知らせください|お気軽に|申し訳|他に",
    re.IGNORECASE,
)
_NOTHING_LEFT = lazy_pattern(
    r"^(?:no|none|nothing)\b|\b(?:no|nothing) (?:\w+ )?(?:remain\w*|left)\b|はありません|はなし",
    re.IGNORECASE,
)
_SMALL_TALK = lazy_pattern(
    r"\W*(?:(?:hi|hello|hey|there|thanks?|you|ok(?:ay)?|test|ping|good|morning|bye|exit|quit|clear"
    r"|こんにちは|おはよう|ありがとう|ございま(?:す|した)|テスト|你好|谢谢)(?![a-z])\W*){0,6}",
    re.IGNORECASE,
)
_HEADING = lazy_pattern(r"\s*(?:#{1,6} .*|\*\*[^*]{1,60}\*\*[:：]?|.{1,80}[:：]\**)\s*")
_ITEM = lazy_pattern(r"\s*(?:(?:[-*•]|\d{1,2}[.)]) |・)")
_MARKUP = lazy_pattern(r"\*\*|^\s*#+ |^\s*(?:[-*•]|\d{1,2}[.)]) +(?:\[[ x]\] )?")
_LINK = lazy_pattern(r"\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
_LONG_ADDRESS = lazy_pattern(r"(?:https?:/|~|(?<![\w.]))/(?:[^\s/`]+/){2,}([^\s/`]+/[^\s/`]+)")


class Sentence(NamedTuple):
    text: str
    heading: str
    """Of the list or section that it is in."""


def _plain(text: str) -> str:
    """Takes out Markdown, and all but the end of a long path or address."""
    text = _LONG_ADDRESS.sub(
        r"…/\1", _LINK.sub(r"\1", _MARKUP.sub("", PERSONAL_MARKER.sub("", text)))
    )
    return " ".join(text.replace("`", "").split())


def _ends_of(text: str) -> Iterator[str]:
    """The whole text, or of a long one the paragraphs at its two ends."""
    if len(text) <= _CHARS_READ:
        yield text
    else:
        yield text[: _CHARS_READ // 2].rpartition("\n")[0] or text[: _CHARS_READ // 2]
        yield text[-_CHARS_READ // 2 :].partition("\n\n")[2]


def sentences_of(text: str) -> Iterator[Sentence]:
    """The writer's own sentences. A heading is not one, and lasts for a list or a paragraph."""
    for part in _ends_of(text):
        starts, headings, heading, used = [], [], "", False
        for block in blocks(part):
            line = part[block.start : block.end]
            if _HEADING.fullmatch(line) and not _ITEM.match(line):
                heading, used = _plain(line), False
                headings.append("")
            else:
                heading = "" if used and not _ITEM.match(line) else heading
                headings.append(heading)
                used = True
            starts.append(block.start)
        for start, end in own_sentences(part):
            if words := _plain(part[start:end]):
                yield Sentence(words, headings[bisect_right(starts, start) - 1])


def _subject_terms(text: str) -> set[str]:
    return {each for each in key_terms(text) if each not in _ROUTINE and not each[0].isdigit()}


def _introduces(sentence: str) -> bool:
    return sentence.endswith((":", "："))


def _request(sentences: Sequence[Sentence]) -> list[str]:
    """The opening, which names the subject, and then the sentences that ask for something."""
    telling = [each.text for each in sentences if _subject_terms(each.text)]
    asking = [each for each in telling[1:] if _REQUEST.search(each)]
    return [*telling[:1], *(asking or telling[1:])][:_SENTENCES_A_PART]


def _is_request(sentences: Sequence[Sentence]) -> bool:
    text = " ".join(each.text for each in sentences)
    return len(_subject_terms(text)) >= _TERMS_OF_A_REQUEST and not asks_for_handoff(text)


def next_steps(reply: Sequence[Sentence], *, with_offers: bool = True) -> list[str]:
    """What stands under "Next steps" or is worded so, and a closing offer."""
    said = [
        each
        for each in reply
        if not (_PLEASANTRY.search(each.text) or _NOTHING_LEFT.search(each.text))
    ]
    worded = [
        each.text
        for each in said
        if _NEXT.search(each.text) and _subject_terms(each.text) and not _introduces(each.text)
    ]
    listed = [each.text for each in said if _NEXT.search(each.heading)]
    offers = [each.text for each in said[-2:] if with_offers and _OFFER.search(each.text)]
    return list(dict.fromkeys((*listed, *worded, *offers)))


def _report(reply: Sequence[Sentence], but: Sequence[str]) -> list[str]:
    """Picks what was done from a reply, which gives its outcome first."""

    def tells(text: str) -> bool:
        if _introduces(text):
            return len(_subject_terms(text)) > _TERMS_OF_A_REQUEST
        return len(key_terms(text)) >= _TERMS_OF_A_REPORT and not text.endswith(("?", "？"))

    said = (each.text for each in reply if each.text not in but)
    told = [each for each in said if tells(each) and not _PLEASANTRY.search(each)]
    # What a later one introduces may be code or a table, which is not quoted.
    return [*told[:1], *(each for each in told[1:] if not _introduces(each))]


def progress_of(messages: Sequence[Message], quotable: Quotable, *, whole: bool) -> WorkSummary:
    """Sums up `messages`: the end of one conversation, or with `whole` all of it.

    It is empty for small talk.
    """

    @cache
    def read(at: int) -> list[Sentence]:
        message = messages[at]
        return [each for each in sentences_of(message.text) if quotable(message, each.text)]

    prompts = [at for at, each in enumerate(messages) if each.role == "user"]
    replies = [at for at, each in enumerate(messages) if each.role == "assistant"]
    answered = [at for at in prompts if replies and at < replies[-1]]
    if not answered:
        requests = (read(at) for at in reversed(prompts) if _is_request(read(at)))
        return WorkSummary(unanswered=_request(next(requests, [])))
    if asks_for_handoff(messages[answered[-1]].text):
        return progress_of(messages[: answered[-1]], quotable, whole=whole)
    asked_at = next((at for at in reversed(answered) if _is_request(read(at))), answered[-1])
    is_task = _is_request(read(asked_at))
    if not is_task and all(_SMALL_TALK.fullmatch(messages[at].text) for at in answered):
        return WorkSummary()
    last_prompt, reply = read(prompts[-1]), read(replies[-1])
    waits = prompts[-1] > replies[-1] and _is_request(last_prompt)
    plans = [each.text for each in last_prompt if _OWN_PLAN.search(each.text) and not waits]
    steps = next_steps(reply, with_offers=prompts[-1] < replies[-1])
    done = _report(reply, steps)
    # After "commit it" the reply says little, and the one to the request says what was done.
    if len(_subject_terms(" ".join(done[:2]))) <= _TERMS_OF_A_REQUEST:
        earlier = read(next(at for at in replies if at > asked_at))
        done = list(dict.fromkeys((*done[:1], *_report(earlier, next_steps(earlier)))))
    done = done or [each.text for each in reply[:1] if each.text not in steps]
    if not (is_task or done or steps or waits):
        return WorkSummary()
    one_task = whole and len(prompts) <= _PROMPTS_OF_ONE_TASK
    earlier_prompts = (read(at) for at in answered if one_task and at < asked_at)
    opening = (each for each in earlier_prompts if each[:1] != read(asked_at)[:1])
    asked = _request(read(asked_at)) or [each.text for each in read(asked_at)[:1]]
    follow_up = read(answered[-1]) if answered[-1] > asked_at else []
    return WorkSummary(
        began=next((_request(each) for each in opening if _is_request(each)), []),
        asked=[each for each in asked if each not in plans] or asked,
        then=[s.text for s in follow_up if len(key_terms(s.text)) > 1 and s.text not in plans][:1],
        done=done[:_SENTENCES_A_PART],
        next=[*plans, *steps][:_SENTENCES_A_PART],
        unanswered=_request(last_prompt) if waits else [],
    )
