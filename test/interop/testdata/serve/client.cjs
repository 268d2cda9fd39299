// Uses a serving host through the TypeScript SDK, and prints what happens.
// The argument is the host's URL, or else its command line.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

async function main(target, ...args) {
  const client = new Client({ name: "typescript", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { name: "Ada" } }));
  await client.connect(
    args.length > 0
      ? new StdioClientTransport({ command: target, args, env: process.env })
      : new StreamableHTTPClientTransport(new URL(target), {
          requestInit: { headers: { Authorization: `Bearer ${process.env.HOST_MCP_TOKEN}` } },
        }),
  );
  for (const tool of (await client.listTools()).tools) {
    console.log("tool", tool.name, tool.annotations.readOnlyHint ? "reads" : "changes");
  }
  for (const [name, input] of JSON.parse(process.env.CALLS)) {
    const onprogress = (report) => console.log("progress", report.message);
    const result = await client.callTool({ name, arguments: input }, undefined, { onprogress });
    console.log(result.isError ? "failed" : "result", result.content[0].text);
  }
  await client.close();
}

main(...process.argv.slice(2));
