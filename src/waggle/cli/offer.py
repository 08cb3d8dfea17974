"""Offers to read what this machine already has for a project, and shows what came of it."""

import shlex
import sys
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import typer

from waggle.cli.dispatch import run_tool
from waggle.cli.ingesting import read_files
from waggle.cli.output import print_json, show
from waggle.cli.prompts import agrees, can_ask
from waggle.cli.reader_run import read_all
from waggle.clients.description import SetupTarget
from waggle.clients.distilling import READER_BUDGET, estimate
from waggle.clients.existing import Existing, find_existing
from waggle.clients.headless import installed_readers
from waggle.model.errors import InvalidInputError, NotFoundError, StateError, WaggleError
from waggle.model.times import now
from waggle.replies.budget import Reply
from waggle.replies.receipts import counted
from waggle.repo.checkout import Checkout, checkout_at
from waggle.repo.consent import is_excluded, paused_at
from waggle.repo.identity import is_not_a_project
from waggle.settings import Settings, expanded
from waggle.text.quoting import one_line

_NAMES_SHOWN = 3


def why_not_offered(settings: Settings, checkout: Checkout) -> str:
    if is_not_a_project(checkout.top):
        return "This folder is no project. Run `waggle-mcp ingest` in one, to read what it has."
    if is_excluded(settings, str(checkout.top)):
        return "This project is excluded, so nothing of it is read."
    if paused_at(settings, now()):
        return "Capture is paused, so nothing is read. Run `waggle-mcp resume` first."
    return ""


def _names(paths: list[Path], top: Path) -> str:
    def short(path: Path) -> str:
        return path.relative_to(top).as_posix() if path.is_relative_to(top) else path.name

    return ", ".join([*map(short, paths[:_NAMES_SHOWN]), *["…"] * (len(paths) > _NAMES_SHOWN)])


@dataclass(frozen=True)
class Offer:
    existing: Existing

    @classmethod
    def of(cls, place: SetupTarget, checkout: Checkout) -> "Offer":
        return cls(find_existing(place, checkout))

    @property
    def top(self) -> Path:
        return self.existing.project.checkout.top

    @property
    def is_empty(self) -> bool:
        return not any(self.existing.counts().values())

    def command(self, name: str) -> str:
        """How to run a command on this project from the working folder."""
        is_here = checkout_at(".").top == self.top
        option = "" if is_here else f" --project {shlex.quote(str(self.top))}"
        return one_line(f"`waggle-mcp {name}{option}`")

    def print_counts(self) -> None:
        found, top = self.existing, self.top
        by_client = (
            f"{each.client.title} {each.conversations:,}"
            for each in found.histories
            if each.conversations
        )
        details = {
            "conversation": ", ".join(by_client),
            "instruction file": _names(found.documents.instruction_files, top),
            "decision record": _names(found.documents.decision_records, top),
            "memory file": _names(found.memory_files, top),
        }
        typer.secho(f"Already on this machine for {one_line(top.name)}", bold=True)
        for (kind, detail), count in zip(details.items(), found.counts().values(), strict=True):
            if count:
                print(f"  {counted({kind: count}):<22}{one_line(detail)}")

    def read(self, *, ask: bool) -> Reply | None:
        """Reads all of it, or with `ask`, what the person agrees to. Nothing if they decline."""
        found = self.existing

        def wanted(kind: str, count: int) -> bool:
            question = f"Read the {counted({kind: count})} into Waggle?"
            if url := Settings.load().url:
                question = f"Send the {counted({kind: count})} to {url}, for all the team to read?"
            return count > 0 and (not ask or agrees(question, default=not url))

        transcripts = found.transcripts if wanted("conversation", found.conversations) else []
        documents = found.files if wanted("document", len(found.files)) else []
        if not (transcripts or documents):
            return None
        holds = found.project.holds
        return read_files(transcripts, documents, str(self.top), only=holds).reply()

    def _distill(self, *, ask: bool) -> None:
        """Offers the turns to a reader. No option agrees to that, since it spends a quota."""
        tool = partial(run_tool, "distill_conversation", project=str(self.top))
        if not (first := tool(token_budget=READER_BUDGET)).data.get("batch"):
            return
        (turns, tokens), readers = estimate(first), installed_readers()
        print(
            f"\nSo far Waggle has kept only what was said plainly. Your agent can read the "
            f"{counted({'turn': turns})}\nand write down the rest. That sends them to its model, "
            f"on your quota: about {tokens:,} tokens."
        )
        chosen = (each for each in readers if ask and agrees(f"Have {each} read them?"))
        if reader := next(chosen, ""):
            try:
                read_all(tool, reader, READER_BUDGET, yes=True, as_json=False)
            except WaggleError as error:
                print(f"{error}\nWhat was read is kept. {self.command('distill')} goes on.")
        elif readers:
            print(f"To do that later, run {self.command('distill')}.")
        else:
            print("To do that, ask your agent to distill this project's conversations.")

    def print_outcome(self, report: Reply, *, ask: bool) -> None:
        show(report, as_json=False)
        self._distill(ask=ask)
        typer.secho("\nThe brief, which each new conversation here starts with", bold=True)
        show(run_tool("prime_context", project=str(self.top)), as_json=False)


def after_setup(place: SetupTarget, ingest: bool | None, *, yes: bool) -> dict[str, Any]:
    """Returns what `setup --json` says of it. `--yes` agrees to setup, and not to any reading."""
    checkout = checkout_at(str(place.project or "."))
    if why := why_not_offered(Settings.load(), checkout):
        print(f"\n{why}")
        return {}
    if (offer := Offer.of(place, checkout)).is_empty:
        print("\nFound nothing to read here. In a project, `waggle-mcp ingest` shows what it has.")
        return {"existing": offer.existing.counts()}
    print()
    offer.print_counts()
    may_ask = can_ask() and not yes
    report = offer.read(ask=not ingest) if ingest or may_ask else None
    if report is None:
        print(f"None of it was read. To read it, run {offer.command('ingest')}.")
        return {"existing": offer.existing.counts()}
    offer.print_outcome(report, ask=may_ask)
    return {"existing": offer.existing.counts(), "ingested": report.data}


def offer_project(project: str, *, yes: bool, as_json: bool) -> None:
    """What `ingest` does when it is given no path."""
    if not (folder := expanded(project or ".")).is_dir():
        raise InvalidInputError(f"{folder} is not a folder. With no PATH, --project takes one.")
    checkout = checkout_at(str(folder))
    if why := why_not_offered(Settings.load(), checkout):
        raise StateError(why)
    offer = Offer.of(SetupTarget(), checkout)
    if offer.is_empty:
        raise NotFoundError(f"Found nothing for {checkout.top}. Name the files to read.")
    may_ask = can_ask() and not yes
    with redirect_stdout(sys.stderr) if as_json else nullcontext():
        offer.print_counts()
        if not (report := offer.read(ask=may_ask) if yes or may_ask else None):
            sys.exit("Nothing was read. Add --yes to read all of it without being asked.")
        offer.print_outcome(report, ask=may_ask)
    if as_json:
        print_json(report.data | {"existing": offer.existing.counts()})
