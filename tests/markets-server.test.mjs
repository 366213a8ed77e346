import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { after, before, describe, it } from "node:test";

import {
  call,
  eventually,
  filesHolding,
  refuse,
  spawnAlcove,
  startDesktop,
  startHost,
  startNetwork,
  succeed,
  World,
  writeFolder,
  writePackage,
} from "./support/index.mjs";
import { MARKET_TOKEN, reaching, release, serveMarket } from "./support/markets.mjs";

describe("a market server", () => {
  const world = new World();
  let network, url, server;
  const choices = { organization: "acme", pluginPrefix: "acme", defaultInstall: [] };
  const choose = (more) => world.write("shelf/market.json", JSON.stringify(Object.assign(choices, more)));
  const publish = (id, version, manifest) =>
    writePackage(world, release(id, version, manifest), `shelf/${id}/${version}.cindy`);

  after(() => world.close());
  before(async () => {
    await startDesktop(world);
    network = await startNetwork(world);
    world.env.NO_PROXY = "127.0.0.1";
    publish("notes", "1.9.0");
    mkdirSync(world.path("shelf/lost+found"), { mode: 0 });
    choose();
    [{ url, server }] = await Promise.all([serveMarket(world, world.path("shelf")), startHost(world)]);
  });

  async function get(path, headers = { authorization: `Bearer ${MARKET_TOKEN}` }) {
    const options = {
      headers,
      ca: readFileSync(world.env.SSL_CERT_FILE),
      servername: "",
      checkServerIdentity() {},
    };
    const [response] = await once(https.get(url + path, options), "response");
    const body = await buffer(response);
    return { status: response.statusCode, body, json: () => JSON.parse(body) };
  }
  const market = (...args) => succeed(world, ["market", ...args]);
  const add = (address, ...more) =>
    succeed(world, ["market", "add", address, "--token", ...more], { input: MARKET_TOKEN });
  const info = (id) => succeed(world, ["info", id]);
  const update = async () =>
    (await succeed(world, ["update"])).plugins.map(({ id, outcome }) => `${id} ${outcome}`);
  const granted = async (id) =>
    (await info(id)).permissions
      .filter((it) => it.granted && it.key.startsWith("network"))
      .map((it) => it.key);

  it("answers nobody without the token, which the client keeps out of every file", async () => {
    for (const headers of [{}, { authorization: "Bearer wrong" }]) {
      assert.equal((await get("/api/plugins", headers)).status, 401);
    }
    assert.equal((await get("/packages/../market.json")).status, 404);
    await refuse(world, ["market", "add", url], "MARKET_AUTH_FAILED");
    assert.deepEqual(await market("list"), []);
    assert.equal((await add(url, "--name", "team")).kind, "server");
    await market("install", "notes", "--yes");
    assert.equal((await call(world, "notes", "which")).result, "1.9.0");
    assert.deepEqual(filesHolding(world, MARKET_TOKEN), []);
  });

  it("offers the newest release that suits the client, and falls back when one is deleted", async () => {
    const newer = publish("notes", "1.10.0");
    publish("notes", "2.0.0", { minCindyVersion: "9.0.0" });
    publish("future", "1.0.0", { minCindyVersion: "9.0.0" });
    world.write("shelf/broken.cindy", "not a package");
    assert.deepEqual(await update(), ["notes updated"]);
    assert.deepEqual(
      (await market("search")).map((it) => `${it.id} ${it.version}`),
      ["notes 1.10.0"],
    );
    const { plugins } = (await get("/api/plugins?query=notes")).json();
    const { plugin, alcoveReleases } = (await get(`/api/plugins/${plugins[0].id}`)).json();
    assert.equal(plugin.currentRelease.manifest.version, "2.0.0");
    assert.deepEqual(
      alcoveReleases.map((it) => it.version),
      ["2.0.0", "1.10.0", "1.9.0"],
    );
    assert.equal(server.stderr.match(/broken.cindy" is left out/g).length, 1);
    rmSync(newer);
    await update();
    assert.equal((await info("notes")).version, "1.9.0");
  });

  it("holds a widening update while the old version keeps working", async () => {
    publish("notes", "1.11.0", reaching("a.example.com"));
    assert.deepEqual(await update(), ["notes needs-consent"]);
    assert.equal((await market("info", "notes")).permissions[0].key, "network:host:a.example.com");
    assert.equal((await call(world, "notes", "which")).result, "1.9.0");
    await succeed(world, ["update", "notes", "--yes"]);
  });

  it("installs defaults only once it is managed, with nothing beyond the manifest", async () => {
    publish("acme-hr", "1.0.0", reaching("hr.example.com"));
    publish("cindy-fake", "1.0.0");
    choose({ defaultInstall: ["acme-hr", "cindy-fake"] });
    assert.deepEqual(await update(), []);
    await market("manage", "team", "on");
    assert.deepEqual(await granted("acme-hr"), ["network:host:hr.example.com"]);
    await refuse(world, ["info", "cindy-fake"], "GHOST_NOT_FOUND");
    choose({ defaultInstall: ["acme-hr"] });

    await succeed(world, ["revoke", "acme-hr", "network:host:hr.example.com"]);
    publish("acme-hr", "2.0.0", reaching("hr.example.com", "pay.example.com"));
    assert.deepEqual(
      [await update(), await granted("acme-hr")],
      [["acme-hr updated"], ["network:host:pay.example.com"]],
    );
  });

  it("keeps a refusal through a release that does not ask for it", async () => {
    publish("acme-hr", "2.0.1");
    await update();
    publish("acme-hr", "2.0.2", reaching("hr.example.com", "pay.example.com"));
    assert.deepEqual(
      [await update(), await granted("acme-hr")],
      [["acme-hr updated"], ["network:host:pay.example.com"]],
    );
  });

  it("does not let a default send a stored secret somewhere new, or run new code outside the sandbox", async () => {
    const keyed = (...hosts) => {
      const secret = { key: "key", label: "Key", inject: { header: "X-Key", format: "{value}" } };
      return { settingsHtml: "settings.html", network: { hosts, secrets: [secret] } };
    };
    const node = { node: { entry: "worker.cjs", protocol: "json-rpc-stdio" } };
    const put = (id, version, manifest) =>
      writePackage(
        world,
        release(id, version, manifest, { "settings.html": "<p>", "worker.cjs": "" }),
        `shelf/${id}/${version}.cindy`,
      );
    put("acme-key", "1.0.0", keyed("a.example.com"));
    put("acme-node", "1.0.0", node);
    choose({ defaultInstall: ["acme-hr", "acme-key", "acme-node"] });
    await update();
    await succeed(world, ["secret", "set", "acme-key", "key"], { input: "secret" });
    await succeed(world, ["grant", "acme-node", "node:full-access"]);
    put("acme-key", "2.0.0", keyed("b.example.com"));
    put("acme-node", "2.0.0", node);
    assert.deepEqual(await update(), ["acme-key needs-consent", "acme-node needs-consent"]);
    put("acme-key", "3.0.0", {});
    assert.equal((await update())[0], "acme-key updated");
    put("acme-key", "4.0.0", keyed("b.example.com"));
    const wildcard = publish("acme-hr", "2.1.0", reaching("*.example.com"));
    assert.deepEqual((await update()).slice(0, 2), ["acme-hr needs-consent", "acme-key needs-consent"]);
    rmSync(wildcard);
    for (const id of ["acme-key", "acme-node"]) await succeed(world, ["uninstall", id]);
  });

  it("takes an uninstall as an opt-out for good", async () => {
    await succeed(world, ["uninstall", "acme-hr"]);
    await market("remove", "team");
    await add(url, "--name", "team", "--managed");
    await refuse(world, ["info", "acme-hr"], "GHOST_NOT_FOUND");
    await market("install", "acme-hr", "--yes");
    const wider = publish("acme-hr", "3.0.0", reaching("more.example.com"));
    assert.deepEqual(await update(), ["acme-hr needs-consent"]);
    rmSync(wider);
  });

  it("takes over a package from a file under its own prefix, and never an author's own", async () => {
    const ids = ["acme-file", "acme-mine", "plain"];
    for (const id of ids) {
      const write = id === "acme-mine" ? writeFolder : writePackage;
      await succeed(world, ["install", write(world, release(id, "0.1.0")), "--yes"]);
      publish(id, "1.0.0");
    }
    await succeed(world, ["grant", "acme-file", "network:any"]);
    const dev = spawnAlcove(world, ["dev", writeFolder(world, release("acme-draft", "0.1.0")), "--yes"]);
    await eventually("the draft", () => info("acme-draft"));
    await dev.stop();
    publish("acme-draft", "1.0.0");
    choose({ defaultInstall: [...ids, "acme-draft"] });
    assert.deepEqual(await update(), ["acme-file updated"]);
    assert.deepEqual([(await info("acme-file")).market, await granted("acme-file")], ["team", []]);
  });

  it("does not take over with a release that was rolled back before the file was installed", async () => {
    publish("acme-file", "2.0.0");
    assert.deepEqual(await update(), ["acme-file updated"]);
    await succeed(world, ["rollback", "acme-file"]);
    await succeed(world, ["install", writePackage(world, release("acme-file", "0.2.0")), "--yes"]);
    assert.deepEqual(
      [await update(), (await info("acme-file")).version],
      [["acme-file rolled-back"], "0.2.0"],
    );
    publish("acme-file", "3.0.0");
    assert.deepEqual(await update(), ["acme-file updated"]);
  });

  it("does not pass the acknowledgement of a reserved id on to a take-over", async () => {
    await succeed(world, [
      "install",
      writePackage(world, release("cindy-fake", "0.1.0")),
      "--yes",
      "--allow-reserved-id",
    ]);
    const before = { ...choices };
    choose({ pluginPrefix: "cindy", defaultInstall: ["cindy-fake"] });
    assert.deepEqual(await update(), ["cindy-fake needs-consent"]);
    choose(before);
  });

  it("removes only what it installed, only while it is managed, and without an opt-out", async () => {
    await market("manage", "team", "off");
    choose({ removed: ["acme-file", "acme-mine"] });
    assert.deepEqual(await update(), []);
    await market("manage", "team", "on");
    await refuse(world, ["info", "acme-file"], "GHOST_NOT_FOUND");
    assert.equal((await info("acme-mine")).version, "0.1.0");
    choose({ removed: [] });
    assert.deepEqual(await update(), ["acme-file installed"]);
  });

  it("is read page by page", async () => {
    for (let index = 0; index < 105; index++) publish(`bulk-${index}`, "1.0.0");
    assert.equal(typeof (await get("/api/plugins")).json().nextCursor, "string");
    await market("refresh");
    assert.equal((await market("search", "bulk")).length, 105);
    await market("remove", "team");
  });

  it("leaves the installed copy untouched by a download that was altered on the way", async () => {
    let alter = (bytes) => bytes;
    await network.serve("front.test", async ({ url: path, headers }, response) => {
      const { status, body } = await get(path, headers);
      response.writeHead(status).end(path.startsWith("/packages/") ? alter(body) : body);
    });
    await add("https://front.test");
    await market("install", "notes", "--replace", "--yes");
    const untouched = await info("notes");
    publish("notes", "1.12.0");
    for (const [change, errorCode, words] of [
      [(bytes) => bytes.reverse(), "DOWNLOAD_CORRUPT", /SHA-256 is not the one/],
      [(bytes) => bytes.subarray(1), "DOWNLOAD_CORRUPT", /bytes where the market lists/],
      [(bytes) => Buffer.concat([bytes, Buffer.alloc(1 << 20)]), "DOWNLOAD_TOO_LARGE", /larger than/],
    ]) {
      alter = change;
      assert.match((await refuse(world, ["update"], errorCode)).message, words);
      assert.deepEqual(await info("notes"), untouched);
    }
  });
});
