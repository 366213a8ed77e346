// What is on disk is checked before it is believed, and can be restored.
import assert from "node:assert/strict";
import { chmodSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import { assertFailed, authorizations, replyHello, setKey, withKey } from "./support/fetching.mjs";
import {
  ALCOVE,
  alcove,
  auditLog,
  call,
  eventually,
  fixture,
  plugin,
  readFiles,
  refuse,
  signal,
  snapshot,
  startBus,
  startDesktop,
  startHost,
  startKeychain,
  startNetwork,
  succeed,
  World,
  writePackage,
} from "./support/index.mjs";

const KEY = "sk-canary-0123456789";
const SKILL = "---\nname: notes\ndescription: Takes notes\n---\nBody\n";

/* global cindy */
const TOOLS = {
  remember: async () => {
    await fetch("/kv", { method: "PUT", body: '{"city":"Oslo"}' });
    return cindy.fs({ op: "write", root: "data", path: "note.txt", content: "mine" });
  },
  settings: async () => (await fetch("/kv")).json(),
  fetch: () => cindy.fetch({ url: "https://api.example/" }),
};

/** A plugin with a page, a worker, a skill, files and a secret. */
function keeper(world, fields) {
  const manifest = {
    id: "keeper",
    settingsHtml: "settings.html",
    fs: true,
    network: withKey(["api.example"]),
    node: { entry: "worker.cjs", protocol: "json-rpc-stdio" },
    skill: { items: [{ dir: "notes", name: "notes", description: "Takes notes" }] },
    ...fields,
  };
  const files = { ...fixture("worker"), "settings.html": "<p>Settings", "notes/SKILL.md": SKILL };
  return writePackage(world, plugin(manifest, TOOLS, files));
}

const inProfile = (world, ...names) => join(world.root, "profiles/default", ...names);
const install = (world, path) => succeed(world, ["install", path, "--yes"]);
const states = async (world) => (await succeed(world, ["list"])).map(({ state }) => state);
const quit = (world) => succeed(world, ["quit"]);
const use = async (world, tool) => (await succeed(world, ["call", "keeper", tool])).result;

async function finding(world, topic) {
  return (await alcove(world, ["doctor"])).json.checks.find((check) => check.topic === topic).finding;
}

/** A host with `keeper` in use, on a real keychain. */
async function start(world) {
  await startDesktop(world, { keychain: "none" });
  const keychain = await startKeychain(world);
  const api = await (await startNetwork(world)).serve("api.example", replyHello);
  const host = await startHost(world);
  await install(world, keeper(world));
  await setKey(world, "keeper", KEY);
  assert.equal((await use(world, "remember")).ok, true);
  const data = readFiles(inProfile(world, "data/keeper"));
  assert.ok(Object.values(data).map(String).includes("mine"));

  async function assertWhole() {
    await succeed(world, ["verify", "keeper"]);
    assert.equal((await use(world, "fetch")).body, "hello");
    assert.equal(authorizations(api).at(-1), `Bearer ${KEY}`);
    assert.deepEqual(readFiles(inProfile(world, "data/keeper")), data);
  }
  return { keychain, api, host, assertWhole };
}

function worldOf(test) {
  const world = new World();
  test.after(() => world.close());
  return world;
}

describe("trust", { concurrency: 2 }, () => {
  describe("one changed byte", { concurrency: 1 }, () => {
    const world = new World();
    let assertWhole;
    after(() => world.close());
    before(async () => ({ assertWhole } = await start(world)));

    const only = (folder) => inProfile(world, folder, readdirSync(inProfile(world, folder))[0]);
    const content = (name) => () => join(only("plugins/keeper"), name);
    const changed = { state: "changed", reason: "checksum-mismatch" };
    const cases = [
      { what: "a page's file", path: content("main.js"), ...changed },
      { what: "the manifest", path: content("ghost.json"), ...changed },
      { what: "a worker's file", path: content("worker.cjs"), ...changed },
      {
        what: "a skill's snapshot",
        path: () => join(only("state/skill-snapshots/keeper"), "notes/SKILL.md"),
        ...changed,
      },
      { what: "the kept package", path: () => only("packages/keeper"), ...changed, runsOn: true },
      { what: "the receipt", path: () => only("state/receipts"), state: "unreadable", reason: "bad-receipt" },
    ];

    /** The last digit, so that JSON stays JSON, or else the first byte. */
    function changeOneByte(path) {
      const bytes = readFileSync(path);
      const digit = bytes.findLastIndex((byte) => byte >= 0x32 && byte <= 0x39);
      bytes[Math.max(digit, 0)] ^= 1;
      chmodSync(path, 0o600);
      writeFileSync(path, bytes, { flag: "r+" });
    }

    for (const { what, path, state, reason, runsOn = false } of cases) {
      for (const isDown of [false, true]) {
        it(`in ${what}, with the host ${isDown ? "down" : "running"}, is shown, logged and repaired`, async () => {
          const alarms = async () =>
            (await auditLog(world)).filter((entry) => entry.reason === reason).length;
          const earlier = await alarms();
          if (isDown) await quit(world);
          changeOneByte(path());
          if (isDown) await startHost(world);

          await eventually(`the state ${state}`, async () => (await states(world))[0] === state);
          await eventually("the log's entry", async () => (await alarms()) > earlier);
          // Nothing runs from the kept package, so the plugin goes on.
          const { errorCode } = await call(world, "keeper", "fetch");
          assert.equal(errorCode, runsOn ? undefined : "CHANGED_ON_DISK");
          const links = () => readdirSync(inProfile(world, "state/agent-skills"));
          await eventually("the skill's link", () => links().length === Number(runsOn));
          await refuse(world, ["verify", "keeper"], "CHANGED_ON_DISK");

          await succeed(world, ["repair", "keeper"]);
          assert.deepEqual([await states(world), links()], [["ready"], ["keeper--notes"]]);
          await assertWhole();
        });
      }
    }
  });

  it("a locked keychain stops only what leaves the sandbox, and nothing is rewritten", async (test) => {
    const world = worldOf(test);
    const { keychain, api, assertWhole } = await start(world);
    await install(world, writePackage(world, plugin({ id: "other" })));
    assert.equal(await finding(world, "receipts"), "key-in-keychain");
    await quit(world);
    await keychain.stop();
    const locked = await startKeychain(world, { locked: true });
    const stored = () => Object.entries(snapshot(world)).filter(([name]) => /^(profiles|receipt)/.test(name));
    const earlier = stored();

    await startHost(world);
    assert.deepEqual(await states(world), ["locked", "locked"]);
    assert.deepEqual(await use(world, "settings"), { city: "Oslo" });
    assertFailed(await use(world, "fetch"), /while the keychain is locked/);
    assert.deepEqual(api.requests, []);
    await refuse(world, ["install", keeper(world, { version: "2.0.0" }), "--yes"], "KEYCHAIN_UNAVAILABLE");
    assert.equal(await finding(world, "receipts"), "key-out-of-reach");
    assert.deepEqual(stored(), earlier);
    await succeed(world, ["disable", "other"]);

    await locked.stop();
    await startKeychain(world);
    await eventually("the key", async () => (await finding(world, "receipts")) === "key-in-keychain");
    assert.deepEqual(await states(world), ["ready", "disabled"]);
    await assertWhole();
  });

  it("with no keychain the key is a private file, and its loss is one repair for all", async (test) => {
    const world = worldOf(test);
    await startBus(world);
    await startHost(world);
    for (const id of ["first", "second", "third"]) await install(world, writePackage(world, plugin({ id })));
    await succeed(world, ["disable", "third"]);
    assert.equal(await finding(world, "receipts"), "key-in-file");
    assert.equal(statSync(join(world.root, "receipt.key")).mode & 0o777, 0o600);

    await quit(world);
    rmSync(join(world.root, "receipt.key"));
    await startHost(world);
    assert.deepEqual(await states(world), ["unreadable", "unreadable", "unreadable"]);
    assert.equal((await succeed(world, ["repair", "second"])).done.length, 3);
    assert.deepEqual(await states(world), ["ready", "ready", "disabled"]);
  });

  it("a key that is lost from the keychain costs no secret, setting or file", async (test) => {
    const world = worldOf(test);
    const { assertWhole } = await start(world);
    await quit(world);
    const send = (path, method, ...more) =>
      world.run("dbus-send", [
        ...["--session", "--print-reply=literal", "--dest=org.freedesktop.secrets"],
        ...[path, `org.freedesktop.${method}`, ...more],
      ]);
    const search = ["Secret.Service.SearchItems", "dict:string:string:service,alcove"];
    for (const item of (await send("/org/freedesktop/secrets", ...search)).match(/\/org\/[\w/]+/g)) {
      const label = await send(
        item,
        "DBus.Properties.Get",
        "string:org.freedesktop.Secret.Item",
        "string:Label",
      );
      if (label.includes("receipt-key")) await send(item, "Secret.Item.Delete");
    }

    await startHost(world);
    assert.match((await call(world, "keeper", "fetch")).message, /a key that Alcove no longer has/);
    await succeed(world, ["repair", "keeper"]);
    await assertWhole();
  });

  describe("an installed plugin", { concurrency: 1 }, () => {
    const world = new World();
    let assertWhole;
    after(() => world.close());
    before(async () => ({ assertWhole } = await start(world)));
    const version = async () => (await succeed(world, ["list"]))[0]?.version;

    it("rolls back to the version before, if there is one", async () => {
      await refuse(world, ["rollback", "keeper"], "NO_PREVIOUS_VERSION");
      await install(world, keeper(world, { version: "2.0.0" }));
      await succeed(world, ["rollback", "keeper"]);
      assert.equal(await version(), "1.0.0");
      await assertWhole();
    });

    it("takes concurrent installs one after another", async () => {
      const versions = ["3.0.0", "4.0.0", "5.0.0", "6.0.0"];
      const offer = (version) => alcove(world, ["install", keeper(world, { version }), "--yes"]);
      const replies = (await Promise.all(versions.map(offer))).map(({ json }) => json);
      replies.forEach(({ ok, errorCode }) => assert.ok(ok || errorCode === "PRECONDITION_FAILED", errorCode));
      const next = new Map(replies.filter(({ ok }) => ok).map((one) => [one.previousVersion, one.version]));
      const last = replies.filter(({ ok }) => ok).reduce((from) => next.get(from), "1.0.0");
      assert.equal(await version(), last);
      assert.equal(readdirSync(inProfile(world, "plugins/keeper")).length, 1);
      await assertWhole();
    });

    it("comes back intact after a start at which its folder is unreadable", async () => {
      await quit(world);
      chmodSync(inProfile(world, "plugins"), 0);
      // Root reads any folder, unless it gives that up.
      const bound = process.getuid() === 0 ? ["--bounding-set=-dac_override,-dac_read_search"] : [];
      await world.spawn("setpriv", [...bound, ALCOVE, "serve", "--unattended"]).printed(/^ready\n/);
      await refuse(world, ["call", "keeper", "fetch"], "STATE_IO");
      await quit(world);
      chmodSync(inProfile(world, "plugins"), 0o700);
      await startHost(world);
      await assertWhole();
      assert.ok(!(await auditLog(world)).some(({ reason }) => reason === "checksum-mismatch"));
    });
  });

  it("a host that is killed during a change leaves the old state or the new", async (test) => {
    const world = worldOf(test);
    let { host, assertWhole } = await start(world);
    const versions = async () =>
      (await succeed(world, ["list"])).map(({ id, version }) => `${id} ${version}`);
    const listing = (folder) => `${readdirSync(inProfile(world, folder))}`;
    const bulk = Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`bulk/${index}.txt`, "bulk"]));
    const late = writePackage(world, plugin({ id: "late" }, undefined, bulk));
    const update = (version) => ["install", keeper(world, { version }), "--yes"];
    // The kill comes when the folder's listing first changes, or else once the command is done.
    const changes = [
      [update("2.0.0"), "staging", /^keeper [12].0.0$/],
      [update("3.0.0"), "plugins/keeper", /^keeper [123].0.0$/],
      [["install", late, "--yes"], "staging", /^keeper \S+(,late 1.0.0)?$/],
      [["uninstall", "keeper"], "state/agent-skills", /^(keeper \S+)?,?(late 1.0.0)?$/],
    ];
    for (const [command, folder, outcomes] of changes) {
      const [processes, earlier] = [host.family(), listing(folder)];
      let isDone = false;
      const running = alcove(world, command).finally(() => (isDone = true));
      while (!isDone && listing(folder) === earlier) await new Promise(setImmediate);
      host.process.kill("SIGKILL");
      await Promise.all([running, host.exited]);
      signal(processes, "SIGKILL");

      host = await startHost(world);
      const found = await versions();
      assert.match(`${found}`, outcomes);
      const ids = found.map((row) => row.split(" ")[0]);
      assert.deepEqual(
        [listing("staging"), listing("plugins"), listing("packages")],
        ["", `${ids}`, `${ids}`],
      );
      for (const id of ids) await succeed(world, ["verify", id]);
      if (ids.includes("keeper")) await assertWhole();
      else assert.doesNotMatch(listing("data"), /keeper/);
    }
  });
});
