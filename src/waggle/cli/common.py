"""What `commands/sync.py` imports."""

from waggle.cli.dispatch import open_waggle
from waggle.cli.options import AsJson, ProjectName
from waggle.cli.output import print_text, show

__all__ = ["AsJson", "ProjectName", "open_waggle", "print_text", "show"]
