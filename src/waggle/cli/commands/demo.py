"""Plays a few conversations through the real engine, in a store that is then thrown away."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import typer

from waggle.cli.options import AsJson
from waggle.cli.output import print_json, print_text
from waggle.model.records import NewMessage
from waggle.model.times import now
from waggle.replies import briefing, reads
from waggle.replies.lines import DETAIL
from waggle.settings import Settings
from waggle.text.quoting import one_line

if TYPE_CHECKING:
    from waggle.engine import Waggle

commands = typer.Typer()

_QUESTION = "Which database do we keep orders in?"
_INTRODUCTION = "The person's and the agent's words are scripted. What Waggle makes of them is not."
# By days ago: each prompt, with the agent's reply.
_CONVERSATIONS = {
    41: {
        "We chose MySQL for orders because the team already runs it.": "The orders table is in.",
        "add a logout button to the header": "Added.",
        "never log card numbers, not even in debug mode": "Understood.",
    },
    20: {
        "two people bought the same seat yesterday, ideas?": "Two options:\n"
        "1. Refund the second buyer.\n2. Hold a seat for 10 minutes once it is in a basket.",
        "the second one": "Done.",
    },
    3: {"we're moving orders from MySQL to Postgres, since we need partial indexes": "Migrated."},
}
_READERS_MEMORIES = [
    {
        "content": "Hold a seat for 10 minutes once it is in a basket",
        "reason": "two people bought the same seat",
        "node_type": "decision",
        "message_ids": ["2.2", "2.3"],
    },
    {"content": "Never log card numbers", "node_type": "constraint", "message_ids": ["1.5"]},
    {
        "content": "Orders are stored in Postgres",
        "reason": "we need partial indexes",
        "node_type": "decision",
        "message_ids": ["3.1"],
    },
    {"content": "Always deploy on Fridays", "node_type": "constraint", "message_ids": ["1.4"]},
]


def _conversations(waggle: "Waggle") -> Iterator[str]:
    for number, (days_ago, turns) in enumerate(_CONVERSATIONS.items(), 1):
        yield f"\n## Conversation {number}, {days_ago} days ago"
        began = now().replace(microsecond=0) - timedelta(days=days_ago)
        for at, turn in enumerate(turns.items()):
            messages = [
                NewMessage(role, text, f"{number}.{place}", "", began + timedelta(minutes=place))
                for place, (role, text) in enumerate(
                    zip(("user", "assistant"), turn, strict=True), 2 * at + 1
                )
            ]
            seen = waggle.observe(messages, session_id=f"chat-{number}")
            yield from (f"{each.role:>9}: {one_line(each.text)}" for each in messages)
            yield from (f"{DETAIL}said plainly: {m.content}" for m in seen.stored if m.established)
            yield from (f"{DETAIL}it replaces: {each.content}" for each in seen.superseded)


def _distilling(waggle: "Waggle") -> Iterator[str]:
    yield "\n## Your own agent reads those turns and writes the memory. Waggle checks its evidence"
    done = waggle.answer_batch(waggle.next_batch().id, _READERS_MEMORIES)
    for each in done.stored:
        content = each.content.rstrip(".")
        yield f'{DETAIL}stored: {content}, on the words "{each.evidence[-1].quote}"'
    for index in done.refused:
        yield f"{DETAIL}refused: {_READERS_MEMORIES[index]['content']}. The person never said it."


@commands.command(rich_help_panel="Run")
def demo(as_json: AsJson = False) -> None:
    """Watch conversations become memory, and see what the next one gets."""
    from waggle.engine import Waggle

    with TemporaryDirectory() as folder:
        settings = replace(
            Settings.load(),
            db_path=Path(folder, "demo.db"),
            backend="sqlite",
            project="ticket-shop",
            capture="on",
            pauses=(),
            exclude=(),
        )
        with Waggle(settings, folder=None, actor="demo") as waggle:
            story = [_INTRODUCTION, *_conversations(waggle), *_distilling(waggle)]
            brief = briefing.brief_reply(waggle.brief())
            found = waggle.search(_QUESTION, limit=1, mode="graph")
            answer = reads.search_reply(replace(found, omitted=0))
    if as_json:
        print_json({"brief": brief.data, "query": _QUESTION, "answer": answer.data})
        return
    story += ["\n## Today, a new conversation starts with this brief\n", brief.text]
    story += [f'\n## It asks: "{_QUESTION}"\n', answer.text]
    print_text("\n".join(story))
