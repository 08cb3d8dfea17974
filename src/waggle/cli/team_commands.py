"""Which commands may run on a machine that uses a team's server. Any other is refused."""

import sys
from contextlib import closing

from waggle.model.errors import StateError
from waggle.settings import Settings

WITHOUT_A_STORE = (
    *("pause", "resume", "exclude", "demo"),
    *("validate", "inspect", "query", "diff", "merge"),
)
THROUGH_THE_SERVER = (
    *("setup", "doctor", "ui", "hook", "serve"),
    *("brief", "search", "list", "history", "changes", "related", "timeline", "scopes", "topics"),
    *("duplicates", "conflicts", "stats", "projects"),
    *("remember", "correct", "undo", "review", "dismiss", "forget", "distill", "keep", "pin"),
    *("clear-session", "clear-project", "ingest", "merge-duplicates", "resolve"),
    *("why", "check", "sync", "instructions", "confirm"),
    *("export", "import", "move-project", "export-markdown-vault", "import-markdown-vault"),
)
_WHOLE_STORE = "It works on a whole database, so run it on the server, with the server's settings."
_WHY_NOT = {
    "clear-all": "It would erase all that the team knows. `clear-project` erases one project.",
}


def _is_the_servers_store(settings: Settings) -> bool:
    """Whether this machine's settings name the very store that has its key."""
    if settings.backend == "sqlite" and not settings.db_path.exists():
        return False
    from waggle.engine import key_for, open_store

    with closing(open_store(settings)) as store:
        return key_for(store.admin, settings.api_key) is not None


def check_may_run(name: str) -> None:
    """Keeps a command from acting on this machine's store when the team's is meant."""
    if name in (*WITHOUT_A_STORE, *THROUGH_THE_SERVER) or not (settings := Settings.load()).url:
        return
    if name not in (*_WHY_NOT, "salvage", "migrate", "reindex") and _is_the_servers_store(settings):
        print(f"This machine's store is that of {settings.url}.", file=sys.stderr)
        return
    raise StateError(
        f"This machine uses {settings.url}, where `{name}` does not run. "
        f"{_WHY_NOT.get(name, _WHOLE_STORE)} For this machine's own store, set WAGGLE_URL=local."
    )
