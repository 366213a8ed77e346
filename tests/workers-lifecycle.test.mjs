// When workers start and stop, and that nothing is left of them.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import { auditLog, call, eventually, isAlive, startHost, succeed, World } from "./support/index.mjs";
import { assertSays, installWorker, workerProcesses } from "./support/workers.mjs";

describe("the life of a worker", () => {
  const world = new World();
  let host;
  after(() => world.close());
  before(async () => void (host = await startHost(world)));

  const recordOf = ({ home }) => readFileSync(join(home, "record"), "utf8").trimEnd().split("\n");
  const gone = (processes) => eventually("every process to end", () => !processes.some(isAlive));
  const stateOf = async ({ id }) => (await succeed(world, ["info", id])).state;

  /** Gives the processes of a worker that has started a daemon. */
  async function startFamily(worker) {
    await worker.result("daemon");
    return eventually("the daemon", () => {
      const processes = workerProcesses(host, worker.id);
      return processes.some(({ name }) => name === "sleep") && processes;
    });
  }

  it("ends at a flood of memory, processes or output, and no other does", async () => {
    const [flooder, bystander] = [
      await installWorker(world, "flooder"),
      await installWorker(world, "bystander"),
    ];
    const instance = await bystander.result("instance");
    for (const [method, params, cause] of [
      ["useMemory", { mib: 2112 }, "more than 2048 MiB of memory"],
      ["useProcesses", { count: 140 }, "more than 128 processes"],
      ["useOutput", { mib: 48 }, "of output in ten seconds"],
    ]) {
      const reply = await flooder.request(method, params);
      assert.equal(reply.errorCode, "PROCESS_EXITED");
      assertSays(reply, cause);
      assert.deepEqual(workerProcesses(host, "flooder"), []);
      assert.equal((await flooder.info()).log.at(-1), reply.message);
      assert.equal(await bystander.result("instance"), instance);
    }
  });

  it("stays off after three crashes until a retry or an update, and no request is sent twice", async () => {
    const worker = await installWorker(world, "crasher");
    const resets = {
      retry: () => succeed(world, ["enable", "crasher"]),
      update: () => installWorker(world, "crasher", { version: "2.0.0" }),
    };
    for (const [line, reset] of Object.entries(resets)) {
      for (let crash = 0; crash < 3; crash++)
        assertSays(await worker.request("recordAndCrash", { line }), "exited with code 3");
      await worker.grant(`node:path:read:${world.mkdir(line)}`);
      assertSays(await worker.request("recordAndCrash", { line }), "three times", "`alcove enable crasher`");
      assert.equal(await stateOf(worker), "crashed");
      await reset();
      await worker.result("instance");
      assert.equal(await stateOf(worker), "ready");
    }
    assert.deepEqual(recordOf(worker), ["retry", "retry", "retry", "update", "update", "update"]);
  });

  it("has a timeout that is too long clamped and logged", async () => {
    const worker = await installWorker(world, "patient");
    await worker.result("instance", null, { timeoutMs: 180_000 });
    const clamps = (await auditLog(world, "--plugin", "patient")).filter(({ event }) => event === "clamp");
    assert.deepEqual(
      clamps.map(({ field, ms }) => [field, ms]),
      [["timeoutMs", "120000"]],
    );
  });

  it("answers a call that arrives during its stop, once, and processes do not pile up", async () => {
    const worker = await installWorker(world, "cycler");
    const folder = `node:path:read:${world.mkdir("shared")}`;
    await worker.result("instance");
    const baseline = workerProcesses(host, "cycler").length;
    const stops = {
      grant: () => worker.grant(folder),
      revoke: () => worker.revoke(folder),
      switch: () => worker.revoke("node:execute").then(() => worker.grant("node:execute")),
    };
    for (const [line, stop] of Object.entries(stops)) {
      await worker.result("endSlowly");
      await stop();
      await worker.result("record", { line });
      assert.equal(workerProcesses(host, "cycler").length, baseline);
    }
    // On a busy machine, one may be killed before it has said that it ended.
    assert.match(recordOf(worker).join(" "), /^(ended )?grant (ended )?revoke (ended )?switch$/);
  });

  it("leaves no process at a disable, an update or an uninstall", async () => {
    const worker = await installWorker(world, "leaver");
    for (const end of [
      () => succeed(world, ["disable", "leaver"]),
      () => installWorker(world, "leaver", { version: "2.0.0" }),
      () => succeed(world, ["uninstall", "leaver"]),
    ]) {
      await succeed(world, ["enable", "leaver"]);
      const processes = await startFamily(worker);
      await end();
      await gone(processes);
      assert.deepEqual(workerProcesses(host, "leaver"), []);
    }
    assert.equal(existsSync(worker.home), false);
  });

  it("fails the call in flight when it is disabled", async () => {
    const worker = await installWorker(world, "waiter");
    const outcome = call(world, "waiter", "request", { method: "hang", timeoutMs: 120_000 });
    await worker.logged("hanging");
    await succeed(world, ["disable", "waiter"]);
    assertSays(await outcome, "switched off");
  });

  it("runs unasked if it is resident, while that is granted", async () => {
    const worker = await installWorker(world, "resident", { node: { lifecycle: "resident" } });
    const running = (wanted) =>
      eventually(`running to be ${wanted}`, () => workerProcesses(host, "resident").length > 0 === wanted);
    await running(true);
    for (const [words, wanted] of [
      [["disable", "resident"], false],
      [["enable", "resident"], true],
      [["revoke", "resident", "node:resident"], false],
      [["grant", "resident", "node:resident"], true],
    ]) {
      await succeed(world, words);
      await running(wanted);
    }
    assert.equal((await worker.info()).running, true);
  });

  for (const [how, end] of [
    ["quits", () => succeed(world, ["quit"])],
    ["is killed", () => process.kill(host.pid, "SIGKILL")],
  ]) {
    it(`leaves no process when the host ${how}, isolated or not`, async () => {
      const isolated = await installWorker(world, "isolated", { node: { lifecycle: "resident" } });
      const trusted = await installWorker(world, "trusted");
      await trusted.grant("node:full-access");
      const processes = [...(await startFamily(isolated)), ...(await startFamily(trusted))];
      await end();
      await host.exited;
      await gone(processes);

      host = await startHost(world);
      await eventually("the resident worker", () => workerProcesses(host, "isolated").length > 0);
      assert.deepEqual(workerProcesses(host, "trusted"), []);
    });
  }
});
