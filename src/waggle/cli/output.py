"""Prints a reply: JSON for a program, quoted text for a pipe, and tables for a person."""

import json
import re
import sys

from waggle.model.limits import MAX_TOKEN_BUDGET
from waggle.replies.budget import Reply
from waggle.replies.fitting import fitted, fitted_text
from waggle.replies.lines import DETAIL
from waggle.text.quoting import printable, wrap

_STYLES = {
    r"^- \[[^\]]*\]": "cyan",
    rf"^{DETAIL}.*": "dim",
    r"(?<=· )(?:HISTORY|DISPUTED)|(?<=↳ )REVIEW|CHECK THIS$": "bold yellow",
}


def print_json(data: object) -> None:
    print(json.dumps(data, ensure_ascii=False, indent=2))


def print_for_person(reply: Reply, heading: str = "", *, err: bool = False) -> None:
    """Prints its records as tables, or if it has none, its text without the wrapper."""
    from rich.console import Console
    from rich.text import Text

    from waggle.cli.tables import print_tables

    console, wrapper = Console(stderr=err), wrap([]).splitlines()
    if print_tables(reply.data, console, heading):
        return
    for line in reply.text.split("\n"):
        if line not in wrapper:
            plain = re.sub(r"^## |^\(Waggle: (.*)\)$", r"\1", line)
            indent = " " * (len(plain) - len(plain.lstrip(" ")))
            styled = Text(indent + printable(plain), "bold" if line.startswith("## ") else "")
            for pattern, style in _STYLES.items():
                styled.highlight_regex(pattern, style)
            console.print(styled, soft_wrap=True)


def show(reply: Reply, as_json: bool, heading: str = "", *, budget: int | None = None) -> None:
    """An agent may be reading a pipe, so there the wrapper stays, and some budget always holds."""
    reply = fitted(reply, budget) if budget else reply
    if as_json:
        print_json(reply.data)
    elif sys.stdout.isatty():
        print_for_person(reply, heading)
    else:
        print(text := fitted_text(reply.text, MAX_TOKEN_BUDGET))
        if text != reply.text:
            print(f"Cut at {MAX_TOKEN_BUDGET:,} tokens. --json prints it all.", file=sys.stderr)


def print_text(text: str) -> None:
    """Prints all of it."""
    if sys.stdout.isatty():
        print_for_person(Reply({}, text))
    else:
        print(text)
