"""The metadata of a memory that was read from a document."""

from waggle.model.records import Memory

SOURCE = "source"
"""The file that it was read from."""
EDITION = "edition"
"""1 for a document's first wording, and one more for each edit."""


def is_from_a_document(memory: Memory) -> bool:
    return EDITION in memory.metadata
