// An agent that speaks the Agent Client Protocol and has no model: a word such as `call!` in a message says what to do.
// Usage: scripted-agent.mjs LOG [--signed-out] [--forgetful]. LOG gets a line of JSON for each thing that happens.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from "@agentclientprotocol/sdk";

const [logFile, ...flags] = process.argv.slice(2);
const log = (event, facts) =>
  appendFileSync(logFile, `${JSON.stringify({ event, pid: process.pid, ...facts })}\n`);

const SHOWCASE = `## Trip plan

Three **stops**, with \`train\` tickets from [the railway](https://rail.example/tickets).

1. Kyoto
2. Nara
   - the deer park

| Day | City |
|---|---|
| Monday | Kyoto |

\`\`\`sh
book --from Kyoto
\`\`\`

<img src="https://tracker.example/a.png" onerror="document.title='ran'">

![a map](https://tracker.example/b.png) and [a script](javascript:alert(1))`;

let server, tools, onCancel;
let model = "small";

const configOptions = () => [
  {
    id: "model",
    name: "Model",
    category: "model",
    type: "select",
    currentValue: model,
    options: ["small", "large"].map((value) => ({ value, name: `The ${value} one` })),
  },
];

function open(event, { cwd, mcpServers, sessionId = randomUUID() }) {
  if (flags.includes("--signed-out")) throw RequestError.authRequired();
  [server] = mcpServers;
  log(event, { cwd, sessionId, server: server?.name, serverEnv: server?.env, env: Object.keys(process.env) });
  return { sessionId, configOptions: configOptions() };
}

async function connectTools() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const client = new Client({ name: "scripted", version: "1.0.0" });
  const env = Object.fromEntries(server.env.map(({ name, value }) => [name, value]));
  await client.connect(new StdioClientTransport({ command: server.command, args: server.args, env }));
  return client;
}

async function prompt({ params: { sessionId, prompt }, client }) {
  const blocks = prompt.map(({ text }) => text);
  log("prompt", { blocks, model, sessionId });
  const update = (sessionUpdate, rest) =>
    client.notify("session/update", { sessionId, update: { sessionUpdate, ...rest } });
  const say = (text, kind = "agent_message_chunk") => update(kind, { content: { type: "text", text } });
  const message = blocks.findLast((text) => !text.startsWith("[Alcove]"));
  const [, verb, rest] = /(\w+)! ?(.*)/.exec(message) ?? [];
  const toolCallId = randomUUID();
  switch (verb) {
    case "call": {
      const [, id, tool, args] = /(\S+) (\S+) ?(.*)/.exec(rest);
      const rawInput = { ghost_id: id, tool, args: JSON.parse(args || "{}") };
      await update("tool_call", { toolCallId, title: `Use ${id}`, status: "in_progress", rawInput });
      const { content } = await (
        await (tools ??= connectTools())
      ).callTool({ name: "ghost_call", arguments: rawInput });
      log("result", JSON.parse(content[0].text));
      await update("tool_call_update", {
        toolCallId,
        status: "completed",
        content: [{ type: "content", content: content[0] }],
      });
      await say("The plugin has answered.");
      break;
    }
    case "ask": {
      await update("tool_call", {
        toolCallId,
        title: "Write notes.txt",
        kind: rest || "edit",
        rawInput: { path: "notes.txt" },
      });
      const options = [
        { optionId: "always", name: "Always allow", kind: "allow_always" },
        { optionId: "yes", name: "Allow once", kind: "allow_once" },
        { optionId: "no", name: "Reject", kind: "reject_once" },
      ];
      const { outcome } = await client.request("session/request_permission", {
        sessionId,
        toolCall: { toolCallId },
        options,
      });
      await update("tool_call_update", {
        toolCallId,
        status: outcome.optionId === "yes" ? "completed" : "failed",
      });
      await say(`The answer was ${outcome.optionId ?? outcome.outcome}.`);
      break;
    }
    case "show":
      await say("A short plan will do.", "agent_thought_chunk");
      await update("plan", {
        entries: [{ content: "Choose the stops", priority: "high", status: "completed" }],
      });
      for (const piece of SHOWCASE.match(/[^]{1,7}/g)) await say(piece);
      break;
    // At a model's pace, for the window's benchmark.
    case "stream":
      for (const piece of `${SHOWCASE}\n\n`.repeat(Number(rest)).match(/[^]{1,100}/g)) {
        await say(piece);
        await sleep(5);
      }
      break;
    case "many":
      for (let step = 1; step <= Number(rest); step++) {
        await update("tool_call", {
          toolCallId: `${toolCallId}${step}`,
          title: `Step ${step}.`,
          status: "completed",
        });
      }
      await say("All steps are done.");
      break;
    case "hang": {
      const cancelled = new Promise((resolve) => (onCancel = resolve));
      await say("This will take a while.");
      await cancelled;
      return { stopReason: "cancelled" };
    }
    // Heeds neither Stop, nor the end of its input, nor SIGTERM, and has a child.
    case "deaf":
      process.on("SIGTERM", () => {});
      setInterval(() => {}, 1000);
      log("child", { child: spawn("sleep", ["600"], { stdio: "ignore" }).pid });
      return new Promise(() => {});
    case "crash":
      await say("Half of a reply");
      process.stderr.write("out of cheese\n", () => process.exit(3));
      return new Promise(() => {});
    default:
      await say("You said: ");
      await say(message);
  }
  return { stopReason: "end_turn" };
}

agent({ name: "scripted" })
  .onRequest("initialize", () => ({
    protocolVersion: PROTOCOL_VERSION,
    agentInfo: { name: "scripted", version: "1.0.0" },
    agentCapabilities: { loadSession: !flags.includes("--forgetful") },
    authMethods: [{ id: "login", name: "Log in", description: "Run `scripted login` in a terminal" }],
  }))
  .onRequest("session/new", ({ params }) => open("new", params))
  .onRequest("session/load", async ({ params, client }) => {
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "A replay." } };
    await client.notify("session/update", { sessionId: params.sessionId, update });
    return open("load", params);
  })
  .onRequest("session/set_config_option", ({ params }) => {
    model = params.value;
    return { configOptions: configOptions() };
  })
  .onRequest("session/prompt", prompt)
  .onNotification("session/cancel", () => onCancel?.())
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
