"""Puts one prompt to the user's own client, or to a command, and returns the answer.

The prompt holds untrusted text, so a client runs without its tools, servers, skills and hooks.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from waggle.clients.known import claude_code, client_named, codex, gemini_cli
from waggle.model.errors import WaggleError
from waggle.repo.consent import READER_FOLDER_PREFIX, READER_VARIABLE
from waggle.text.quoting import brief_name, one_line
from waggle.text.secrets import redact

ANSWER_SECONDS = 600
OUTPUT_BYTES = 16_000_000

_WINDOWS = os.name == "nt"
_POLL_SECONDS = 0.1
_COMPLAINT_CHARS = 400
_SYSTEM_PROMPT = "Answer the message in the form that it asks for."
# Where no setting stops a client from acting on a sign, the model gets a look-alike, and the answer
# gets the sign back. An escaping backslash would spoil what the model quotes.
_SMALL_AT = "\N{SMALL COMMERCIAL AT}"
_SMALL_DOLLAR = "\N{SMALL DOLLAR SIGN}"
# Variables that start so tie a process to the conversation, editor or repository around it.
_PARENTS_VARIABLES = (
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "GEMINI_CLI_IDE_",
    "GEMINI_CLI_IN_SHELL",
    "GEMINI_CLI_NESTED_SESSION",
    "GEMINI_CWD",
    "GEMINI_PLANS_DIR",
    "GEMINI_PROJECT_DIR",
    "GEMINI_SESSION_ID",
    "GIT_DIR",
    "GIT_WORK_TREE",
)


class ReaderError(WaggleError):
    code = "reader_failed"


@dataclass(frozen=True)
class HeadlessReader:
    title: str
    client: str
    command: tuple[str, ...]

    def ask(self, prompt: str) -> str:
        """The model's final text, or a command's standard output."""
        asking = _CLIENTS[self.client] if self.client else _ask_command
        try:
            with tempfile.TemporaryDirectory(
                prefix=READER_FOLDER_PREFIX, ignore_cleanup_errors=True
            ) as folder:
                deadline = time.monotonic() + ANSWER_SECONDS
                return asking(_Run(self, Path(folder).resolve(), deadline), prompt)
        except OSError as error:
            raise ReaderError(
                f"{self.title} could not be run: {one_line(str(error))}. "
                "Check that it runs in a terminal, and that the temporary folder can be written."
            ) from error


def reader_named(name: str) -> HeadlessReader:
    """The client of that name, or else the command that `name` spells."""
    client = client_named(name)
    if client is None or client.name not in _CLIENTS:
        return _command_reader(name)
    if not (program := _find(client.commands[0])):
        raise ReaderError(
            f"{client.title} is not installed: {client.commands[0]} is not on the PATH. "
            "Install it, or name another reader."
        )
    return HeadlessReader(client.title, client.name, (program,))


def installed_readers() -> list[str]:
    """The short names of the clients on the PATH."""
    clients = [claude_code.CLIENT, codex.CLIENT, gemini_cli.CLIENT]
    return [each.commands[0] for each in clients if _find(each.commands[0])]


def _command_reader(line: str) -> HeadlessReader:
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if _WINDOWS:
        words.escape, words.quotes = "", '"'
    try:
        name, *arguments = words
    except ValueError:
        raise ReaderError(
            "The reader's command is empty or leaves a quote open. "
            "Give claude, codex, gemini or a whole command."
        ) from None
    if not (program := _find(name)):
        raise ReaderError(
            f'"{brief_name(name)}" is not installed, or is not executable. '
            "Give claude, codex, gemini, a program on the PATH, or the path of one."
        )
    # The title leaves the arguments out, since they may hold a key.
    return HeadlessReader(brief_name(Path(name).name), "", (program, *map(_anchored, arguments)))


def _find(name: str) -> str | None:
    """Given a bare name, `which` on Windows would prefer a program in the project's folder."""
    endings = os.environ.get("PATHEXT", ".EXE;.CMD").split(";") if _WINDOWS else [""]
    if Path(name).suffix:
        endings = ["", *endings]
    folders = os.get_exec_path() if Path(name).name == name else [""]
    name = _in_home(name)
    paths = (Path(folder, name + ending).absolute() for folder in folders for ending in endings)
    return next(filter(None, (shutil.which(str(each)) for each in paths)), None)


def _in_home(word: str) -> str:
    return str(Path.home() / word[2:]) if word.startswith(("~/", f"~{os.sep}")) else word


def _anchored(word: str) -> str:
    """A file's absolute path. A word with no dot or slash, like `run`, may be a subcommand."""
    word = _in_home(word)
    with suppress(OSError):
        if {".", "/", os.sep}.intersection(word) and Path(word).is_file():
            return str(Path(word).absolute())
    return word


@dataclass(frozen=True)
class _Run:
    reader: HeadlessReader
    folder: Path
    deadline: float

    def write(self, name: str, text: str) -> None:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def output(self, *arguments: str, prompt: str = "", **variables: str) -> str:
        """Runs the reader's program to its end."""
        # Files cannot fill up and block as pipes do, nor be held open by a stray child.
        with (
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            stdin.write(prompt.encode(errors="replace"))
            stdin.seek(0)
            process = subprocess.Popen(
                [*self.reader.command, *arguments],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=self.folder,
                env=self._environment(variables),
                start_new_session=True,
            )
            try:
                status = self._wait(process, stdout, stderr)
            except BaseException:
                _end_with_children(process)
                raise
            if status == 0:
                return _text(stdout)
            # Codex repeats the prompt on stderr, and Claude Code complains on stdout.
            complaint = _text(stderr).replace(f"\n{prompt.strip()}\n", "\n")
            if self.reader.client == claude_code.NAME or not complaint.strip():
                complaint += _text(stdout)
            raise self._failure(status, complaint)

    def _environment(self, variables: Mapping[str, str]) -> dict[str, str]:
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_PARENTS_VARIABLES)
        }
        return {**kept, **variables, READER_VARIABLE: "1", "PWD": str(self.folder)}

    def _wait(self, process: subprocess.Popen[bytes], *outputs: IO[bytes]) -> int:
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
            if sum(os.fstat(each.fileno()).st_size for each in outputs) > OUTPUT_BYTES:
                raise ReaderError(
                    f"{self.reader.title} wrote more than {OUTPUT_BYTES:,} bytes. "
                    "Use a reader that prints only its answer."
                )
            if process.returncode is not None:
                return process.returncode
            if time.monotonic() > self.deadline:
                raise ReaderError(
                    f"{self.reader.title} timed out after {ANSWER_SECONDS} seconds. "
                    "Check that it answers in a terminal, then try again."
                )

    def _failure(self, status: int, complaint: str) -> ReaderError:
        # A secret that is cut first would no longer be recognised.
        said = redact(one_line(redact(complaint[-100 * _COMPLAINT_CHARS :])))
        if len(said) > _COMPLAINT_CHARS:
            said = "…" + said[-_COMPLAINT_CHARS:]
        mend = "Run it in a terminal to see what it needs."
        if self.reader.client:
            mend = "Start it in a terminal, and check that it is signed in and up to date."
        ending = f': "{said}"' if said else ""
        return ReaderError(f"{self.reader.title} exited with status {status}{ending}. {mend}")


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(OUTPUT_BYTES).decode(errors="replace")


def _end_with_children(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            taskkill = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "taskkill.exe")
            subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _ask_command(run: _Run, prompt: str) -> str:
    return run.output(prompt=prompt)


def _as_message(prompt: str) -> str:
    """A client takes a leading slash for one of its own commands."""
    return f"Message:\n{prompt}" if prompt.lstrip("\ufeff \t\r\n").startswith("/") else prompt


def _ask_claude(run: _Run, prompt: str) -> str:
    return run.output(
        "--print",
        # Unlike --bare, this keeps the stored sign-in.
        "--safe-mode",
        "--tools=",
        "--strict-mcp-config",
        "--disable-slash-commands",
        "--no-session-persistence",
        "--system-prompt",
        _SYSTEM_PROMPT,
        prompt=_as_message(prompt),
        # Even without tools, it would read any file that the prompt names after an @.
        CLAUDE_CODE_DISABLE_ATTACHMENTS="1",
    ).strip()


_CODEX_FEATURES_OFF = (
    "apps",
    "code_mode",
    "code_mode_only",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent_v2",
    "plugins",
    "shell_snapshot",
    "shell_tool",
    "sleep_tool",
    "tool_suggest",
    "unbounded_connection_retries",
    "view_image",
)
# Not --disable, which fails on a feature that this version does not know.
_CODEX_SETTINGS = (
    *(f"features.{each}=false" for each in _CODEX_FEATURES_OFF),
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    "web_search=disabled",
    "skills.include_instructions=false",
    "notify=[]",
    "approval_policy=never",
    "project_doc_max_bytes=0",
    "include_permissions_instructions=false",
    "include_environment_context=false",
)
# A model's entry in the catalog brings tools that no setting turns off.
_CODEX_MODEL_WITHOUT_TOOLS: dict[str, object] = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "shell_type": "disabled",
    "supports_search_tool": False,
    "tool_mode": None,
}


def _ask_codex(run: _Run, prompt: str) -> str:
    settings = [f"--config={each}" for each in _CODEX_SETTINGS]
    try:
        models = json.loads(run.output(*settings, "debug", "models"))["models"]
        catalog = {"models": [each | _CODEX_MODEL_WITHOUT_TOOLS for each in models]}
        # An empty table would be merged with the user's, so each server has to be named.
        servers = ",".join(
            json.dumps(each["name"], ensure_ascii=False) + "={enabled=false}"
            for each in json.loads(run.output(*settings, "mcp", "list", "--json"))
        )
    except (ValueError, LookupError, TypeError) as error:
        raise ReaderError(
            "Codex did not list its models and servers as expected, so its tools cannot be "
            "turned off. Update Codex and Waggle, or name another reader."
        ) from error
    run.write("models.json", json.dumps(catalog))
    run.write("system.md", _SYSTEM_PROMPT)
    answer = run.output(
        "exec",
        "--ephemeral",
        "--skip-git-repo-check",
        "--sandbox=read-only",
        *settings,
        f"--config=mcp_servers={{{servers}}}",
        f"--config=model_catalog_json={run.folder / 'models.json'}",
        f"--config=model_instructions_file={run.folder / 'system.md'}",
        "-",
        # $name would bring in a skill.
        prompt=prompt.replace("$", _SMALL_DOLLAR),
    )
    return answer.replace(_SMALL_DOLLAR, "$").strip()


# With no tool it sends an empty group of tools, which Google's API is known to refuse.
# This one lists what the shell tool has started: nothing.
_GEMINI_IDLE_TOOL = "list_background_processes"
_GEMINI_SETTINGS = {
    "tools": {"core": [_GEMINI_IDLE_TOOL], "discoveryCommand": ""},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "ide": {"enabled": False},
    "experimental": {"enableAgents": False, "autoMemory": False},
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
}
# A system-wide list of tools outranks the folder's settings, but not this.
_GEMINI_POLICY = f"""
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = "{_GEMINI_IDLE_TOOL}"
decision = "allow"
priority = 999
"""


def _ask_gemini(run: _Run, prompt: str) -> str:
    run.write(".gemini/settings.json", json.dumps(_GEMINI_SETTINGS))
    run.write(".gemini/policy.toml", _GEMINI_POLICY)
    run.write(".gemini/system.md", _SYSTEM_PROMPT)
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
            prompt=_as_message(prompt).replace("@", _SMALL_AT),
            # It reads the folder's settings before it looks at --skip-trust.
            GEMINI_CLI_TRUST_WORKSPACE="true",
            GEMINI_SYSTEM_MD="true",
            # On an error it writes the whole prompt to the temporary folder.
            **dict.fromkeys(("TMPDIR", "TEMP"), str(run.folder)),
        )
    return answer.replace(_SMALL_AT, "@").strip()


def _pin_gemini_variables(run: _Run, home: Path) -> None:
    """It loads the nearest .env above its folder, where any user could put one."""
    if _WINDOWS:  # The temporary folder is the user's own, and a link takes a privilege.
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


_CLIENTS: dict[str, Callable[[_Run, str], str]] = {
    claude_code.NAME: _ask_claude,
    codex.NAME: _ask_codex,
    gemini_cli.NAME: _ask_gemini,
}
