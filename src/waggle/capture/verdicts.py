"""Turns the judge's chances into verdicts. Retiring a true memory is the worst error."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from waggle.capture.judge import judge
from waggle.capture.network import load_weights
from waggle.capture.statements import Statement
from waggle.text.terms import index_terms, is_cjk, telling_terms, words

REPLACES = 0.6
DOUBTFUL = 0.35
_REPLACES_A_SECOND = 0.85
_SAME = 0.6
_SUBJECT_WORDS = 4
_NEGATING = frozenset(index_terms("do does not no never don't dont doesn't longer"))


class Verdict(NamedTuple):
    later: Statement
    earlier: Statement
    outcome: Literal["replaces", "doubtful", "same"]
    chance: float

    @property
    def why(self) -> str:
        later, earlier = self.later, self.earlier
        said = words(f"{later.memory.content[:500]} {later.memory.label}")
        shared = [
            word.lower()
            for word in said
            if not is_cjk(word) and earlier.with_talk.intersection(telling_terms(word)[:1])
        ]
        subject = ", ".join(list(dict.fromkeys(shared))[:_SUBJECT_WORDS])
        if later.withdraws:
            kind = "withdraws it"
        elif earlier.memory.node_type == "question":
            kind = "answers it"
        elif later.numbers and earlier.numbers and later.numbers != earlier.numbers:
            kind = "gives another number"
        elif later.negated != earlier.negated:
            kind = "says the opposite"
        else:
            kind = "speaks of a change" if later.says_replaces else "makes another choice"
        about = f" ({subject})" if subject else ""
        return f"Said later on the same subject{about}, and {kind}. Confidence {self.chance:.2f}."


def _plainly_clash(later: Statement, earlier: Statement) -> bool:
    """The same words but for a negation, or for one number that does not name their subject."""
    ours, theirs = ([u for u in each.sequence if u not in _NEGATING] for each in (later, earlier))
    if ours == theirs:
        return later.negated != earlier.negated
    if len(ours) != len(theirs):
        return False
    differing = [at for at, unit in enumerate(ours) if unit != theirs[at]]
    at = differing[0]
    return len(differing) == 1 and at > 1 and ours[at][0].isdigit() and theirs[at][0].isdigit()


def verdicts(pairs: Sequence[tuple[Statement, Statement]]) -> list[Verdict]:
    """For each (later, earlier) pair that is related at all, the likeliest first."""
    judged = sorted(
        zip(pairs, judge(load_weights("judge"), pairs), strict=True),
        key=lambda each: -each[1].replaces,
    )
    found: list[Verdict] = []
    for rank, ((later, earlier), chances) in enumerate(judged):
        if chances.replaces >= (_REPLACES_A_SECOND if rank else REPLACES):
            found.append(Verdict(later, earlier, "replaces", chances.replaces))
        elif chances.replaces >= (REPLACES if rank else DOUBTFUL) or _plainly_clash(later, earlier):
            found.append(Verdict(later, earlier, "doubtful", chances.replaces))
        elif chances.same >= _SAME:
            found.append(Verdict(later, earlier, "same", chances.same))
    return found
