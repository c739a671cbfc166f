"""Front ends for coding agents: the MCP server and the end-of-turn hooks."""
