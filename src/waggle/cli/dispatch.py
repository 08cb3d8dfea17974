"""Answers a command from where this folder's memory is: this machine's store, or the team's.

A command with a matching tool runs that tool, so the two cannot differ.
"""

import getpass
import logging
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING, Any

from waggle.cli.prompts import can_ask
from waggle.clients.serve import uses_team
from waggle.model.errors import ForbiddenError
from waggle.model.records import PERSONAL, Verdict
from waggle.replies import reviewing
from waggle.replies.budget import Reply
from waggle.settings import Settings, expanded

if TYPE_CHECKING:
    from waggle.clients.remote.server import OwnKey, TeamServer
    from waggle.engine import Waggle

_ACTOR = "command line"


def _ask_for_key(refusal: str) -> str:
    """The saved key is the agents', so a person gives their own for what it may not do."""
    if can_ask():
        print(refusal, file=sys.stderr)
        if key := getpass.getpass("Your own key, which is not saved (Enter gives up): ").strip():
            return key
    raise ForbiddenError(
        f"{refusal} Run this in a terminal, which asks for your own key, or set WAGGLE_API_KEY "
        "for this one command."
    )


@cache
def _own_key(url: str) -> "OwnKey":
    from waggle.clients.remote.server import OwnKey

    return OwnKey(_ask_for_key)


def _folder(project: str) -> str:
    return str(expanded(project)) if expanded(project).is_dir() else "."


def team_for(project: str) -> "TeamServer | None":
    """The team's server, unless the project stays on this machine."""
    settings = Settings.load()
    if not settings.url or not uses_team(settings, _folder(project), project):
        return None
    from waggle.clients.remote.server import CALL_SECONDS, TeamServer

    server = TeamServer(settings, CALL_SECONDS, is_patient=True, own_key=_own_key(settings.url))
    return server.called_from(".")


def open_waggle(project: str) -> "Waggle":
    """The engine that has this project. With a team's server, it runs its operations there."""
    logging.basicConfig(stream=sys.stderr, format="%(message)s")
    settings = Settings.load()
    logging.getLogger("waggle").setLevel(settings.log_level.upper())
    if team := team_for(project):
        from waggle.clients.remote.personal import PersonalMemory
        from waggle.clients.remote.team_waggle import TeamWaggle

        return TeamWaggle(team, PersonalMemory(settings, _ACTOR), ".")
    from waggle.engine import Waggle

    if settings.url:
        why = "Personal memory is" if project.casefold() == PERSONAL else "An excluded project is"
        print(f"{why} in this machine's store, not on {settings.url}.", file=sys.stderr)
    return Waggle(settings, actor=_ACTOR)


def run_tool(name: str, owner: str = "", /, **arguments: Any) -> Reply:
    """`owner` is the project, for a tool that takes only an id. `None` is "not given"."""
    project = arguments.get("project", owner)
    if team := team_for(project):
        from waggle.clients.remote.personal import PersonalMemory
        from waggle.clients.remote.routing import Router

        with closing(PersonalMemory(team.settings, _ACTOR)) as personal:
            return Router(team, personal, _folder(owner)).call(name, arguments)
    from waggle.mcp.default_tools import DEFAULT_TOOLS
    from waggle.mcp.more_tools import MORE_TOOLS

    tool = next(each for each in (*DEFAULT_TOOLS, *MORE_TOOLS) if each.name == name)
    given = tool.parse(arguments)
    with open_waggle(project) as waggle:
        return tool.run(waggle, given)


def give_verdict(verdict: Verdict, ids: Sequence[str], project: str) -> Reply:
    with open_waggle(project) as waggle:
        return reviewing.verdict_reply(verdict, waggle.give_verdict(verdict, ids))
