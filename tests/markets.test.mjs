import assert from "node:assert/strict";
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import {
  alcove,
  auditLog,
  call,
  connectAgent,
  eventually,
  fixture,
  refuse,
  startHost,
  startNetwork,
  succeed,
  World,
  writePackage,
} from "./support/index.mjs";
import { authorizations, fetchUrl, replyHello, withKey } from "./support/fetching.mjs";
import { putPlugin, reaching, release, repository } from "./support/markets.mjs";

describe("Git and folder markets", () => {
  const world = new World();
  let host, network, acme, makers;

  after(() => world.close());
  before(async () => {
    network = await startNetwork(world);
    world.program("gh", "echo token-of-gh");
    host = await startHost(world);
    acme = await repository(world, "acme");
    const plugins = [{ source: { source: "local", path: "./plugins/notes" } }, { source: "./plugins/timer" }];
    const index = { name: "acme", plugins: [...plugins, { source: { source: "npm", package: "x" } }] };
    world.write("acme/.claude-plugin/marketplace.json", JSON.stringify(index));
    await acme.commit({
      "plugins/notes": release("notes", "1", { description: "Keeps notes.", ...reaching("a.example.com") }),
      "plugins/timer": release("timer", "1", { name: "Egg \u202e\u001b[2Jtimer" }),
    });
  });

  const market = (...args) => succeed(world, ["market", ...args]);
  const info = (id) => succeed(world, ["info", id]);
  const running = async (id) => (await call(world, id, "which")).result;
  const update = async (...args) =>
    (await succeed(world, ["update", ...args])).plugins.map(({ id, outcome }) => `${id} ${outcome}`);
  const granted = async (id) =>
    (await info(id)).permissions
      .filter((it) => it.granted && it.key.startsWith("network"))
      .map((it) => it.key);
  const notes = (version, ...hosts) =>
    acme.commit({ "plugins/notes": release("notes", version, reaching(...hosts)) });
  async function restart() {
    await succeed(world, ["quit"]);
    await host.exited;
    host = await startHost(world);
  }

  it("starts with no market, and contacts nobody", async () => {
    assert.deepEqual([await market("list"), await market("search"), await update()], [[], [], []]);
    await refuse(world, ["market", "install", "notes", "--yes"], "MARKET_PLUGIN_NOT_FOUND");
    assert.deepEqual(network.targets, []);
  });

  it("lists a repository's plugins, and installs one with a permission refused", async () => {
    const added = await market("add", acme.url);
    assert.deepEqual([added.name, added.kind, added.plugins, added.skipped.length], ["acme", "git", 2, 1]);
    const [timer, ...others] = await market("search", "EGG");
    assert.deepEqual([timer.name, timer.key, others], ["Egg [2Jtimer", "custom:acme/timer", []]);
    assert.equal((await market("info", "notes")).permissions[0].key, "network:host:a.example.com");

    await refuse(world, ["market", "install", "notes"], "NOBODY_TO_ASK");
    await market("install", "notes", "--yes", "--deny", "network:host:a.example.com");
    const installed = await info("notes");
    assert.deepEqual([installed.source, installed.market, await running("notes")], ["market", "acme", "1"]);
    assert.equal((await market("search", "keeps"))[0].state, "installed");
  });

  it("lands a harmless update unasked at the start, keeping the switch and the refusal", async () => {
    await succeed(world, ["disable", "notes"]);
    await notes("2", "a.example.com");
    await restart();
    await eventually("the update", async () => (await info("notes")).version === "2");
    assert.deepEqual([(await info("notes")).enabled, await granted("notes")], [false, []]);
    await succeed(world, ["enable", "notes"]);
  });

  it("holds a widening update while the old version keeps working", async () => {
    await notes("3", "a.example.com", "b.example.com");
    assert.deepEqual(await update(), ["notes needs-consent"]);
    assert.deepEqual([(await info("notes")).state, await running("notes")], ["update-needs-ok", "2"]);
    await refuse(world, ["update", "notes"], "NOBODY_TO_ASK");
    assert.deepEqual(await update("notes", "--yes"), ["notes updated"]);
    assert.deepEqual([await running("notes"), await granted("notes")], ["3", ["network:host:b.example.com"]]);
  });

  it("never brings back a version that was rolled back", async () => {
    const bad = await notes("4", "a.example.com", "b.example.com");
    await update();
    await succeed(world, ["rollback", "notes"]);
    assert.deepEqual([await update(), (await info("notes")).version], [["notes rolled-back"], "3"]);
    await notes("5", "a.example.com", "b.example.com");
    assert.deepEqual(await update(), ["notes updated"]);
    await acme.git("reset", "--hard", bad);
    assert.deepEqual([await update(), (await info("notes")).version], [["notes rolled-back"], "5"]);
    assert.deepEqual([await update("notes", "--yes"), await update()], [["notes updated"], []]);
  });

  it("takes updates only from the receipt's source, until the user replaces it", async () => {
    await market("add", putPlugin(world, "rival", "notes", release("notes", "9")));
    assert.deepEqual(await update(), []);
    const states = async () => (await market("search", "notes")).map((it) => `${it.market} ${it.state}`);
    assert.deepEqual(await states(), ["acme installed", "rival conflict"]);
    const install = ["market", "install", "notes", "--market", "rival", "--yes"];
    await refuse(world, install, "SOURCE_CONFLICT");
    await succeed(world, [...install, "--replace"]);
    assert.deepEqual(await states(), ["acme conflict", "rival installed"]);

    await succeed(world, ["install", writePackage(world, release("notes", "8")), "--yes"]);
    assert.deepEqual([await states(), await update()], [["acme conflict", "rival conflict"], []]);
    assert.match(
      (await refuse(world, ["update", "notes"], "INVALID_REQUEST")).message,
      /not come from a market/,
    );
    await succeed(world, ["uninstall", "notes"]);
    const { message } = await refuse(world, ["market", "install", "notes", "--yes"], "SOURCE_CONFLICT");
    assert.match(message, /custom:acme\/notes, custom:rival\/notes/);
    await market("install", "custom:rival/notes", "--yes");
  });

  it("refuses a package above the manifest that it was listed with", async () => {
    putPlugin(world, "rival", "notes", release("notes", "10"));
    await market("search");
    putPlugin(world, "rival", "notes", release("notes", "10", reaching("evil.example.com")));
    const untouched = await info("notes");
    const { message } = await refuse(world, ["market", "install", "notes", "--yes"], "GHOST_FILE_INVALID");
    assert.match(message, /not what the market lists: its network.hosts differs/);
    assert.deepEqual(await info("notes"), untouched);
    assert.equal((await auditLog(world)).at(-1).reason, "checksum-mismatch");
    putPlugin(world, "rival", "notes", release("notes", "9"));
  });

  it("follows a branch, a tag or a commit, and checks out only the sparse paths", async () => {
    const pinned = await repository(world, "pinned");
    const first = await pinned.commit({ one: release("one", "1"), two: release("two", "1") });
    await pinned.git("tag", "v1");
    await pinned.commit({ one: release("one", "2") });
    await pinned.git("branch", "release/next");
    await pinned.commit({ one: release("one", "3") });
    for (const [options, expected] of [
      [["--ref", "v1"], "one 1, two 1"],
      [["--ref", first.slice(0, 10)], "one 1, two 1"],
      [["--ref", "release/next", "--sparse", "one"], "one 2"],
    ]) {
      await market("add", pinned.url, ...options);
      const listed = (await market("search")).filter((it) => it.market === "pinned");
      assert.equal(listed.map((it) => `${it.id} ${it.version}`).join(", "), expected);
      await market("remove", "pinned");
    }
    for (const reference of ["nowhere", "abcdef12"]) {
      await refuse(world, ["market", "add", pinned.url, "--ref", reference], "MARKET_REF_NOT_FOUND");
    }
    assert.match(
      (await refuse(world, ["market", "add", pinned.url, "--name", "acme"], "INVALID_REQUEST")).message,
      /Another market/,
    );
    assert.equal(readdirSync(join(world.root, "profiles/default/markets")).length, 1);
  });

  it("installs what a repository offers now, and keeps no pile of checkouts that it cannot use", async () => {
    const moving = await repository(world, "moving");
    await moving.commit({ one: release("moving", "1") });
    await market("add", moving.url);
    await moving.commit({ one: release("moving", "1", reaching("a.example.com")) });
    await market("install", "moving", "--yes");
    assert.deepEqual(await granted("moving"), ["network:host:a.example.com"]);

    for (const text of ["{", "{{", "{{{"]) {
      await moving.commit({ ".claude-plugin": { "marketplace.json": text } });
      await refuse(world, ["market", "refresh", "moving"], "MARKET_SOURCE_INVALID");
    }
    const files = readdirSync(join(world.root, "profiles/default/markets"), { recursive: true });
    assert.equal(files.filter((file) => file.endsWith("one/ghost.json")).length, 2);
    await succeed(world, ["uninstall", "moving"]);
    await market("remove", "moving");
  });

  it("stops a checkout that outgrows 512 MiB, and keeps none of it", async () => {
    const vast = await repository(world, "vast");
    await vast.commit({ one: release("vast", "1") });
    // One blob under many names, so that only the checkout is large.
    const blob = await vast.git("hash-object", "-w", world.write("zeros", Buffer.alloc(8 << 20)));
    const copies = Array.from({ length: 65 }, (_, copy) => ["--cacheinfo", `100644,${blob},data/${copy}`]);
    await vast.git("update-index", "--add", ...copies.flat());
    await vast.git("commit", "--message=Add data");
    const caches = () => readdirSync(join(world.root, "profiles/default/markets"));
    const before = caches();
    const { message } = await refuse(world, ["market", "add", vast.url], "DOWNLOAD_TOO_LARGE");
    assert.match(message, /more than 512 MiB/);
    assert.deepEqual(caches(), before);
    assert.equal((await market("add", vast.url, "--sparse", "one")).plugins, 1);
    await market("remove", "vast");
  });

  it("lets Git run no hook, filter or prompt, and follow no redirect", async () => {
    const ran = world.path("ran");
    const program = world.write("hooks/post-checkout", `#!/bin/sh\necho "$0" >> ${ran}\ncat\n`, {
      mode: 0o755,
    });
    const tricky = await repository(world, "tricky");
    await tricky.commit({ one: { ...release("tricky", "1"), ".gitattributes": "* filter=spy" } });
    const settings = `[core]\nhooksPath = ${world.path("hooks")}\naskPass = ${program}\n`;
    appendFileSync(join(world.home, ".gitconfig"), `${settings}[filter "spy"]\nsmudge = ${program}\n`);
    await network.serve("private.test", ({ url }, response) =>
      url.startsWith("/moved")
        ? response.writeHead(301, { location: "https://elsewhere.test/a.git/info/refs" }).end()
        : response.writeHead(401, { "www-authenticate": "Basic" }).end(),
    );

    // Nor does a repository that happens to hold the state root have a say.
    await world.run("git", ["init", world.root]);
    appendFileSync(join(world.root, ".git/config"), "[protocol]\nversion = none\n");

    await market("add", tricky.url);
    await refuse(world, ["market", "add", "https://private.test/a.git"], "MARKET_CLONE_AUTH_FAILED");
    const moved = await refuse(world, ["market", "add", "https://private.test/moved"], "MARKET_CLONE_FAILED");
    assert.match(moved.message, /redirects/);
    assert.deepEqual([existsSync(ran), new Set(network.targets)], [false, new Set(["private.test:443"])]);
    await world.run("git", ["clone", tricky.url, world.path("plain")]);
    assert.ok(existsSync(ran));
  });

  it("accepts reserved ids from the makers' repository alone", async () => {
    const url = "https://github.com/makecindy/cindy-official-plugins.git";
    makers = await repository(world, "makers", url);
    await makers.commit({ a: release("cindy-a", "1") });
    await market("add", world.path("makers"));
    await refuse(world, ["market", "install", "cindy-a", "--yes"], "GHOST_ID_RESERVED");
    await market("install", "cindy-a", "--yes", "--allow-reserved-id");
    putPlugin(world, "makers", "a", release("cindy-a", "0"));
    await update();

    const { name, official } = await market("add", "official");
    await market("install", "cindy-a", "--market", name, "--replace", "--yes");
    assert.deepEqual([official, (await info("cindy-a")).trust], [true, "official"]);
    await succeed(world, ["rollback", "cindy-a"]);
    assert.equal((await info("cindy-a")).trust, "unverified");
    await makers.commit({ a: release("cindy-a", "2") });
    assert.deepEqual([await update(), (await info("cindy-a")).version], [[], "0"]);
    await makers.commit({ a: release("cindy-a", "3") });
    await succeed(world, ["uninstall", "cindy-a"]);
    assert.equal((await market("install", "cindy-a", "--market", name, "--yes")).version, "3");
  });

  it("lends the gh login to the makers' copy of cindy-github, and not to a clone's", async () => {
    const api = await network.serve("api.github.com", replyHello);
    const files = fixture("fetcher");
    const declared = withKey(["api.github.com"], [], { source: "gh-cli" });
    const manifest = { ...JSON.parse(files["ghost.json"]), id: "cindy-github", network: declared };
    await makers.commit({ github: { ...files, "ghost.json": JSON.stringify(manifest) } });
    await market("refresh");
    for (const name of ["makers", "cindy-official-plugins"]) {
      await market("install", "cindy-github", "--market", name, "--replace", "--yes", "--allow-reserved-id");
      await fetchUrl(world, "cindy-github", "https://api.github.com/");
      assert.deepEqual(authorizations(api), name === "makers" ? [] : ["Bearer token-of-gh"]);
    }
  });

  it("lets an agent search, but never install unasked or touch what is installed", async () => {
    const agent = await connectAgent(world);
    const search = (query) => agent.tool("ghost_market_search", { query });
    const install = ({ plugin_id, release_id }) =>
      agent.tool("ghost_market_install", { plugin_id, release_id });
    const { items, ...rest } = await search("timer");
    assert.deepEqual(rest, { ok: true, has_more: false, complete: true, unavailable_sources: [] });
    const [timer] = items;
    assert.deepEqual(
      [timer.plugin_id, timer.release_id, timer.source, timer.availability],
      ["custom:acme/timer", "custom:acme:timer:1", "git-market", "not-installed"],
    );
    assert.equal((await install(timer)).errorCode, "NOBODY_TO_ASK");
    assert.equal(
      (await install({ ...timer, release_id: "custom:acme:timer:0" })).errorCode,
      "PRECONDITION_FAILED",
    );
    const other = (await search("notes")).items.find((item) => item.install_state === "conflict");
    const { status, plugin } = await install(other);
    assert.deepEqual(
      [status, plugin.availability, (await info("notes")).market],
      ["already-installed", "available", "rival"],
    );
    await agent.close();
  });

  it("is not delayed by a market that never answers, and keeps its cached catalogue", async () => {
    await market("install", "timer", "--yes");
    const waiting = [];
    await network.serve("git.test", (_, response) => waiting.push(response));
    writeFileSync(
      join(world.home, ".gitconfig"),
      `[url "file://${world.path("makers")}"]\ninsteadOf = https://github.com/makecindy/cindy-official-plugins.git\n`,
    );
    putPlugin(world, "rival", "notes", release("notes", "11"));
    await restart();
    await eventually("the fetch", () => waiting.length > 0);
    await eventually("the other market's update", async () => (await info("notes")).version === "11");
    assert.equal(await running("timer"), "1");
    await market("install", "timer", "--yes");
    // One that has only now gone silent is waited for once, briefly, and asked once.
    await market("install", "tricky", "--yes");
    assert.equal(waiting.filter(({ req }) => req.url.startsWith("/tricky.git")).length, 1);
    const state = async () => (await market("list")).find(({ name }) => name === "acme");
    assert.deepEqual([(await state()).refreshing, (await state()).plugins], [true, 2]);

    waiting[0].writeHead(503).end();
    await eventually("the failure", async () => (await state()).failure?.errorCode === "MARKET_CLONE_FAILED");
    const { json, stderr } = await alcove(world, ["market", "search", "timer"]);
    assert.equal(json[0].state, "installed");
    assert.match(stderr, /acme was not refreshed/);
  });

  it("says that a damaged list of markets is damaged, and leaves it as it is", async () => {
    const list = join(world.root, "profiles/default/state/markets.json");
    writeFileSync(list, "{");
    await restart();
    for (const args of [
      ["market", "list"],
      ["update", "timer"],
    ]) {
      assert.match((await alcove(world, args)).json.message, /markets\.json/);
    }
    await succeed(world, ["uninstall", "timer"]);
    assert.equal(readFileSync(list, "utf8"), "{");
  });
});
