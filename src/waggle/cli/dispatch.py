"""Answers a command from where this folder's memory is: this machine's store, or the team's.

A command with a matching tool runs that tool, so the two cannot differ.
"""

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

from waggle.clients.serve import uses_team
from waggle.model.errors import WaggleError
from waggle.model.records import Verdict
from waggle.replies import reads, reviewing
from waggle.replies.budget import Reply
from waggle.settings import Settings, expanded

if TYPE_CHECKING:
    from waggle.clients.remote.personal import PersonalMemory
    from waggle.clients.remote.server import TeamServer
    from waggle.engine import Waggle


class Team(NamedTuple):
    server: "TeamServer"
    project: str


def open_waggle() -> "Waggle":
    from waggle.engine import Waggle

    settings = Settings.load()
    if settings.url:
        print(f"This command uses this machine's store, not {settings.url}.", file=sys.stderr)
    logging.basicConfig(stream=sys.stderr, format="%(message)s")
    logging.getLogger("waggle").setLevel(settings.log_level.upper())
    return Waggle(settings, actor="command line")


def team_for(project: str) -> Team | None:
    """The team's server and its name for the project, unless the project stays on this machine."""
    settings = Settings.load()
    if not settings.url or not uses_team(settings, _folder(project), project):
        return None
    from waggle.clients.remote.server import CALL_SECONDS, TeamServer, given_name, shared_name

    name = given_name(project, ".") if project else shared_name(settings, ".")
    return Team(TeamServer(settings, CALL_SECONDS).called_from(_folder(project)), name)


def _folder(project: str) -> str:
    return str(expanded(project)) if expanded(project).is_dir() else "."


def _personal_memory(team: Team) -> "closing[PersonalMemory]":
    from waggle.clients.remote.personal import PersonalMemory

    return closing(PersonalMemory(team.server.settings, "command line"))


def _with_personal_list(team: Team, reply: Reply, everything: bool) -> Reply:
    """Adds this machine's personal memory to a list that came from a team's server."""
    from waggle.clients.remote.routing import with_personal

    with _personal_memory(team) as personal:
        own = personal.memories() and personal.waggle.memories(include_superseded=everything)
    return with_personal(reply, reads.list_reply(own, ())) if own else reply


def run_tool(name: str, owner: str = "", /, **arguments: Any) -> Reply:
    """`owner` is the project, for a tool that takes only an id. `None` is "not given"."""
    if team := team_for(arguments.get("project", owner)):
        named = {"project": team.project} if arguments.get("project") else {}
        with _personal_memory(team) as personal:
            from waggle.clients.remote.routing import Router

            router = Router(team.server, personal, _folder(arguments.get("project", owner)))
            result = router.call(name, arguments | named, team.project)
        text = result["content"][0]["text"]
        if result.get("isError"):
            raise WaggleError(f"{team.server.settings.url}: {text}")
        return Reply(result["structuredContent"], text)
    from waggle.mcp.default_tools import DEFAULT_TOOLS
    from waggle.mcp.more_tools import MORE_TOOLS

    tool = next(each for each in (*DEFAULT_TOOLS, *MORE_TOOLS) if each.name == name)
    given = tool.parse(arguments)
    with open_waggle() as waggle:
        return tool.run(waggle, given)


def run_route(route: str, project: str, here: Callable[["Waggle"], Reply], **body: object) -> Reply:
    """For a command that no default tool answers. A team's server has a route for it."""
    if team := team_for(project):
        answer = team.server.call(f"/api/hooks/{route}", body, team.project)
        reply, everything = Reply(answer["data"], answer["text"]), body.get("include_superseded")
        return _with_personal_list(team, reply, bool(everything)) if route == "list" else reply
    with open_waggle() as waggle:
        return here(waggle)


def give_verdict(verdict: Verdict, ids: Sequence[str], project: str) -> Reply:
    def here(waggle: "Waggle") -> Reply:
        return reviewing.verdict_reply(verdict, waggle.give_verdict(verdict, ids))

    if team := team_for(project):
        with _personal_memory(team) as personal:
            if personal.has(ids):
                return here(personal.waggle)
    return run_route("verdict", project, here, verdict=verdict, ids=list(ids))
