"""A first MCP server, as a tutorial would have it written."""

from mcp.server.fastmcp import FastMCP

server = FastMCP("arithmetic")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


@server.tool()
def subtract(a: int, b: int) -> int:
    """Subtract b from a."""
    return a - b


if __name__ == "__main__":
    server.run()
