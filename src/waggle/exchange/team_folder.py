"""Shares a project's memories through its repository."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from waggle.engine import sharing
from waggle.engine.anchoring import require_checkout, rooted
from waggle.engine.cards import Card
from waggle.engine.core import Engine
from waggle.exchange.files import replacing
from waggle.exchange.team_files import FOLDER, GUIDE, GUIDE_NAME, file_name, read_card, written
from waggle.model.errors import InvalidInputError
from waggle.model.records import Memory
from waggle.repo.checkout import Checkout
from waggle.repo.git import git

_READABLE_BY_ALL = 0o644


@dataclass
class Sync:
    folder: Path
    added: Sequence[str] = ()
    updated: Sequence[str] = ()
    outgoing: Sequence[Card] = ()
    to_erase: Sequence[Memory] = ()
    """What teammates deleted, and this store still has."""
    applied: bool = False
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def _read(sync: Sync) -> tuple[dict[str, Card], set[str]]:
    """The cards by id, and the names of the files that must be left alone."""
    cards, broken = dict[str, Card](), set[str]()
    files = [each for each in sync.folder.glob("*") if each.suffix.lower() == ".md"]
    for path in sorted(each for each in files if each.name != GUIDE_NAME):
        try:
            card = read_card(path)
            if (twin := cards.get(card.id)) and not twin.deleted:
                if path.name != file_name(card.id):
                    raise InvalidInputError(f"{path} has the id of {twin.source}. Remove one id.")
                sync.problems.append(f"{twin.source} has the id of {path}. Remove one id.")
            cards[card.id] = twin if twin and twin.deleted else card
        except InvalidInputError as error:
            sync.problems.append(str(error))
            broken.add(path.name)
    return cards, broken


def _write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode())
        draft.chmod(_READABLE_BY_ALL)


def _notices(checkout: Checkout) -> list[str]:
    if not checkout.has_git:
        return [f"{checkout.top} is not a git repository, so the files stay on this machine."]
    if git(checkout.top, "check-ignore", f"{FOLDER}/{GUIDE_NAME}"):
        return [f"Git ignores {FOLDER}. Change .gitignore, or teammates will not get it."]
    return []


def sync_folder(engine: Engine, project: str, agree: Callable[[Sync], bool]) -> Sync:
    """Reads the folder. Only if `agree` does, it then writes files and erases what was deleted."""
    chosen, checkout = require_checkout(engine, project)
    sync = Sync(checkout.top / FOLDER, notices=_notices(checkout))
    if checkout.inside(FOLDER) != FOLDER or sync.folder.is_file():
        raise InvalidInputError(f"{sync.folder} is a link or a file. Make it a plain folder.")
    theirs, broken = _read(sync)
    cards = list(theirs.values())
    if cards:
        chosen = engine.edit(
            lambda e: rooted(e.tx, engine.finder.choose(e.tx, project).saved(e.tx), checkout)
        )
    arrivals = sharing.take_in(engine, chosen, cards)
    sync.added, sync.updated = arrivals.added, arrivals.updated
    sync.problems += [
        f"{each} is a memory of another project here. Give that one as --project."
        for each in arrivals.elsewhere
    ]

    def name(card: Card) -> str:
        source = theirs[card.id].source if card.id in theirs else ""
        return source.rpartition("/")[2] or file_name(card.id)

    def plan() -> sharing.Holdings:
        held = engine.read(lambda tx: sharing.Holdings.read(tx, chosen.id))
        sync.outgoing = [each for each in sharing.lacking(held, cards) if name(each) not in broken]
        return held

    held = plan()
    deleted = [each.id for each in cards if each.deleted and each.id not in held.erased]
    sync.to_erase = [held.memories[each] for each in deleted if each in held.memories]
    if (sync.outgoing or sync.to_erase) and not agree(sync):
        return sync
    # Erasing changes the cards around it, and a reworded card takes the memory behind it along.
    agreed = {each.id for each in sync.outgoing} | theirs.keys()
    deleted += [each.id for each in sync.outgoing if each.deleted and each.id in held.memories]
    if deleted:
        sharing.erase_deleted(engine, chosen.id, deleted)
        plan()
        sync.outgoing = [each for each in sync.outgoing if each.id in agreed]
    if sync.outgoing:
        if not sync.folder.exists():
            _write(sync.folder / GUIDE_NAME, GUIDE)
        for card in sync.outgoing:
            _write(sync.folder / name(card), written(card))
        engine.edit(lambda editor: sharing.note_seen(editor, sync.outgoing))
    sync.applied = True
    return sync
