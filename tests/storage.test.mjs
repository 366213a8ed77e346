// What a plugin can store and where, through the real bridge. crates/storage tests each rule by itself.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import {
  auditLog,
  call,
  connectAgent,
  end,
  plugin,
  signal,
  startHost,
  succeed,
  World,
  writePackage,
} from "./support/index.mjs";

const TOOLS = {
  library: (request) => globalThis.cindy.library(request),
  fs: ({ request, save_deposit: ticket }, { callId }) =>
    globalThis.cindy.fs({ callId, token: ticket?.token, ...request }),
  values: async () => {
    const exec = (sql, params) => globalThis.cindy.library({ op: "db.exec", dbPath: "a.db", sql, params });
    const { rows } = await exec("SELECT ? big, ? bytes, ? text", [2n ** 60n, Uint8Array.of(0, 255), "中文"]);
    const [{ big, bytes, text }] = rows;
    return [big === 2n ** 60n, bytes instanceof Uint8Array && [...bytes], text];
  },
  chunks: async () => {
    const { library } = globalThis.cindy;
    const { streamId } = await library({ op: "writeBegin", path: "digits.txt", totalBytes: 100 });
    for (let seq = 1; seq <= 100; seq++) library({ op: "writeChunk", streamId, seq, content: `${seq % 10}` });
    return library({ op: "writeCommit", streamId });
  },
  get: async ({ path, headers }) => {
    const reply = await fetch(path, { headers });
    return [reply.status, await reply.text()];
  },
};

describe("a plugin's storage", () => {
  const world = new World();
  let host;
  const install = (id, fields = { fs: true, library: true }) =>
    succeed(world, ["install", writePackage(world, plugin({ id, ...fields }, TOOLS)), "--yes"]);
  const tool = async (name, args, id = "keeper") => {
    const outcome = await call(world, id, name, args);
    assert.ok(outcome.ok, outcome.message);
    return outcome.result;
  };
  const sql = (text) => tool("library", { op: "db.exec", dbPath: "a.db", sql: text });
  const lastRefusal = async () => (await auditLog(world)).findLast(({ event }) => event === "refused").reason;

  before(async () => {
    host = await startHost(world);
    await install("keeper");
    await install("other");
    await install("plain", {});
    assert.equal((await tool("library", { op: "db.open", dbPath: "a.db" })).ok, true);
    await sql("CREATE TABLE notes (text)");
  });
  after(() => world.close());

  it("carries big integers and bytes to SQLite and back", async () => {
    assert.deepEqual(await tool("values"), [true, [0, 255], "中文"]);
  });

  it("refuses SQL that reaches outside its database", async () => {
    assert.deepEqual((await sql("SELECT 1 one")).rows, [{ one: 1 }]);
    for (const text of ["ATTACH 'b.db' AS b", "PRAGMA journal_mode = OFF", "SELECT load_extension('x')"]) {
      assert.equal((await sql(text)).errorCode, "DB_STATEMENT_REJECTED", text);
    }
  });

  it("keeps the order of requests that the page does not await, and serves ranges of the file", async () => {
    assert.equal((await tool("chunks")).bytes, 100);
    const path = "/library/digits.txt";
    assert.deepEqual(await tool("get", { path, headers: { range: "bytes=8-11" } }), [206, "9012"]);
    assert.deepEqual(await tool("get", { path, headers: { range: "bytes=100-" } }), [416, ""]);
    assert.deepEqual(await tool("get", { path }, "other"), [404, ""]);
  });

  it("needs the declaration, and stops at the next use after a revocation", async () => {
    const list = { request: { op: "list", root: "data" } };
    assert.equal((await tool("fs", list, "other")).ok, true);
    assert.match((await tool("fs", list, "plain")).message, /does not declare fs/);
    assert.equal((await tool("library", { op: "open" }, "plain")).errorCode, "NOT_DECLARED");
    await succeed(world, ["revoke", "other", "fs"]);
    assert.match((await tool("fs", list, "other")).message, /does not have the permission fs/);
    assert.equal(await lastRefusal(), "not-granted");
  });

  it("follows no path or link out of its folder", async () => {
    const data = (request) => tool("fs", { request: { root: "data", ...request } });
    await data({ op: "write", path: "own.txt", content: "own" });
    assert.equal((await data({ op: "read", path: "own.txt" })).content, "own");
    const files = join(world.root, "profiles/default/data/keeper/fs/files");
    symlinkSync(world.write("outside.txt", "outside"), join(files, "link.txt"));
    for (const path of ["../kv.json", "link.txt"]) {
      assert.equal((await data({ op: "read", path })).errorCode, "PATH_INVALID");
      assert.equal(await lastRefusal(), "traversal");
    }
  });

  it("writes in the working directory as the agent's mode allows, and by ticket without overwriting", async () => {
    const work = world.mkdir("work");
    const agentIn = async (mode) => {
      const { env } = (await succeed(world, ["connect", mode, "--mode", mode])).mcpServers.cindy;
      return connectAgent(world, { cwd: work, env: { ...world.env, ...env } });
    };
    const write = async (agent, request, more) =>
      (await agent.call("plain", "fs", { request: { op: "write", content: "new", ...request } }, more))
        .result;
    const [full, reader, asker] = [await agentIn("full"), await agentIn("read-only"), await agentIn("ask")];

    assert.equal((await write(full, { root: "workdir", path: "out/a.txt" })).ok, true);
    for (const [agent, request, reason] of [
      [reader, {}, "read-only"],
      [asker, {}, "nobody-to-ask"],
      [full, { callId: "invented" }, "call-not-live"],
    ]) {
      assert.equal((await write(agent, { root: "workdir", path: "out/b.txt", ...request })).ok, false);
      assert.equal(await lastRefusal(), reason);
    }
    const saved = await write(asker, { root: "save", path: "a.txt" }, { save_dir: join(work, "out") });
    assert.equal(saved.path, "a (1).txt");
    assert.deepEqual(readdirSync(join(work, "out")), ["a (1).txt", "a.txt"]);
    assert.equal(readFileSync(join(work, "out/a.txt"), "utf8"), "new");
    await Promise.all([full, reader, asker].map((agent) => agent.close()));
  });

  it("keeps an acknowledged write when the host is killed", async () => {
    await sql("INSERT INTO notes VALUES ('kept')");
    await tool("fs", { request: { op: "write", root: "data", path: "last.txt", content: "kept" } });
    const processes = host.family();
    signal([processes.find(({ pid }) => pid === host.pid)], "SIGKILL");
    await end(processes);
    host = await startHost(world);
    await tool("library", { op: "db.open", dbPath: "a.db" });
    assert.deepEqual((await sql("SELECT text FROM notes")).rows, [{ text: "kept" }]);
    assert.equal(
      (await tool("fs", { request: { op: "read", root: "data", path: "last.txt" } })).content,
      "kept",
    );
  });

  it("erases private files on uninstall, and the library only when asked to", async () => {
    const stat = () => tool("library", { op: "stat", path: "digits.txt" });
    await succeed(world, ["uninstall", "keeper"]);
    assert.ok(!existsSync(join(world.root, "profiles/default/data/keeper")));
    await install("keeper");
    assert.equal((await stat()).bytes, 100);
    await succeed(world, ["uninstall", "keeper", "--delete-library"]);
    await install("keeper");
    assert.equal((await stat()).errorCode, "NOT_FOUND");
  });
});
