"""Reads the rules in `AGENTS.md`, `CLAUDE.md` and their kind."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from waggle.exchange.documents.markdown import MarkdownBlock, blocks_of, prose
from waggle.model.records import NodeType
from waggle.text.quoting import shorten

_NAMES = re.compile(
    r"(?:agents?|claude|gemini|conventions)(?:\.local|\.override)?\.md|.*[.-]instructions\.md"
    r"|\.(?:cursor|windsurf|cline)rules|.*\.mdc"
)
_OUR_BLOCK = re.compile(r"<!-- waggle:begin -->.*?(?:<!-- waggle:end -->|\Z)", re.DOTALL)
_FIRM = re.compile(
    r"\b(?:must|never|always|do not|don[’']t|shall|required|forbidden|prohibited|not allowed"
    r"|mandatory|cannot|may not)\b|^(?:no|only)\b|禁止|必ず|必須|しないこと|てはいけ",
    re.I,
)
_SOFT = re.compile(
    r"\b(?:prefer\w*|should|avoid|favou?r|recommended|ideally|try to|we use|instead of"
    r"|rather than)\b|(?:^|[,:.] )(?:please )?(?:use|run|keep|write|add|follow|make|ensure|put|name"
    r"|check|update|include|ask|treat|test|commit|format|document|place|create|call|return|read"
    r"|indent|wrap|store|handle|pin|install|import|leave|stick|be|split|log|validate)\b(?!:)"
    r"|ください|すること|推奨|使う|使用する|ないこと|使わない",
    re.I,
)
_RULE_HEADINGS = re.compile(
    r"rule|convention|style|guideline|standard|practice|principle|prefer|constraint|requirement"
    r"|^do\b|don[’']t|never|always|avoid|規約|ルール",
    re.I,
)
_COMMANDING = re.compile(
    r"\b(?:never|always|do not|don[’']?ts?|avoid|forbidden|prohibited|not to do|must not"
    r"|not allowed|anti-?patterns?)\b|禁止|てはいけ|(?:やら|し)ないこと|避ける",
    re.I,
)
_BOTH_WAYS = re.compile(r"\bdo[’']?s? ?(?:and|&|/) ?don", re.I)
_LEAD_WORDS = 4
_CAPTION_END = 14
_HEADING_CHARS = 80
_RULE_CHARS = 1000
_SHORT_CODE = 200


class InstructionRule(NamedTuple):
    node_type: NodeType
    content: str
    heading: str


def is_instruction_file(path: Path) -> bool:
    folders = [each.lower() for each in path.parts[-5:-1]]
    in_rules = ".clinerules" in folders or any(
        one.startswith(".") and other == "rules" for one, other in pairwise(folders)
    )
    return bool(_NAMES.fullmatch(path.name.lower())) or (in_rules and path.suffix.lower() == ".md")


def _statements(blocks: Sequence[MarkdownBlock]) -> Iterator[tuple[str, str, bool]]:
    """Yields each statement with its heading and whether it is listed, joined to its lead-in."""
    headings, leads = dict[int, str](), dict[int, str]()
    for block, following in pairwise([*blocks, MarkdownBlock("heading", "", "")]):
        leads = {level: lead for level, lead in leads.items() if level < block.level}
        if block.kind == "heading":
            headings = {level: text for level, text in headings.items() if level < block.level}
            headings[block.level], leads = shorten(block.text, _HEADING_CHARS), {}
        if block.kind not in ("paragraph", "item"):
            continue
        text = prose([block]).removeprefix("[ ] ")
        leads_a_list = following.kind == "item" and following.level > block.level
        if leads_a_list and _is_caption(block.text):
            text = f"{block.text.rstrip(':：')}:"
        if text.endswith((":", "：")):
            if leads_a_list:
                leads[block.level] = shorten(text, _RULE_CHARS)
                continue
            if following.kind == "code" and len(following.text) <= _SHORT_CODE:
                text = f"{text} `{'; '.join(following.text.splitlines())}`"
        heading = next(reversed(headings.values()), "")
        sections = [text for level, text in headings.items() if level > 1] or [heading]
        # Under "Never", an item says the opposite of what it would say alone.
        commands = [each for each in sections if _COMMANDING.search(each)]
        if (
            commands
            and not leads
            and not _FIRM.search(text)
            and not _BOTH_WAYS.search(commands[-1])
        ):
            text = f"{commands[-1].rstrip(':')}: {text}"
        yield " ".join([*leads.values(), text]), heading, block.kind == "item"


def _is_caption(text: str) -> bool:
    """Whether it only labels what follows, as a bold "Don't" above a list does."""
    return len(text.split()) <= _LEAD_WORDS and bool(_COMMANDING.search(text[-_CAPTION_END:]))


def read_rules(body: str) -> Iterator[InstructionRule]:
    """Reads the rules, and passes over descriptions and the text that `setup` wrote."""
    for text, heading, listed in _statements(list(blocks_of(_OUR_BLOCK.sub("", body)))):
        content = shorten(text, _RULE_CHARS)
        if _FIRM.search(text):
            yield InstructionRule("constraint", content, heading)
        elif (
            _SOFT.search(text)
            or _COMMANDING.search(text.partition(":")[0])
            or (listed and _RULE_HEADINGS.search(heading))
        ):
            yield InstructionRule("preference", content, heading)
