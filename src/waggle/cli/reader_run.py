"""Has a reader distill all that waits, with a progress bar."""

import sys
from functools import partial

from rich.console import Console
from rich.progress import Progress

from waggle.cli.output import show
from waggle.cli.prompts import agrees
from waggle.clients.distilling import DistillTool, estimate, read_batches
from waggle.clients.headless import HeadlessReader, installed_readers, reader_named
from waggle.model.errors import InvalidInputError
from waggle.replies.budget import Reply
from waggle.replies.receipts import counted


def chosen_reader(name: str) -> HeadlessReader:
    if name:
        return reader_named(name)
    if len(installed := installed_readers()) == 1:
        return reader_named(installed[0])
    choices = " or ".join(installed) or "claude, codex or gemini, none of which is installed"
    raise InvalidInputError(f"Say who reads: --with {choices}, or --with COMMAND.")


def read_all(tool: DistillTool, name: str, budget: int, yes: bool, as_json: bool) -> None:
    totals: dict[str, list[object]] = {
        "stored": [],
        "superseded": [],
        "proposals": [],
        "refused": [],
    }
    if not (first := tool(token_budget=budget)).data.get("batch"):
        show(Reply(totals | {"turns": 0, "remaining": 0}, first.text), as_json)
        return
    reader, (turns, tokens) = chosen_reader(name), estimate(first)
    plan = f"{counted({'turn': turns})} to read with {reader.title}: about {tokens:,} tokens."
    print(plan, file=sys.stderr)
    if not (yes or agrees("Send them?")):
        sys.exit("Nothing was sent. Add --yes to go ahead without being asked.")
    console, done = Console(stderr=True), 0
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=turns)
        for count, answer in read_batches(tool, reader, partial(tool, token_budget=budget)):
            done += count
            bar.update(task, completed=done)
            for key, listed in totals.items():
                listed += answer.data[key]
            if not as_json:
                show(answer, as_json=False)
            elif not console.is_terminal:
                print(f"Read {done:,} of {turns:,} turns.", file=sys.stderr)
    summary = (
        f"Read {counted({'turn': done})}: {len(totals['stored']):,} stored, "
        f"{len(totals['superseded']):,} replaced, {len(totals['refused']):,} refused. "
        "`waggle-mcp brief` shows the result, and `waggle-mcp dismiss ID` takes a memory back."
    )
    show(Reply(totals | {"turns": done, "remaining": 0} if as_json else {}, summary), as_json)
