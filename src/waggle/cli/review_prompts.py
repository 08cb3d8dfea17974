"""Walks a person through what waits, in a terminal: one thing at a time, and one key for each."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import typer

from waggle.cli.dispatch import give_verdict, run_tool
from waggle.cli.output import print_for_person
from waggle.model.errors import WaggleError
from waggle.model.records import Verdict
from waggle.replies.budget import Reply
from waggle.replies.fitting import with_short_prose
from waggle.replies.json_shapes import Json
from waggle.text.quoting import one_line

_SHOWN_CHARS = 600


class Choice(NamedTuple):
    name: str
    act: Callable[[], object]


class Question(NamedTuple):
    id: str
    title: str
    records: Json
    """By heading."""
    choices: Mapping[str, Choice]
    """By key."""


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

    def sides(pair: Json) -> Json:
        return {"earlier": pair["target_node"], "later": pair["source_node"]}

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
        choices = {
            "k": verdict("keep the proposal", "approve", each["proposal_id"]),
            "d": verdict("dismiss the proposal", "reject", each["proposal_id"]),
        }
        yield Question(
            each["proposal_id"],
            "Make this change?",
            {"now": each["memory"], "proposed": each},
            choices,
        )
    for each in inbox.get("branches", ()):
        title = f"The branch {one_line(each['branch'])} is gone. Did this land?"
        choices = {
            "k": verdict("it landed", "keep", each["id"]),
            "d": verdict("it was dropped", "drop", each["id"]),
        }
        yield Question(each["id"], title, {"memories": [each]}, choices)
    for each in inbox.get("promotions", ()):
        title = f"You said this in {one_line(', '.join(each['projects']))}. Where does it hold?"
        place = partial(run_tool, "update_node", project, node_id=each["id"])
        choices = {
            "a": Choice("all my projects", partial(place, personal=True)),
            "o": Choice("only those", partial(place, personal=False)),
        }
        yield Question(each["id"], title, {"memories": [each]}, choices)
    for each in inbox["needs_review"]:
        title = "Something around this changed. Does it still hold?"
        choices = usual(each) | {"k": verdict("it still holds", "confirm", each["id"])}
        yield Question(each["id"], title, {"memories": [each]}, choices)
    for each in inbox["noticed"]:
        yield Question(each["id"], "Worth remembering?", {"memories": [each]}, usual(each))


def _key(question: Question, left: int) -> str:
    typer.secho(f"\n{question.title} ({left:,} left)", fg="cyan")
    print_for_person(Reply(with_short_prose(question.records, _SHOWN_CHARS), ""))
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
