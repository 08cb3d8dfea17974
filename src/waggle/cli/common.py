"""What the commands share: options, opening the store, and printing a reply."""

import json
import logging
import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from waggle.model import limits
from waggle.replies.budget import Reply
from waggle.replies.lines import DETAIL
from waggle.settings import Settings
from waggle.text.quoting import wrap

if TYPE_CHECKING:
    from waggle.engine.api import Waggle

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ProjectName = Annotated[
    str,
    typer.Option("--project", "-p", help="A name or a path.", show_default="this folder's project"),
]
# An id names its memory in a whole store, but the project decides which store is asked.
AnyProject = Annotated[
    str, typer.Option("--project", "-p", help="With a team's server, the project that has it.")
]
TokenBudget = Annotated[int, typer.Option(help="The most tokens that the answer may take.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
MaxDepth = Annotated[
    int, typer.Option(min=0, max=limits.DEPTH, help="How many relations to follow.")
]
MemoryId = Annotated[str, typer.Argument(metavar="ID", help="A memory's id.")]

_STYLES = {
    r"^## .*": "bold",
    r"^- \[[^\]]*\]": "cyan",
    rf"^{DETAIL}.*|^\(Waggle: .*": "dim",
    r"(?<=· )(?:HISTORY|DISPUTED)|(?<=↳ )REVIEW|CHECK THIS$": "bold yellow",
}


def open_waggle() -> "Waggle":
    from waggle.engine.api import Waggle

    settings = Settings.load()
    if settings.url:
        print(f"This command uses this machine's store, not {settings.url}.", file=sys.stderr)
    logging.basicConfig(stream=sys.stderr, format="%(message)s")
    logging.getLogger("waggle").setLevel(settings.log_level.upper())
    return Waggle(settings, actor="command line")


def print_text(text: str) -> None:
    """A person needs no wrapper. In a pipe it stays, since an agent may be reading."""
    if not sys.stdout.isatty():
        print(text)
        return
    from rich.console import Console
    from rich.text import Text

    wrapper = wrap([]).splitlines()
    styled = Text("\n".join(line for line in text.splitlines() if line not in wrapper))
    for pattern, style in _STYLES.items():
        styled.highlight_regex(re.compile(pattern, re.MULTILINE), style)
    Console().print(styled)


def print_json(data: object) -> None:
    print(json.dumps(data, ensure_ascii=False, indent=2))


def show(reply: Reply, as_json: bool) -> None:
    if as_json:
        print_json(reply.data)
    else:
        print_text(reply.text)


def agrees(question: str, *, default: bool = False) -> bool:
    """Asks on standard error. No answer is a no."""
    try:
        return typer.confirm(question, default=default, err=True)
    except typer.Abort:
        return False
