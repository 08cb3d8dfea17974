"""Runs the original Waggle on our files. ORIGINAL_WAGGLE names its `waggle-mcp` program."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.exchange.support import contents, exported, fill, open_at
from tests.support import cleared_environment
from waggle.exchange.archive import import_bytes

PROGRAM = os.environ.get("ORIGINAL_WAGGLE")


@pytest.mark.skipif(not PROGRAM, reason="needs the original: run .ci/checks/original")
def test_a_stay_in_the_original_loses_nothing(waggle, tmp_path):
    def original(*arguments):
        environment = cleared_environment(WAGGLE_DB_PATH=str(tmp_path / "theirs.db"), PW="x")
        done = subprocess.run(
            [PROGRAM, *arguments], env=environment, capture_output=True, check=True
        )
        return json.loads(done.stdout[done.stdout.index(b"{\n") :])

    fill(waggle)
    Path("ours.abhi").write_bytes(exported(waggle, passphrase="x", key_folder=tmp_path))
    assert original("validate", "--input", "ours.abhi", "--passphrase-env", "PW")["valid"]
    original("import", "ours.abhi", "--passphrase-env", "PW", "--verify-signature")
    original("export", "--output", "back.abhi")
    with open_at(tmp_path / "other.db") as other:
        import_bytes(other, Path("back.abhi").read_bytes())
        assert contents(other) == contents(waggle)
