// What the tests of workers share: a plugin whose page passes requests on to the `worker` fixture.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { call, eventually, family, fixture, plugin, succeed, writePackage } from "./index.mjs";

/* global cindy */
const TOOLS = {
  request: (request) => cindy.node.request(request),
  download: async (order) => {
    const events = [];
    cindy.onHostMessage(({ name, data }) => name === "download-progress" && events.push(data));
    return { ...(await cindy.downloads.start(order)), events };
  },
  cancel: (order) => cindy.downloads.cancel(order),
};

export function workerPackage(world, id, { node, ...fields } = {}) {
  const worker = {
    entry: "worker.cjs",
    entries: ["child.cjs"],
    protocol: "json-rpc-stdio",
    childSpawn: true,
  };
  const files = { ...fixture("worker"), "settings.html": "<p>Settings" };
  return writePackage(world, plugin({ id, node: { ...worker, ...node }, ...fields }, TOOLS, files));
}

/** Every process of a plugin's workers: those that name its files, and their descendants. */
export function workerProcesses(host, id) {
  const namesIt = ({ pid }) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(`/plugins/${id}/`);
    } catch {
      return false;
    }
  };
  const all = family(host.pid).filter(namesIt);
  return [...new Map(all.flatMap(({ pid }) => family(pid)).map((one) => [one.pid, one])).values()];
}

export async function installWorker(world, id, fields) {
  await succeed(world, ["install", workerPackage(world, id, fields), "--yes"]);

  async function tool(name, args) {
    const outcome = await call(world, id, name, args);
    assert.equal(outcome.ok, true, JSON.stringify(outcome));
    return outcome.result;
  }

  const request = (method, params, more) => tool("request", { method, params, timeoutMs: 120_000, ...more });
  const info = async () => (await succeed(world, ["info", id])).worker;
  return {
    id,
    home: join(world.root, "profiles/default/data", id, "home"),
    tool,
    /** The reply that the page got. */
    request,
    result: async (...args) => resultOf(await request(...args)),
    info,
    offers: async () => (await info()).withheld.map(({ key }) => key),
    logged: (line) => eventually(`the worker to log ${line}`, async () => (await info()).log.includes(line)),
    grant: (key) => succeed(world, ["grant", id, key]),
    revoke: (key) => succeed(world, ["revoke", id, key]),
  };
}

export function resultOf(reply) {
  assert.equal(reply.ok, true, JSON.stringify(reply));
  return reply.result;
}

/** Checks that a reply is a failure whose message holds each of these texts. */
export function assertSays(reply, ...texts) {
  assert.equal(reply.ok, false, JSON.stringify(reply));
  texts.forEach((text) => assert.ok(reply.message.includes(text), `${text} is not in: ${reply.message}`));
}
