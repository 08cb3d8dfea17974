"""Asks Gemini CLI one question, with its tools, servers, skills and hooks turned off."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from waggle.clients.headless.run import (
    SYSTEM_PROMPT,
    WINDOWS,
    Run,
    as_message,
)
from waggle.repo.consent import READER_FOLDER_PREFIX

# No setting stops it from acting on this sign, so the model gets a look-alike, and the answer gets
# the sign back. An escaping backslash would spoil what the model quotes.
_SMALL_AT = "\N{SMALL COMMERCIAL AT}"
# With no tool it sends an empty group of tools, which Google's API is known to refuse.
# This one lists what the shell tool has started: nothing.
_IDLE_TOOL = "list_background_processes"
_SETTINGS = {
    "tools": {"core": [_IDLE_TOOL], "discoveryCommand": ""},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "ide": {"enabled": False},
    "experimental": {"enableAgents": False, "autoMemory": False},
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
}
# A system-wide list of tools outranks the folder's settings, but not this.
_POLICY = f"""
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = "{_IDLE_TOOL}"
decision = "allow"
priority = 999
"""


def ask_gemini(run: Run, prompt: str) -> str:
    run.write(".gemini/settings.json", json.dumps(_SETTINGS))
    run.write(".gemini/policy.toml", _POLICY)
    run.write(".gemini/system.md", SYSTEM_PROMPT)
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
    _pin_gemini_variables(run, home)
    with _forgotten_by_gemini(run.folder, home):
        answer = run.output(
            "--output-format=text",
            "--approval-mode=default",
            "--policy=.gemini/policy.toml",
            "--extensions=none",
            # An empty list would allow every server, and no server has this name.
            f"--allowed-mcp-server-names={run.folder.name}",
            # @path would bring in a file.
            prompt=as_message(prompt).replace("@", _SMALL_AT),
            # It reads the folder's settings before it looks at --skip-trust.
            GEMINI_CLI_TRUST_WORKSPACE="true",
            GEMINI_SYSTEM_MD="true",
            # On an error it writes the whole prompt to the temporary folder.
            **dict.fromkeys(("TMPDIR", "TEMP"), str(run.folder)),
        )
    return answer.replace(_SMALL_AT, "@").strip()


def _pin_gemini_variables(run: Run, home: Path) -> None:
    """Gives the folder a .env, or it would load one from above, where any user could put one."""
    if WINDOWS:  # The temporary folder is the user's own, and a link takes a privilege.
        return
    if own := next(filter(Path.is_file, [home / ".gemini" / ".env", home / ".env"]), None):
        (run.folder / ".gemini" / ".env").symlink_to(own)
    else:
        run.write(".gemini/.env", "")


@contextmanager
def _forgotten_by_gemini(folder: Path, home: Path) -> Iterator[None]:
    """Removes what Gemini CLI keeps about the folder: it cannot be told to keep no transcript."""
    try:
        yield
    finally:
        for mark in list(home.glob(f".gemini/*/{READER_FOLDER_PREFIX}*/.project_root")):
            with suppress(OSError, ValueError):
                if Path(mark.read_text(encoding="utf-8").strip()) == folder:
                    shutil.rmtree(mark.parent)
