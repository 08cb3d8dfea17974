"""Lists the memory files of a checkout's team folder, without reading them."""

import hashlib
import os
from itertools import islice

from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.repo.checkout import TEAM_FOLDER, Checkout

GUIDE_NAME = "README.md"
MOST_FILES = 100_000


def _is_memory_file(name: str) -> bool:
    # Editors and macOS leave hidden files beside the real ones.
    return name.endswith(".md") and name != GUIDE_NAME.lower() and not name.startswith(".")


def memory_files(checkout: Checkout) -> list[os.DirEntry[str]]:
    """In the order of their names. Refuses a folder that is a link or a file."""
    folder = checkout.top / TEAM_FOLDER
    if checkout.inside(TEAM_FOLDER) != TEAM_FOLDER or folder.is_file():
        raise InvalidInputError(f"{folder} is a link or a file. Make it a plain folder.")
    try:
        with os.scandir(folder) as entries:
            wanted = (each for each in entries if _is_memory_file(each.name.lower()))
            files = list(islice(wanted, MOST_FILES + 1))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise InvalidInputError(f"Cannot read {folder}: {error.strerror}. Check it.") from error
    if len(files) > MOST_FILES:
        raise TooLargeError(f"{folder} is over the limit of {MOST_FILES:,} files.")
    return sorted(files, key=lambda each: each.name)


def files_stamp(files: list[os.DirEntry[str]]) -> str:
    """Changes whenever a file is added, removed or written."""
    stats = ((each.name, each.stat(follow_symlinks=False)) for each in files)
    seen = [(name, each.st_mtime_ns, each.st_ctime_ns, each.st_size) for name, each in stats]
    return hashlib.sha256(ascii(seen).encode()).hexdigest()
