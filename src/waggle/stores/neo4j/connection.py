"""The driver: settings, sessions, migrations on first use, and errors."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from urllib.parse import urlsplit

from neo4j import WRITE_ACCESS, Driver, GraphDatabase, Session
from neo4j.exceptions import AuthError, DriverError, IncompleteCommit, Neo4jError

from waggle.model.errors import SettingsError, StoreBusyError, StoreError
from waggle.settings import Settings
from waggle.stores.neo4j import schema

T = TypeVar("T")

_CONNECT_SECONDS = 5.0
_RETRY_SECONDS = 2.0
_FIRST_PAUSE_SECONDS = 0.1
_SCHEMES = [base + tls for base in ("neo4j", "bolt") for tls in ("", "+s", "+ssc")]
_CAUSES = {
    "DatabaseNotFound": "has no such database. Check WAGGLE_NEO4J_DATABASE",
    "Forbidden": "does not allow this user to do that. Grant it write and schema privileges",
    "CredentialsExpired": "wants its first password changed. Change it, then set the new one",
    "AuthenticationRateLimit": "refused too many passwords. Check WAGGLE_NEO4J_PASSWORD",
    "SyntaxError": "did not understand a statement. Waggle needs Neo4j 5.26 or later",
    "MemoryPoolOutOfMemoryError": "has too little memory for this. Raise its heap, or send less",
}


def _checked_uri(uri: str) -> str:
    try:
        parts = urlsplit(uri)
        if parts.scheme in _SCHEMES and parts.hostname and parts.port != 0 and not parts.username:
            return uri
    except ValueError:
        pass
    raise SettingsError(
        "Set WAGGLE_NEO4J_URI to an address such as neo4j://localhost:7687, or neo4j+s://host for "
        "TLS. The user and password go in WAGGLE_NEO4J_USERNAME and WAGGLE_NEO4J_PASSWORD."
    )


def _explained(error: DriverError | Neo4jError) -> StoreError:
    """Explains an error by its code alone, since Neo4j's message can quote stored text."""
    if isinstance(error, IncompleteCommit):
        return StoreBusyError(
            "The connection to Neo4j broke during a commit, so the change may or may not be "
            "stored. Try again."
        )
    if isinstance(error, AuthError):
        return StoreError(
            "Neo4j refused the sign-in. Check WAGGLE_NEO4J_USERNAME and WAGGLE_NEO4J_PASSWORD."
        )
    if isinstance(error, DriverError):
        return StoreBusyError(
            "Neo4j cannot be reached. Try again soon, or check that it runs at WAGGLE_NEO4J_URI.",
            rolled_back=True,
        )
    name = str(error.code).rpartition(".")[2]
    if cause := _CAUSES.get(name):
        return StoreError(f"Neo4j {cause}.", rolled_back=True)
    if error.is_retryable() or name.startswith(("Terminated", "LockClient", "TransactionTimedOut")):
        return StoreBusyError(f"Neo4j is busy ({name}). Try again.", rolled_back=True)
    return StoreError(f"Neo4j failed ({error.code}). Its log has the cause.", rolled_back=True)


class Connection:
    """Connects on first use and again after a failure, so an outage needs no restart here."""

    def __init__(self, settings: Settings, patience: float) -> None:
        """No step waits much longer than `patience` seconds for a Neo4j that does not answer."""
        self._patience = patience
        self._retry_seconds = _RETRY_SECONDS if patience > _RETRY_SECONDS else 0
        self._uri = _checked_uri(settings.neo4j_uri)
        password = settings.neo4j_password
        self._auth = (settings.neo4j_username or "neo4j", password) if password else None
        self._database = settings.neo4j_database or "neo4j"
        # In a cluster, a follower catches up with this process's writes before it answers.
        self._bookmarks = GraphDatabase.bookmark_manager()
        self._lock = threading.Lock()
        self._migrating = threading.Lock()
        self._driver: Driver | None = None
        self._migrated = False

    def _connected(self) -> Driver:
        with self._lock:
            self._driver = self._driver or GraphDatabase.driver(
                self._uri,
                auth=self._auth,
                connection_timeout=min(_CONNECT_SECONDS, self._patience),
                connection_acquisition_timeout=self._patience,
                max_transaction_retry_time=self._retry_seconds,
                initial_retry_delay=_FIRST_PAUSE_SECONDS,
                # The driver logs the rest, such as deprecations. A new database has no label yet.
                notifications_min_severity="WARNING",
                notifications_disabled_classifications=["UNRECOGNIZED"],
                telemetry_disabled=True,
            )
            return self._driver

    def _opened(self, access: str) -> Session:
        return self._connected().session(
            database=self._database,
            default_access_mode=access,
            bookmark_manager=self._bookmarks,
            fetch_size=-1,
        )

    def _migrate(self) -> None:
        with self._opened(WRITE_ACCESS) as session:
            # Outside the lock, so that threads do not queue to learn of an outage.
            session.execute_read(lambda tx: tx.run("RETURN 1").consume())
            with self._migrating:
                if not self._migrated:
                    schema.migrate(session)
                self._migrated = True

    @contextmanager
    def session(self, access: str = WRITE_ACCESS) -> Iterator[Session]:
        try:
            if not self._migrated:
                self._migrate()
            with self._opened(access) as session:
                yield session
        except (DriverError, Neo4jError) as error:
            raise _explained(error) from error
        except ValueError as error:
            # The driver's way to say that a host's name is unknown.
            if isinstance(error.__cause__, OSError):
                raise _explained(DriverError()) from error
            raise

    def retried(self, attempt: Callable[[Session], T], access: str = WRITE_ACCESS) -> T:
        """Retries reads that commit by themselves, as the driver does a transaction.

        Such a statement takes one round trip, where a transaction adds two.
        """
        pause, deadline = _FIRST_PAUSE_SECONDS, None
        with self.session(access) as session:
            while True:
                try:
                    return attempt(session)
                except (DriverError, Neo4jError) as error:
                    deadline = deadline or time.monotonic() + self._retry_seconds
                    if not error.is_retryable() or time.monotonic() >= deadline:
                        raise
                time.sleep(pause)
                pause *= 2

    def close(self) -> None:
        with self._lock:
            if self._driver is not None:
                self._driver.close()
            self._driver = None
