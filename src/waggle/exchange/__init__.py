"""Memory in and out of files. Hooks import this package, so it imports nothing itself."""
