"""Reads the container a line at a time, and proves that it is whole. Nothing goes to disk."""

import io
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import PureWindowsPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel, Field, ValidationError

from waggle.exchange import json_lines
from waggle.exchange.abhi import crypto, layout
from waggle.exchange.errors import BadFileError
from waggle.model.batches import BATCH, Progress
from waggle.model.errors import TooLargeError
from waggle.replies.json_shapes import Json
from waggle.text.quoting import brief_name, one_line, shorten

AGAIN = "Copy or export it again."


class _Member(BaseModel):
    sha256: str = ""
    encrypted: bool = False


class _Signatures(BaseModel):
    present: bool = False


class _Promises(BaseModel):
    """What the manifest says of the rest."""

    content_hash: str | None = ""
    members: dict[str, _Member] = Field(default_factory=dict)
    signatures: _Signatures = _Signatures()


@dataclass(frozen=True, slots=True)
class Container:
    manifest: Json
    content_hash: str
    """As computed, whether or not the file states one."""
    hash_verified: bool
    encrypted: bool
    signer: str
    """The fingerprint of the key whose signature holds, if the file is signed."""


def malformed(place: str, error: ValidationError) -> BadFileError:
    """Makes an error that names the field and leaves out its value, which may be a secret."""
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"]))
    problem = one_line(shorten(f"{place} has a bad {field or 'form'}: {first['msg']}", 300))
    return BadFileError(f"{problem.rstrip('.')}. Correct it, or export the file again.")


def _parsed(text: bytes, place: str) -> tuple[Json, bytes]:
    """An object and its canonical form."""
    try:
        if isinstance(record := json_lines.loaded(text), dict):
            return record, layout.canonical(record)
    except (ValueError, RecursionError) as error:
        raise BadFileError(f"{place} is not valid JSON in UTF-8. {AGAIN}") from error
    raise BadFileError(f"{place} is not a JSON object. {AGAIN}")


def _check_entries(archive: ZipFile, file_size: int, most_expanded: int) -> None:
    entries = archive.infolist()
    layout.check_sizes(entries, file_size, most_expanded)
    for entry in entries:
        path = PureWindowsPath(entry.filename)
        if path.anchor or ".." in path.parts:
            name = brief_name(entry.filename)
            raise BadFileError(f"The archive names a path outside itself ({name}). Do not use it.")
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or entry.flag_bits & 1:
            raise BadFileError(f"The archive is not packed with plain deflate. {AGAIN}")
    if len(set(archive.namelist())) < len(entries):
        raise BadFileError(f"The archive holds two entries of one name. {AGAIN}")


def _small(archive: ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        return b""
    if archive.getinfo(name).file_size > layout.MOST_LINE_BYTES:
        raise TooLargeError(f"{name} is over the limit of {layout.MOST_LINE_BYTES:,} bytes.")
    return _whole(archive, name)


def _whole(archive: ZipFile, name: str) -> bytes:
    # Asking for the stated size keeps an entry that understates it from being inflated in full.
    with archive.open(name) as stream:
        return stream.read(archive.getinfo(name).file_size + 1)


def _manifest(archive: ZipFile) -> Json:
    if not (text := _small(archive, layout.MANIFEST)):
        raise BadFileError("The archive has no manifest.json, so it is not an .abhi file.")
    manifest, _ = _parsed(text, layout.MANIFEST)
    version = one_line(shorten(str(manifest.get("schema_version")), 20))
    theirs, ours = (each.partition(".")[0] for each in (version, layout.SCHEMA_VERSION))
    if theirs != ours:
        newer = theirs.isdecimal() and int(theirs) > int(ours)
        mend = "Upgrade Waggle." if newer else "Export it again."
        raise BadFileError(
            f"The file has schema version {version}; this Waggle reads {ours}.x. {mend}"
        )
    return manifest


def _opened(archive: ZipFile, name: str, member: _Member, passphrase: str) -> tuple[IO[bytes], int]:
    if name not in archive.namelist():
        return io.BytesIO(), 0
    if not member.encrypted:
        return io.BufferedReader(archive.open(name), 2**16), archive.getinfo(name).file_size  # type: ignore[type-var]
    plain = crypto.decrypt(_parsed(_whole(archive, name), name)[0], passphrase)
    return io.BytesIO(plain), len(plain)


def _lines(
    archive: ZipFile, name: str, member: _Member, passphrase: str, progress: Progress
) -> Iterator[tuple[str, bytes]]:
    stream, size = _opened(archive, name, member, passphrase)
    digest, number, done = sha256(), 0, 0
    with stream:
        while line := stream.readline(layout.MOST_LINE_BYTES + 1):
            number, done = number + 1, done + len(line)
            if len(line) > layout.MOST_LINE_BYTES or number > layout.MOST_LINES:
                raise TooLargeError(
                    f"{name} is over the limit of {layout.MOST_LINES:,} lines of "
                    f"{layout.MOST_LINE_BYTES // layout.MIB} MiB each. Export less at once."
                )
            digest.update(line)
            if not line.isspace():
                yield f"{name}, line {number},", line
            if number % BATCH == 0 or done == size:
                progress(f"Reading {name}", done, size)
    if member.sha256 not in ("", digest.hexdigest()):
        raise BadFileError(f"{name} does not match its hash: the file was changed. {AGAIN}")


def _read(
    archive: ZipFile, passphrase: str, take: Callable[[str, Json], None], progress: Progress
) -> Container:
    manifest = _manifest(archive)
    try:
        promises = _Promises.model_validate(manifest)
    except ValidationError as error:
        raise malformed(layout.MANIFEST, error) from None
    signed = promises.signatures.present or layout.SIGNATURE in archive.namelist()
    digests = [layout.start_hash(manifest)]
    if signed:
        # The original signs the hash that it has before it fills in the members.
        digests.append(layout.start_hash(manifest | {"members": {}}))
    for kind in layout.KINDS:
        name = f"{kind}.jsonl"
        member = promises.members.get(name, _Member())
        for place, line in _lines(archive, name, member, passphrase, progress):
            record, canonical = _parsed(line, place)
            for digest in digests:
                digest.update(canonical + b"\n")
            try:
                take(kind, record)
            except ValidationError as error:
                raise malformed(place, error) from None
    hashes = [f"sha256:{digest.hexdigest()}" for digest in digests]
    if promises.content_hash and promises.content_hash != hashes[0]:
        raise BadFileError(f"The content hash does not match: the file was changed. {AGAIN}")
    pem = _small(archive, layout.PUBLIC_KEY) if signed else b""
    if signed:
        crypto.verify(_small(archive, layout.SIGNATURE), pem, hashes)
    return Container(
        manifest,
        hashes[0],
        hash_verified=bool(promises.content_hash),
        encrypted=any(each.encrypted for each in promises.members.values()),
        signer=crypto.key_fingerprint(pem) if signed else "",
    )


def unpack(
    data: bytes,
    passphrase: str,
    take: Callable[[str, Json], None],
    progress: Progress,
    most_expanded: int,
) -> Container:
    """Hands each record to `take` with its kind. They are to be trusted only if this returns."""
    if not data.startswith((layout.MAGIC, b"PK\x03\x04")):
        raise BadFileError("This is not an .abhi file. Give a file that `waggle-mcp export` wrote.")
    # ZipFile makes an object of every entry before they can be counted. The mark that starts one
    # occurs by chance too, but rarely.
    if data.count(b"PK\x01\x02") > 2 * layout.MOST_ENTRIES:
        raise TooLargeError(f"The archive is over the limit of {layout.MOST_ENTRIES:,} entries.")
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            _check_entries(archive, len(data), most_expanded)
            return _read(archive, passphrase, take, progress)
    except (BadZipFile, EOFError, NotImplementedError, OverflowError, ValueError, zlib.error) as e:
        raise BadFileError(f"The file is truncated or damaged. {AGAIN}") from e
