"""Options and arguments that many commands take."""

from typing import Annotated

import typer

from waggle.model import limits

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ProjectName = Annotated[
    str,
    typer.Option("--project", "-p", help="A name or a path.", show_default="this folder's project"),
]
# An id names its memory in a whole store, but the project decides which store is asked.
AnyProject = Annotated[
    str, typer.Option("--project", "-p", help="With a team's server, the project that has it.")
]
_BUDGET = typer.Option(
    min=limits.MIN_TOKEN_BUDGET,
    max=limits.MAX_TOKEN_BUDGET,
    help="The most tokens that the answer may take.",
)
TokenBudget = Annotated[int, _BUDGET]
OptionalBudget = Annotated[int | None, _BUDGET]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
MaxDepth = Annotated[
    int, typer.Option(min=0, max=limits.DEPTH, help="How many relations to follow.")
]
MemoryId = Annotated[str, typer.Argument(metavar="ID", help="A memory's id.")]
