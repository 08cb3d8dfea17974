"""Does a hook's work inside a server, where the result would be the same as in the hook."""

import os
import re
import shutil
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from waggle.clients.hooks.caller import caller
from waggle.clients.hooks.channel import Answer
from waggle.clients.hooks.worker import Worker
from waggle.model.errors import WaggleError
from waggle.settings import Settings, config_path

if TYPE_CHECKING:
    from waggle.clients.hooks.sources import Source
    from waggle.engine import ModelLoader

ANSWER_SECONDS = 1.0
FINISH_SECONDS = 5.0

# `end` comes as the client closes its server.
_SERVED = ("start", "prompt", "file", "stop", "undo", "finish")
_READ_IN_PLACE = re.compile(
    r"TMPDIR|TEMP|CLAUDE_CONFIG_DIR|OPENCODE_DB|HF_HOME|(HF|HUGGINGFACE)_HUB_CACHE"
    r"|XDG_(CONFIG|DATA|CACHE)_HOME"
    r"|GIT_(?!EDITOR|SEQUENCE_EDITOR|PAGER|AUTHOR_|COMMITTER_"
    r"|ASKPASS|TERMINAL_PROMPT|SSH|SSL_|HTTP_|PROXY_|CURL_|LFS_|OPTIONAL_LOCKS).*"
)
"""The variables that code below the hooks, or git, takes from the process that it runs in."""
_FOR_THE_NETWORK = re.compile(r"(?i).*_proxy|SSL_CERT_.*")
_DEFAULTS = {
    "TMPDIR": "/tmp",
    "XDG_CONFIG_HOME": "~/.config",
    "XDG_DATA_HOME": "~/.local/share",
    "XDG_CACHE_HOME": "~/.cache",
}
_NAMED_IN_A_SETTING = re.compile(r"\$\{?(\w+)")


def _value(environment: Mapping[str, str], name: str) -> str:
    return environment.get(name) or os.path.expanduser(_DEFAULTS.get(name, ""))  # noqa: PTH111


def _git(environment: Mapping[str, str]) -> str | None:
    found = shutil.which("git", path=environment.get("PATH", os.defpath))
    return found and os.path.realpath(found)


def _is_a_folder_here(model: str) -> bool:
    """Whether a model's name is a path from the hook's working folder, or from the server's."""
    places = (Path(caller().folder, model), Path(model))
    return not Path(model).is_absolute() and any(each.is_dir() for each in places)


def _reads_alike(theirs: Mapping[str, str], settings: Settings) -> bool:
    """Whether this process has the hook's value of every variable that is not passed along."""
    written = [value for name, value in theirs.items() if name.upper().startswith("WAGGLE_")]
    with suppress(FileNotFoundError):
        written.append(config_path().read_text(encoding="utf-8"))
    named = _NAMED_IN_A_SETTING.findall(" ".join(written))
    ours = dict(os.environ)
    return _git(theirs) == _git(ours) and not any(
        _value(theirs, name) != _value(ours, name)
        for name in {*theirs, *ours}
        if name in named
        or _READ_IN_PLACE.fullmatch(name)
        or (settings.url and _FOR_THE_NETWORK.fullmatch(name))
    )


class Lender:
    """Lends the server's model and imports. The settings and the store are always the hook's."""

    def __init__(self, settings: Settings, models: Callable[[], "ModelLoader"] | None) -> None:
        self._model_name, self._models = settings.model, models
        self._kept = lru_cache(maxsize=1)(self._keep)

    def seconds_for(self, hook: str) -> float:
        """How long the calling hook should wait for its answer, or 0 if it gets none here."""
        if hook not in _SERVED:
            return 0
        settings = Settings.load(caller().environment)
        is_relative = not settings.db_path.is_absolute() or _is_a_folder_here(settings.model)
        if not (
            settings.model == self._model_name
            and bool(settings.url) == (self._models is None)
            and (not is_relative or Path.cwd() == Path(caller().folder))
            and _reads_alike(caller().environment, settings)
        ):
            return 0
        if hook == "finish":
            return FINISH_SECONDS
        if settings.url and hook != "stop":
            from waggle.clients.hooks.sources import NETWORK_SECONDS

            return NETWORK_SECONDS + ANSWER_SECONDS / 2
        return ANSWER_SECONDS

    def _keep(self, settings: Settings) -> "Callable[[], Source]":
        from waggle.clients.hooks.sources import lasting_source

        return lasting_source(settings, self._models() if self._models else None)

    def _source(self, settings: Settings) -> "AbstractContextManager[Source]":
        return nullcontext(self._kept(settings)())

    def answer(self, hook: str, client: str, raw: bytes) -> Answer:
        from waggle.clients.hooks import backlog, entry
        from waggle.repo.consent import is_excluded

        # A folder may have got a remote since, and with it an excluded name.
        is_excluded.cache_clear()
        try:
            if hook == "finish":
                settings = Settings.load(caller().environment)
                is_done = backlog.finish_quickly(self._kept(settings)())
                return Answer(unfinished="" if is_done else str(settings.db_path))
            return entry.answer(hook, client, raw, Worker(has_finisher=True, source=self._source))
        except WaggleError as error:
            return Answer(failure=str(error))
