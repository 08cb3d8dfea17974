"""Ranks passages and memories for a query. `docs/recall.md` explains how."""
