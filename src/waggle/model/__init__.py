"""Records, errors and limits. Nothing here does I/O."""
