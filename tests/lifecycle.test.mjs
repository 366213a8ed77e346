import assert from "node:assert/strict";
import { it } from "node:test";

import {
  alcove,
  button,
  call,
  connectAgent,
  eventually,
  family,
  fixture,
  hostInfo,
  isAlive,
  plugin,
  refuse,
  Screen,
  signal,
  startDesktop,
  startHost,
  succeed,
  World,
  writeFolder,
  writePackage,
} from "./support/index.mjs";

function newWorld(t) {
  const world = new World();
  t.after(() => world.close());
  return world;
}

/** What `env -i HOME=… PATH=…` leaves, as many MCP clients do. */
const stripped = ({ env: { HOME, PATH } }) => ({ env: { HOME, PATH } });

async function installMirror(world) {
  await startHost(world);
  await succeed(world, ["install", "--yes", writeFolder(world, plugin({ id: "mirror" }))]);
}

async function checkEcho(agent) {
  assert.deepEqual(await agent.call("mirror", "echo", { a: 1 }), { ok: true, result: { a: 1 } });
}

async function checkAllEnd(processes, expected) {
  for (const name of expected)
    assert.ok(
      processes.some((process) => process.name.startsWith(name)),
      name,
    );
  await eventually("the host's processes to end", () => {
    assert.deepEqual(processes.filter(isAlive), []);
    return true;
  });
}

it("an agent starts a host with no display, which gives way to a desktop launch", async (t) => {
  const world = newWorld(t);
  await installMirror(world);
  await succeed(world, ["quit"]);

  const agent = await connectAgent(world, stripped(world));
  await checkEcho(agent);
  const { pid, onDesktop, unattended } = await hostInfo(world);
  assert.deepEqual({ onDesktop, unattended }, { onDesktop: false, unattended: false });
  await refuse(world, ["install", writeFolder(world, plugin({ id: "other" }))], "NOBODY_TO_ASK");
  const headless = family(pid);

  await startDesktop(world, { keychain: "none" });
  await startHost(world, "window");
  const screen = new Screen(world);
  await screen.find({ text: "mirror" });
  await checkAllEnd(headless, ["alcove-app", "Xvfb", "WebKitWebProc"]);
  await checkEcho(agent);

  // From now on a host that the agent starts finds the desktop, and can ask.
  await succeed(world, ["quit"]);
  await checkEcho(agent);
  const asking = alcove(world, ["install", writeFolder(world, plugin({ id: "other" }))], stripped(world));
  await screen.click(button("Install"));
  assert.equal((await asking).json.id, "other");
});

it("a closed window leaves the host to a connected agent, and opens again", async (t) => {
  const world = newWorld(t);
  await installMirror(world);
  await succeed(world, ["quit"]);
  await startDesktop(world, { keychain: "none" });
  const host = await startHost(world, "window");
  const screen = new Screen(world);
  const agent = await connectAgent(world);
  await checkEcho(agent);
  await screen.find({ text: "mirror" });

  await screen.closeWindow();
  await checkEcho(agent);
  await succeed(world, [writePackage(world, fixture("forecast"))]);
  await screen.click(button("Install"));
  await screen.click(button("Open"));
  await screen.find({ role: "heading", text: "No forecast yet" });
  assert.equal((await hostInfo(world)).pid, host.pid);

  const processes = host.family();
  await succeed(world, ["quit"]);
  assert.equal(await host.exited, 0);
  await checkAllEnd(processes, ["bwrap", "WebKitWebProc", "WebKitNetwork"]);
});

it("closing the window ends a host that nothing else needs", async (t) => {
  const world = newWorld(t);
  await startDesktop(world, { keychain: "none" });
  const host = await startHost(world, "window");
  const screen = new Screen(world);
  await screen.find(button("Choose a file"));
  const processes = host.family();
  await screen.closeWindow();
  await checkAllEnd(processes, ["alcove-app", "WebKitWebProc"]);
  assert.equal(await host.exited, 0);
});

for (const [how, stop] of [
  ["quit", (world) => succeed(world, ["quit"])],
  ["SIGKILL", (_, host) => signal([host], "SIGKILL")],
]) {
  it(`a host with no display leaves no process after ${how}, and the next one works`, async (t) => {
    const world = newWorld(t);
    await installMirror(world);
    assert.equal((await call(world, "mirror", "echo")).ok, true);
    const { pid } = await hostInfo(world);
    const processes = family(pid);
    await stop(
      world,
      processes.find((process) => process.pid === pid),
    );
    await checkAllEnd(processes, ["Xvfb", "bwrap", "WebKitWebProc"]);
    assert.equal((await call(world, "mirror", "echo")).ok, true);
  });
}

it("a call fails at once, with the cause, when the plugin's script never gets to listen", async (t) => {
  const world = newWorld(t);
  await startHost(world);
  const files = plugin({ id: "mirror" });
  const echoWith = async (script) => {
    await succeed(world, ["install", "--yes", writeFolder(world, { ...files, "main.js": script })]);
    return call(world, "mirror", "echo", { a: 1 });
  };
  assert.deepEqual(await echoWith(`${files["main.js"]}; missing();`), { ok: true, result: { a: 1 } });
  for (const [script, cause] of [
    [`missing(); ${files["main.js"]}`, /Its script failed: ReferenceError: .*missing.*main\.js:1/],
    ["const = 1;", /Its script failed: SyntaxError/],
    ["// Nothing.", /Its script has not called cindy\.onHostMessage/],
  ]) {
    const { errorCode, message } = await echoWith(script);
    assert.equal(errorCode, "INTERNAL");
    assert.match(message, cause);
  }
});

it("a result with half an emoji arrives as Unicode", async (t) => {
  const world = newWorld(t);
  await startHost(world);
  const cutting = plugin({ id: "cutter" }, { cut: ({ text }) => [text, text.slice(0, -1)] });
  await succeed(world, ["install", "--yes", writeFolder(world, cutting)]);
  const { result } = await call(world, "cutter", "cut", { text: "\\ud83d 😀" });
  assert.deepEqual(result, ["\\ud83d 😀", "\\ud83d \ufffd"]);
});
