"""Sentence models: finding them, loading them and running them."""
