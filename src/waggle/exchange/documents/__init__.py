"""Reads decision records and instruction files."""
