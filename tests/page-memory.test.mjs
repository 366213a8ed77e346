// What keeps a plugin's two processes small must not cost it anything that it can do.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { call, eventually, installAll, isAlive, plugin, signal, startHost, World } from "./support/index.mjs";
import { networkProcesses, renderers } from "./support/probe.mjs";

const TOOLS = {
  paint: () => {
    const context = globalThis.document.createElement("canvas").getContext("2d");
    context.fillStyle = "blue";
    context.fillRect(0, 0, 1, 1);
    return [...context.getImageData(0, 0, 1, 1).data];
  },
  render: () => {
    const gl = globalThis.document.createElement("canvas").getContext("webgl2");
    const pixel = new Uint8Array(4);
    gl.clearColor(0, 1, 0, 1);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
    return [...pixel];
  },
  voices: () => globalThis.speechSynthesis.getVoices().map(({ name }) => name),
  count: () => (globalThis.localStorage.count = Number(globalThis.localStorage.count ?? 0) + 1),
};

const librariesOf = ({ pid }) => readFileSync(`/proc/${pid}/maps`, "utf8");

async function hostWith(t, ...ids) {
  const world = new World();
  t.after(() => world.close());
  const host = await startHost(world);
  await installAll(
    world,
    ids.map((id) => plugin({ id }, TOOLS)),
  );
  return { host, use: async (id, tool) => (await call(world, id, tool)).result };
}

test("a page loads the GL driver only when it asks for WebGL", async (t) => {
  const { host, use } = await hostWith(t, "painter");
  const hasDriver = (process) => /_dri\.so|libgallium/.test(librariesOf(process));
  assert.deepEqual(await use("painter", "paint"), [0, 0, 255, 255]);
  assert.deepEqual([host, ...renderers(host)].map(hasDriver), [false, false]);
  assert.deepEqual(await use("painter", "render"), [0, 255, 0, 255]);
  assert.deepEqual([host, ...renderers(host)].map(hasDriver), [false, true]);
});

test("a page loads the speech voices only when it asks for them", async (t) => {
  const { host, use } = await hostWith(t, "speaker");
  const hasVoice = () => /libflite_cmu_us_slt/.test(librariesOf(renderers(host)[0]));
  await use("speaker", "count");
  assert.equal(hasVoice(), false);
  assert.deepEqual((await use("speaker", "voices")).sort(), ["awb", "kal", "rms", "slt"]);
  assert.equal(hasVoice(), true);
  const isPage = ({ name }) => name === "WebKitWebProces";
  const looksInCache = ({ pid }) => /LD_LIBRARY_PATH/.test(readFileSync(`/proc/${pid}/environ`, "utf8"));
  assert.deepEqual(host.family().filter(looksInCache), host.family().filter(isPage));
});

test("network processes are forked, and are started as programs once the forker has gone", async (t) => {
  const { host, use } = await hostWith(t, "early", "late");
  const forker = host.family().find(({ name }) => name === "alcove-forker");
  const parents = () => new Set(networkProcesses(host).map(({ parent }) => parent));
  assert.equal(await use("early", "count"), 1);
  assert.deepEqual(parents(), new Set([forker.pid]));

  signal([forker], "SIGKILL");
  await eventually("the forker to end", () => !isAlive(forker));
  assert.deepEqual([await use("early", "count"), await use("late", "count")], [2, 1]);
  assert.ok(parents().has(host.pid));
});
