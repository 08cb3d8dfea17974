"""The personal memory of a machine that uses a team's server. It stays in this machine's store."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from waggle.model.records import PERSONAL, Memory, NewMessage, Project
from waggle.model.results import Observation
from waggle.model.times import now
from waggle.model.turns import Turn
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.engine import ProjectChoice, Store, Waggle


def without_personal_rules(text: str) -> str:
    """Takes personal rules out of a text that is only searched with."""
    from waggle.engine import personal_rules

    for rule in reversed(personal_rules(text)):
        text = text[: rule.start] + text[rule.end :]
    return text


class PersonalMemory:
    """This machine's personal memory. It opens the store at need, and never makes an empty one."""

    def __init__(self, settings: Settings, actor: str, wait: float | None = None) -> None:
        """`wait` is how many seconds the store and the model are waited for. A hook gives it."""
        self.settings = replace(settings, url="", project=PERSONAL, startup_mode="normal")
        self._actor, self._wait = actor, wait

    @cached_property
    def _store(self) -> "Store":
        from waggle.engine import LOCK_WAIT_SECONDS, open_store

        return open_store(self.settings, lock_wait=self._wait or LOCK_WAIT_SECONDS)

    @cached_property
    def waggle(self) -> "Waggle":
        """The engine, with the personal project as its default."""
        from waggle.engine import ModelLoader, Waggle, load_model

        models = ModelLoader(lambda: load_model(self.settings.model, download=False))
        return Waggle(
            self.settings,
            folder=None,
            actor=self._actor,
            patience=self._wait,
            store=self._store,
            models=models,
        )

    def memories(self) -> list[Memory]:
        """Lists the personal memories, of every status."""
        if self.settings.backend == "sqlite" and not self.settings.db_path.exists():
            return []
        tenant = self.settings.default_tenant_id
        return self._store.read(tenant, lambda tx: tx.list_memories(PERSONAL))

    def established_ids(self) -> set[str]:
        return {each.id for each in self.memories() if each.holds and each.established}

    def has(self, ids: Sequence[object]) -> bool:
        """Whether any of these ids, or starts of ids, is a personal memory's."""
        given = tuple(each.strip() for each in ids if isinstance(each, str) and len(each) >= 8)
        return bool(given) and any(each.id.startswith(given) for each in self.memories())

    def hold_back(
        self,
        messages: Sequence[NewMessage],
        session_id: str = "",
        agent_id: str = "",
        *,
        keep: bool = True,
    ) -> tuple[list[str], Observation | None]:
        """Returns the messages' texts without what is personal. With `keep`, it stores that."""
        texts = [each.text for each in messages]
        says_so = any(without_personal_rules(each) != each for each in texts)
        if not (says_so or self.memories()):
            return texts, None
        from waggle.engine import hold_back_personal

        return hold_back_personal(
            self.waggle, messages, session_id=session_id, agent_id=agent_id, keep=keep
        )

    def take_back(self, turn: Turn) -> None:
        """Takes back what a rewound turn made here."""
        if self.memories():
            from waggle.engine import deliver

            deliver(self.waggle, [turn])

    def choice(self) -> "ProjectChoice":
        from waggle.engine import ProjectChoice

        if self.memories():
            return self.waggle.choose()
        return ProjectChoice(Project(PERSONAL, PERSONAL, now()), ())

    def close(self) -> None:
        if "waggle" in vars(self):
            self.waggle.close()
        elif "_store" in vars(self):
            self._store.close()
