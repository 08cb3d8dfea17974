"""Which folders are one project's: its checkout, its worktrees, and what lies in them."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from waggle.repo.checkout import Checkout
from waggle.repo.git_files import common_folder, file_text
from waggle.repo.identity import is_same_place


@dataclass(frozen=True)
class ProjectFolders:
    checkout: Checkout

    @cached_property
    def tops(self) -> list[Path]:
        """The checkout, and the repository's other working trees."""
        found = [self.checkout.top]
        if self.checkout.has_git:
            shared = common_folder(self.checkout.top)
            found += [shared.parent] if shared.name == ".git" else []
            with suppress(OSError):
                notes = [each / "gitdir" for each in (shared / "worktrees").iterdir()]
                pointers = (each.parent / file_text(each).strip() for each in notes)
                found += [Path(os.path.normpath(each)).parent for each in pointers]
        return list(dict.fromkeys(found))

    def holds(self, folder: str) -> bool:
        """Whether work in the folder was work on the project. The folder may be gone by now."""
        if not Path(folder).is_absolute():
            return False
        place = Path(os.path.realpath(folder))
        if not self.checkout.has_git:
            # Unrelated projects may lie side by side in a plain folder.
            return is_same_place(place, self.checkout.top)
        top = Checkout.around(place).top
        return any(is_same_place(top, each) for each in self.tops)
