"""A store's records as plain JSON, to compare with what a sample should hold."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from waggle.exchange import team_files
from waggle.exchange.abhi import layout
from waggle.stores.neo4j import schema as graph_schema
from waggle.stores.sqlite import schema

HERE = Path(__file__).parent
PASSPHRASE = "correct-horse"
VERSIONS = {
    "abhi": layout.SCHEMA_VERSION,
    "vault": layout.SCHEMA_VERSION,
    "team": team_files.FORMAT,
    "store": len(schema.MIGRATIONS),
    "neo4j": len(graph_schema.MIGRATIONS),
}


def plain(value):
    def other(each):
        return each.isoformat() if isinstance(each, datetime) else asdict(each)

    return json.loads(json.dumps(value, default=other))


def _by_id(records):
    return {each.id: plain(each) for each in records}


def of_projects(store, tenant):
    def read(tx, project):
        return {
            "project": plain(project),
            "memories": _by_id(tx.list_memories(project.id)),
            "messages": plain(sorted(tx.scan_messages(project.id), key=lambda m: m.session_id)),
            "relations": _by_id(tx.list_relations(project.id)),
            "proposals": _by_id(tx.list_proposals(project.id)),
            "activity": plain(tx.list_activity(project.id)),
            "erased": {
                kind: sorted(tx.tombstones(project.id, kind))
                for kind in ("memory", "message", "relation")
            },
        }

    return store.read(tenant, lambda tx: {each.name: read(tx, each) for each in tx.projects()})


def of_store(store):
    admin = store.admin
    return {
        tenant: {
            "tenant": plain(admin.tenant(tenant)),
            "keys": plain(admin.keys(tenant)),
            "events": plain(admin.events(tenant)),
            "projects": of_projects(store, tenant),
        }
        for tenant in admin.tenant_ids()
    }


def _without(value, names):
    if isinstance(value, dict):
        return {key: _without(each, names) for key, each in value.items() if key not in names}
    return [_without(each, names) for each in value] if isinstance(value, list) else value


def portable(waggle):
    """What an .abhi file carries."""
    local = {"project", "project_id", "activity", "erased"}
    return _without(of_projects(waggle.store, waggle.tenant), local)


def shared(waggle):
    """What a team folder carries."""
    names = "node_type content label reason tags status valid_from anchors applies_to"
    links = "supersedes superseded_by conflicts_with needs_review"
    memories = waggle.memories(include_superseded=True)
    relations = waggle.read(lambda tx: tx.list_relations(memories[0].project_id))
    return {
        each.id: _without(plain({name: getattr(each, name) for name in names.split()}), {"state"})
        | {name: sorted(getattr(each, name)) for name in links.split()}
        | {
            "links": sorted(
                [r.relationship, r.target_id]
                for r in relations
                if r.source_id == each.id and r.relationship not in ("updates", "contradicts")
            )
        }
        for each in memories
    }


def as_released(found, expected):
    """`found` without the fields that records have gained since. A record more still shows."""
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return [as_released(*pair) for pair in zip(found, expected, strict=True)]
    if not (isinstance(found, dict) and isinstance(expected, dict)):
        return found
    is_record = not {"id", "content", "target", "quote"}.isdisjoint(expected)
    return {
        key: as_released(each, expected.get(key))
        for key, each in found.items()
        if key in expected or not is_record
    }
