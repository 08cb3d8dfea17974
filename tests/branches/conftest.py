from pathlib import Path

import pytest

from tests.branches.support import Repo


@pytest.fixture
def repo(home):
    """The working folder, on `main`, with no remote."""
    return Repo.new(Path.cwd())
