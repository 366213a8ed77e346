// What a worker and its child can reach, with and without the user's grants.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import {
  auditLog,
  connectAgent,
  eventually,
  filesHolding,
  listen,
  refuse,
  spawnAlcove,
  startBus,
  startHost,
  startKeychain,
  startNetwork,
  succeed,
  World,
} from "./support/index.mjs";
import { assertSays, installWorker, resultOf, workerPackage } from "./support/workers.mjs";

const FULL_ACCESS = "node:full-access";
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

describe("a worker", () => {
  const world = new World();
  let network, host, worker;
  after(() => world.close());
  before(async () => {
    await startBus(world);
    await startKeychain(world);
    network = await startNetwork(world);
    host = await startHost(world);
    worker = await installWorker(world, "confined", { network: { hosts: ["api.example.com"] } });
  });

  /** Has the worker do something, and then its child. */
  async function inBoth(action, params, check) {
    await check(await worker.request(action, params));
    await check(await worker.request("inChild", { action, params }));
  }

  async function withGrant(key, work) {
    await worker.grant(key);
    await work().finally(() => worker.revoke(key));
  }

  const gives = (expected) => (reply) => assert.equal(resultOf(reply), expected);
  const says =
    (...texts) =>
    (reply) =>
      assertSays(reply, ...texts);
  const logOf = async (id, event) =>
    (await auditLog(world, "--plugin", id)).filter((entry) => entry.event === event);

  async function startListener() {
    const sockets = [];
    const server = createServer((socket) => (sockets.push(socket.resume()), socket.write("hello")));
    const port = await listen(world, server);
    return { sockets, address: { host: "127.0.0.1", port }, key: `node:net:127.0.0.1:${port}` };
  }

  it("reads the real home only where granted, and `info` has a command that grants it", async () => {
    const path = world.write("home/notes/it's $HOME.txt", "canary");
    const key = `node:path:read:${path}`;
    assertSays(await worker.request("read", { path }), `does not show ${path}`, "`alcove grant confined ");
    await inBoth("read", { path }, says("ENOENT"));
    assert.deepEqual(await worker.offers(), [key]);

    const { stdout } = await spawnAlcove(world, ["info", "confined"], { input: "" }).finished;
    assert.match(stdout, /Worker:\n {2}State +running\n {2}Mode +isolated\n {2}Node +\d+\.\d+\.\d+ at \//);
    const [, words] = stdout.match(/^ {4}alcove (grant .*)$/m);
    const pasted = await world.run("sh", ["-c", `printf '%s\\n' ${words}`]);
    await succeed(world, pasted.trimEnd().split("\n"));
    await inBoth("read", { path }, gives("canary"));
    assert.deepEqual(await worker.offers(), []);

    await worker.revoke(key);
    await inBoth("read", { path }, says("ENOENT"));
  });

  it("writes outside its own home only where granted", async () => {
    const folder = world.mkdir("home/out");
    const [path, key] = [join(folder, "new"), `node:path:write:${folder}`];
    await inBoth("write", { path: join(worker.home, "own") }, gives("written"));
    assertSays(await worker.request("write", { path }), `writing to ${path}`, `grant confined ${key}`);
    await inBoth("write", { path }, says("ENOENT"));
    await withGrant(`node:path:read:${folder}`, () => inBoth("write", { path }, says("EROFS", key)));
    assert.ok(!existsSync(path) && (await worker.offers()).includes(key));
    await withGrant(key, () =>
      inBoth("write", { path }, (reply) => {
        assert.equal(resultOf(reply), readFileSync(path, "utf8"));
        rmSync(path);
      }),
    );
  });

  it("cannot be granted the folder from which pages load libraries", async () => {
    const key = (folder) => `node:path:write:${world.mkdir(`home/${folder}`)}`;
    await withGrant(key(".cache/other"), () =>
      inBoth("write", { path: world.path("home/.cache/other/new") }, gives("written")),
    );
    for (const folder of [".cache", ".cache/alcove/codecs"])
      assertSays(
        await refuse(world, ["grant", worker.id, key(folder)], "INVALID_REQUEST"),
        "own data folder",
      );
  });

  it("reaches loopback only by a grant that names the port", async () => {
    const { sockets, address, key } = await startListener();
    const hello = { address, words: "hi" };
    await withGrant("node:net:any", () => inBoth("talk", hello, says(`\`alcove grant confined ${key}\``)));
    assert.equal(sockets.length, 0);
    assert.ok((await worker.offers()).includes(key));
    await withGrant(key, () => inBoth("talk", hello, gives("hello")));
  });

  it("loses the connections whose grant is revoked, and no others", async () => {
    const [lost, kept] = [await startListener(), await startListener()];
    for (const { key, address, sockets } of [lost, kept]) {
      await worker.grant(key);
      await worker.result("hold", { address });
      await eventually("the connection", () => sockets.length === 1);
    }
    await Promise.all([once(lost.sockets[0], "close"), worker.revoke(lost.key)]);
    assertSays(await worker.request("hold", { address: lost.address }), lost.key);
    assert.equal(kept.sockets[0].closed, false);
  });

  it("reaches the keychain's bus and the control socket only under full access", async () => {
    const user = Buffer.from(`${process.getuid()}`).toString("hex");
    const hello = JSON.stringify({ id: 0, body: { hello: { agent: false } } });
    const sockets = [
      [join(world.env.XDG_RUNTIME_DIR, "bus"), `\0AUTH EXTERNAL ${user}\r\n`, /^OK /],
      [join(world.root, "control.sock"), `${hello}\n`, new RegExp(`"pid":${host.pid}\\b`)],
    ];
    const tryEach = async (check) => {
      for (const [path, words, answer] of sockets)
        await inBoth("talk", { address: { path }, words }, (reply) => check(reply, answer));
    };
    await tryEach((reply) => assertSays(reply, "connect ENOENT"));
    for (const folder of [world.root, world.home])
      await refuse(world, ["grant", worker.id, `node:path:write:${folder}`], "INVALID_REQUEST");
    await withGrant(`node:path:write:${world.env.XDG_RUNTIME_DIR}`, () =>
      tryEach((reply) => assert.match(reply.message, /^connect (EACCES|EPERM|ENOENT|EAFNOSUPPORT)/)),
    );
    await withGrant(FULL_ACCESS, () => tryEach((reply, answer) => assert.match(resultOf(reply), answer)));
    await tryEach((reply) => assertSays(reply, "connect ENOENT"));
  });

  it("cannot get full access from its manifest", async () => {
    for (const fields of [{ execution: "trusted" }, { node: { execution: "trusted" } }]) {
      const install = ["install", workerPackage(world, "greedy", fields), "--yes"];
      assertSays(await refuse(world, install, "MANIFEST_INVALID"), "cannot ask to run outside the sandbox");
    }
    const greedy = await installWorker(world, "greedy", {
      permissions: [FULL_ACCESS],
      grants: [FULL_ACCESS],
    });
    assert.equal((await greedy.info()).fullAccess, false);
    assertSays(await greedy.request("read", { path: world.write("home/canary", "canary") }), "ENOENT");
  });

  it("reaches declared hosts through the proxy, others by grant, and each is logged", async () => {
    for (const name of ["api", "other"])
      await network.serve(`${name}.example.com`, (_, reply) => reply.end(name));
    const [declared, other] = ["api", "other"].map((name) => ({ url: `https://${name}.example.com/` }));
    const key = "node:net:other.example.com:443";
    await inBoth("fetch", declared, gives("api"));
    assert.equal(await worker.result("curl", declared), "api");
    assertSays(await worker.request("curl", other), "other.example.com, port 443", `grant confined ${key}`);
    assert.deepEqual(network.targets, Array(3).fill("api.example.com:443"));
    await withGrant(key, () => inBoth("fetch", other, gives("other")));

    const connected = (await logOf(worker.id, "connect")).filter(({ port }) => port === "443");
    assert.deepEqual(
      connected.map(({ host, port }) => `${host}:${port}`),
      network.targets,
    );
    const refused = (await logOf(worker.id, "refused")).findLast(({ permission }) => permission === key);
    assert.equal(refused.reason, "not-granted");

    await worker.revoke("network:host:api.example.com");
    await withGrant("node:net:any", () => inBoth("fetch", declared, says("network:host:api.example.com")));
    assert.equal((await worker.offers())[0], "network:host:api.example.com");
  });

  it("gets a secret with its bound methods, and the secret goes nowhere else", async () => {
    const secret = "canary-secret-0123456789";
    const keeper = await installWorker(world, "keeper", {
      settingsHtml: "settings.html",
      node: { secretBindings: [{ key: "token", label: "Token", methods: ["digest", "blurt"] }] },
    });
    await succeed(world, ["secret", "set", "keeper", "token"], { input: secret });
    assert.equal(await keeper.result("digest"), sha256(secret));
    assert.equal(await keeper.result("unbound", {}, { cindy: { secrets: { token: "forged" } } }), null);

    const blurted = await keeper.request("blurt");
    assertSays(blurted, "rejected");
    const { log } = await eventually("the log", () => keeper.info().then((info) => info.log[0] && info));
    assert.match(log[0], /^logging /);
    assert.ok(!JSON.stringify([blurted, log, await auditLog(world), host.stderr]).includes(secret));
    assert.deepEqual(filesHolding(world, secret), []);

    const uses = await logOf("keeper", "node-secret");
    assert.deepEqual(
      uses.map(({ secret, method }) => `${secret} ${method}`),
      ["token digest", "token blurt"],
    );
    const holder = await keeper.result("instance");
    await keeper.revoke(uses[0].uses);
    assert.equal((await keeper.request("digest")).errorCode, "PERMISSION_DENIED");
    assert.notEqual(await keeper.result("instance"), holder);
  });

  it("has an agent's working directory as the agent's mode allows, until it disconnects", async () => {
    const [builder, other] = [await installWorker(world, "builder", { sessionContext: true }), worker];
    for (const [mode, reads, writes] of [
      ["full", true, true],
      ["read-only", true, false],
      ["ask", false, false],
    ]) {
      const { mcpServers } = await succeed(world, ["connect", mode, "--mode", mode]);
      const env = { ...world.env, ...Object.values(mcpServers)[0].env };
      const path = world.write(`home/${mode}/file`, "source");
      const agent = await connectAgent(world, { env, cwd: world.path("home", mode) });
      const can = async ({ id }, method) =>
        (await agent.call(id, "request", { method, params: { path } })).result.ok;
      assert.deepEqual(
        [await can(builder, "read"), await can(builder, "write"), await can(other, "read")],
        [reads, writes, false],
        mode,
      );
      assert.equal(readFileSync(path, "utf8"), writes ? "written" : "source");
      await agent.close();
      await eventually("the loan to end", async () => !(await builder.request("read", { path })).ok);
    }
  });

  it("does not start from files that have changed on disk", async () => {
    await installWorker(world, "changed");
    const revisions = join(world.root, "profiles/default/plugins/changed");
    const file = join(revisions, readdirSync(revisions)[0], "actions.cjs");
    chmodSync(file, 0o600);
    writeFileSync(file, "module.exports = {};");
    await refuse(world, ["call", "changed", "request"], "CHANGED_ON_DISK");
    const [{ reason, path }] = await logOf("changed", "refused");
    assert.deepEqual([reason, path], ["checksum-mismatch", "actions.cjs"]);
  });

  describe("given downloads", () => {
    const body = "model ".repeat(100_000);
    const order = {
      id: "one",
      url: "https://files.example.com/model",
      sha256: sha256(body),
      bytes: body.length,
    };
    const phases = ({ events }) => [...new Set(events.map(({ phase }) => phase))];
    const cached = () => readdirSync(join(loader.home, "../downloads"));
    let loader, server;
    before(async () => {
      server = await network.serve("files.example.com", ({ url }, response) =>
        url === "/stalled" ? response.write(body) : response.end(body),
      );
      loader = await installWorker(world, "loader", { network: { hosts: ["files.example.com"] } });
    });

    it("gets nothing with a wrong hash or size, or from an undeclared host", async () => {
      for (const [change, cause] of [
        [{ sha256: sha256("other") }, "does not have the SHA-256 and size"],
        [{ bytes: body.length + 1 }, "does not have the SHA-256 and size"],
        [{ url: "https://other.example.com/model" }, "not in network.hosts"],
      ]) {
        const reply = await loader.tool("download", { ...order, ...change });
        assertSays(reply, cause);
        assert.deepEqual([phases(reply).at(-1), cached()], ["failed", []]);
      }
    });

    it("reads the file by its token, and the second download comes from the cache", async () => {
      const first = await loader.tool("download", order);
      assert.deepEqual(phases(first), ["queued", "downloading", "verifying", "completed"]);
      assert.ok(first.events[1].loaded > 0 && first.events[1].total === body.length);
      const fetched = server.requests.length;
      const second = await loader.tool("download", order);
      assert.deepEqual([first.fromCache, second.fromCache, server.requests.length], [false, true, fetched]);

      const read = (reader, file) => reader.request("readDownload", {}, { downloadTokens: { file } });
      assert.equal(sha256(resultOf(await read(loader, second.token))), order.sha256);
      assertSays(await read(loader, "invented"), "is not valid");
      assertSays(await read(worker, second.token), "is not valid");
      const path = join(loader.home, "../downloads", order.sha256);
      assertSays(await loader.request("write", { path }), "EROFS");
    });

    it("stops one that is cancelled, or whose host is revoked", async () => {
      const stalled = { id: "two", url: "https://files.example.com/stalled", sha256: sha256("stalled") };
      for (const [stop, cause] of [
        [() => loader.tool("cancel", { id: "two" }), "was cancelled"],
        [() => loader.revoke("network:host:files.example.com"), "does not have the permission"],
      ]) {
        const before = cached().length;
        const reply = loader.tool("download", stalled);
        await eventually("a partial file", () => cached().length > before);
        await stop();
        assertSays(await reply, cause);
        await eventually("the partial file to go", () => cached().length === before);
      }
    });
  });
});

describe("a worker that cannot be sandboxed", () => {
  const world = new World();
  after(() => world.close());

  it("says why, and runs only under full access", async () => {
    // Only a worker's sandbox has this option, so pages still get theirs.
    const refusal = "echo 'bwrap: No permissions to create new namespace' >&2; exit 1";
    world.program("bwrap", `case "$*" in *--as-pid-1*) ${refusal};; esac; exec /usr/bin/bwrap "$@"`);
    await startHost(world);
    const worker = await installWorker(world, "exposed");
    const advice = ["does not let `bwrap` create namespaces", `alcove grant exposed ${FULL_ACCESS}`];
    assertSays(await worker.request("instance"), ...advice);
    const { stdout } = await spawnAlcove(world, ["info", "exposed"], { input: "" }).finished;
    advice.forEach((text) => assert.ok(stdout.includes(text), stdout));
    await worker.grant(FULL_ACCESS);
    await worker.result("instance");
  });
});
