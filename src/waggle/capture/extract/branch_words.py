"""The words with which people say that something holds only on their branch."""

import re

from waggle.text.lazy_patterns import lazy_pattern

_CHARS_READ = 2000
_BRANCH = r"(?:(?:[\w./-]+ ){0,2}?branch|spike|experiment|worktree|pr|pull request)"
# Not a branch of an `if`, nor "this branch's CI" or "this experiment tracker".
_ENDS = (
    r"(?![\w'’/-]| (?:of|protection|nam\w+|polic\w+|templates?|descriptions?|titles?|reviews?"
    r"|trackers?|statements?)\b)"
)
_THIS_BRANCH = lazy_pattern(
    rf"\b(?:on|in|for|during|within) (?:this|the current) {_BRANCH}{_ENDS}"
    rf"|\bthis {_BRANCH} only\b|^this (?:[\w./-]+ )?branch{_ENDS}"
    r"|(?:この|今の|現在の)(?:\w{0,12}?ブランチ|スパイク|PR|プルリク(?:エスト)?)"
    r"(?:で|は|だけ|のみ|限定|に限)",
    re.IGNORECASE,
)
_ALL_BRANCHES = lazy_pattern(
    r"\b(?:not (?:just|only)|(?:all|every|any|other)(?: the| our| other)? (?:branch|others?\b)"
    r"|everywhere|on (?:main|master) (?:too|as well))|だけでなく|(?:すべて|全て|他)のブランチ",
    re.IGNORECASE,
)
_SETTING = lazy_pattern(
    rf" ?\b(?:just |only )?(?:on|in|for) this (?:[\w./-]+ ){{0,2}}?branch{_ENDS}"
    r"(?: only)?(?:[,:] ?)?"
    r"|この\w{0,12}?ブランチ(?:だけ|のみ)?では?、?",
    re.IGNORECASE,
)


def without_this_branch(sentence: str) -> str:
    """Leaves "on this branch" out. It says where a sentence holds, and not what it says."""
    return _SETTING.sub("", sentence).strip()


def is_for_this_branch(sentence: str, branch: str = "") -> bool:
    """Whether it says "on this branch", or opens with the name of `branch`, which it is said on."""
    words = sentence[:_CHARS_READ].strip()
    name = rf"`?{re.escape(branch)}`?"
    named = rf"(?:only )?(?:on|in|for) (?:the )?(?:branch {name}|{name} branch)[,: ]"
    said = _THIS_BRANCH.search(words) or (branch and re.match(named, words, re.IGNORECASE))
    return bool(said) and not _ALL_BRANCHES.search(words)
