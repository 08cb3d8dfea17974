"""Writes the container. The same records give the same bytes, unless they are encrypted."""

import io
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from waggle.exchange import json_lines
from waggle.exchange.abhi import crypto, layout
from waggle.exchange.abhi.layout import canonical
from waggle.model.errors import TooLargeError
from waggle.replies.json_shapes import Json

# The original splits lines on these too.
_LINE_BREAKS = {each.encode(): b"\\u%04x" % ord(each) for each in "\u2028\u2029\x85"}


def _zipped(entries: Mapping[str, bytes], method: int) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, body in entries.items():
            entry = ZipInfo(name, (2000, 1, 1, 0, 0, 0))
            entry.compress_type, entry.create_system, entry.external_attr = method, 3, 0o600 << 16
            archive.writestr(entry, body)
        layout.check_sizes(archive.infolist(), buffer.tell())
    return layout.MAGIC + buffer.getvalue()


def _escaped(lines: bytes) -> bytes:
    for raw, escape in _LINE_BREAKS.items():
        lines = lines.replace(raw, escape)
    return lines


def _lines(kind: str, records: Iterable[Json]) -> list[bytes]:
    """Writes records as lines, sorted by id and within what a reader accepts."""
    lines = [line for _, line in sorted((each["id"], canonical(each) + b"\n") for each in records)]
    if len(lines) > layout.MOST_LINES or max(map(len, lines), default=0) > layout.MOST_LINE_BYTES:
        raise TooLargeError(f"The {kind} exceed one file's limits. Export less at once.")
    for line in lines:
        json_lines.check_tokens(line)
    return lines


def pack(
    header: Mapping[str, Any],
    records: Mapping[str, Iterable[Json]],
    passphrase: str = "",
    key: Ed25519PrivateKey | None = None,
) -> tuple[bytes, Json]:
    """The file and its manifest. `header` holds the fields that do not follow from the records."""
    hashed, counts, members, entries = [], {}, {}, {}
    for kind in layout.KINDS:
        lines = _lines(kind, records.get(kind, ()))
        hashed.append(b"".join(lines))
        counts[kind], body = len(lines), _escaped(hashed[-1])
        member: Json = {"sha256": sha256(body).hexdigest(), "size": len(body)}
        if passphrase:
            member["encryption"], ciphertext = crypto.encrypt(body, passphrase)
            body = canonical(member["encryption"] | {"ciphertext_b64": ciphertext})
        members[f"{kind}.jsonl"] = member | {"encrypted": bool(passphrase)}
        entries[f"{kind}.jsonl"] = body
    manifest = {
        **header,
        "schema_version": layout.SCHEMA_VERSION,
        "counts": counts,
        "members": members,
        "encryption": {"enabled": bool(passphrase), "algorithm": passphrase and crypto.CIPHER},
        "signatures": {"algorithm": "ed25519", "present": key is not None},
    }
    digest = layout.start_hash(manifest)
    for body in hashed:
        digest.update(body)
    content_hash = manifest["content_hash"] = f"sha256:{digest.hexdigest()}"
    if key:
        entries[layout.SIGNATURE] = key.sign(content_hash.encode())
        entries[layout.PUBLIC_KEY] = crypto.public_pem(key.public_key())
    entries[layout.MANIFEST] = canonical(manifest)
    try:
        return _zipped(entries, ZIP_DEFLATED), manifest
    except TooLargeError:
        # Text that repeats itself packs so tightly that a reader would take it for a bomb.
        return _zipped(entries, ZIP_STORED), manifest
