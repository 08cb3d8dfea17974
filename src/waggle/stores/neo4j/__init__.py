"""A team's store: a Neo4j database that any number of servers share."""

from waggle.stores.neo4j.store import Neo4jStore

__all__ = ["Neo4jStore"]
