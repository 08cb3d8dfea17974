"""Finds what lasts in a conversation, with no language model. `docs/capture.md` explains how.

`extract` finds claims, `compare` judges what they replace, and `models` runs the fitted weights for
both. Every number that a verdict turns on is in `thresholds`.
"""
