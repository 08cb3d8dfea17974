"""Puts one prompt to the user's own client, or to a command, and returns the answer.

The prompt holds untrusted text, so a client runs without its tools, servers, skills and hooks.
"""

import os
import shlex
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from waggle.clients.headless.claude import ask_claude
from waggle.clients.headless.codex import ask_codex
from waggle.clients.headless.gemini import ask_gemini
from waggle.clients.headless.run import (
    WINDOWS,
    ReaderError,
    Run,
)
from waggle.clients.known import claude_code, client_named, codex, gemini_cli
from waggle.repo.consent import READER_FOLDER_PREFIX
from waggle.text.quoting import brief_name, one_line

_ASK = {claude_code.NAME: ask_claude, codex.NAME: ask_codex, gemini_cli.NAME: ask_gemini}


@dataclass(frozen=True)
class HeadlessReader:
    title: str
    client: str
    command: tuple[str, ...]

    def ask(self, prompt: str) -> str:
        """Returns the model's final text, or a command's standard output."""
        try:
            with tempfile.TemporaryDirectory(
                prefix=READER_FOLDER_PREFIX, ignore_cleanup_errors=True
            ) as folder:
                run = Run(self.title, self.client, self.command, Path(folder).resolve())
                return _ASK[self.client](run, prompt) if self.client else run.output(prompt=prompt)
        except OSError as error:
            raise ReaderError(
                f"{self.title} could not be run: {one_line(str(error))}. "
                "Check that it runs in a terminal, and that the temporary folder can be written."
            ) from error


def reader_named(name: str) -> HeadlessReader:
    """Finds the client of that name, or else the command that `name` spells."""
    client = client_named(name)
    if client is None or client.name not in _ASK:
        return _command_reader(name)
    if not (program := _find_program(client.commands[0])):
        raise ReaderError(
            f"{client.title} is not installed: {client.commands[0]} is not on the PATH. "
            "Install it, or name another reader."
        )
    return HeadlessReader(client.title, client.name, (program,))


def installed_readers() -> list[str]:
    """Lists the short names of the clients on the PATH."""
    clients = [claude_code.CLIENT, codex.CLIENT, gemini_cli.CLIENT]
    return [each.commands[0] for each in clients if _find_program(each.commands[0])]


def _command_reader(line: str) -> HeadlessReader:
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if WINDOWS:
        words.escape, words.quotes = "", '"'
    try:
        name, *arguments = words
    except ValueError:
        raise ReaderError(
            "The reader's command is empty or leaves a quote open. "
            "Give claude, codex, gemini or a whole command."
        ) from None
    if not (program := _find_program(name)):
        raise ReaderError(
            f'"{brief_name(name)}" is not installed, or is not executable. '
            "Give claude, codex, gemini, a program on the PATH, or the path of one."
        )
    # The title leaves the arguments out, since they may hold a key.
    return HeadlessReader(brief_name(Path(name).name), "", (program, *map(_absolute, arguments)))


def _find_program(name: str) -> str | None:
    """Looks on the PATH alone: `which` on Windows would prefer the project's folder."""
    endings = os.environ.get("PATHEXT", ".EXE;.CMD").split(";") if WINDOWS else [""]
    if Path(name).suffix:
        endings = ["", *endings]
    folders = os.get_exec_path() if Path(name).name == name else [""]
    name = _in_home(name)
    paths = (Path(folder, name + ending).absolute() for folder in folders for ending in endings)
    return next(filter(None, (shutil.which(str(each)) for each in paths)), None)


def _in_home(word: str) -> str:
    return str(Path.home() / word[2:]) if word.startswith(("~/", f"~{os.sep}")) else word


def _absolute(word: str) -> str:
    """Makes a file's path absolute. A word with no dot or slash may be a subcommand."""
    word = _in_home(word)
    with suppress(OSError):
        if {".", "/", os.sep}.intersection(word) and Path(word).is_file():
            return str(Path(word).absolute())
    return word
