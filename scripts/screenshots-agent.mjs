// The agent in the picture of Tasks. It has no model: whatever it is told, it reads the checklist and says what is left.
import { execFileSync } from "node:child_process";
import { Readable, Writable } from "node:stream";

import { agent, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";

const alcove = process.argv[2];

async function prompt({ params: { sessionId }, client }) {
  const update = (update) => client.notify("session/update", { sessionId, update });
  const { result } = JSON.parse(execFileSync(alcove, ["call", "checklist", "list_items"]));
  const left = result.items.filter(({ done }) => !done).map(({ text }) => `- ${text}`);
  const text = `**${left.length} of ${result.items.length}** items are still open:\n\n${left.join("\n")}`;
  await update({
    sessionUpdate: "tool_call",
    toolCallId: "1",
    title: "Read the checklist",
    status: "completed",
  });
  await update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  return { stopReason: "end_turn" };
}

agent({ name: "assistant" })
  .onRequest("initialize", () => ({ protocolVersion: PROTOCOL_VERSION, agentCapabilities: {} }))
  .onRequest("session/new", () => ({ sessionId: "1" }))
  .onRequest("session/prompt", prompt)
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
