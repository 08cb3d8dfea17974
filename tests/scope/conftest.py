from pathlib import Path

import pytest

from tests.scope.support import monorepo
from waggle.embedding.deterministic import DeterministicEmbedder


@pytest.fixture
def at(open_waggle):
    """Opens the engine in a folder of a repository with two packages."""
    root = monorepo(Path.cwd())
    return lambda folder=".", model=None: open_waggle(
        model or DeterministicEmbedder(), folder=root / folder
    )
