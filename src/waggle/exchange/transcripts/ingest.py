"""Stores past transcripts under their own times and projects."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path, PureWindowsPath

from waggle.engine import Waggle, deliver
from waggle.exchange.transcripts.codex_files import expanded
from waggle.exchange.transcripts.transcript import Transcript
from waggle.model.errors import InvalidInputError, StateError
from waggle.model.times import now
from waggle.model.turns import Turn
from waggle.repo.checkout import Checkout
from waggle.repo.consent import is_excluded, paused_at

_BATCH_TURNS = 50
_BATCH_CHARS = 200_000


@dataclass
class Ingested:
    """Counts for one or more files."""

    files: int = 0
    messages: int = 0
    memories: int = 0
    superseded: int = 0
    already_stored: int = 0
    withheld: int = 0
    """Messages of an excluded project, or from a pause."""
    unreadable_lines: int = 0
    projects: Counter[str] = field(default_factory=Counter)
    """New messages in each."""


def is_transcript(path: Path) -> bool:
    return path.name.lower().endswith((".jsonl", ".jsonl.zst"))


def _batches(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    batch: list[Turn] = []
    for turn in turns:
        batch.append(turn)
        if len(batch) == _BATCH_TURNS or sum(each.size for each in batch) > _BATCH_CHARS:
            yield batch
            batch = []
    if batch:
        yield batch


def _surviving_folder(folder: Path) -> Path:
    """Finds the nearest folder of a repository that still exists, for one that was deleted."""
    nearest = next((each for each in (folder, *folder.parents) if each.is_dir()), folder)
    checkout = Checkout.around(nearest.resolve())
    return nearest if checkout.has_git and checkout.top != Path.home().resolve() else folder


def _destination(waggle: Waggle, folder: str, project: str) -> tuple[Waggle, str]:
    if project:
        return waggle, project
    if not folder:
        raise InvalidInputError("It does not name its folder. Give --project.")
    if not Path(folder).is_absolute():
        # Written on another system, so only its name means anything here.
        return waggle, waggle.settings.project or PureWindowsPath(folder).name
    return waggle.at(_surviving_folder(Path(folder))), ""


def ingest_transcript(
    waggle: Waggle, path: Path, project: str, tally: Ingested, progress: Callable[[int], None]
) -> None:
    """Stores what is new in a transcript, adds to `tally`, and reports the bytes read."""
    settings = waggle.settings
    if paused_at(settings, now()):
        raise StateError("Capture is paused, so nothing was read. Run `waggle-mcp resume` first.")
    with path.open("rb") as file, expanded(path, file) as stream:
        transcript = Transcript(path, stream)
        batches = _batches(transcript.turns())
        first = next(batches, [])
        if not transcript.client:
            raise InvalidInputError(
                "It is not a Claude Code, Codex, Copilot CLI or Antigravity transcript in UTF-8, "
                "nor named like a decision record or an instruction file."
            )
        if first:
            folder = first[0].folder
            excluded = bool(folder) and is_excluded(settings, folder)
            there, project = _destination(waggle, folder, project)
            for batch in chain([first], batches):
                allowed = [t for t in batch if not excluded and not paused_at(settings, t.asked_at)]
                tally.withheld += _message_count(batch) - _message_count(allowed)
                _store(there, allowed, project, tally)
                progress(file.tell())
    tally.files += 1
    tally.unreadable_lines += transcript.unreadable_lines


def _message_count(turns: Iterable[Turn]) -> int:
    return sum(bool(each.prompt) + bool(each.reply) for each in turns if not each.rewound)


def _store(waggle: Waggle, turns: list[Turn], project: str, tally: Ingested) -> None:
    if waggle.settings.capture_scripts:
        turns = [replace(each, scripted=False) for each in turns]
    tally.already_stored += _message_count(turns)
    if turns and (seen := deliver(waggle, turns, project)) and seen.stored_messages:
        tally.already_stored -= seen.stored_messages
        tally.messages += seen.stored_messages
        tally.projects[seen.project] += seen.stored_messages
        tally.memories += len(seen.stored)
        tally.superseded += len(seen.superseded)
