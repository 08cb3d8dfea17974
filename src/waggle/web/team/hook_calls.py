"""What a laptop's hooks ask of the server. Each is one request, since someone waits for it."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from waggle.engine import Waggle, deliver, open_work, take_report
from waggle.exchange.calls import Operation
from waggle.model.loaded import LoadedFile
from waggle.model.turns import Turn
from waggle.replies import injection, reviewing

Answer: TypeAlias = dict[str, Any]


def hook_brief(waggle: Waggle, session_id: str = "", loaded: Sequence[LoadedFile] = ()) -> Answer:
    found = injection.brief(waggle, session_id, loaded)
    return found._asdict() | {"branches": open_work(waggle)}


def hook_matches(
    waggle: Waggle, query: str, shown: Sequence[str] = (), with_nearest: bool = False
) -> Answer:
    return injection.matches(waggle, query, set(shown), with_nearest=with_nearest)._asdict()


def hook_files(
    waggle: Waggle, paths: Sequence[str], shown: Sequence[str] = (), loaded: Sequence[str] = ()
) -> Answer:
    return injection.behind_files(waggle, paths, set(shown), loaded=loaded)._asdict()


def hook_turns(waggle: Waggle, turns: Sequence[Turn], capture: bool = True) -> Answer:
    stored = reviewing.delivered(deliver(waggle, turns, capture=capture))
    return stored._asdict() | {"branches": open_work(waggle)}


def hook_branches(waggle: Waggle, branches: Mapping[str, Mapping[str, Any]]) -> None:
    take_report(waggle, branches)


def doctor_project(waggle: Waggle) -> Answer:
    choice = waggle.choose()
    return {"name": choice.project.name, "why": choice.why, "notices": choice.move_notices}


_READS, _WRITES = (
    (hook_brief, hook_matches, hook_files, doctor_project),
    (hook_turns, hook_branches),
)
HOOK_CALLS = {each.__name__: Operation(each, each in _WRITES) for each in (*_READS, *_WRITES)}
