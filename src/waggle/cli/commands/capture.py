"""Commands for automatic capture: the hook itself, and keeping things out of it."""

from typing import Annotated

import typer

from waggle.cli.options import AsJson
from waggle.cli.output import show
from waggle.model.errors import InvalidInputError, NotFoundError
from waggle.model.times import now
from waggle.replies.budget import Reply
from waggle.settings import Settings, expanded
from waggle.text.quoting import one_line

commands = typer.Typer()
PANEL = "Set up"


@commands.command(rich_help_panel="Run")
def hook(
    event: Annotated[str, typer.Argument(help="start, prompt, file, stop, compact or end.")],
    client: Annotated[str, typer.Option(help="Which client runs it.")] = "",
) -> None:
    """Run a client's hook. It reads the client's JSON on standard input, and always exits 0."""
    from waggle.clients.hooks.command import run_hook

    run_hook([event, "--client", client])


def _set_paused(paused: bool) -> bool:
    """Returns whether capture is paused now, which the environment has a say in."""
    from waggle.clients.config.toml import save_settings
    from waggle.repo.consent import PAUSE_SEPARATOR, paused_at

    saved, moment = Settings.load({}), now().isoformat(timespec="milliseconds")
    if not paused:
        pauses = [
            each + moment if each.endswith(PAUSE_SEPARATOR) else each for each in saved.pauses
        ]
        save_settings({"pauses": pauses} | ({"capture": "on"} if saved.capture == "off" else {}))
    elif not any(each.endswith(PAUSE_SEPARATOR) for each in saved.pauses):
        save_settings({"pauses": [*saved.pauses, moment + PAUSE_SEPARATOR]})
    return paused_at(Settings.load(), now())


@commands.command(rich_help_panel=PANEL)
def pause(as_json: AsJson = False) -> None:
    """Stop capturing conversations. Recall goes on."""
    text = "Capture is paused in every project, until `waggle-mcp resume`."
    show(Reply({"paused": _set_paused(True)}, text), as_json)


@commands.command(rich_help_panel=PANEL)
def resume(as_json: AsJson = False) -> None:
    """Capture conversations again. What was said during the pause stays out."""
    paused = _set_paused(False)
    text = "Capture stays off until you unset WAGGLE_CAPTURE." if paused else "Capture is on."
    show(Reply({"paused": paused}, text), as_json)


@commands.command(rich_help_panel=PANEL)
def exclude(
    project: Annotated[
        str, typer.Argument(help="A folder or a project's name.", show_default="this project")
    ] = "",
    same: Annotated[str, typer.Option("--project", "-p", hidden=True)] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Include it again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Keep a project's conversations from being stored."""
    from waggle.clients.config.toml import save_settings
    from waggle.repo.identity import Folder

    entry = (project or same).strip()
    path = expanded(entry)
    if not entry:
        entry = str(Folder(path).root)
    elif path.is_dir() or path.is_absolute():
        entry = str(path.resolve())
    elif entry.startswith("."):
        raise InvalidInputError(f"{entry} is not a folder. Give a folder or a project's name.")
    saved = Settings.load({}).exclude
    others = [each for each in saved if each != entry]
    if undo and entry not in saved:
        raise NotFoundError(f"{entry} is not excluded. These are: {', '.join(saved) or 'none'}.")
    excluded = others if undo else [*others, entry]
    save_settings({"exclude": excluded})
    state = "is included again" if undo else "is excluded. What is already stored stays"
    what = entry if expanded(entry).is_absolute() else f"Any project named {entry}"
    show(Reply({"excluded": excluded}, f"{one_line(what)} {state}."), as_json)
