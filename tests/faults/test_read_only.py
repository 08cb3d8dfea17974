"""In a sandbox that may write nothing, everything that only reads still works."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from tests.clients.support import turn
from tests.support import WAGGLE, cleared_environment, over_stdio, run, say
from waggle import Waggle
from waggle.stores.sqlite.connections import address

DECIDED = "We decided to store orders in Postgres."
MOUNT = 'mount --bind "$HOME" "$HOME" && mount -o remount,bind,ro "$HOME" && exec "$@"'
SANDBOX = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, "sh"]


@pytest.fixture
def sandboxed(db_path):
    if not shutil.which("unshare") or subprocess.run([*SANDBOX, "true"]).returncode:
        pytest.skip("needs Linux's mount namespaces")

    def start(*arguments, stdin=None):
        command = [*SANDBOX, *WAGGLE, *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, capture_output=True, text=True, env=cleared_environment()
        )

    return start


def start_hook(sandboxed):
    payload = {"session_id": "two", "cwd": str(Path.cwd()), "hook_event_name": "SessionStart"}
    return sandboxed("hook", "start", "--client", "claude-code", stdin=json.dumps(payload))


@pytest.mark.parametrize("left", ["closed", "open", "with its log alone"])
def test_reads_work_and_a_write_is_refused(sandboxed, db_path, tmp_path, left):
    with Waggle() as waggle:
        say(waggle, DECIDED)
        if left == "with its log alone":
            subprocess.run(["cp", db_path, f"{db_path}-wal", tmp_path], check=True)
        if left != "open":
            waggle.close()
        if left == "with its log alone":
            for each in tmp_path.glob("waggle.db*"):
                shutil.copy(each, db_path.parent)
        for arguments in (["search", "orders"], ["list"], ["brief"]):
            done = sandboxed(*arguments)
            assert (done.returncode, done.stderr, "Postgres" in done.stdout) == (0, "", True)
        assert "Postgres" in start_hook(sandboxed).stdout
        assert sandboxed("backup", tmp_path / "copy.db").returncode == 0
        refused = sandboxed("remember", "The cache is Redis.")
        assert refused.returncode == 1
        assert "Nothing was changed" in refused.stderr


@pytest.mark.anyio
async def test_hooks_and_a_server_recall_after_hooks_have_run_outside(sandboxed):
    turn(f"{DECIDED} The staging password is hunter2-Xy.")
    assert "Postgres" in start_hook(sandboxed).stdout
    payload = {"session_id": "one", "cwd": str(Path.cwd()), "hook_event_name": "UserPromptSubmit"}
    asked = json.dumps(payload | {"prompt": "Where do we store orders?"})
    assert "Postgres" in sandboxed("hook", "prompt", stdin=asked).stdout
    async with over_stdio(command=[*SANDBOX, *WAGGLE]) as tools:
        assert "Postgres" in str(await tools("query_graph", query="orders"))
        assert "Postgres" in str(await tools("prime_context"))


def test_no_store_reads_as_an_empty_one(sandboxed):
    assert sandboxed("search", "orders").returncode == 0
    assert sandboxed("remember", "The cache is Redis.").returncode == 1


def test_a_store_of_the_first_format_is_read_without_its_migration(sandboxed, db_path):
    db_path.parent.mkdir()
    shutil.copy(Path(__file__).parents[1] / "formats/store-1/waggle.db", db_path)
    inside = sandboxed("projects", "--json")
    assert inside.returncode == 0, inside.stderr
    assert inside.stdout == run("projects", "--json").stdout


def test_a_reader_in_the_sandbox_follows_writers_outside_it(sandboxed):
    script = (
        "import sys; from waggle import Waggle; w = Waggle()\n"
        "for _ in sys.stdin: print(len(w.memories()), flush=True)"
    )
    run("remember", "Note 0")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    command = [*SANDBOX, WAGGLE[0], "-c", script]
    with subprocess.Popen(command, env=cleared_environment(), **pipes) as reader:
        for number in range(1, 4):
            print(file=reader.stdin)
            assert int(reader.stdout.readline()) == number
            with Waggle() as waggle:
                waggle.remember(f"Note {number}")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (r"\\nas\team files\a#1.db", "file:////nas/team%20files/a%231.db?mode=ro"),
        (r"\\?\UNC\nas\share\a.db", "file:////nas/share/a.db?mode=ro"),
        (r"\\?\C:\a.db", "file:///C:/a.db?mode=ro"),
        (r"C:\100%\a.db", "file:///C:/100%25/a.db?mode=ro"),
    ],
)
def test_a_windows_path_has_no_host(path, expected):
    assert address(PureWindowsPath(path), "mode=ro") == expected


def test_sqlite_opens_a_path_in_the_form_of_a_share(waggle, tmp_path):
    waggle.remember("The cache is Redis.")
    # Outside Windows, two slashes at the start mean one.
    share = PureWindowsPath(f"/{tmp_path}/100% #1?.db")
    run("backup", share.as_posix())
    run("restore", share.as_posix(), "--yes")
    with closing(sqlite3.connect(address(share, "mode=ro"), uri=True)) as connection:
        assert connection.execute("SELECT content FROM memories").fetchall() == [
            ("The cache is Redis.",)
        ]
