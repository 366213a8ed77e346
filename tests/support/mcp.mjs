import assert from "node:assert/strict";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";

import { spawnAlcove } from "./alcove.mjs";

/** The SDK's own stdio transport would add to the environment, and keep the process from the world. */
function transportOver({ process: server, exited }) {
  const buffer = new ReadBuffer({ maxBufferSize: Infinity });
  const transport = {
    async start() {
      server.stdout.on("data", (text) => {
        buffer.append(Buffer.from(text));
        for (let message; (message = buffer.readMessage());) transport.onmessage(message);
      });
      exited.then(() => transport.onclose());
    },
    send: async (message) => void server.stdin.write(serializeMessage(message)),
    async close() {
      server.stdin.end();
      await exited;
    },
  };
  return transport;
}

/** An agent on `alcove mcp`. `args` follow `mcp`, and `env` and `cwd` are as for `World.spawn`. */
export async function connectAgent(world, { args = [], ...options } = {}) {
  const server = spawnAlcove(world, ["mcp", ...args], options);
  const client = new Client({ name: "alcove-tests", version: "1.0.0" });
  await client.connect(transportOver(server));

  /** Calls one of the four tools, and gives the JSON in its result. */
  async function tool(name, parameters = {}, requestOptions = {}) {
    const { content, isError = false } = await client.callTool({ name, arguments: parameters }, undefined, {
      timeout: 120_000,
      ...requestOptions,
    });
    const outcome = JSON.parse(content[0].text);
    assert.equal(isError, !outcome.ok, content[0].text);
    return outcome;
  }

  const call = (id, name, args = {}, more = {}) =>
    tool("ghost_call", { ghost_id: id, tool: name, args, ...more });
  return { client, server, tool, call, close: () => client.close() };
}
