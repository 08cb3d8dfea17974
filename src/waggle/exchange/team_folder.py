"""Shares a project's memories through its repository."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from waggle.engine.anchors import require_checkout, rooted
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import describe
from waggle.engine.sync import team_cards
from waggle.engine.sync.cards import Card
from waggle.engine.sync.sync_state import SyncState
from waggle.engine.transfer.import_plan import derived_id
from waggle.exchange.files import replacing
from waggle.exchange.team_files import GUIDE, GUIDE_NAME, file_name, read_card, written
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.records import Memory
from waggle.model.results import Erasure
from waggle.repo.checkout import TEAM_FOLDER, Checkout
from waggle.repo.git import git

MOST_FILES = 100_000
_NOTICES = 10
_READABLE_BY_ALL = 0o644


@dataclass
class Sync:
    folder: Path
    added: Sequence[str] = ()
    updated: Sequence[str] = ()
    outgoing: Sequence[Card] = ()
    to_erase: Sequence[Memory] = ()
    """What teammates deleted, and this store still has."""
    erasure: Erasure = field(default_factory=Erasure)
    """What goes with those, and what holds again."""
    described: Mapping[str, Memory] = field(default_factory=dict)
    """The memories that came in or go out, as they stand now."""
    applied: bool = False
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def _read(sync: Sync) -> tuple[dict[str, Card], set[str]]:
    """The cards by id, and the names of the files that must be left alone."""
    found, cards, broken = [], dict[str, Card](), set[str]()
    files = [
        each
        for each in sync.folder.glob("*")
        if each.suffix.lower() == ".md"
        and each.name.lower() != GUIDE_NAME.lower()
        # Editors and macOS leave such files beside the real ones.
        and not each.name.startswith(".")
    ]
    if len(files) > MOST_FILES:
        raise TooLargeError(f"{sync.folder} is over the limit of {MOST_FILES:,} files.")
    for path in sorted(files):
        try:
            found.append((read_card(path), path.name))
        except InvalidInputError as error:
            sync.problems.append(str(error))
            broken.add(path.name)
    # Of two files with one id a deletion counts, and then the one that is named after the id.
    for card, _ in sorted(found, key=lambda f: (not f[0].deleted, f[1] != file_name(f[0].id))):
        first = cards.setdefault(card.id, card)
        if not first.deleted and (first.content, first.version) != (card.content, card.version):
            sync.problems.append(
                f"{card.source} has the id of {first.source}. If it is a copy that says something "
                "new, remove its id and wording."
            )
    return cards, broken


def _write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode())
        draft.chmod(_READABLE_BY_ALL)


def _notices(checkout: Checkout) -> list[str]:
    if not checkout.has_git:
        return [f"{checkout.top} is not a git repository, so the files stay on this machine."]
    if git(checkout.top, "check-ignore", f"{TEAM_FOLDER}/{GUIDE_NAME}"):
        return [f"Git ignores {TEAM_FOLDER}. Change .gitignore, or teammates will not get it."]
    return []


def _loose_ends(held: SyncState, cards: Sequence[Card]) -> list[str]:
    known = {*held.named, *held.erased, *(each.id for each in cards)}
    return [
        f"{card.source} replaces {other}, which is not here. Check the id; for a document, run "
        "`waggle-mcp ingest` and sync again."
        for card in cards
        for name, other in sorted(card.links)
        if name == "supersedes" and other not in known
    ][:_NOTICES]


def sync_folder(engine: Engine, project: str, agree: Callable[[Sync], bool]) -> Sync:
    """Reads the folder. Only if `agree` does, it then writes files and erases what was deleted."""
    chosen, checkout = require_checkout(engine, project)
    sync = Sync(checkout.top / TEAM_FOLDER, notices=_notices(checkout))
    if checkout.inside(TEAM_FOLDER) != TEAM_FOLDER or sync.folder.is_file():
        raise InvalidInputError(f"{sync.folder} is a link or a file. Make it a plain folder.")
    theirs, broken = _read(sync)
    cards, sources = list(theirs.values()), {each.source for each in theirs.values()}
    if cards:
        chosen = engine.edit(
            lambda e: rooted(e.tx, engine.finder.choose(e.tx, project).saved(e.tx), checkout)
        )
        arrivals = team_cards.take_in(engine, chosen.id, cards)
        sync.added, sync.updated = arrivals.added, arrivals.updated
        sync.problems += [
            f"{each} has the id of a memory of another project here. Give that one as --project, "
            "or join the two with `waggle-mcp move-project`."
            for each in arrivals.elsewhere
        ]

    def name(card: Card) -> str:
        source = theirs[card.id].source if card.id in theirs else ""
        if source:
            return source.rpartition("/")[2]
        # A person may have given the file of this name another id.
        own = file_name(card.id)
        return file_name(derived_id("m", own)) if f"{TEAM_FOLDER}/{own}" in sources else own

    def plan() -> SyncState:
        held = engine.read(lambda tx: SyncState(tx, chosen.id))
        sync.outgoing = [each for each in held.lacking(cards) if name(each) not in broken]
        ids = [*sync.added, *sync.updated, *(each.id for each in sync.outgoing)]
        found = engine.read(lambda tx: describe(tx, tx.memories(ids).values()))
        sync.described = {each.id: each for each in found}
        return held

    held = plan()
    sync.notices += _loose_ends(held, cards)
    deleted = [each.id for each in cards if each.deleted and each.id not in held.erased]
    sync.to_erase = [held.memories[each] for each in deleted if each in held.memories]
    if sync.to_erase:
        sync.erasure = team_cards.erase_deleted(engine, chosen.id, deleted, dry_run=True)
    if (sync.outgoing or sync.to_erase) and not agree(sync):
        return sync
    # Erasing changes the cards around it, and a reworded card takes the memory behind it along.
    agreed = {each.id for each in sync.outgoing} | theirs.keys()
    deleted += [each.id for each in sync.outgoing if each.deleted and each.id in held.memories]
    if deleted:
        sync.erasure = team_cards.erase_deleted(engine, chosen.id, deleted)
        team_cards.take_in(engine, chosen.id, cards)
        held = plan()
        sync.outgoing = [each for each in sync.outgoing if each.id in agreed]
    if sync.outgoing:
        if not sync.folder.exists():
            _write(sync.folder / GUIDE_NAME, GUIDE)
        for card in sync.outgoing:
            _write(sync.folder / name(card), written(card))
        team_cards.note_written(engine, held, sync.outgoing)
    sync.applied = True
    return sync
