import json
from pathlib import Path
from textwrap import dedent

from tests.repo.support import command, write


def ingest(files, *arguments):
    """Writes the files, and runs `ingest` on them or on the arguments."""
    for name, text in files.items():
        write(name, dedent(text).lstrip("\n"))
    done = command("ingest", *(arguments or files), "--json")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def contents(waggle):
    return sorted(each.content for each in waggle.memories())


def by_start(waggle, words):
    (found,) = (m for m in waggle.memories(include_superseded=True) if m.content.startswith(words))
    return found


def read(name):
    return Path(name).read_bytes().decode()
