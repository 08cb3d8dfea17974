"""The engine's facade: all that code outside the engine may import from it.

A name is imported at its first use, so that a hook loads only what it calls.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from waggle.engine.admin import audit, retention, tenancy
    from waggle.engine.admin.salvage import salvage
    from waggle.engine.admin.stored_secrets import Cleaning, find_secrets, remove_secrets
    from waggle.engine.admin.story import write_story
    from waggle.engine.admin.tenancy import (
        KEY_FORM,
        create_key,
        key_for,
        require_tenant,
        revoke_key,
    )
    from waggle.engine.anchors import checkout_of, require_checkout, rooted
    from waggle.engine.api import Waggle
    from waggle.engine.core import inputs
    from waggle.engine.core.batches import Progress, batches
    from waggle.engine.core.editor import Editor, memory_text
    from waggle.engine.core.engine import Engine
    from waggle.engine.core.lineage import describe, is_replacement
    from waggle.engine.core.projects import (
        Choice,
        ProjectFinder,
        UnclearFolderError,
        is_path,
        of_folder,
    )
    from waggle.engine.core.secret_tracker import SecretTracker
    from waggle.engine.core.withheld import Withheld
    from waggle.engine.observe.personal_turns import hold_back_personal
    from waggle.engine.read import browsing, survey
    from waggle.engine.read.browsing import CitedMessage
    from waggle.engine.read_api import ReadingWaggle
    from waggle.engine.scopes import states_a_personal_rule
    from waggle.engine.sync import incoming
    from waggle.engine.sync.documents import Document, Link, Statement, follow
    from waggle.engine.sync.left_out import choose_shared
    from waggle.engine.sync.sync_state import SyncState
    from waggle.engine.sync.team_records import LINKS, TeamRecord, text_digest
    from waggle.engine.transfer import move
    from waggle.engine.transfer.bundle import IMPLIED, Bundle, moved_to, realigned, settled
    from waggle.engine.transfer.cycles import without_cycles
    from waggle.engine.transfer.forks import FORK, STANDOFF, forks, later_first
    from waggle.engine.transfer.gather import OTHER_PROJECTS, Selection, gather
    from waggle.engine.transfer.import_plan import Policy, derived_id
    from waggle.engine.transfer.move import Moved, move_project
    from waggle.engine.transfer.receive import Receipt, receive
    from waggle.engine.transfer.screening import screened
    from waggle.engine.write.proposals import apply_once
    from waggle.engine.write.relations import relink

_NAMES_BY_MODULE = {
    "admin": "audit retention tenancy",
    "admin.salvage": "salvage",
    "admin.stored_secrets": "Cleaning find_secrets remove_secrets",
    "admin.story": "write_story",
    "admin.tenancy": "KEY_FORM create_key key_for require_tenant revoke_key",
    "anchors": "checkout_of require_checkout rooted",
    "api": "Waggle",
    "core": "inputs",
    "core.batches": "Progress batches",
    "core.editor": "Editor memory_text",
    "core.engine": "Engine",
    "core.lineage": "describe is_replacement",
    "core.projects": "Choice ProjectFinder UnclearFolderError is_path of_folder",
    "core.secret_tracker": "SecretTracker",
    "core.withheld": "Withheld",
    "observe.personal_turns": "hold_back_personal",
    "read": "browsing survey",
    "read.browsing": "CitedMessage",
    "read_api": "ReadingWaggle",
    "scopes": "states_a_personal_rule",
    "sync": "incoming",
    "sync.documents": "Document Link Statement follow",
    "sync.left_out": "choose_shared",
    "sync.sync_state": "SyncState",
    "sync.team_records": "LINKS TeamRecord text_digest",
    "transfer": "move",
    "transfer.bundle": "Bundle IMPLIED moved_to realigned settled",
    "transfer.cycles": "without_cycles",
    "transfer.forks": "FORK STANDOFF forks later_first",
    "transfer.gather": "OTHER_PROJECTS Selection gather",
    "transfer.import_plan": "Policy derived_id",
    "transfer.move": "Moved move_project",
    "transfer.receive": "Receipt receive",
    "transfer.screening": "screened",
    "write.proposals": "apply_once",
    "write.relations": "relink",
}


def __getattr__(name: str) -> object:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names.split():
            return getattr(__import__(f"{__name__}.{module}", fromlist=[name]), name)
    raise AttributeError(f"{__name__} exports no {name}. Add it to engine/__init__.py.")
