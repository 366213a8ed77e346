import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import {
  auditLog,
  connectAgent,
  eventually,
  plugin,
  REPOSITORY,
  startHost,
  startNetwork,
  succeed,
  World,
  writeFolder,
} from "./support/index.mjs";

const CHECKLIST = join(REPOSITORY, "examples/checklist");

const probe = plugin(
  { id: "probe", sessionContext: true, network: { hosts: ["declared.example.com"] } },
  {
    context: (args) => args.session_context,
    reach: async ({ url }, { callId }) => (await globalThis.cindy.fetch({ url, callId })).ok,
    hang: () =>
      globalThis.cindy.fetch({ url: "https://declared.example.com/" }).then(() => new Promise(() => {})),
  },
);

describe("an agent on MCP", () => {
  const world = new World();
  const project = world.mkdir("project");
  let network, agent;

  const install = (folder) => succeed(world, ["install", "--yes", folder]);
  const contextOf = async (agent, args) => (await agent.call("probe", "context", args)).result;
  const lastCall = async () => (await auditLog(world)).findLast(({ event }) => event === "call");

  async function connectAs(name, mode) {
    const { env } = (await succeed(world, ["connect", name, "--mode", mode])).mcpServers.cindy;
    return connectAgent(world, { env: { PATH: world.env.PATH, ...env }, cwd: project });
  }

  after(() => world.close());
  before(async () => {
    network = await startNetwork(world);
    await startHost(world);
    agent = await connectAgent(world, { cwd: project });
  });

  it("has four tools, and sees a plugin that is installed during the conversation", async () => {
    const { tools } = await agent.client.listTools();
    assert.deepEqual(tools.map(({ name }) => name).sort(), [
      "ghost_call",
      "ghost_info",
      "ghost_list",
      "ghost_manual",
    ]);
    assert.deepEqual((await agent.tool("ghost_list")).ghosts, []);
    await install(CHECKLIST);
    assert.deepEqual(
      (await agent.tool("ghost_list")).ghosts.map(({ id }) => id),
      ["checklist"],
    );
  });

  it("reads a plugin's tools and manual", async () => {
    const { ghost } = await agent.tool("ghost_info", { ghost_id: "checklist" });
    assert.deepEqual(ghost.tools, JSON.parse(readFileSync(join(CHECKLIST, "ghost.json"))).tools);
    const manual = (path) => agent.tool("ghost_manual", { ghost_id: "checklist", path });
    assert.deepEqual(
      (await manual()).manual.map(({ name }) => name),
      ["guide"],
    );
    assert.equal((await manual("guide")).content, readFileSync(join(CHECKLIST, "manual/MANUAL.md"), "utf8"));
    assert.equal((await manual("guide/../main.js")).errorCode, "MANUAL_PATH_NOT_FOUND");
  });

  it("gets each of many calls at once its own answer", async () => {
    await install(writeFolder(world, plugin({ id: "mirror" })));
    const sent = Array.from({ length: 50 }, (_, number) => ({ number }));
    const answers = await Promise.all(sent.map((args) => agent.call("mirror", "echo", args)));
    assert.deepEqual(
      answers.map(({ result }) => result),
      sent,
    );
  });

  for (const [errorCode, parameters] of [
    ["GHOST_NOT_FOUND", { ghost_id: "absent", tool: "echo" }],
    ["TOOL_NOT_FOUND", { ghost_id: "checklist", tool: "absent" }],
    ["INVALID_REQUEST", { tool: "list_items" }],
    ["INVALID_INPUT", { ghost_id: "checklist", tool: "add_items", args: { items: [] } }],
  ]) {
    it(`is told ${errorCode}`, async () => {
      assert.equal((await agent.tool("ghost_call", parameters)).errorCode, errorCode);
    });
  }

  it("has one session and working directory, which it cannot forge", async () => {
    await install(writeFolder(world, probe));
    const context = await contextOf(agent);
    const { session_id, ...rest } = context;
    assert.deepEqual(rest, { workdir: project, workdir_is_local: true, workdir_is_read_only: false });
    const forged = { session_context: { workdir: "/" } };
    assert.deepEqual(await contextOf(agent, forged), context);
    assert.deepEqual((await agent.call("mirror", "echo", forged)).result, {}, "mirror did not declare it");

    const other = await contextOf(await connectAgent(world, { args: ["--workdir", world.mkdir("other")] }));
    assert.equal(other.workdir, world.path("other"));
    assert.notEqual(other.session_id, session_id);
  });

  it("has no working directory when it is started in the home folder", async () => {
    assert.equal((await contextOf(await connectAgent(world, { cwd: world.home }))).workdir, null);
  });

  it("is known by its token, until the name is connected again", async () => {
    const reader = await connectAs("reader", "read-only");
    assert.equal((await contextOf(reader)).workdir_is_read_only, true);
    assert.equal((await lastCall()).agent, "reader");
    await succeed(world, ["connect", "reader"]);
    assert.equal((await contextOf(reader)).workdir_is_read_only, true);
    assert.equal((await lastCall()).agent, undefined);
  });

  it("in ask mode lets a plugin reach an undeclared host only with a grant", async () => {
    const server = await network.serve("undeclared.example.com", (_, response) =>
      response.writeHead(204).end(),
    );
    const reach = async (agent) =>
      (await agent.call("probe", "reach", { url: "https://undeclared.example.com/" })).result;
    assert.equal(await reach(await connectAs("careful", "ask")), false);
    assert.deepEqual(network.targets, []);
    await succeed(world, ["grant", "probe", "network:call:undeclared.example.com"]);
    assert.equal(await reach(agent), true);
    assert.equal(server.requests.length, 1);
  });

  it("can cancel a call", async () => {
    const cancel = new AbortController();
    await network.serve("declared.example.com", (_, response) => response.end(() => cancel.abort()));
    await assert.rejects(
      agent.tool("ghost_call", { ghost_id: "probe", tool: "hang" }, { signal: cancel.signal }),
    );
    await eventually("the call to be withdrawn", async () => (await lastCall()).outcome === "cancelled");
  });
});
