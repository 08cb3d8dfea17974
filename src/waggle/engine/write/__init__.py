"""Stating, correcting, relating and deleting memories."""
