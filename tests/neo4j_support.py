"""The Neo4j that tests use, and empty again and again, if WAGGLE_TEST_NEO4J_URI names one."""

import logging
import os
from contextlib import contextmanager
from functools import cache

import pytest

from waggle import Settings
from waggle.stores import open_store

_URI = os.environ.get("WAGGLE_TEST_NEO4J_URI")
ENVIRONMENT = _URI and {
    "WAGGLE_BACKEND": "neo4j",
    "WAGGLE_NEO4J_URI": _URI,
    "WAGGLE_NEO4J_PASSWORD": os.environ.get("NEO4J_PASSWORD", "waggle-local"),
}


@cache
def _driver():
    from neo4j import GraphDatabase

    auth = ("neo4j", ENVIRONMENT["WAGGLE_NEO4J_PASSWORD"])
    return GraphDatabase.driver(_URI, auth=auth, notifications_min_severity="OFF")


def cypher(statement, **values):
    with _driver().session(database="neo4j") as session:
        return session.run(statement, values).values()


@contextmanager
def notices():
    """Collects what Neo4j says about Waggle's statements, such as that one is deprecated."""
    said, handler = [], logging.Handler()
    handler.emit = lambda record: said.append(record.getMessage())
    logger = logging.getLogger("neo4j.notifications")
    logger.addHandler(handler)
    try:
        yield said
    finally:
        logger.removeHandler(handler)


@cache
def _claim():
    """Only a database that was empty when tests first met it is ever emptied."""
    store = open_store(Settings.load(ENVIRONMENT))
    tenants = store.admin.tenant_ids()
    store.close()
    if tenants and cypher("MATCH (s:WaggleSchema) RETURN s.for_tests") != [[True]]:
        pytest.exit("WAGGLE_TEST_NEO4J_URI names a database with data in it. Name an empty one.")
    cypher("MATCH (s:WaggleSchema) SET s.for_tests = true")


def emptied():
    _claim()
    cypher("MATCH (n) WHERE NOT n:WaggleSchema DETACH DELETE n")
    return Settings.load(ENVIRONMENT | {"WAGGLE_MODEL": "deterministic"})
