"""`postern mcp` against servers that are built on other people's code."""
