import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import {
  alcove,
  auditLog,
  call,
  filesHolding,
  plugin,
  refuse,
  spawnAlcove,
  startHost,
  startNetwork,
  succeed,
  World,
  writeFolder,
} from "./support/index.mjs";

const TOOLS = {
  echo: (args) => args,
  fail: () => Promise.reject(Object.assign(new Error("No such note."), { code: "NOTE_NOT_FOUND" })),
  save: async (args) => (await fetch("/kv", { method: "PUT", body: JSON.stringify(args) })).ok,
  load: async () => (await fetch("/kv")).json(),
  reach: async ({ host }) => (await globalThis.cindy.fetch({ url: `https://${host}/` })).ok,
};
const [A, B] = ["a.example.com", "b.example.com"];
const notes = (version, ...hosts) =>
  plugin({ id: "notes", name: "Notes", version, network: { hosts } }, TOOLS);

describe("commands that need no host", () => {
  const world = new World();
  after(() => world.close());

  it("pack writes a package that inspect describes", async () => {
    const folder = writeFolder(world, notes("1.0.0", A));
    const { cindyPath, sha256 } = await succeed(world, ["pack", folder]);
    assert.equal(cindyPath, join(folder, "notes-1.0.0.cindy"));
    assert.equal(sha256, createHash("sha256").update(readFileSync(cindyPath)).digest("hex"));
    const review = await succeed(world, ["inspect", cindyPath]);
    assert.deepEqual([review.sha256, review.trust, review.tools], [sha256, "unverified", Object.keys(TOOLS)]);
    assert.deepEqual(review.permissions.map(({ key }) => key).sort(), ["code", `network:host:${A}`]);
  });

  it("inspect reports every fault of a manifest at once", async () => {
    const folder = writeFolder(world, plugin({ id: "Not An Id", entry: "../main.js" }));
    const { faults } = await refuse(world, ["inspect", join(folder, "ghost.json")], "MANIFEST_INVALID");
    assert.deepEqual(faults.map(({ path }) => path).sort(), ["entry", "id"]);
  });

  for (const args of [
    ["lsit"],
    ["info"],
    ["call", "notes", "echo", "[1]"],
    ["connect", "a", "--mode", "root"],
  ]) {
    it(`alcove ${args.join(" ")} is bad usage`, async () => {
      const { status, json } = await alcove(world, args);
      assert.deepEqual([status, json.errorCode], [2, "INVALID_REQUEST"]);
    });
  }

  it("none of these, nor quit, install --yes or a window with no display, makes a state root", async () => {
    await succeed(world, ["quit"]);
    await refuse(world, ["install", "--yes", writeFolder(world, notes("1.0.0", A))], "HOST_UNREACHABLE");
    await refuse(world, [], "NO_DISPLAY");
    assert.equal(existsSync(world.root), false);
  });
});

describe("commands to an unattended host", () => {
  const world = new World();
  let network, host;

  after(() => world.close());
  before(async () => {
    network = await startNetwork(world);
    for (const name of [A, B]) await network.serve(name, (_, response) => response.writeHead(204).end());
    host = await startHost(world);
  });

  const install = (files, ...options) => ["install", "--yes", writeFolder(world, files), ...options];
  const reaches = async (host) => (await call(world, "notes", "reach", { host })).result;
  const forPeople = (...args) => spawnAlcove(world, args, { input: "" }).finished;

  it("install needs --yes where there is no terminal", async () => {
    await refuse(world, ["install", writeFolder(world, notes("1.0.0", A))], "NOBODY_TO_ASK");
    await refuse(world, install(notes("1.0.0", A), "--deny", "no-such-key"), "INVALID_REQUEST");
    assert.deepEqual(await succeed(world, ["list"]), []);
  });

  it("list and info show what was installed", async () => {
    await succeed(world, install(notes("1.0.0", A), "--deny", `network:host:${A}`));
    assert.deepEqual(await succeed(world, ["list"]), [
      { id: "notes", name: "Notes", version: "1.0.0", enabled: true, state: "ready" },
    ]);
    assert.match((await forPeople("list")).stdout, /notes .*1\.0\.0/);
    const { permissions, runtime } = await succeed(world, ["info", "notes"]);
    assert.deepEqual(
      permissions.filter(({ granted }) => !granted).map(({ key }) => key),
      [`network:host:${A}`],
    );
    assert.equal(runtime, "off");
  });

  it("call takes its arguments from the line or from stdin, and keeps them as they are", async () => {
    const args = { text: '界 </script> "\u2028\\', nested: [1.5, null] };
    assert.deepEqual(await succeed(world, ["call", "notes", "echo", JSON.stringify(args)]), {
      ok: true,
      result: args,
    });
    assert.deepEqual(await call(world, "notes", "echo", args), { ok: true, result: args });
  });

  it("a failure exits with 1 and its own code", async () => {
    await refuse(world, ["call", "notes", "fail"], "NOTE_NOT_FOUND");
    assert.match((await refuse(world, ["call", "notes", "ehco"], "TOOL_NOT_FOUND")).message, /echo/);
    for (const command of ["info", "enable", "disable", "uninstall"]) {
      await refuse(world, [command, "absent"], "GHOST_NOT_FOUND");
    }
    const { status, stdout, stderr } = await forPeople("info", "absent");
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /^error: .*absent/);
  });

  it("--deny, grant and revoke decide what is reached", async () => {
    assert.deepEqual([await reaches(A), network.targets], [false, []]);
    assert.equal((await auditLog(world)).findLast(({ event }) => event === "refused").reason, "not-granted");
    await succeed(world, ["grant", "notes", `network:host:${A}`]);
    assert.equal(await reaches(A), true);
    await succeed(world, ["revoke", "notes", `network:host:${A}`]);
    assert.equal(await reaches(A), false);
    await refuse(world, ["grant", "notes", `network:host:${B}`], "INVALID_REQUEST");
  });

  it("an update keeps data and refusals, and is granted its gains", async () => {
    await call(world, "notes", "save", { note: "kept across updates" });
    assert.equal((await succeed(world, install(notes("1.1.0", A)))).previousVersion, "1.0.0");
    assert.deepEqual([await reaches(A), await reaches(B)], [false, false]);
    await succeed(world, install(notes("2.0.0", A, B)));
    assert.deepEqual([await reaches(A), await reaches(B)], [false, true]);
    assert.deepEqual((await call(world, "notes", "load")).result, { note: "kept across updates" });
  });

  it("a disabled plugin takes no call, even after an update, until it is enabled", async () => {
    await succeed(world, ["disable", "notes"]);
    await succeed(world, install(notes("2.0.1", A, B)));
    assert.equal((await succeed(world, ["list"]))[0].state, "disabled");
    await refuse(world, ["call", "notes", "echo"], "GHOST_ASLEEP");
    await succeed(world, ["enable", "notes"]);
    await succeed(world, ["call", "notes", "echo"]);
  });

  it("a reserved id has to be acknowledged", async () => {
    const reserved = install(plugin({ id: "cindy-notes" }));
    await refuse(world, reserved, "GHOST_ID_RESERVED");
    await succeed(world, [...reserved, "--allow-reserved-id"]);
  });

  it("log filters, limits and follows", async () => {
    assert.deepEqual(
      (await auditLog(world, "--plugin", "cindy-notes")).map(({ event }) => event),
      ["install"],
    );
    const follower = spawnAlcove(world, ["log", "-n", "1", "--follow"]);
    await follower.printed(/^.* SECURITY install .*plugin=cindy-notes.*\n$/);
    await call(world, "cindy-notes", "echo");
    await follower.printed(/SECURITY call .*outcome=ok .*tool=echo/);
    await follower.stop();
  });

  it("uninstall takes the plugin's data with it", async () => {
    assert.notDeepEqual(filesHolding(world, "kept across updates"), []);
    await succeed(world, ["uninstall", "notes"]);
    await refuse(world, ["call", "notes", "echo"], "GHOST_NOT_FOUND");
    assert.deepEqual(filesHolding(world, "kept across updates"), []);
  });

  it("a second host is refused, and quit ends the first", async () => {
    const second = await alcove(world, ["serve", "--unattended"]);
    assert.deepEqual([second.status, second.stdout], [1, ""]);
    assert.ok(second.stderr.includes(world.root), second.stderr);
    await succeed(world, ["quit"]);
    assert.equal(await host.exited, 0);
  });
});
