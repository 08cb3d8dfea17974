"""Walks a person through what waits, in a terminal: one thing at a time, and one key for each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import typer

from waggle.cli.dispatch import give_verdict, run_tool
from waggle.model.errors import WaggleError
from waggle.model.records import Verdict
from waggle.replies.shapes import Json
from waggle.text.quoting import one_line, shorten

_SHOWN_CHARS = 600


class Choice(NamedTuple):
    name: str
    act: Callable[[], object]


class Question(NamedTuple):
    id: str
    title: str
    lines: Sequence[str]
    choices: Mapping[str, Choice]
    """By key."""


def _described(name: str, memory: Json) -> list[str]:
    content = one_line(shorten(memory["content"], _SHOWN_CHARS))
    lines = [f"{name}{typer.style(content, bold=True)}"]
    details = [f"{memory['id']} · {memory['valid_from'][:10]}"]
    details += [f"why: {memory['reason']}"] if "reason" in memory else []
    quotes = (each for each in memory.get("evidence", ()) if each["quote"] != memory["content"])
    details += [f'{each["role"]}: "{each["quote"]}"' for each in quotes][:2]
    indent = " " * (len(name) or 2)
    return lines + [
        typer.style(indent + one_line(shorten(e, _SHOWN_CHARS)), dim=True) for e in details
    ]


def _edit(memory: Json, project: str) -> None:
    content = typer.prompt("What holds, in one sentence", default="", show_default=False).strip()
    if content:
        run_tool("update_node", project, node_id=memory["id"], content=content)


def _questions(inbox: Json, project: str) -> Iterator[Question]:
    def verdict(name: str, word: Verdict, *ids: str) -> Choice:
        return Choice(name, partial(give_verdict, word, ids, project))

    def usual(memory: Json) -> dict[str, Choice]:
        return {
            "k": verdict("keep", "keep", memory["id"]),
            "e": Choice("edit", partial(_edit, memory, project)),
            "d": verdict("dismiss", "dismiss", memory["id"]),
            "p": verdict("pin", "pin", memory["id"]),
        }

    def sides(pair: Json) -> list[str]:
        return _described("Earlier: ", pair["target_node"]) + _described(
            "Later:   ", pair["source_node"]
        )

    for each in inbox["challenges"]:
        later, earlier = each["source_node"], each["target_node"]
        choices = usual(later) | {
            "k": verdict("keep the later", "keep", later["id"]),
            "d": verdict("dismiss the later", "dismiss", later["id"]),
            "b": verdict("both hold", "keep", later["id"], earlier["id"]),
        }
        yield Question(each["edge"]["id"], "Did this change?", sides(each), choices)
    for each in inbox["conflicts"]:
        resolve = partial(run_tool, "resolve_conflict", project, edge_id=each["edge"]["id"])
        choices = {
            "1": Choice("the earlier", partial(resolve, winner=each["target_node"]["id"])),
            "2": Choice("the later", partial(resolve, winner=each["source_node"]["id"])),
            "b": Choice("both hold", resolve),
        }
        yield Question(each["edge"]["id"], "Which holds?", sides(each), choices)
    for each in inbox["proposals"]:
        proposed = typer.style(one_line(shorten(each["proposed_content"], _SHOWN_CHARS)), bold=True)
        lines = [*_described("Now:      ", each["memory"]), f"Proposed: {proposed}"]
        choices = {
            "k": verdict("keep the proposal", "approve", each["proposal_id"]),
            "d": verdict("dismiss the proposal", "reject", each["proposal_id"]),
        }
        yield Question(each["proposal_id"], "Make this change?", lines, choices)
    for each in inbox.get("branches", ()):
        title = f"The branch {one_line(each['branch'])} is gone. Did this land?"
        choices = {
            "k": verdict("it landed", "keep", each["id"]),
            "d": verdict("it was dropped", "drop", each["id"]),
        }
        yield Question(each["id"], title, _described("", each), choices)
    for each in inbox["needs_review"]:
        title = "Something around this changed. Does it still hold?"
        yield Question(each["id"], title, _described("", each), usual(each))
    for each in inbox["noticed"]:
        yield Question(each["id"], "Worth remembering?", _described("", each), usual(each))


def _key(question: Question, left: int) -> str:
    typer.secho(f"\n{question.title} ({left:,} left)", fg="cyan")
    typer.echo("\n".join(question.lines))
    keys = [f"[{key}] {each.name}" for key, each in question.choices.items()]
    typer.echo("  ".join([*keys, "[s] skip", "[q] quit"]))
    while (key := typer.getchar().lower()) not in (*question.choices, "s", "q"):
        pass
    return key


def walk_through(inbox: Callable[[], Json], project: str) -> None:
    """The inbox is read again after each change, since one answer may settle other questions."""
    skipped, questions = set[str](), list(_questions(inbox(), project))
    while questions := [each for each in questions if each.id not in skipped]:
        question = questions[0]
        if (key := _key(question, len(questions))) == "q":
            return
        if key == "s":
            skipped.add(question.id)
            continue
        try:
            question.choices[key].act()
            typer.secho(f"Done: {question.choices[key].name}.", fg="green")
        except WaggleError as error:
            typer.secho(str(error), fg="red")
        questions = list(_questions(inbox(), project))
    typer.echo("\nNothing else waits for review." if skipped else "Nothing waits for review.")
