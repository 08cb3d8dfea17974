"""What stands in a text where words were taken out."""

REDACTED = "[redacted]"
PRIVATE = "[private]"
ERASED = "[deleted]"


def without_markers(text: str) -> str:
    """A marker says nothing, so two texts must not look alike for sharing one."""
    return text.replace(REDACTED, " ").replace(PRIVATE, " ").replace(ERASED, " ")
