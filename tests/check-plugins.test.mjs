import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { it } from "node:test";

import { ALCOVE, plugin, REPOSITORY, World, writeFolder, writePackage } from "./support/index.mjs";

/** Fills the folder `plugins`, and gives the runner's exit status with the first three words of each row. */
async function check(t, fill, calls = []) {
  const world = new World();
  t.after(() => world.close());
  fill(world);
  const args = [world.path("plugins"), "--calls", world.write("calls.json", JSON.stringify(calls))];
  const env = { ...world.env, ALCOVE_BIN: dirname(ALCOVE) };
  const { status, stdout } = await world.spawn(join(REPOSITORY, "scripts/check-plugins"), args, { env })
    .finished;
  const rows = stdout.split("\n\n")[0].split("\n");
  return [status, ...rows.map((row) => row.split(/ +/, 3).join(" "))];
}

const mirror = (world) => writePackage(world, plugin({ id: "mirror" }), "plugins/mirror.cindy");
const echo = (more) => ({ id: "mirror", tool: "echo", args: { list: [{ a: 1, b: 2 }] }, ...more });

it("the plugin checker passes a plugin that answers as expected", async (t) => {
  const calls = [echo({ expect: { result: { list: [{ b: 2 }] } }, contains: ['"a":1'] })];
  assert.deepEqual(await check(t, mirror, calls), [
    0,
    "ok mirror.cindy install",
    "ok mirror.cindy echo",
    "ok mirror.cindy start",
  ]);
});

it("the plugin checker fails each answer that differs", async (t) => {
  const differences = [
    { expect: { result: { list: [{ b: 3 }] } } },
    { expect: { result: { list: [] } } },
    { contains: ["absent"] },
    { tool: "ehco" },
  ];
  const [status, ...rows] = await check(t, mirror, differences.map(echo));
  assert.deepEqual([status, rows.filter((row) => row.startsWith("FAILED")).length], [1, differences.length]);
});

it("the plugin checker fails a folder that does not install, and a manifest that is not valid", async (t) => {
  const invalid = plugin({ id: "Not An Id" });
  assert.deepEqual(await check(t, (world) => writeFolder(world, invalid)), [1, "FAILED 1 install"]);
  const manifests = (world) => {
    world.write("plugins/a.json", plugin({ id: "valid" })["ghost.json"]);
    world.write("plugins/b.json", invalid["ghost.json"]);
  };
  assert.deepEqual(await check(t, manifests), [1, "ok a.json validate", "FAILED b.json validate"]);
});
