"""The relay with real MCP and Git clients, and through real proxies."""
