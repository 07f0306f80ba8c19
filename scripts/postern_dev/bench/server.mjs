// The least MCP server on the TypeScript SDK, as a baseline for start-up.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "baseline", version: "0" });
server.registerTool("nothing", { description: "Does nothing." }, () => ({ content: [] }));
await server.connect(new StdioServerTransport());
