"""Which files a client's tool call opens or edits. Nothing else of the call is kept."""

import re

from waggle.model.limits import LIST_ITEMS, NAME_CHARS

EDITING = ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch", "write_file", "replace")

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update) File|Move to): (.+)", re.MULTILINE)


def files_of(arguments: object) -> list[str]:
    match arguments:
        case {"file_path": str(path)} | {"notebook_path": str(path)} | {"absolute_path": str(path)}:
            paths = [path]
        case {"command": str(patch)} | {"input": str(patch)} | str(patch):
            paths = [each.strip() for each in _PATCHED.findall(patch)]
        case _:
            paths = []
    return [each for each in paths if 0 < len(each) <= NAME_CHARS and each.isprintable()][
        :LIST_ITEMS
    ]
