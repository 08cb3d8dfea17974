"""Without a terminal and without --yes, no command replaces or erases a store's contents."""

import os
import subprocess

import pytest

from tests.clients.support import command, stored
from tests.support import WAGGLE, cleared_environment, say, statuses

INPUTS = {
    "piped": {"input": "y\n"},
    "closed": {"preexec_fn": lambda: os.close(0)},
}


@pytest.mark.skipif(os.name == "nt", reason="closes the child's input")
@pytest.mark.parametrize("stdin", INPUTS)
@pytest.mark.parametrize(
    "arguments",
    ["restore old.db", "clear-all", "clear-project", "clear-session --session-id one"],
)
def test_nothing_is_lost_and_the_way_on_is_named(waggle, db_path, arguments, stdin):
    waggle.remember("Before the backup")
    command("backup", "old.db")
    say(waggle, "We decided to store orders in Postgres.", session_id="one")
    before = statuses(waggle), stored(waggle)
    done = subprocess.run(
        [*WAGGLE, *arguments.split()],
        capture_output=True,
        text=True,
        env=cleared_environment(),
        **INPUTS[stdin],
    )
    assert (statuses(waggle), stored(waggle)) == before
    assert "--yes" in done.stdout + done.stderr
    assert done.returncode == 1
    command(*arguments.split(), "--yes")
    assert stored(waggle) == []


def test_pruning_erases_nothing_until_a_policy_is_turned_on(waggle):
    say(waggle, "We decided to store orders in Postgres.", at="2020-01-01")
    with pytest.raises(Exception, match="retention"):
        command("prune-retention")
    assert stored(waggle)
