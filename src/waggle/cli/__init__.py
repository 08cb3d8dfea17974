"""The `waggle-mcp` command."""

import io
import os
import sys
from contextlib import suppress
from pathlib import Path

from waggle.model.errors import WaggleError

_SERVE_ON_STDIO = (["serve"], ["serve", "--transport", "stdio"])


def _serve_quickly() -> None:
    """Codex starts its turn without a slow server, so this skips the command-line framework."""
    from waggle.clients.serve import serve_client
    from waggle.settings import Settings

    settings = Settings.load()
    if settings.transport == "stdio" or "stdio" in sys.argv:
        serve_client(settings)


def _await_pending_turns() -> None:
    """Lets a command that follows a stop hook find its turn stored."""
    from waggle import pending_turns
    from waggle.settings import Settings

    # The command says what is wrong with the settings, or mends it.
    with suppress(WaggleError):
        pending_turns.wait_for(Settings.load().db_path)


def main() -> None:
    # Our matrices are small, and the idle threads of NumPy's BLAS spin on a whole core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A closed input is one more way of having nobody to ask.
    sys.stdin = sys.stdin or Path(os.devnull).open(encoding="utf-8")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        # The framework is slow, and its exit code for a usage error would block the user's prompt.
        from waggle.clients.hooks.command import run_hook

        run_hook(sys.argv[2:])
    try:
        if sys.argv[1:] in _SERVE_ON_STDIO:
            _serve_quickly()
        if sys.argv[1:2] != ["serve"]:
            _await_pending_turns()
        from waggle.cli.app import app

        # On Windows the framework would expand * and %NAME% in every argument, a memory's too.
        app(windows_expand_args=sys.argv[1:2] == ["ingest"])
    except (WaggleError, OSError) as error:
        from waggle.text.quoting import printable

        sys.exit("\n".join(map(printable, f"Error: {error}".split("\n"))))
