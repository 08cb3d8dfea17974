"""Small helpers that many tests share."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

from mcp import Client, StdioServerParameters

from waggle import Memory, NewMessage
from waggle.mcp.sdk import build_server

WAGGLE = [sys.executable, "-m", "waggle"]
_PASSED_ON = ("HOME", "USERPROFILE", "PATH", "SYSTEMROOT", "HF_", "SSL_", "TZ", "WAGGLE_")


def cleared_environment(**more):
    return {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)} | more


def say(waggle, user, assistant="", at=None, **options):
    turn = [
        NewMessage("user", user, timestamp=at),
        NewMessage("assistant", assistant, timestamp=at),
    ]
    return waggle.observe(turn, **options)


def statuses(waggle, **options):
    return {m.content: m.status for m in waggle.memories(include_superseded=True, **options)}


def texts(found):
    records = [each.record for each in found.results]
    return [each.content if isinstance(each, Memory) else each.text for each in records]


def files_holding(folder, text):
    files = [each for each in folder.rglob("*") if each.is_file()]
    # In another process, since closing a file here would drop SQLite's locks on it.
    script = (
        "import sys;[print(n) for n in sys.argv[2:] if sys.argv[1].encode() in open(n,'rb').read()]"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, text, *files], capture_output=True, check=True
    )
    return done.stdout.decode().splitlines()


def run(*arguments, check=True, stdin=None, cwd=None, **environment):
    done = subprocess.run(
        [*WAGGLE, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=cleared_environment(**environment),
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(
        ["git", *identity, "-C", folder, *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-b", "main")
    git(folder, "commit", "--allow-empty", "-m", f"Start {folder}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


class Tools:
    def __init__(self, client):
        self.client = client

    async def __call__(self, name, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    async def both_forms(self, name, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content, result.content[0].text

    async def error(self, name, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert result.is_error
        assert result.structured_content["error"] == result.content[0].text
        return result.content[0].text


@asynccontextmanager
async def in_memory(waggle, **options):
    async with Client(build_server(lambda _: waggle, **options)) as client:
        yield Tools(client)


@asynccontextmanager
async def over_stdio(mode="auto", command=WAGGLE, cwd=None, **environment):
    parameters = StdioServerParameters(
        command=command[0],
        args=[*command[1:], "serve"],
        env=cleared_environment(**environment),
        cwd=cwd,
    )
    async with Client(parameters, mode=mode) as client:
        yield Tools(client)


def run_in_terminal(*arguments, typed="", columns=80, **variables):
    """What a command writes to a real pseudo-terminal, colours included."""
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, columns))
    ends, screen = dict.fromkeys(("stdin", "stdout", "stderr"), theirs), b""
    environment = cleared_environment(TERM="xterm", **variables)
    with subprocess.Popen([*WAGGLE, *arguments], env=environment, **ends):
        os.close(theirs)
        os.write(ours, typed.encode())
        with suppress(OSError):  # Linux's way of saying that the other end is closed.
            while more := os.read(ours, 65536):
                screen += more
    os.close(ours)
    return screen.decode().replace("\r\n", "\n")
