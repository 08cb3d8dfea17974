"""Searching, briefing and surveying what holds."""
