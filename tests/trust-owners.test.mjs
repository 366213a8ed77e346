// Who made a plugin, whose it is, and where it came from.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import {
  authorizations,
  fetcherPackage,
  fetchUrl,
  openWindow,
  replyHello,
  setKey,
  withKey,
} from "./support/fetching.mjs";
import {
  alcove,
  button,
  connectAgent,
  eventually,
  family,
  isAlive,
  listen,
  plugin,
  readFiles,
  refuse,
  Screen,
  startDesktop,
  startHost,
  startNetwork,
  succeed,
  World,
  writePackage,
} from "./support/index.mjs";
import { installWorker, workerProcesses } from "./support/workers.mjs";

const SKILL = "---\nname: notes\ndescription: Takes notes\n---\nBody\n";
const SETTINGS = {
  save: async (args) => (await fetch("/kv", { method: "PUT", body: JSON.stringify(args) })).status,
  load: async () => (await fetch("/kv")).json(),
};

function suite(name, tests) {
  describe(name, () => {
    const world = new World();
    const started = {};
    after(() => world.close());
    before(async () => {
      await startDesktop(world);
      started.network = await startNetwork(world);
      world.program("gh", "echo token-of-gh");
      started.host = await startHost(world);
    });
    tests(world, started);
  });
}

suite("signatures", (world, started) => {
  const keys = {};
  before(async () => {
    for (const name of ["ada", "eve", "rex"]) keys[name] = await succeed(world, ["keygen", world.path(name)]);
  });
  const sign = async (path, name, ...role) =>
    (await succeed(world, ["sign", path, "--key", world.path(name), ...role])).cindyPath;
  const version = (version) => writePackage(world, plugin({ id: "signed", version }));

  it("count for as long as the user trusts their keys", async () => {
    const path = await sign(await sign(version("1.0.0"), "ada", "--name", "Ada"), "rex", "--review");
    await succeed(world, ["install", path, "--yes"]);
    for (const [command, trust] of [
      [["list"], "unverified"],
      [["add", "Ada", keys.ada.publicKey], "verified-publisher"],
      [["add", "Rex", keys.rex.publicKey, "--reviewer"], "reviewed"],
      [["remove", keys.rex.keyId], "verified-publisher"],
      [["remove", keys.ada.keyId], "unverified"],
    ]) {
      await succeed(world, ["publisher", ...command]);
      assert.equal((await succeed(world, ["info", "signed"])).trust, trust);
    }
  });

  it("make an update ask if the signer is another, or none", async () => {
    await succeed(world, ["install", await sign(version("2.0.0"), "ada", "--name", "Ada")]);
    await refuse(world, ["install", await sign(version("3.0.0"), "eve", "--name", "Ada")], "NOBODY_TO_ASK");
    await refuse(world, ["install", version("3.0.0")], "NOBODY_TO_ASK");
    assert.equal((await succeed(world, ["list"]))[0].version, "2.0.0");
  });

  it("decide whether cindy-github gets the gh login", async () => {
    const api = await started.network.serve("api.github.com", replyHello);
    const network = withKey(["api.github.com"], [], { source: "gh-cli" });
    const path = fetcherPackage(world, "cindy-github", { network });
    async function sent() {
      assert.equal((await fetchUrl(world, "cindy-github", "https://api.github.com/")).body, "hello");
      return authorizations(api).at(-1);
    }
    await refuse(world, ["install", path, "--yes"], "GHOST_ID_RESERVED");
    await succeed(world, ["install", path, "--yes", "--allow-reserved-id"]);
    await setKey(world, "cindy-github", "typed-token");
    assert.equal(await sent(), "Bearer typed-token");

    await succeed(world, ["install", await sign(path, "ada", "--name", "Ada"), "--yes"]);
    assert.equal(await sent(), "Bearer typed-token");
    await succeed(world, ["publisher", "add", "Ada", keys.ada.publicKey]);
    assert.equal(await sent(), "Bearer token-of-gh");
  });
});

suite("skills and profiles", (world, started) => {
  const skill = { items: [{ dir: "notes", name: "notes", description: "Takes notes" }] };
  const manifest = { id: "noter", skill, settingsHtml: "settings.html", network: withKey(["api.example"]) };
  const files = plugin(manifest, SETTINGS, { "notes/SKILL.md": SKILL, "settings.html": "<p>Settings" });
  const install = () => succeed(world, ["install", writePackage(world, files), "--yes"]);
  const folder = join(world.home, ".claude/skills");
  const linked = () => readdirSync(folder).sort();
  const load = async () => (await succeed(world, ["call", "noter", "load"])).result;

  it("a skill reaches an agent through ghost_manual, while it is granted", async () => {
    await install();
    const agent = await connectAgent(world);
    const read = (path) => agent.tool("ghost_manual", { ghost_id: "noter", path });
    assert.deepEqual((await read()).manual, [{ name: "skill:notes", description: "Takes notes" }]);
    assert.equal((await read("skill:notes")).content, SKILL);
    await succeed(world, ["revoke", "noter", "skill:notes"]);
    assert.equal((await read("skill:notes")).errorCode, "PERMISSION_DENIED");
    await succeed(world, ["grant", "noter", "skill:notes"]);
    await agent.close();
  });

  it("links are made on request, beside the user's own skills", async () => {
    world.write("home/.claude/skills/mine/SKILL.md", "mine");
    for (const [command, names] of [
      [[], ["mine"]],
      [
        ["link", "claude-code"],
        ["mine", "noter--notes"],
      ],
      [["unlink", "claude-code"], ["mine"]],
      [
        ["link", "claude-code"],
        ["mine", "noter--notes"],
      ],
    ]) {
      await succeed(world, ["skills", ...command]);
      assert.deepEqual(linked(), names);
    }
    assert.equal(readFileSync(join(folder, "noter--notes/SKILL.md"), "utf8"), SKILL);
    assert.ok(!existsSync(join(world.home, ".agents")));
  });

  it("a switch stops pages, workers, questions and links, and nothing crosses", async () => {
    await setKey(world, "noter", "secret-of-default");
    await succeed(world, ["call", "noter", "save", '{"owner":"default"}']);
    await (await installWorker(world, "busy")).request("read", { path: "none" });
    const pages = family(started.host.pid).filter(({ name }) => name.startsWith("WebKitWeb"));
    const workers = workerProcesses(started.host, "busy");
    assert.ok(pages.length > 0 && workers.length > 0);
    const screen = new Screen(world);
    await openWindow(world, screen);
    const asking = alcove(world, ["install", writePackage(world, plugin({ id: "asked" }))]);
    await screen.find(button("Cancel"));

    assert.deepEqual(await succeed(world, ["list", "--profile", "work"]), []);
    await eventually("the old profile's processes to end", () => ![...pages, ...workers].some(isAlive));
    assert.equal((await asking).json.errorCode, "HOST_UNREACHABLE");
    assert.deepEqual(linked(), ["mine"]);
    await install();
    assert.equal((await succeed(world, ["list"]))[0].state, "needs-setup");
    await setKey(world, "noter", "secret-of-work");
    assert.deepEqual(await load(), {});
    await succeed(world, ["uninstall", "noter"]);

    const profiles = await succeed(world, ["profile", "--profile", "default"]);
    assert.deepEqual(profiles, { ok: true, current: "default", all: ["default", "work"] });
    assert.deepEqual([await load(), linked()], [{ owner: "default" }, ["mine", "noter--notes"]]);
  });
});

suite("import-cindy", (world) => {
  it("brings plugins with and without receipts, adds no permission, and changes nothing there", async () => {
    const owner = "home/.config/Cindy/owners/8abfb6a6ce34715bea84";
    const put = (path, content) => world.write(`${owner}/${path}`, content);
    const manifest = { id: "noted", settingsHtml: "settings.html", network: withKey(["api.example"]) };
    const read = async () => [
      (await globalThis.cindy.fs({ op: "read", root: "data", path: "note.txt" })).content,
      (await globalThis.cindy.library({ op: "read", path: "essay.txt" })).content,
    ];
    const plugins = {
      bare: plugin({ id: "bare", fs: true, library: true }, { ...SETTINGS, read }),
      noted: plugin(manifest, SETTINGS, { "settings.html": "<p>Settings" }),
    };
    for (const [id, files] of Object.entries(plugins)) {
      Object.entries(files).forEach(([name, content]) => put(`cindy-brain/${id}/${name}`, content));
    }
    const approved = JSON.parse(plugins.noted["ghost.json"]);
    const receipt = {
      schemaVersion: 2,
      id: "noted",
      enabled: false,
      manifest: approved,
      skillContentSha256: {},
    };
    put("ghost-install-state/noted.json", JSON.stringify(receipt));
    put("cindy-brain/noted/ghost.json", JSON.stringify({ ...approved, fs: true }));
    put("ghost-kv/bare.json", '{"city":"Oslo"}');
    put("ghost-fs/bare/note.txt", "a file");
    put("libraries/bare/essay.txt", "an essay");
    const earlier = readFiles(world.path(owner));

    await refuse(world, ["import-cindy"], "NOBODY_TO_ASK");
    const { done, skipped } = await succeed(world, ["import-cindy", "--yes"]);
    assert.deepEqual(skipped, []);
    assert.deepEqual(done, [
      { id: "bare", name: "bare", enabled: true, enterAgain: [] },
      { id: "noted", name: "noted", enabled: false, enterAgain: ["API key"] },
    ]);
    assert.deepEqual((await succeed(world, ["call", "bare", "load"])).result, { city: "Oslo" });
    assert.deepEqual((await succeed(world, ["call", "bare", "read"])).result, ["a file", "an essay"]);
    assert.ok(!(await succeed(world, ["info", "noted"])).permissions.some(({ key }) => key === "fs"));
    assert.equal((await succeed(world, ["import-cindy", "--yes"])).skipped.length, 2);
    assert.deepEqual(readFiles(world.path(owner)), earlier);
  });
});

suite("doctor", (world) => {
  async function check(status, findings) {
    const reply = await alcove(world, ["doctor"]);
    const checks = reply.json.checks.filter(({ topic }) => ["proxy", "certificates"].includes(topic));
    assert.deepEqual([reply.status, checks.map(({ finding }) => finding)], [status, findings], reply.stdout);
    return checks.map(({ message }) => message);
  }

  it("passes a sound machine, and names a dead proxy and a bad SSL_CERT_FILE", async () => {
    await check(0, ["proxy-answers", "extra-certificates"]);
    await succeed(world, ["quit"]);
    const proxy = createServer();
    const address = `127.0.0.1:${await listen(world, proxy)}`;
    world.env.HTTPS_PROXY = world.env.HTTP_PROXY = `http://${address}`;
    world.env.SSL_CERT_FILE = world.write("bad.pem", "-----BEGIN CERTIFICATE-----\ncut short");
    await startHost(world);
    proxy.close();
    const messages = await check(1, ["proxy-fails", "certificates-fail"]);
    assert.ok(messages[0].includes(address) && messages[1].includes("SSL_CERT_FILE"), `${messages}`);
  });
});
