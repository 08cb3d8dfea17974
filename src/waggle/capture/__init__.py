"""Finds claims in a conversation and judges what they replace. `docs/capture.md` explains how."""
