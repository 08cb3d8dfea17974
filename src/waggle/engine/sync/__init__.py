"""Keeping memories in step with a repository's documents and team folder."""
