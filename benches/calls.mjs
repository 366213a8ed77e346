// Tool calls over MCP and memory, for Alcove and two peers in one run. Needs chromium-headless-shell.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import * as support from "../tests/support/index.mjs";
import { inWorld, median, repeat, rounded, timed } from "./measure.mjs";

const IDS = Array.from({ length: 10 }, (_, index) => `echo-${index}`);
const SETTLE_MS = 10_000;
const TURNS = 15;
const SMALL = { text: "x".repeat(100) };
const LARGE = { text: 'A line of "text", 中文 too.\n'.repeat(30_000) };

async function mebibytes(leaders) {
  await sleep(SETTLE_MS);
  const pss = ({ pid }) =>
    Number(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8").match(/^Pss: +(\d+)/m)[1]);
  return leaders.flatMap(support.family).reduce((sum, process) => sum + pss(process), 0) / 1024;
}

async function connect(world, command, args) {
  const transport = new StdioClientTransport({ command, args, env: world.env });
  const client = new Client({ name: "bench", version: "1.0.0" });
  await client.connect(transport);
  world.defer(() => client.close());
  const echo = async (id, args) => {
    const { content } = await client.callTool({
      name: "ghost_call",
      arguments: { ghost_id: id, tool: "echo", args },
    });
    assert.equal(JSON.parse(content[0].text).result.text.length, args.text.length);
  };
  return { pid: transport.pid, echo };
}

const peer = (world, name) =>
  connect(world, process.execPath, [join(import.meta.dirname, `peers/${name}.mjs`)]);

/** Each gives `echo`, and the processes whose families count as its memory. */
const SUBJECTS = {
  async Alcove(world, beforeAgent) {
    await support.startDesktop(world);
    const host = await support.startHost(world);
    await support.installAll(
      world,
      IDS.map((id) => support.plugin({ id })),
    );
    await beforeAgent?.([host.pid]);
    const { pid, echo } = await connect(world, support.ALCOVE, ["mcp"]);
    return { echo, leaders: () => [host.pid, pid] };
  },
  async Chromium(world) {
    const { pid, echo } = await peer(world, "chromium");
    return { echo, leaders: () => [pid] };
  },
  Node(world) {
    const servers = new Map();
    const echo = async (id, args) => {
      if (!servers.has(id)) servers.set(id, await peer(world, "node"));
      await servers.get(id).echo(id, args);
    };
    return { echo, leaders: () => [...servers.values()].map(({ pid }) => pid) };
  },
};

const table = {};
const note = (measure, name, value) => ((table[measure] ??= {})[name] = rounded(value));

// One subject at a time, so that none shares a library's pages with another.
for (const [name, start] of Object.entries(SUBJECTS)) {
  await inWorld(async (world) => {
    const { echo, leaders } = await start(world, async (alone) =>
      note("MiB, no agent", name, await mebibytes(alone)),
    );
    note("MiB, agent connected", name, await mebibytes(leaders()));
    const first = [];
    for (const id of IDS) {
      first.push(await timed(() => echo(id, SMALL)));
      await sleep(1000);
    }
    note("ms, first call", name, median(first));
    note("MiB, ten running", name, await mebibytes(leaders()));
  });
}

// The subjects take turns, so that the client's heap and the machine's load affect them alike.
await inWorld(async (world) => {
  const running = {};
  for (const [name, start] of Object.entries(SUBJECTS)) running[name] = await start(world);
  for (const [measure, args, calls] of [
    ["ms, 100 B", SMALL, 500],
    ["ms, 900 KB", LARGE, 10],
  ]) {
    const turns = {};
    for (let turn = 0; turn < TURNS; turn++) {
      for (const [name, { echo }] of Object.entries(running))
        (turns[name] ??= []).push(await repeat(calls, () => echo(IDS[0], args)));
    }
    for (const [name, times] of Object.entries(turns)) note(measure, name, median(times));
  }
  const command = ["call", IDS[0], "echo", JSON.stringify(SMALL)];
  note("ms, alcove call", "Alcove", await repeat(100, () => world.run(support.ALCOVE, command)));
});

for (const row of Object.values(table)) {
  for (const name of ["Chromium", "Node"].filter((name) => row[name])) {
    row[`÷ ${name}`] = Number((row.Alcove / row[name]).toFixed(2));
  }
}
console.table(table);
