"""Turns of a conversation, from a hook or from the files that coding clients keep."""
