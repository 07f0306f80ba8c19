// Makes tool calls through the TypeScript SDK, which holds each result to the tool's output schema.
// Arguments: a URL and a token, or a command. Calls come on stdin and results go to stdout, one JSON line each.
import process from "node:process";
import { createInterface } from "node:readline";
import { URL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [target = "", ...args] = process.argv.slice(2);
const client = new Client({ name: "interop", version: "0" });
await client.connect(
  target.startsWith("http:")
    ? new StreamableHTTPClientTransport(new URL(target), {
        requestInit: { headers: { Authorization: `Bearer ${args[0]}` } },
      })
    : new StdioClientTransport({ command: target, args }),
);
await client.listTools();
for await (const line of createInterface({ input: process.stdin })) {
  const result = await client.callTool(JSON.parse(line).params);
  process.stdout.write(`${JSON.stringify({ result })}\n`);
}
await client.close();
