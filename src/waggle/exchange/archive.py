"""`.abhi` files as bytes: writing, reading, exporting and importing."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from waggle.engine import (
    Bundle,
    Policy,
    Receipt,
    Selection,
    Waggle,
    export_bundle,
    import_bundle,
    redacted_bundle,
)
from waggle.exchange.abhi import crypto, encode, layout, schema
from waggle.exchange.abhi.decode import Decoder
from waggle.exchange.abhi.pack import pack
from waggle.exchange.abhi.unpack import Container, malformed, unpack
from waggle.exchange.errors import BadFileError
from waggle.model.batches import Progress, silently
from waggle.replies.json_shapes import Json


@dataclass(frozen=True, slots=True)
class ArchiveBytes:
    data: bytes
    manifest: Json


@dataclass(frozen=True, slots=True)
class Archive:
    bundle: Bundle
    container: Container
    vectors: int

    @property
    def warnings(self) -> list[str]:
        unproved = "The file states no content hash, so a change to it may go unnoticed."
        return [] if self.container.hash_verified else [unproved]

    def require_signature(self, public_key: bytes | None = None) -> None:
        """Refuses a file without a signature, or one that is not by `public_key`."""
        signer = self.container.signer
        if not signer:
            raise BadFileError("The file has no signature. Ask for one exported with --sign.")
        if public_key is not None and crypto.key_fingerprint(public_key) != signer:
            raise BadFileError(
                f"The file's signature is by another key ({signer}). Ask its sender."
            )


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pauses Python's collector, which would walk the records again and again for nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def write_archive(
    bundle: Bundle,
    *,
    passphrase: str = "",
    key_folder: Path | None = None,
    progress: Progress = silently,
) -> ArchiveBytes:
    """Packs a bundle. It encrypts with a `passphrase`, and signs with `key_folder`'s key."""
    key = crypto.signing_key(key_folder) if key_folder else None
    # The manifest is never encrypted, and a remote's address may be private.
    header = encode.header(bundle, with_keys=not passphrase)
    return ArchiveBytes(*pack(header, encode.records(bundle, progress), passphrase, key))


def read_archive(
    data: bytes,
    passphrase: str = "",
    progress: Progress = silently,
    most_expanded: int = layout.MOST_BYTES,
) -> Archive:
    """Unpacks a file. Raises `InvalidInputError` if it is not whole, or is over a limit."""
    decoder = Decoder()
    container = unpack(data, passphrase, decoder.take, progress, most_expanded)
    try:
        repos = schema.Header.model_validate(container.manifest).repos
    except ValidationError as error:
        raise malformed(layout.MANIFEST, error) from None
    return Archive(decoder.bundle(repos), container, decoder.vectors)


@gc_paused()
def export_bytes(
    engine: Waggle,
    selection: Selection = Selection(),  # noqa: B008 (frozen)
    *,
    redact: Sequence[str] = (),
    passphrase: str = "",
    key_folder: Path | None = None,
    progress: Progress = silently,
) -> ArchiveBytes:
    """An `.abhi` file of the selection. `redact` holds regular expressions to blank out."""
    bundle = engine.run(export_bundle, selection)
    if redact:
        bundle = redacted_bundle(bundle, redact, progress)
    return write_archive(bundle, passphrase=passphrase, key_folder=key_folder, progress=progress)


@gc_paused()
def import_bytes(
    engine: Waggle,
    data: bytes,
    policy: Policy = Policy(),  # noqa: B008 (frozen)
    *,
    passphrase: str = "",
    into: str = "",
    dry_run: bool = False,
    most_expanded: int = layout.MOST_BYTES,
    progress: Progress = silently,
) -> Receipt:
    """Imports an `.abhi` file. Records keep their projects, unless `into` names one for all."""
    archive = read_archive(data, passphrase, progress, most_expanded)
    return engine.run(
        import_bundle, archive.bundle, policy, into=into, dry_run=dry_run, progress=progress
    ).noting(archive.warnings)
