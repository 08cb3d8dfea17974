"""Tenants, keys, the audit log, retention and the upkeep of a store."""
