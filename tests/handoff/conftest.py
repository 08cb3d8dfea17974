from tests.branches.conftest import repo
from tests.clients.conftest import unhurried_hooks
from tests.team.conftest import start_team, team

__all__ = ["repo", "start_team", "team", "unhurried_hooks"]
