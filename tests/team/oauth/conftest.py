import pytest

from tests.team.oauth.support import PUBLIC, App


@pytest.fixture
def team(start_team):
    return start_team(public_url=PUBLIC)


@pytest.fixture
def app(team):
    return App(team)
