"""A program that follows a release's manual keeps working."""

import pytest

from tests.surface.facts import PARTS, promised


@pytest.mark.parametrize("part", PARTS)
def test_the_surface_is_what_was_promised(part):
    present = set(part())
    assert not sorted(promised(part) - present), (
        "Programs rely on these. Bring them back, or see CONTRIBUTING.md for how to break one."
    )
    assert not sorted(present - promised(part)), (
        "The manual now shows these. If they are meant to last, run python -m tests.surface.facts"
    )
