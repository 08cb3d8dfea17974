"""From messages to claims: plain statements, and what the tagger notices besides."""
