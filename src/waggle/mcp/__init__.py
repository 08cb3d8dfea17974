"""The MCP server. Nothing here imports the engine before the first call needs it."""
