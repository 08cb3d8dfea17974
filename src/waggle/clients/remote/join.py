"""Points this machine at a team's server, or back at its own store."""

import getpass
import os
import sys
from collections.abc import Callable
from dataclasses import replace

from waggle.clients.config.toml import save_settings
from waggle.clients.remote.server import CHECK_SECONDS, TeamServer, server_url
from waggle.engine import KEY_FORM
from waggle.model.errors import SettingsError
from waggle.settings import LOCAL, Settings, config_path


def chosen_url(given: str) -> str:
    return "" if given.strip().lower() == LOCAL else server_url(given)


def checked_key(url: str, agents_may_approve: Callable[[], bool]) -> str:
    """Asks for the key and tries it. It is never an argument, which others could see."""
    saved = Settings.load({})
    # A saved key goes only to the server that it was saved for.
    kept = saved.api_key if saved.url == url else ""
    prompt = f"Key for {url}{' (Enter keeps it)' if kept else ''}: "
    typed = os.environ.get("WAGGLE_API_KEY") or (
        getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline(1000)
    )
    if not KEY_FORM.fullmatch(key := typed.strip() or kept):
        raise SettingsError(
            "Setup needs the whole key from `waggle-mcp create-api-key`. Paste it at the prompt, "
            "pipe it in, or set WAGGLE_API_KEY."
        )
    session = TeamServer(replace(saved, url=url, api_key=key), CHECK_SECONDS).call("/api/session")
    if session.get("can_review") and key != kept and not agents_may_approve():
        raise SettingsError(
            "This key has graph:review, and agents can read the key that setup saves, so they "
            "could approve their own proposals and erase. Give one that `create-api-key` made "
            "without --scopes, or add --agents-may-approve. Nothing was changed."
        )
    return key


def save_server(url: str, key: str) -> None:
    # A new file is private from the start, and a replaced one keeps its permissions.
    if key and config_path().exists():
        config_path().chmod(0o600)
    save_settings({"url": url, "api_key": key})
