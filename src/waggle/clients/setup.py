"""Works out which files setup changes, and changes them."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from waggle.clients.config import folders
from waggle.clients.config.edits import Edit, Part
from waggle.clients.config.files import ConfigError, UserFile
from waggle.clients.description import Client, SetupTarget
from waggle.clients.known import all_clients
from waggle.settings import waggle_home

Action: TypeAlias = Literal["create", "update", "delete", "keep"]


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    """Turns a parser's complaint into an error that names the file."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise ConfigError(
            f"{path} was left untouched, because it cannot be parsed: {error}. "
            "Correct it and run setup again."
        ) from error


def _is_empty(text: str) -> bool:
    return text.strip() in ("", "{}")


@dataclass(frozen=True)
class Step:
    """One client's edits to one file. It reads the file anew each time: clients write it too."""

    client: Client
    edits: Sequence[Edit]
    place: SetupTarget
    uninstall: bool = False

    @property
    def path(self) -> Path:
        return self.edits[0].path

    @property
    def backup(self) -> Path:
        if self.place.project is None:
            return self.path.with_name(f"{self.path.name}.waggle-backup")
        # Beside the file it could be committed, with any keys that it holds.
        digest = hashlib.sha256(bytes(self.path)).hexdigest()[:8]
        return waggle_home() / "backups" / f"{digest}-{self.path.name}"

    def _installed(self, text: str) -> str:
        for edit in self.edits:
            text = edit.install(text)
        return text

    def _removed(self, text: str) -> str:
        for edit in reversed(self.edits):
            text = edit.remove(text)
        return text

    def _before_setup(self, removed: str) -> str | None:
        """The backup's text, if only setup changed the file since. It has the empty tables."""
        with suppress(ConfigError, ValueError):
            backup = UserFile.read(self.backup)
            if backup.exists and self._removed(backup.text) == backup.text:
                return (
                    backup.text if self._removed(self._installed(backup.text)) == removed else None
                )
        return None

    def _outcome(self, file: UserFile) -> tuple[Action, str]:
        with naming_the_file(self.path):
            text = self._removed(file.text) if self.uninstall else self._installed(file.text)
        if text == file.text:
            return "keep", text
        if not self.uninstall:
            return "update" if file.exists else "create", text
        if (earlier := self._before_setup(text)) is not None:
            return "update", earlier
        return "delete" if _is_empty(text) and not self.path.is_symlink() else "update", text

    def preview(self) -> Action:
        return self._outcome(UserFile.read(self.path))[0]

    def apply(self) -> Action:
        file = UserFile.read(self.path)
        action, text = self._outcome(file)
        if action == "delete":
            self._delete()
        elif action != "keep":
            # What setup replaced may be only in the earlier backup.
            kept = self.uninstall and self.backup.exists()
            folders.note_missing_above(self.path)
            file.write(text, None if kept or self._is_all_ours(file.text) else self.backup)
        return action

    def _is_all_ours(self, text: str) -> bool:
        """Whether setup wrote the whole file. A server's entry may hold the user's own keys."""
        removed = self._removed(text)
        return removed != text and _is_empty(removed) and self.edits[0].part != "server"

    def _delete(self) -> None:
        try:
            self.path.unlink()
        except OSError as error:
            raise ConfigError(f"{self.path} cannot be deleted: {error.strerror}.") from error
        folders.remove_made_above(self.path)


def is_present(edit: Edit) -> bool:
    with suppress(ConfigError, ValueError, RecursionError):
        text = UserFile.read(edit.path).text
        return edit.remove(text) != text
    return False


def _still_needed(leaving: Sequence[Client], place: SetupTarget) -> set[Path]:
    """Files that a client shares with another, which stays set up."""
    going = {edit.path for client in leaving for edit in client.edits(place)}
    staying = [each.edits(place) for each in all_clients() if each not in leaving]
    return {
        edit.path
        for edits in staying
        if any(
            is_present(e) for e in edits if e.part in ("server", "hooks") and e.path not in going
        )
        for edit in edits
    }


def plan(
    clients: Sequence[Client],
    place: SetupTarget,
    *,
    without: Collection[Part] = (),
    uninstall: bool = False,
) -> list[Step]:
    steps = []
    taken = _still_needed(clients, place) if uninstall else set()
    for client in clients:
        by_file: dict[Path, list[Edit]] = {}
        for edit in client.edits(place):
            if (edit.wanted or uninstall) and edit.part not in without and edit.path not in taken:
                by_file.setdefault(edit.path, []).append(edit)
        steps += [Step(client, edits, place, uninstall) for edits in by_file.values()]
        taken |= by_file.keys()
    return steps
