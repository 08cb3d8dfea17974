"""Coding clients: how each is configured, and the hooks that they run."""
