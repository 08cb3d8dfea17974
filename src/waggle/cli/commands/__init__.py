"""Each module here has a `commands` group, and imports what is slow only when a command runs."""
