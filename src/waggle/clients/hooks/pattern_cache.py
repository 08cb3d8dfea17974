"""Keeps Waggle's regular expressions compiled between hooks, as Python does with its modules.

Compiling them is a third of a hook that no server helps, and `re` can save none: a pickled pattern
is compiled again. So this records what `re` hands to its engine, and hands the same over next time.
"""

import marshal
import os
import re
import sys
import threading
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

# The two functions that are replaced are not public, and are alike in these versions.
_IS_KNOWN = sys.implementation.name == "cpython" and sys.version_info < (3, 15)
_COMPILES_AT_FIRST_USE = "waggle.text.secrets.patterns"
_MOST_PATTERNS = 2000
"""Earlier releases leave theirs behind, so a fuller file starts afresh."""
_DIGEST_BYTES = 16


def _digest(content: bytes) -> bytes:
    return blake2b(sys.version.encode() + content, digest_size=_DIGEST_BYTES).digest()


def _read(path: Path) -> dict[bytes, Any]:
    with suppress(OSError):
        content = path.read_bytes()
        if _digest(body := content[_DIGEST_BYTES:]) == content[:_DIGEST_BYTES]:
            return kept if len(kept := dict(marshal.loads(body))) <= _MOST_PATTERNS else {}
    return {}


def _write(path: Path, kept: dict[bytes, Any]) -> None:
    body, draft = marshal.dumps(kept), path.with_suffix(f".{os.getpid()}")
    with suppress(OSError):
        draft.touch(mode=0o600)
        draft.write_bytes(_digest(body) + body)
        draft.replace(path)


def _is_from_source_code() -> bool:
    """Whether an import asks for it. Any other pattern may be made of someone's words."""
    frame: Any = sys._getframe(2)
    while frame:
        is_an_import = frame.f_code.co_filename == "<frozen importlib._bootstrap>"
        if is_an_import or frame.f_globals.get("__name__") == _COMPILES_AT_FIRST_USE:
            return True
        frame = frame.f_back
    return False


@contextmanager
def cached_patterns(path: Path) -> Iterator[None]:
    if not _IS_KNOWN:
        yield
        return
    compiler: Any = vars(re)["_compiler"]
    engine = compiler._sre
    translate, build = compiler.compile, engine.compile
    kept, last = _read(path), threading.local()
    known = len(kept)

    def recording_build(pattern: object, flags: int, code: list[int], *groups: object) -> object:
        last.built = (int(flags), array("I", code).tobytes(), *groups)
        return build(pattern, flags, code, *groups)

    def cached_translate(pattern: object, flags: int = 0) -> object:
        if (key := _digest(ascii((pattern, int(flags))).encode())) in kept:
            flags, code, *groups = kept[key]
            return build(pattern, flags, array("I", code).tolist(), *groups)
        compiled = translate(pattern, flags)
        if _is_from_source_code():
            kept[key] = last.built
        return compiled

    compiler.compile, engine.compile = cached_translate, recording_build
    try:
        yield
    finally:
        compiler.compile, engine.compile = translate, build
        if len(kept) > known:
            _write(path, kept.copy())
