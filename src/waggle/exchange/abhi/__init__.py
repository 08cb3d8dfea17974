"""The `.abhi` format. `docs/abhi-format.md` describes it."""
