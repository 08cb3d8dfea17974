"""What a server does in the background: saving audit events, and pruning when it is due."""

import logging
import random
import threading
from collections import deque
from collections.abc import Callable

from waggle.engine import retention
from waggle.model.errors import StoreError, WaggleError
from waggle.model.team import AuditEvent
from waggle.model.times import now
from waggle.web.team.tenants import Tenants

logger = logging.getLogger(__name__)

_SAVE_SECONDS = 0.25
_EVENTS_HELD = 100_000
_EVENTS_PER_WRITE = 1000
_RETENTION_SECONDS = 60
_STOP_SECONDS = 5


class BackgroundJobs:
    def __init__(self, tenants: Tenants) -> None:
        self._tenants = tenants
        self._events: deque[AuditEvent] = deque()
        self._saving = threading.Lock()
        self._stopping = threading.Event()
        # Servers that start together should not all prune together.
        pause = _RETENTION_SECONDS * random.uniform(0.5, 1.5)
        self._threads = [
            threading.Thread(target=self._repeat, args=each, daemon=True)
            for each in ((self.save_events, _SAVE_SECONDS), (self.prune_due, pause))
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(_STOP_SECONDS)
        self.save_events()
        if self._events:
            logger.error("%d audit events could not be saved.", len(self._events))

    def note(self, event: AuditEvent) -> None:
        if len(self._events) < _EVENTS_HELD:
            self._events.append(event)
        else:
            logger.error("An audit event was dropped, because the database has long been away.")

    def save_events(self) -> None:
        """Saves audit events in batches, so a read costs no write. They wait out an outage."""
        with self._saving:
            while count := min(len(self._events), _EVENTS_PER_WRITE):
                batch = [self._events.popleft() for _ in range(count)]
                try:
                    self._tenants.store.admin.put_events(batch)
                except StoreError:
                    self._events.extendleft(reversed(batch))
                    return

    def prune_due(self) -> None:
        admin = self._tenants.store.admin
        for tenant_id in admin.tenant_ids():
            due = retention.policy(admin, self._tenants.settings, tenant_id).next_due_at
            if due and due <= now() and not self._stopping.is_set():
                retention.prune(self._tenants.open(tenant_id), admin, "server")

    def _repeat(self, chore: Callable[[], None], seconds: float) -> None:
        while not self._stopping.wait(seconds):
            try:
                chore()
            except WaggleError as error:
                logger.warning("%s", error)
            except Exception:
                logger.exception("Background work failed, and will be tried again.")
