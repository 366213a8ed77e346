// A page that misbehaves is stopped or refused, and the host and other plugins carry on.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";

import {
  connectAgent,
  eventually,
  isAlive,
  signal,
  startDesktop,
  startHost,
  succeed,
  World,
} from "./support/index.mjs";
import { networkProcesses, openWindow, PANEL, Probe, renderers, startedBy } from "./support/probe.mjs";

const NOTE = "still here";
const IDS = ["bystander", "spinner", "panel-spinner", "glutton", "hoarder", "noisy", "reloader"];

const world = new World();
let host, screen, probes;

after(() => world.close());
before(async () => {
  await startDesktop(world, { keychain: "none" });
  host = await startHost(world);
  const agent = await connectAgent(world);
  probes = Object.fromEntries(IDS.map((id) => [id, new Probe(world, id, agent)]));
  for (const probe of Object.values(probes)) await probe.install();
  // With the window open, because that is when WebKit left to itself would pool the plugins' storage.
  screen = await openWindow(world);
  await probes.bystander.run("remember", NOTE);
});

/** The bystander's page is still its first, with all that it stored. */
async function othersCarryOn() {
  assert.deepEqual(await probes.bystander.run("recall"), { local: NOTE, database: NOTE, heard: [] });
  assert.deepEqual(await probes.bystander.logged("crash"), []);
}

async function isStopped(probe, action, args, why) {
  const { errorCode, message } = await probe.attempt(action, args);
  assert.equal(errorCode, "GHOST_CRASHED", message);
  assert.match(message, why);
  await othersCarryOn();
  assert.equal(await probe.run("here"), "logic");
}

describe("a page", { concurrency: true }, () => {
  it("that spins is stopped", () => isStopped(probes.spinner, "spin", null, /did not respond for 15 s/));

  it("that reloads fails its call at once", () =>
    isStopped(probes.reloader, "reloadUnanswered", null, /reloaded or left/));

  it("that spins in a panel is stopped, and its logic page is not", async () => {
    const probe = probes["panel-spinner"];
    await probe.openPanel(screen);
    await probe.run("spinLater", null, PANEL);
    await othersCarryOn();
    await screen.find({ text: "Its page did not respond for 15 s." });
    assert.equal(await probe.run("here"), "logic");
    assert.deepEqual(
      (await probe.logged("crash")).map(({ reason }) => reason),
      ["hung"],
    );
  });

  it("that eats memory without yielding is stopped", () =>
    isStopped(probes.glutton, "eatMemory", null, /more than 512 MiB/));
});

describe("storage", () => {
  it("is bounded for localStorage by WebKit", async () => {
    assert.match((await probes.hoarder.attempt("fillLocalStorage")).message, /^QuotaExceededError/);
  });

  for (const kind of ["database", "blobs", "cache"]) {
    it(`in ${kind} is bounded, and freed when the plugin is stopped for it`, async () => {
      const { hoarder } = probes;
      await hoarder.restart();
      await hoarder.run("hoard", { kind, mebibytes: 64 });
      await hoarder.run("put", { key: "note", value: NOTE });
      const before = networkProcesses(host);
      await isStopped(hoarder, "hoardForGood", kind, /storage grew past 512 MiB/);
      await eventually(
        "its storage to be freed",
        () => before.filter((process) => !isAlive(process)).length === 1,
      );
      assert.deepEqual(await hoarder.run("recall"), { local: null, database: null, heard: [] });
    });
  }
});

describe("a noisy page", () => {
  const run = (...words) => probes.noisy.run(...words);
  const failure = async (...words) => (await probes.noisy.attempt(...words)).message;
  after(async () => {
    await othersCarryOn();
    assert.deepEqual(await probes.noisy.logged("crash"), []);
  });

  it("gets an answer to each of a flood of messages", async () => {
    const [answers] = await Promise.all([run("floodBridge", 5000), othersCarryOn()]);
    assert.deepEqual(answers, { true: 5000 });
  });

  it("gets an answer or a 503 to each of a flood of requests", async () => {
    const [{ 200: answered, 503: refused = 0 }] = await Promise.all([
      run("floodScheme", 2000),
      othersCarryOn(),
    ]);
    assert.equal(answered + refused, 2000);
  });

  it("may send a large or a nested message", async () => {
    for (const kind of ["large", "nested"])
      assert.deepEqual(await run("sendValue", kind), { ok: true, id: "noisy" });
  });

  const refusals = { oversized: /75497472 characters at most/, deep: /100 levels at most/, cyclic: /cyclic/ };
  for (const [kind, why] of Object.entries(refusals)) {
    it(`is told that a message or a result is ${kind}`, async () => {
      assert.match(await failure("sendValue", kind), why);
      assert.match(await failure("returnValue", kind), why);
    });
  }

  it("keeps its bridge after sending junk", async () => {
    assert.deepEqual(await run("sendJunk"), { ok: true, id: "noisy" });
  });

  it("cannot park a long header in the host", async () => {
    assert.deepEqual(await run("sendLongHeader"), [413, ""]);
  });

  it("may send any kind of body", async () => {
    for (const by of ["fetch", "xhr"]) {
      for (const kind of ["blob", "file", "bytes", "stream"]) {
        const text = JSON.stringify({ by, kind });
        assert.deepEqual(await run("sendBody", { by, kind, text }), [204, ""], text);
        assert.deepEqual(await run("load", { url: "/kv" }), [200, text]);
      }
      assert.deepEqual(await run("sendBody", { by, kind: "form", text: "{}" }), [400, ""]);
    }
  });

  it("sends no body around the patched fetch and XHR", async () => {
    const stored = await run("load", { url: "/kv" });
    const worker = await probes.noisy.open("worker");
    const send = (by, kind) => run("sendBody", { by, kind, text: "{}" }, worker);
    for (const by of ["fetch", "xhr"]) {
      for (const kind of ["blob", "file", "form"])
        assert.deepEqual(await send(by, kind), [400, ""], `${by} ${kind}`);
    }
    assert.equal(await send("fetch", "stream"), "NotSupportedError");
    assert.equal(await run("sendBodyByForm"), "answered");
    assert.deepEqual(await run("load", { url: "/kv" }), stored);
  });
});

describe("a crash", () => {
  const state = async (id) => (await succeed(world, ["list"])).find((plugin) => plugin.id === id).state;

  it("ends the call in flight, and the third blows the fuse until the plugin is switched off and on", async () => {
    // Its partition exists, so each page is a new process and not the spare.
    const probe = probes.noisy;
    await probe.restart();
    for (let crash = 0; crash < 3; crash++) {
      const started = await startedBy(
        () => renderers(host),
        () => probe.run("here"),
      );
      assert.equal(started.length, 1);
      const held = probe.attempt("hold");
      await eventually("the call", () => probe.run("heldCall"));
      signal(started, "SIGKILL");
      const { errorCode, message } = await held;
      assert.deepEqual(
        [errorCode, message],
        ["GHOST_CRASHED", "noisy was stopped. Its page crashed. The next call starts it again."],
      );
    }
    assert.match((await probe.attempt("here")).message, /crashed 3 times within a minute/);
    assert.equal(await state("noisy"), "crashed");
    await othersCarryOn();
    await probe.restart();
    assert.equal(await probe.run("here"), "logic");
  });
});
