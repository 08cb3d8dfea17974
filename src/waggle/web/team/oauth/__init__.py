"""OAuth 2.1 for `/mcp`. `docs/oauth.md` describes it."""
