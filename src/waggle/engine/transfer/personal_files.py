"""Personal memory travels in a file of its own, and only from and to personal memory."""

from waggle.engine.core.engine import Engine
from waggle.engine.transfer.bundle import Bundle
from waggle.model.errors import InvalidInputError
from waggle.model.records import PERSONAL


def check_personal_import(engine: Engine, bundle: Bundle, into: str, *, vouched: bool) -> None:
    """Refuses a project's file as personal memory, and a personal file as a project's."""
    homes = {each.project_id for each in bundle.memories} | {m.project_id for m in bundle.messages}
    to_personal = bool(into) and engine.choose(into).project.id == PERSONAL
    if PERSONAL not in homes:
        if to_personal and homes:
            raise InvalidInputError(
                "This is a project's memory, not personal memory. Import it as a project, and "
                "then `waggle-mcp correct ID --personal` what you want everywhere."
            )
        return
    engine.finder.check_keeps_personal()
    if not vouched:
        raise InvalidInputError(
            "This file is personal memory, which would hold in all the user's projects. "
            "They import it themselves, with `waggle-mcp import`."
        )
    if len(homes) > 1:
        raise InvalidInputError(
            "The file has personal memory beside a project's, which Waggle never writes. "
            "Nothing was imported. Ask for an export of the project alone."
        )
    if into and not to_personal:
        raise InvalidInputError("This is personal memory. Import it without naming a project.")
