import assert from "node:assert/strict";
import { resolve } from "node:path";
import { after, before, describe, it } from "node:test";

import { connectAgent, startHost, startNetwork, succeed, World } from "../support/index.mjs";

const CHECKOUT = process.env.ALCOVE_OFFICIAL_PLUGINS;
assert.ok(CHECKOUT, "Set ALCOVE_OFFICIAL_PLUGINS to a checkout of the official plugins.");

const ID = "taptap-maker";

describe("taptap-maker, isolated", () => {
  const world = new World();
  let agent, network;
  after(() => world.close());
  before(async () => {
    network = await startNetwork(world);
    await startHost(world);
    await succeed(world, ["install", resolve(CHECKOUT, ID), "--yes"]);
    const { mcpServers } = await succeed(world, ["connect", "builder", "--mode", "full"]);
    const env = { ...world.env, ...Object.values(mcpServers)[0].env };
    agent = await connectAgent(world, { env, cwd: world.mkdir("home/game") });
  });

  async function resultOf(tool, args) {
    const outcome = await agent.call(ID, tool, args);
    assert.equal(outcome.ok, true, JSON.stringify(outcome));
    return outcome.result;
  }

  it("completes the MCP handshake, and reads a resource", async () => {
    const { contents } = await resultOf("maker_ads_guide");
    assert.equal(contents[0].uri, "maker://ads-integration-guide");
    assert.ok(contents[0].text.length > 0);
  });

  it("starts its child, whose connections are withheld and offered", async (t) => {
    // The report is what the child prints.
    const { result } = await resultOf("maker_doctor");
    assert.deepEqual([result.auth.pat, result.project.source], [false, "none"]);
    const { worker } = await succeed(world, ["info", ID]);
    assert.equal(worker.fullAccess, false);
    assert.ok(worker.withheld.some(({ key }) => key === "node:net:maker.taptap.cn:443"));
    assert.deepEqual(network.targets, []);
    t.diagnostic(`The worker ran on Node ${worker.node.version}.`);
  });
});
