"""Reads the rules in `AGENTS.md`, `CLAUDE.md` and their kind."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from waggle.exchange.documents.markdown import Block, blocks_of, prose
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
    r"|ください|すること|推奨|使う",
    re.I,
)
_RULE_HEADINGS = re.compile(
    r"rule|convention|style|guideline|standard|practice|principle|prefer|constraint|requirement"
    r"|^do\b|don[’']t|never|always|avoid|規約|ルール",
    re.I,
)
_COMMANDING = re.compile(r"(?:never|always|do not|don[’']ts?|avoid|forbidden|prohibited)\b", re.I)
_RULE_CHARS = 1000
_SHORT_CODE = 200


class Rule(NamedTuple):
    node_type: NodeType
    content: str
    heading: str


def is_instruction_file(path: Path) -> bool:
    folders = [each.lower() for each in path.parts[-5:-1]]
    in_rules = ".clinerules" in folders or any(
        one.startswith(".") and other == "rules" for one, other in pairwise(folders)
    )
    return bool(_NAMES.fullmatch(path.name.lower())) or (in_rules and path.suffix.lower() == ".md")


def _statements(blocks: Sequence[Block]) -> Iterator[tuple[str, str, bool]]:
    """Each with its heading, and whether it is listed. A lead-in is joined to what it leads to."""
    heading, leads = "", dict[int, str]()
    for block, following in pairwise([*blocks, Block("heading", "", "")]):
        leads = {level: lead for level, lead in leads.items() if level < block.level}
        if block.kind == "heading":
            heading, leads = block.text, {}
        if block.kind not in ("paragraph", "item"):
            continue
        text = prose([block]).removeprefix("[ ] ")
        if text.endswith(":"):
            if following.kind == "item" and following.level > block.level:
                leads[block.level] = text
                continue
            if following.kind == "code" and len(following.text) <= _SHORT_CODE:
                text = f"{text} `{'; '.join(following.text.splitlines())}`"
        # Under "Never", an item says the opposite of what it would say alone.
        commanded = not leads and _COMMANDING.search(heading) and not _FIRM.search(text)
        lead = [f"{heading.rstrip(':')}:"] if commanded else leads.values()
        yield " ".join([*lead, text]), heading, block.kind == "item"


def read_rules(body: str) -> Iterator[Rule]:
    """Descriptions of the project are passed over, and so is the text that `setup` wrote."""
    for text, heading, listed in _statements(list(blocks_of(_OUR_BLOCK.sub("", body)))):
        content = shorten(text, _RULE_CHARS)
        if _FIRM.search(text):
            yield Rule("constraint", content, heading)
        elif _SOFT.search(text) or (listed and _RULE_HEADINGS.search(heading)):
            yield Rule("preference", content, heading)
