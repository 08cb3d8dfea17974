"""Has a headless reader answer batch after batch. Each answer is stored at once, so it resumes."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Protocol

from waggle.clients.headless import HeadlessReader
from waggle.clients.headless.run import ANSWER_SECONDS, ReaderError
from waggle.clients.hooks.backlog import store_all
from waggle.clients.hooks.state import State
from waggle.model.errors import InvalidInputError, WaggleError
from waggle.replies.budget import Reply
from waggle.replies.distilling import answer_in, written_in
from waggle.settings import Settings
from waggle.text.tokens import estimate_tokens

READER_BUDGET = 16_000
"""A headless reader has nothing else in its context, so its batches are larger."""
UNATTENDED_BATCHES = 3
_ANSWER_BUDGET = 100_000
_AGAIN = "\nYour last answer was not that JSON object. Print it, and nothing else."


class DistillTool(Protocol):
    def __call__(self, **arguments: object) -> Reply: ...


def turns_in(batch: Reply) -> int:
    return max(1, sum(each["role"] == "user" for each in batch.data["turns"]))


def estimate(batch: Reply) -> tuple[int, int]:
    """The turns that wait, and the tokens that they take if the rest is like this batch."""
    turns = turns_in(batch) + batch.data["remaining"]
    return turns, estimate_tokens(batch.text) * turns // turns_in(batch)


def _answer(reader: HeadlessReader, prompt: str) -> dict[str, object]:
    for asking in (prompt, prompt + _AGAIN):
        with suppress(InvalidInputError):
            return written_in(answer_in(reader.ask(asking)))
    raise ReaderError(
        f'{reader.title} twice gave no JSON object with a list of "memories". The batch still '
        "waits, and earlier ones are stored."
    )


def read_batches(
    tool: DistillTool, reader: HeadlessReader, next_batch: Callable[[], Reply]
) -> Iterator[tuple[int, Reply]]:
    """Yields how many turns each batch had, and what came of it."""
    while (batch := next_batch()).data.get("batch"):
        written = _answer(reader, batch.text)
        answer = tool(batch=batch.data["batch"], token_budget=_ANSWER_BUDGET, **written)
        yield turns_in(batch), answer


def read_unattended(tool: DistillTool, reader: HeadlessReader, project: str) -> None:
    """Distills a few batches of this client's own turns, if the person agreed to that."""
    if not (reader.client and Settings.load({}).auto_distill):
        raise InvalidInputError("Agree to this first: `waggle-mcp setup --auto-distill`.")

    def next_batch() -> Reply:
        return tool(token_budget=READER_BUDGET, client=reader.client)

    job = f"distill {reader.client} {project}"
    with closing(State()) as state:
        # A client may report the end of one conversation several times.
        if not state.turns.claim_background(job, 2 * UNATTENDED_BATCHES * ANSWER_SECONDS):
            return
        try:
            store_all(Settings.load())
            list(islice(read_batches(tool, reader, next_batch), UNATTENDED_BATCHES))
        except WaggleError as error:
            state.note_failure("end", f"Distilling stopped. {error}")
        finally:
            state.turns.end_background(job)
