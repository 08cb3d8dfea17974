"""A turn of a pause or of an excluded project never leaves for the team's server."""

from waggle.mcp.server import Json, failure, tool_result
from waggle.model.errors import WaggleError
from waggle.settings import Settings, expanded

STORING_TURNS = ("observe_conversation", "decompose_and_store")


def kept_out(folder: str, project: object) -> Json | None:
    """The answer to give in the server's place, if any."""
    from waggle.model.results import Observation
    from waggle.replies.writes import observation_reply
    from waggle.repo.consent import why_kept_out

    name = project if isinstance(project, str) else ""
    try:
        folders = [folder, str(expanded(name)) if expanded(name).is_absolute() else ""]
        reason = why_kept_out(Settings.load(), folders, [name])
    except WaggleError as error:
        return failure(error)
    if not reason:
        return None
    reply = observation_reply(Observation(name, 0, 0, notices=(reason,)))
    return tool_result(reply.data, reply.text)
