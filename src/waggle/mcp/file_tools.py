"""Tools that read and write files on the server's machine. None takes a passphrase."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from waggle.mcp.default_tools import Project, Scoped
from waggle.mcp.tool import Arguments, tool
from waggle.replies.budget import Reply
from waggle.replies.receipts import receipt_reply

if TYPE_CHECKING:
    from waggle.engine import Waggle


def _path(waggle: "Waggle", given: str) -> Path:
    from waggle.exchange.files import named

    folder = waggle.finder.folder
    return (folder.path if folder else Path()) / named(given)


class Commit(Scoped):
    output_path: str = "memory.abhi"
    include_messages: bool = True


@tool(Commit, "destroys")
def commit(waggle: "Waggle", given: Commit) -> Reply:
    """Export the project to an .abhi file. It replaces an earlier .abhi file, and no other."""
    from waggle.engine import Selection
    from waggle.exchange.operations import export_file

    chosen = Selection(
        given.project, given.session_id, given.agent_id, None, given.include_messages
    )
    return export_file(waggle, _path(waggle, given.output_path), chosen)


class OfFile(Arguments):
    input_path: str


class Pull(OfFile):
    dry_run: bool = False


@tool(Pull, "adds")
def pull(waggle: "Waggle", given: Pull) -> Reply:
    """Import an .abhi file. Corrections and deletions made here stand."""
    from waggle.engine import Policy
    from waggle.exchange.operations import import_file

    path, policy = _path(waggle, given.input_path), Policy(keep_approvals=False)
    return receipt_reply(import_file(waggle, path, policy, dry_run=given.dry_run))


@tool(OfFile, "reads")
def fsck(waggle: "Waggle", given: OfFile) -> Reply:
    """Check that an .abhi file is whole and can be imported."""
    from waggle.exchange.errors import BadFileError
    from waggle.exchange.operations import validate_file

    try:
        return validate_file(_path(waggle, given.input_path))
    except BadFileError as error:
        return Reply({"valid": False, "errors": [str(error)]}, f"Not valid. {error}")


@tool(OfFile, "reads")
def show(waggle: "Waggle", given: OfFile) -> Reply:
    """Say what an .abhi file holds."""
    from waggle.exchange.operations import inspect_file

    return inspect_file(_path(waggle, given.input_path))


class Grep(OfFile):
    query_text: str


@tool(Grep, "reads")
def grep(waggle: "Waggle", given: Grep) -> Reply:
    """Search an .abhi file by keywords, without importing it."""
    from waggle.exchange.operations import query_file

    return query_file(_path(waggle, given.input_path), given.query_text)


class Diff(Arguments):
    input_path_a: str
    input_path_b: str


@tool(Diff, "reads")
def diff(waggle: "Waggle", given: Diff) -> Reply:
    """What was added, removed and changed from one .abhi file to another."""
    from waggle.exchange.operations import diff_files

    return diff_files(_path(waggle, given.input_path_a), _path(waggle, given.input_path_b))


class Merge(Arguments):
    base_input_path: str
    left_input_path: str
    right_input_path: str
    output_path: str
    merge_strategy: Literal["prefer_right", "prefer_left", "last_write_wins"] = "prefer_right"


@tool(Merge, "destroys")
def merge(waggle: "Waggle", given: Merge) -> Reply:
    """Write an .abhi file with the changes of two files that share a base."""
    from waggle.exchange.operations import merge_files

    paths = (given.base_input_path, given.left_input_path, given.right_input_path)
    base, left, right, output = (_path(waggle, each) for each in (*paths, given.output_path))
    return merge_files((base, left, right), output, given.merge_strategy)


class Vault(Scoped):
    root_path: str


@tool(Vault, "destroys")
def export_markdown_vault(waggle: "Waggle", given: Vault) -> Reply:
    """Write the project as linked Markdown notes that Obsidian opens."""
    from waggle.engine import Selection
    from waggle.exchange.vault import export_vault

    chosen = Selection(given.project, given.session_id, given.agent_id)
    return export_vault(waggle, _path(waggle, given.root_path), chosen)


class ImportVault(Arguments):
    project: Project = ""
    root_path: str


@tool(ImportVault, "adds")
def import_markdown_vault(waggle: "Waggle", given: ImportVault) -> Reply:
    """Import a folder of Markdown notes. An edited note corrects its memory."""
    from waggle.engine import Policy
    from waggle.exchange.vault import import_vault

    root, policy = _path(waggle, given.root_path), Policy(keep_approvals=False)
    return receipt_reply(import_vault(waggle, root, given.project, policy))


FILE_TOOLS = tuple(
    replace(each, touches_files=True)
    for each in (
        *(commit, pull, fsck, show, grep, diff, merge),
        *(export_markdown_vault, import_markdown_vault),
    )
)
