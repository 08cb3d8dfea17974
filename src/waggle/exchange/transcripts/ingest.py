"""Stores past transcripts under their own times and projects."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path, PureWindowsPath

from waggle.engine import Waggle, deliver
from waggle.exchange.transcripts.files import Opened, conversations_in
from waggle.exchange.transcripts.opencode_database import is_database
from waggle.model.errors import InvalidInputError, ProjectRequiredError, StateError
from waggle.model.times import now
from waggle.model.turns import Turn
from waggle.repo.checkout import Checkout
from waggle.repo.consent import is_excluded, paused_at
from waggle.settings import Settings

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
    notices: list[str] = field(default_factory=list)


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


def _is_paused(settings: Settings, turn: Turn) -> bool:
    return paused_at(settings, *(turn.asked_between or (turn.asked_at, None)))


def _ingest_conversation(
    waggle: Waggle, opened: Opened, project: str, tally: Ingested, progress: Callable[[int], None]
) -> None:
    settings, conversation = waggle.settings, opened.conversation
    batches = _batches(conversation.turns())
    first = next(batches, [])
    if not conversation.client:
        raise InvalidInputError(
            "It is not a transcript of a client that Waggle knows, in UTF-8, "
            "nor named like a decision record or an instruction file."
        )
    if first:
        folder = first[0].folder
        excluded = bool(folder) and is_excluded(settings, folder)
        there, project = _destination(waggle, folder, project)
        for batch in chain([first], batches):
            allowed = [each for each in batch if not (excluded or _is_paused(settings, each))]
            tally.withheld += _message_count(batch) - _message_count(allowed)
            _store(there, allowed, project, tally)
            progress(opened.position())
    tally.unreadable_lines += conversation.unreadable_lines


def ingest_transcript(
    waggle: Waggle,
    path: Path,
    project: str,
    tally: Ingested,
    progress: Callable[[int], None],
    only: Callable[[str], bool] | None = None,
) -> None:
    """Stores what is new in a file, adds to `tally`, and reports the bytes read.

    Of a file with many conversations, `only` picks some by their folder.
    """
    if paused_at(waggle.settings, now()):
        raise StateError("Capture is paused, so nothing was read. Run `waggle-mcp resume` first.")
    has_many, homeless = is_database(path), 0
    with conversations_in(path) as found:
        for opened in found:
            if has_many and only and not only(opened.conversation.folder()):
                continue
            try:
                _ingest_conversation(waggle, opened, project, tally, progress)
            except ProjectRequiredError:
                homeless += 1
    if homeless and not has_many:
        raise InvalidInputError("Its folder names no project. Give --project.")
    tally.files += 1
    if homeless:
        tally.notices.append(f"Conversations in {path} that name no project: {homeless:,}")


def _message_count(turns: Iterable[Turn]) -> int:
    return sum(bool(each.prompt) + bool(each.reply) for each in turns if not each.rewound)


def _store(waggle: Waggle, turns: list[Turn], project: str, tally: Ingested) -> None:
    if waggle.settings.capture_scripts:
        turns = [replace(each, scripted=False) for each in turns]
    seen = waggle.run(deliver, turns, project) if turns else None
    tally.already_stored += _message_count(turns)
    if seen and seen.stored_messages:
        tally.already_stored -= seen.stored_messages
        tally.messages += seen.stored_messages
        tally.projects[seen.project] += seen.stored_messages
        tally.memories += len(seen.stored)
        tally.superseded += len(seen.superseded)
