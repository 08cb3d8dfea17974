"""A team's server: MCP and the workspace over HTTP, behind keys. See `docs/deployment.md`."""
