"""Laptops with homes and clones of their own, which take turns in this process."""

import json
from contextlib import chdir, contextmanager
from datetime import timedelta

import pytest

from tests.clients.support import command, write
from tests.support import git, repository
from waggle.cli import dispatch
from waggle.clients.hooks import backlog, sources
from waggle.clients.remote.server import TeamServer
from waggle.model.times import now
from waggle.stores.sqlite import SqliteStore

REMOTE = "https://example.com/acme/shop.git"
AGENTS = ("graph:read", "graph:write")
FILES = {
    "src/cache.py": "import sqlite3\nSIZE = 100\nTTL = 60\n",
    "apps/web/package.json": "{}",
    "apps/web/main.ts": "export {}\n",
    "AGENTS.md": "# Rules\n\n- Never use npm in this repository.\n",
    "docs/adr/0001-queue.md": (
        "# Use RabbitMQ\n\nDate: 2026-01-05\n\n## Status\n\nAccepted\n\n"
        "## Decision\n\nJobs go through RabbitMQ.\n"
    ),
}


def as_json(*arguments):
    return json.loads(command(*arguments, "--json").stdout)


def transcript(path, folder, *turns, session="past"):
    """A Claude Code transcript. A turn is a prompt, its reply and the turn that it follows."""
    lines, began = [], now().replace(microsecond=0) - timedelta(days=1)
    for at, (prompt, reply, *after) in enumerate(turns):
        before = after[0] if after else at - 1
        shared = {"sessionId": session, "cwd": str(folder), "promptId": f"p{at}"}
        sides = (
            ("user", f"u{at}", f"a{before}" if before >= 0 else None, prompt),
            ("assistant", f"a{at}", f"u{at}", [{"type": "text", "text": reply}]),
        )
        for role, uuid, parent, content in sides:
            moment = (began + timedelta(minutes=len(lines))).isoformat()
            said = {"type": role, "uuid": uuid, "parentUuid": parent, "timestamp": moment}
            lines.append(shared | said | {"message": {"role": role, "content": content}})
    return write(path, "".join(f"{json.dumps(each)}\n" for each in lines))


class Laptop:
    def __init__(self, home, team=None, key=""):
        self.home, self.clone, self.key = home, home / "shop", key
        self.store = home / ".waggle" / "waggle.db"
        for path, text in FILES.items():
            write(self.clone / path, text)
        repository(self.clone, REMOTE)
        git(self.clone, "add", ".")
        git(self.clone, "commit", "-m", "Add the files")
        if team:
            write(home / ".waggle" / "config.toml", f'url = "{team.url}"\napi_key = "{key}"\n')

    @contextmanager
    def __call__(self, folder=".", key=""):
        """Works on this laptop, with `key` in place of the saved one."""
        with pytest.MonkeyPatch.context() as patch, chdir(self.clone / folder):
            for name in ("HOME", "USERPROFILE"):
                patch.setenv(name, str(self.home))
            patch.setenv("WAGGLE_BACKEND", "sqlite")
            patch.setenv("WAGGLE_API_KEY", key)
            dispatch._own_key.cache_clear()
            yield self


@pytest.fixture
def unhurried(monkeypatch):
    for name in ("NETWORK_SECONDS", "LOCK_WAIT_SECONDS"):
        monkeypatch.setattr(sources, name, 60)
    monkeypatch.setattr(backlog, "INLINE_SECONDS", 60)
    monkeypatch.setattr(backlog, "INLINE_CHARS", 10**7)


@pytest.fixture
def office(start_team, tmp_path, unhurried, store):
    """Starts a server, and gives it with Ada's and Bob's laptops."""

    def start(**settings):
        own = (
            {"store": SqliteStore(tmp_path / "server.db")} if isinstance(store, SqliteStore) else {}
        )
        rates = {"rate_limit_rpm": 10**6, "write_rate_limit_rpm": 10**6}
        team = start_team(**own | rates | settings)
        people = (
            Laptop(tmp_path / n, team, team.key(name=n, scopes=AGENTS)) for n in ("ada", "bob")
        )
        return team, *people

    return start


@pytest.fixture
def wire(monkeypatch):
    """The address and body of every request that this process sends to a team's server."""
    sent, send = [], TeamServer.open

    def noting(self, request):
        sent.append(f"{request.full_url} {(request.data or b'').decode(errors='replace')}")
        return send(self, request)

    monkeypatch.setattr(TeamServer, "open", noting)
    return sent
