import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";

import {
  alcove,
  auditLog,
  button,
  call,
  plugin,
  refuse,
  Screen,
  snapshot,
  startDesktop,
  startHost,
  succeed,
  World,
  writePackage,
} from "./support/index.mjs";

const HOST = "network:host:api.example.com";
const notes = (version, hosts = []) =>
  plugin({ id: "notes", name: "Notes", version, ...(hosts.length > 0 && { network: { hosts } }) });

describe("a host that has a user to ask", () => {
  const world = new World();
  let screen;

  after(() => world.close());
  before(async () => {
    await startDesktop(world, { keychain: "none" });
    await startHost(world, "attended");
    screen = new Screen(world);
  });

  const info = () => succeed(world, ["info", "notes"]);
  const isGranted = async (key) => (await info()).permissions.find((item) => item.key === key).granted;

  /** Runs a command, waits for its question, does `meanwhile`, and presses a button. */
  async function answer(args, question, choice, meanwhile = () => {}) {
    const command = alcove(world, args);
    await screen.find({ role: "dialog", name: question });
    await meanwhile();
    await screen.click(button(choice));
    const outcome = await command;
    await screen.gone({ role: "dialog", name: question });
    return outcome;
  }

  it("asks in spite of --yes, and Cancel changes nothing", async () => {
    const untouched = snapshot(world);
    const file = writePackage(world, notes("1.0.0"));
    const { status, json, stderr } = await answer(["install", "--yes", file], "Install Notes?", "Cancel");
    assert.deepEqual([status, json.errorCode], [1, "MUTATION_CANCELLED"]);
    assert.match(stderr, /--yes has no effect/);
    assert.deepEqual(snapshot(world), untouched);
  });

  it("refuses a package that was swapped between the dialog and the click", async () => {
    const untouched = snapshot(world);
    const file = writePackage(world, notes("1.0.0"), "swapped.cindy");
    const swap = () => writePackage(world, notes("1.0.0", ["elsewhere.example.com"]), "swapped.cindy");
    const { status, json } = await answer(["install", file], "Install Notes?", "Install", swap);
    assert.deepEqual([status, json.errorCode], [1, "PACKAGE_CHANGED"]);
    assert.equal((await auditLog(world)).at(-1).reason, "checksum-mismatch");
    assert.deepEqual(snapshot(world), untouched);
  });

  it("installs a package that stayed as it was", async () => {
    await answer(["install", writePackage(world, notes("1.0.0"))], "Install Notes?", "Install");
    assert.deepEqual(await call(world, "notes", "echo", { a: 1 }), { ok: true, result: { a: 1 } });
  });

  it("takes an update that gains nothing without a question", async () => {
    const updated = await succeed(world, ["install", writePackage(world, notes("1.1.0"))]);
    assert.deepEqual([updated.previousVersion, updated.version], ["1.0.0", "1.1.0"]);
  });

  it("asks about an update's gains, and withholds one that is switched off", async () => {
    const install = ["install", writePackage(world, notes("2.0.0", ["api.example.com"]))];
    await answer(install, "Update Notes?", "Cancel");
    assert.equal((await info()).version, "1.1.0");
    await answer(install, "Update Notes?", "Update", async () => {
      const gain = { role: "toggle button", text: "api.example.com" };
      await screen.click(gain);
      await screen.find(gain, ({ pressed, checked }) => !pressed && !checked);
    });
    assert.equal((await info()).version, "2.0.0");
    assert.equal(await isGranted(HOST), false);
  });

  it("asks before a grant, but not before a revocation", async () => {
    const grant = (choice) => answer(["grant", "notes", HOST], "Give Notes this permission?", choice);
    await grant("Cancel");
    assert.equal(await isGranted(HOST), false);
    await grant("Allow");
    assert.equal(await isGranted(HOST), true);
    await succeed(world, ["revoke", "notes", HOST]);
    assert.equal(await isGranted(HOST), false);
  });

  it("asks before switching a plugin on, but not before switching it off", async () => {
    await succeed(world, ["disable", "notes"]);
    await answer(["enable", "notes"], "Turn on Notes?", "Cancel");
    await refuse(world, ["call", "notes", "echo"], "GHOST_ASLEEP");
    await answer(["enable", "notes"], "Turn on Notes?", "Turn on");
    await succeed(world, ["call", "notes", "echo"]);
  });

  it("asks before adding an agent", async () => {
    const connect = (choice) =>
      answer(["connect", "editor", "--mode", "full"], "Add the agent editor?", choice);
    assert.equal((await connect("Cancel")).json.errorCode, "MUTATION_CANCELLED");
    assert.ok((await connect("Allow")).json.mcpServers.cindy.env.ALCOVE_AGENT_TOKEN);
  });

  it("cannot be restarted as unattended", async () => {
    await succeed(world, ["quit"]);
    const { status, stdout, stderr } = await alcove(world, ["serve", "--unattended"]);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /unattended/);
    await refuse(world, ["install", "--yes", writePackage(world, notes("3.0.0"))], "HOST_UNREACHABLE");
  });
});
