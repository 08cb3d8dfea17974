"""Answers for tools, commands and hooks: as data and as text, within a token budget."""
