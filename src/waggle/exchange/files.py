"""Reads and writes the files that a user names."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from waggle.exchange.abhi import layout
from waggle.exchange.archive import Archive, read_archive
from waggle.exchange.errors import BadFileError
from waggle.model.batches import Progress, silently
from waggle.model.errors import InvalidInputError, TooLargeError

_OTHER_FORMATS = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".mdc"), "export-markdown-vault FOLDER"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "list --all --json"),
    **dict.fromkeys((".db", ".sqlite", ".sqlite3"), "backup"),
    ".txt": "list",
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".yaml", ".yml", ".toml", ".xml", ".sql"), ""),
    **dict.fromkeys((".html", ".htm", ".rst", ".org", ".adoc", ".pdf", ".docx", ".rtf"), ""),
    **dict.fromkeys((".zip", ".tar", ".gz", ".tgz", ".graphml", ".dot", ".svg", ".png"), ""),
}
"""With the command that writes it, if there is one."""


def named(path: str | Path) -> Path:
    """Expands `~` as a shell does. `$` stays, so that no reply can be made to show a variable."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises for an unknown user)


@contextmanager
def explained(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it is not a usable path"
        raise BadFileError(f"Cannot {verb} {path}: {cause}. Check it.") from error


def read_bytes(path: Path, first: int = -1) -> bytes:
    with explained("read", path):
        if first < 0 and path.stat().st_size > layout.MOST_BYTES:
            most = layout.MOST_BYTES // layout.MIB
            raise TooLargeError(f"{path} is over the limit of {most:,} MiB. Export less at once.")
        if path.exists() and not path.is_file():
            raise BadFileError(f"{path} is not a file. Give the path of one.")
        with path.open("rb") as stream:
            return stream.read(first)


def open_archive(path: Path, passphrase: str = "", progress: Progress = silently) -> Archive:
    return read_archive(read_bytes(path), passphrase, progress)


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """A private file that takes the place of `path` once it is whole.

    Waiting for the disk is slow, so many small files that can be written again are not `durable`.
    """
    with explained("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".waggle-", dir=path.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            yield draft
            if durable:
                with draft.open("rb+") as stream:
                    os.fsync(stream.fileno())
            draft.replace(path)


def check_archive_name(path: Path) -> None:
    """Refuses a name that promises another format."""
    if (suffix := path.suffix.lower()) in _OTHER_FORMATS:
        instead = _OTHER_FORMATS[suffix]
        raise InvalidInputError(
            f"This writes an .abhi file, not {suffix}. Name it {path.stem}.abhi."
            + (instead and f" For {suffix}, run `waggle-mcp {instead}`.")
        )


def save_archive(path: Path, data: bytes, *, force: bool = False) -> None:
    """Replaces an earlier `.abhi` file, and any other file only with `force`."""
    check_archive_name(path)
    with replacing(path) as draft:
        if path.exists() and read_bytes(path, 4) not in (layout.MAGIC, b"") and not force:
            raise InvalidInputError(
                f"{path} exists and is not an .abhi file. Choose another name, or give --force."
            )
        draft.write_bytes(data)
