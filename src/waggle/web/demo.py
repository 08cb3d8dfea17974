"""The hosted sample: each visitor gets a database file of their own, for a while."""

import asyncio
import secrets
import shutil
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from fastapi import FastAPI, Request

from waggle.engine import ModelLoader, Waggle
from waggle.settings import Settings
from waggle.web import sample
from waggle.web.access import Access, bearer_token, require_same_origin
from waggle.web.app import workspace_app
from waggle.web.errors import Refusal
from waggle.web.local import PERSON

MOST_VISITS = 128
IDLE_SECONDS = 30 * 60
STORE_BYTES = 8 * 2**20
BODY_BYTES = 256 * 2**10
_OPEN_STORES = 32
_SWEEP_SECONDS = 60
_FULL = "This copy of the sample is full. Choose Reset Demo to start again."


@dataclass
class _Visit:
    waggle: Waggle
    used_at: float

    @property
    def folder(self) -> Path:
        return self.waggle.settings.db_path.parent

    def size(self) -> int:
        # Closing folds the write-ahead log into the file.
        self.waggle.store.close()
        return self.waggle.settings.db_path.stat().st_size

    def end(self) -> None:
        self.waggle.close()
        shutil.rmtree(self.folder, ignore_errors=True)


class Visits:
    """The visitors' copies. Safe to share between threads, and blind to the user's own store."""

    def __init__(self, models: ModelLoader, clock: Callable[[], float] = time.monotonic) -> None:
        self._models, self._clock = models, clock
        self._lock = threading.Lock()
        self._visits: dict[str, _Visit] = {}
        self.folder = Path(mkdtemp(prefix="waggle-demo-"))
        self._template = self.folder / "sample.db"
        with self._open(self._template) as waggle:
            sample.fill(waggle)

    def _open(self, path: Path) -> Waggle:
        settings = Settings(db_path=path, project=sample.PROJECT)
        return Waggle(settings, folder=None, actor=PERSON, models=self._models)

    def _expire(self) -> None:
        for token, visit in list(self._visits.items()):
            if self._clock() - visit.used_at > IDLE_SECONDS:
                self._visits.pop(token).end()

    def sweep(self) -> None:
        with self._lock:
            self._expire()

    def begin(self, instead_of: str) -> str:
        """Makes a fresh copy. A visitor who resets keeps their place, even when it is full."""
        with self._lock:
            self._expire()
            if instead_of in self._visits:
                self._visits.pop(instead_of).end()
            if len(self._visits) >= MOST_VISITS:
                message = "The sample is busy. Try again in a few minutes."
                raise Refusal(503, "demo_full", message, retry_after=_SWEEP_SECONDS)
            path = shutil.copyfile(self._template, Path(mkdtemp(dir=self.folder), "visit.db"))
            token = secrets.token_urlsafe(24)
            self._visits[token] = _Visit(self._open(path), self._clock())
            return token

    def admit(self, request: Request) -> Access:
        token = bearer_token(request)
        with self._lock:
            self._expire()
            if token not in self._visits:
                raise Refusal(401, "unauthorized", "This copy of the sample has expired.")
            visit = self._visits[token] = self._visits.pop(token)
            if not request.url.path.endswith("/revision"):  # A forgotten tab still polls.
                visit.used_at = self._clock()
            others = list(self._visits.values())[:-_OPEN_STORES]
        # An open store takes three file descriptors, and reopens by itself.
        for other in others:
            other.waggle.store.close()
        has_room = request.method == "GET" or visit.size() < STORE_BYTES
        return Access(visit.waggle, has_room, _FULL, BODY_BYTES, file_bytes=0)

    def close(self) -> None:
        with self._lock:
            while self._visits:
                self._visits.popitem()[1].end()
            shutil.rmtree(self.folder, ignore_errors=True)


def demo_app(visits: Visits) -> FastAPI:
    async def keep_sweeping() -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            await asyncio.to_thread(visits.sweep)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(keep_sweeping())
        yield
        sweeper.cancel()
        visits.close()

    app = workspace_app(visits.admit, "demo")
    app.router.lifespan_context = lifespan

    @app.post("/visits", include_in_schema=False)
    def begin(request: Request) -> str:
        require_same_origin(request)
        return visits.begin(bearer_token(request))

    return app
