"""Tells, without reading a file or a memory, that `sync` still has nothing to do."""

from collections.abc import Sequence
from typing import NamedTuple

from waggle import __version__
from waggle.engine import Engine
from waggle.repo.branches import branches_of
from waggle.repo.checkout import Checkout
from waggle.repo.team_folder import folder_stamp, memory_files


class Idle(NamedTuple):
    """How things stood when a sync found nothing to do or to report."""

    folder_stamp: str
    store_stamp: str
    left_out: Sequence[str] = ()


def stamps(engine: Engine, project_id: str, checkout: Checkout) -> tuple[str, str]:
    """Stamps the folder and the store. Call it before a sync reads, so no change is missed."""
    branches = branches_of(checkout)
    position = branches and (branches.current, branches.default_tips)
    records = engine.read(lambda tx: tx.memory_digest(project_id))
    files = folder_stamp(checkout, memory_files(checkout))
    return files, ascii((__version__, project_id, records, position))
