// A server on the TypeScript SDK that uses all that the workbench offers. studio.py is its twin.
// With the argument `http` it serves on a free loopback port, and otherwise on stdio.
import console from "node:console";
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import process from "node:process";
import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js";
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { SubscribeRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

/** @param {string} text */
const say = (text) => ({ content: [{ type: /** @type {const} */ ("text"), text }] });

function studio() {
  const mcp = new McpServer({ name: "studio", version: "1" }, { capabilities: { logging: {}, resources: { subscribe: true } } });
  const colour = z.enum(["red", "green"]);
  const size = z.object({ width: z.number(), height: z.number() });
  mcp.registerTool(
    "canvas.make",
    {
      description: "Make a canvas. Its name and schema get warnings.",
      inputSchema: { size, colour, owner: z.string().nullish() },
      outputSchema: { id: z.string(), area: z.number(), owner: z.string().nullable(), colours: z.array(z.string()) },
    },
    ({ size, colour, owner = null }) => ({
      content: [],
      structuredContent: { id: "canvas-7", area: size.width * size.height, owner, colours: ["white", colour] },
    }),
  );
  mcp.registerTool(
    "cured",
    { description: "Written as the warnings advise.", inputSchema: { colour, count: z.number().optional() } },
    ({ colour, count }) => say(`${count} ${colour}`),
  );
  mcp.registerTool("dry", { description: "Report progress, log, and change the list of tools." }, async (extra) => {
    for (const coat of [1, 2]) {
      const params = { progressToken: extra._meta?.progressToken ?? 0, progress: coat, total: 2, message: `coat ${coat}` };
      await extra.sendNotification({ method: "notifications/progress", params });
    }
    // Over HTTP these two, like the questions below, go on the stream that belongs to no request.
    await mcp.sendLoggingMessage({ level: "warning", data: "wet paint" }, extra.sessionId);
    mcp.sendToolListChanged();
    return say("dry");
  });
  mcp.registerTool("sign", { description: "Ask the user." }, async () => {
    const { action, content } = await mcp.server.elicitInput({
      message: "Who signs it?",
      requestedSchema: {
        type: "object",
        properties: { name: { type: "string" }, copies: { type: "integer", default: 1 } },
        required: ["name"],
      },
    });
    return say(content ? `${content.copies} signed by ${content.name}` : `unsigned: ${action}`);
  });
  mcp.registerTool("title", { description: "Ask a model." }, async () => {
    const { content } = await mcp.server.createMessage({
      messages: [{ role: "user", content: { type: "text", text: "Name this painting" } }],
      maxTokens: 20,
    });
    return say(content.type === "text" ? `titled ${content.text}` : "untitled");
  });
  mcp.registerTool("store", { description: "Ask for the roots." }, async () => {
    const { roots } = await mcp.server.listRoots();
    return say(`stored in ${roots[0]?.uri}`);
  });
  mcp.registerTool("painter", { description: "Read the environment." }, () => say(process.env.PAINTER ?? ""));
  mcp.registerTool("pause", { description: "End the stream early, and cut an emoji in half." }, (extra) => {
    extra.closeSSEStream?.();
    return say("resumed 🎉".slice(0, -1));
  });
  /** @type {Set<string>} */
  const subscribed = new Set();
  mcp.server.setRequestHandler(SubscribeRequestSchema, ({ params }) => {
    subscribed.add(params.uri);
    return {};
  });
  mcp.registerTool("mix", { description: "Change each resource that the client has subscribed to." }, async () => {
    for (const uri of subscribed) await mcp.server.sendResourceUpdated({ uri });
    return say("mixed");
  });
  mcp.registerResource("palette", new ResourceTemplate("studio://palettes/{name}", { list: undefined }), {}, (uri, { name }) => ({
    contents: [{ uri: uri.href, text: `the ${name} palette` }],
  }));
  mcp.registerPrompt("critique", { argsSchema: { subject: z.string() } }, ({ subject }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Criticise ${subject}` } }],
  }));
  return mcp;
}

if (process.argv[2] === "http") {
  /** @type {Map<unknown, StreamableHTTPServerTransport>} */
  const sessions = new Map();
  const open = async () => {
    /** @type {StreamableHTTPServerTransport} */
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      eventStore: new InMemoryEventStore(),
      retryInterval: 50,
    });
    await studio().connect(transport);
    return transport;
  };
  const http = createServer(async (request, response) => {
    const transport = sessions.get(request.headers["mcp-session-id"]) ?? (await open());
    await transport.handleRequest(request, response);
  });
  http.listen(0, "127.0.0.1", () => console.log(`port ${/** @type {import("node:net").AddressInfo} */ (http.address()).port}`));
} else {
  await studio().connect(new StdioServerTransport());
}
