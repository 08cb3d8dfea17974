"""The facade: all that the ways in may import of the engine, the stores and the models.

A name is imported at its first use, so that a hook loads only what it calls.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from waggle.capture.extract.plain import may_settle
    from waggle.capture.extract.scope_words import personal_rules
    from waggle.embedding.base import Embedder
    from waggle.embedding.deterministic import DETERMINISTIC
    from waggle.embedding.files import CACHE_VARIABLES, is_folder, local_files
    from waggle.embedding.loader import ModelLoader, cause_of, load_model
    from waggle.engine.admin import audit, grants, retention, tenancy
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
    from waggle.engine.anchors import checkout_of, require_checkout, save_root
    from waggle.engine.api import Waggle
    from waggle.engine.branches.reports import news_for_the_server, open_work
    from waggle.engine.branches.viewpoint import Viewpoint
    from waggle.engine.core import inputs
    from waggle.engine.core.document_source import is_from_a_document
    from waggle.engine.core.editor import memory_text
    from waggle.engine.core.engine import Engine
    from waggle.engine.core.lineage import describe, is_replacement
    from waggle.engine.core.projects import ProjectChoice, UnclearFolderError, of_folder
    from waggle.engine.core.secret_tracker import SecretTracker
    from waggle.engine.core.withheld import Withheld
    from waggle.engine.observe.messages import deliver
    from waggle.engine.observe.personal_turns import hold_back_personal
    from waggle.engine.prompt_api import PromptWaggle
    from waggle.engine.read import browsing, survey
    from waggle.engine.read.browsing import CitedMessage
    from waggle.engine.read.document_passages import document_passages
    from waggle.engine.read.left_out import Omission, brief_contents
    from waggle.engine.read.places import places, standing_in
    from waggle.engine.read_api import ReadingWaggle
    from waggle.engine.scopes import states_a_personal_rule
    from waggle.engine.server_api import ServerWaggle
    from waggle.engine.sync import incoming
    from waggle.engine.sync.branch_files import BranchFiles
    from waggle.engine.sync.document_pairs import DocumentStatement
    from waggle.engine.sync.documents import Document, DocumentKind, Link, follow
    from waggle.engine.sync.left_out import choose_shared
    from waggle.engine.sync.shared_memories import shared_memories
    from waggle.engine.sync.sync_state import SyncState
    from waggle.engine.sync.team_records import LINKS, TeamRecord, text_digest
    from waggle.engine.transfer.bundle import (
        IMPLIED,
        Bundle,
        moved_to,
        realigned,
        with_consistent_statuses,
    )
    from waggle.engine.transfer.cycles import without_cycles
    from waggle.engine.transfer.exporter import OTHER_PROJECTS, Selection, export_bundle
    from waggle.engine.transfer.forks import FORK, STANDOFF, forks, later_first
    from waggle.engine.transfer.import_plan import Policy, derived_id
    from waggle.engine.transfer.importer import Receipt, import_bundle
    from waggle.engine.transfer.move import Moved
    from waggle.engine.transfer.redaction import redacted_bundle
    from waggle.engine.why_api import WhyWaggle
    from waggle.engine.write import tending
    from waggle.engine.write.branch_work import store_news, take_report
    from waggle.engine.write.proposals import apply_once, withdraw_verdict
    from waggle.engine.write.relations import relink
    from waggle.engine.write.server_erasure import after_clearing, after_erasing
    from waggle.engine.write.standing import MERGED
    from waggle.stores import open_store
    from waggle.stores.admin import Admin, EventField
    from waggle.stores.protocol import (
        LOCK_WAIT_SECONDS,
        Database,
        Store,
        Transaction,
        WriteTransaction,
    )
    from waggle.stores.sqlite.salvage import damage

_NAMES_BY_MODULE = {
    "capture.extract.plain": "may_settle",
    "capture.extract.scope_words": "personal_rules",
    "embedding.base": "Embedder",
    "embedding.deterministic": "DETERMINISTIC",
    "embedding.files": "CACHE_VARIABLES is_folder local_files",
    "embedding.loader": "ModelLoader cause_of load_model",
    "engine.admin": "audit grants retention tenancy",
    "engine.admin.salvage": "salvage",
    "engine.admin.stored_secrets": "Cleaning find_secrets remove_secrets",
    "engine.admin.story": "write_story",
    "engine.admin.tenancy": "KEY_FORM create_key key_for require_tenant revoke_key",
    "engine.anchors": "checkout_of require_checkout save_root",
    "engine.api": "Waggle",
    "engine.branches.reports": "news_for_the_server open_work",
    "engine.branches.viewpoint": "Viewpoint",
    "engine.core": "inputs",
    "engine.core.document_source": "is_from_a_document",
    "engine.core.editor": "memory_text",
    "engine.core.engine": "Engine",
    "engine.core.lineage": "describe is_replacement",
    "engine.core.projects": "ProjectChoice UnclearFolderError of_folder",
    "engine.core.secret_tracker": "SecretTracker",
    "engine.core.withheld": "Withheld",
    "engine.observe.messages": "deliver",
    "engine.observe.personal_turns": "hold_back_personal",
    "engine.prompt_api": "PromptWaggle",
    "engine.read": "browsing survey",
    "engine.read.browsing": "CitedMessage",
    "engine.read.document_passages": "document_passages",
    "engine.read.left_out": "Omission brief_contents",
    "engine.read.places": "places standing_in",
    "engine.read_api": "ReadingWaggle",
    "engine.scopes": "states_a_personal_rule",
    "engine.server_api": "ServerWaggle",
    "engine.sync": "incoming",
    "engine.sync.branch_files": "BranchFiles",
    "engine.sync.document_pairs": "DocumentStatement",
    "engine.sync.documents": "Document DocumentKind Link follow",
    "engine.sync.left_out": "choose_shared",
    "engine.sync.shared_memories": "shared_memories",
    "engine.sync.sync_state": "SyncState",
    "engine.sync.team_records": "LINKS TeamRecord text_digest",
    "engine.transfer.bundle": "Bundle IMPLIED moved_to realigned with_consistent_statuses",
    "engine.transfer.cycles": "without_cycles",
    "engine.transfer.exporter": "OTHER_PROJECTS Selection export_bundle",
    "engine.transfer.forks": "FORK STANDOFF forks later_first",
    "engine.transfer.import_plan": "Policy derived_id",
    "engine.transfer.importer": "Receipt import_bundle",
    "engine.transfer.move": "Moved",
    "engine.transfer.redaction": "redacted_bundle",
    "engine.write": "tending",
    "engine.why_api": "WhyWaggle",
    "engine.write.branch_work": "store_news take_report",
    "engine.write.proposals": "apply_once withdraw_verdict",
    "engine.write.relations": "relink",
    "engine.write.server_erasure": "after_clearing after_erasing",
    "engine.write.standing": "MERGED",
    "stores": "open_store",
    "stores.admin": "Admin EventField",
    "stores.protocol": "Database LOCK_WAIT_SECONDS Store Transaction WriteTransaction",
    "stores.sqlite.salvage": "damage",
}


def __getattr__(name: str) -> object:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names.split():
            return getattr(__import__(f"waggle.{module}", fromlist=[name]), name)
    raise AttributeError(f"{__name__} exports no {name}. Add it to engine/__init__.py.")
