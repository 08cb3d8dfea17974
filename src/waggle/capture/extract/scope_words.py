"""The words with which people say where something holds: in all their projects, or in a folder."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from waggle.capture import thresholds
from waggle.capture.extract import wording
from waggle.capture.extract.forms import is_disqualified, stating_form
from waggle.capture.extract.sentences import Prompt, read_prompt
from waggle.model.records import NodeType
from waggle.text.terms import content_terms

_PROJECTS = r"(?:projects?|repos?|repositor(?:y|ies)|code ?bases?)"
# Not "all my projects' READMEs", nor "every project folder in this solution".
_ENDS = (
    r"(?![\w'’/-]| (?:in|of|under|inside|within|that|which|with|where|using|here|folders?"
    r"|director\w+|files?|pages?|cards?|settings?|lists?|names?|templates?|roots?)\b)"
)
_MINE = (
    rf"(?:(?:all|any|each|every one)(?: of)? my (?:\w+ )??{_PROJECTS}"
    rf"|(?:all(?: the)?|every|any) {_PROJECTS} (?:of mine|(?:that )?i (?:work on|have|own|start)))"
)
_IN_MY_PROJECTS = (
    rf"\b(?:(?:in|for|across|on|throughout) {_MINE}|across my {_PROJECTS}"
    rf"|(?:no matter|regardless of|whatever|whichever) (?:the |which |what )?{_PROJECTS}"
    rf"(?: (?:i|we)(?:'m|'re| am| are) (?:in|working on))?){_ENDS}"
    r"|^globally[,:]|, globally(?=\W*$)|\b(?:remember|save|note)(?: this| that)? globally\b"
    r"|^(?:as )?(?:an? |my )?global (?:rule|preference)[,:]"
    r"|(?:(?:私|僕|自分)の)?(?:(?:すべて|全て|全部)の|どの|どんな|あらゆる|全)(?:プロジェクト|リポジトリ)"
    r"(?:共通(?:のルール)?(?:で|として|[:：])|でも|では?|において[はも]?)"
    r"|(?:プロジェクト|リポジトリ)(?:を問わず|に(?:関係なく|関わらず|かかわらず))"
    r"|グローバルな?ルールとして"
)
# A solution or a product has "projects" too, and much is installed "globally". So these count
# only in a rule in so many words, which they open or which is about a person's style.
_IN_ALL_PROJECTS = rf"\b(?:in|for|across) (?:all|every|any) {_PROJECTS}{_ENDS}| globally(?=\W*$)"
_PERSONAL = re.compile(rf"(?P<mine>{_IN_MY_PROJECTS})|{_IN_ALL_PROJECTS}", re.IGNORECASE)
_OF_STYLE = re.compile(
    r"\b(?:spelling|english|japanese|commits|commit messages?|comments|docstrings|tabs|indent\w*"
    r"|emojis?|semicolons|quotes|type hints|dashes|answers?|replies)\b",
    re.IGNORECASE,
)
_SOME_OF_MINE = re.compile(rf"\bmy (?!other |own |future )\w+ {_PROJECTS}", re.IGNORECASE)
_GOES_FOR_ALL = re.compile(
    rf"(?:that|this|it|same)(?: rule)? (?:goes|applies|holds|is) (?:for|to|in|across) {_MINE}\W*$"
    r"|(?:remember|apply|save) (?:this|that|it) "
    rf"(?:globally|(?:for|in|to|across) {_MINE})\W*$"
    r"|これは(?:(?:すべて|全て)の|全)プロジェクト(?:共通|に適用)",
    re.IGNORECASE,
)
_MAY_BE_PERSONAL = re.compile(r"project|repo|code ?base|global|プロジェクト|リポジトリ|グローバル")
_OPENER = re.compile(
    r"^(?:(?:please|from now on|going forward|remember(?: that)?|keep in mind(?: that)?)[,:]? )+",
    re.IGNORECASE,
)
_HABIT = re.compile(
    r"(?:please )?(?:only )?(?:use|prefer|avoid|write(?! an? )|keep|indent|format|name|sign|spell"
    r"|answer|reply|respond|speak|talk|ask|explain|call me|address me|stick|follow|favou?r"
    r"|default to|be (?:brief|concise|terse|direct)|don'?t|do not|no)\b"
    r"|i(?:'d| would)? (?:always |never |only |usually |generally |don'?t |do not )?"
    r"(?:prefer|like|use|write|keep|indent|sign|hate|dislike|want(?! to| you to)"
    r"|want you to (?:always|never|use|write|answer|keep))\b"
    r"|(?:\S+ ){1,4}(?:is|are) (?:always )?(?:written|formatted|indented|spel(?:led|t)|signed) "
    r"|.{1,60}\b(?:before|after) (?:committing|pushing|(?:you|every|each) )"
    r"|.*(?:(?:必ず|常に|いつも|今後|絶対).+(?:て|で|こと|ください|する|使う|書く)"
    r"|(?:使っ|書い|答え|統一し|優先し|ようにし|避け)て|ないで|[うくるい]こと|禁止|使う|使います|書く)"
    r"(?:ください|下さい|ほしい|ね|です)?[。！]?$",
    re.IGNORECASE,
)
_NO_RULE = re.compile(
    r"\b(?:fail(?:s|ed|ing)|broken?|breaks|crash(?:es|ed|ing)|works?|working|now|anymore"
    r"|the (?:new|latest|updated)|(?:find|search|grep|script|sed) )\b(?! on\b)"
    r"|^(?:don'?t|do not) (?:know|see|understand|worry)|^no (?:idea|luck|need)",
    re.IGNORECASE,
)
_LIST_ITEM = re.compile(r"[ \t]*\n\s*(?:[-*•・]|\d{1,2}[.)])")
_LOOSE = " ,:、：-–—"
_FEWEST_TERMS = 2

_PART = r"(?:package|service|app|module|crate|library|subproject)"
_HERE = re.compile(
    rf"\b(?:in|for|within|inside|throughout) this (?:(?P<package>{_PART})|folder|directory|dir)\b"
    rf"(?!['’-]|\.\w)|^this (?P<subject>{_PART})\b(?!-|\.\w)"
    r"|この(?:(?P<japanese>パッケージ|サービス|アプリ|モジュール)|フォルダー?|ディレクトリ)(?:内|配下)?[でのは]",
    re.IGNORECASE,
)
_FOLDER = r"(?:`(?P<quoted>[^`\s]+)`|(?P<path>[\w.@-]+/[\w./@-]*))"
_NAMED = (
    re.compile(rf"(?:only )?(?:in|for|under|within|inside) (?:the )?{_FOLDER}[,: ]", re.I | re.A),
    re.compile(rf"{_FOLDER} ?(?:配下|以下|内)?では", re.ASCII),
)
_EVERYWHERE = re.compile(
    r"\b(?:everywhere|(?:whole|entire) (?:\w*repo\w*|project|codebase)|(?:repo|project)-wide"
    rf"|(?:all|every|each|other)(?: the| our)? {_PART}s?)\b|全体|(?:すべて|全て|他)のパッケージ",
    re.IGNORECASE,
)


class PersonalRule(NamedTuple):
    start: int
    end: int
    node_type: NodeType
    content: str
    """Without the words that say where it holds, unless they narrow it: "my Rust projects"."""
    reason: str


class FolderWords(NamedTuple):
    kind: Literal["package", "folder", "named", "everywhere"]
    name: str = ""


def _unopened(claim: str) -> str:
    return wording.claim_wording(_OPENER.sub("", claim))


def _rule_type(claim: str, *, mine: bool) -> NodeType | None:
    """The type of a sentence that states a lasting rule. A chore or a complaint has none."""
    bare = _unopened(claim)
    if is_disqualified(bare) or len(set(content_terms(bare))) < _FEWEST_TERMS:
        return None
    if len(claim.encode()) > thresholds.LONGEST_STATEMENT_BYTES:
        return None
    form = stating_form(bare) or stating_form(claim)
    if form and form.explicit and (mine or form.node_type in ("constraint", "preference")):
        return form.node_type
    if not mine or _NO_RULE.search(bare):
        return None
    if form and form.node_type in ("constraint", "preference"):
        return form.node_type
    return "preference" if _HABIT.match(bare) else None


def _without(found: re.Match[str]) -> str:
    before, after = found.string[: found.start()], found.string[found.end() :]
    before, after = before.rstrip(_LOOSE), after.lstrip(_LOOSE)
    gap = " " if before and after[:1].isalnum() and (before[-1] + after[0]).isascii() else ""
    return wording.claim_wording(before + gap + after)


def _parts(prompt: Prompt, number: int) -> tuple[str, str]:
    """A sentence's claim and its reason."""
    sentence = prompt.sentences[number]
    claim = wording.claim_wording(prompt.text[sentence.start : sentence.reason_start])
    return claim, wording.reason_wording(prompt.text[sentence.reason_start : sentence.end])


def _rules(prompt: Prompt) -> Iterator[PersonalRule]:
    text, sentences, under_a_heading = prompt.text, prompt.sentences, False
    for number, sentence in enumerate(sentences):
        before, said = sentences[number - 1], text[sentence.start : sentence.end]
        if number and wording.introduces_other_words(text[before.start : before.end]):
            return
        claim, reason = _parts(prompt, number)
        whole, end, mine = "", sentence.end, True
        under_a_heading = under_a_heading and bool(_LIST_ITEM.match(text, before.end))
        following = sentences[number + 1] if number + 1 < len(sentences) else None
        if following and _GOES_FOR_ALL.match(following.words):
            end = following.end
        elif found := _PERSONAL.search(claim):
            opens = not _OPENER.sub("", claim[: found.start()])
            if not ((mine := bool(found["mine"])) or opens or _OF_STYLE.search(claim)):
                continue
            whole, claim = claim if _SOME_OF_MINE.search(found[0]) else "", _without(found)
            under_a_heading = mine and said.endswith((":", "：")) and len(claim.split()) <= 2
        elif not under_a_heading:
            continue
        if not said.endswith(("?", "？", ":", "：")) and (kind := _rule_type(claim, mine=mine)):
            yield PersonalRule(sentence.start, end, kind, whole or _unopened(claim), reason)


def personal_rules(text: str) -> list[PersonalRule]:
    """The sentences in which a person states a rule for all their projects."""
    if not _MAY_BE_PERSONAL.search(text.lower()):
        return []
    return list(_rules(read_prompt(text)))[: thresholds.MOST_CLAIMS_A_MESSAGE]


def folder_words(sentence: str) -> FolderWords | None:
    """What a sentence says of the part of the project that it holds in."""
    words = wording.claim_wording(sentence)
    if found := next(filter(None, (each.match(words) for each in _NAMED)), None):
        return FolderWords("named", found["quoted"] or found["path"])
    if _EVERYWHERE.search(words):
        return FolderWords("everywhere")
    if found := _HERE.search(words):
        return FolderWords("package" if any(found.groups()) else "folder")
    return None
