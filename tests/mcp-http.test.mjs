import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { after, before, describe, it } from "node:test";

import {
  alcove,
  auditLog,
  button,
  connectAgent,
  connectOverHttp,
  CURRENT_META,
  dialog,
  eventually,
  issueToken,
  plugin,
  refuse,
  Screen,
  startDesktop,
  startHost,
  succeed,
  World,
  writeFolder,
} from "./support/index.mjs";

const tool = (name, permission) => ({ name, description: `The ${name} tool.`, permission });
const shop = plugin(
  {
    id: "shop",
    sessionContext: true,
    permissions: ["shop.read", "shop.write"],
    roleTemplates: [{ role: "USER", permissions: ["shop.read"] }],
    tools: [tool("echo"), tool("hang"), tool("read", "shop.read"), tool("write", "shop.write")],
    routes: [
      { method: "POST", path: "/open/:id", auth: "public", tool: "echo" },
      { method: "GET", path: "/items", auth: "user", permission: "shop.read", tool: "read" },
      { method: "PUT", path: "/items", auth: "user", permission: "shop.write", tool: "write" },
      { method: "GET", path: "/books", auth: "admin", tool: "read" },
    ],
  },
  {
    echo: (args) => args,
    hang: (_, { callId }) => new Promise(() => globalThis.cindy.send({ type: "tool-progress", callId })),
    read: () => "read",
    write: () => "written",
  },
);

const MCP_HEADERS = { accept: "application/json, text/event-stream", "content-type": "application/json" };

describe("the HTTP listener", () => {
  const world = new World();
  const tokens = {};
  let url, port;

  /** `fetch` would not send a Host of our choosing. */
  async function send(method, path, { as, headers, body } = {}) {
    const authorization = as && { authorization: `Bearer ${tokens[as] ?? as}` };
    const outgoing = request(`${url}${path}`, {
      method,
      agent: false,
      headers: { ...authorization, ...headers },
    });
    const [response] = await once(outgoing.end(body), "response");
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  const lastRefusal = async () => (await auditLog(world)).findLast(({ event }) => event === "refused");
  const isClosed = () =>
    send("GET", "/").then(
      () => false,
      ({ code }) => code === "ECONNREFUSED",
    );

  after(() => world.close());
  before(async () => {
    await startHost(world);
    await succeed(world, ["install", "--yes", writeFolder(world, shop)]);
    for (const role of ["user", "admin"]) tokens[role] = await issueToken(world, role, "--role", role);
  });

  it("is off until it is switched on", async () => {
    assert.deepEqual(await succeed(world, ["listen"]), {
      ok: true,
      on: false,
      port: 7466,
      url: null,
      fault: null,
    });
    ({ url, port } = await succeed(world, ["listen", "on", "--port", "0"]));
    assert.equal(url, `http://127.0.0.1:${port}`);
  });

  it("serves MCP, with no working directory", async () => {
    const agent = await connectOverHttp(world, `${url}/mcp`, tokens.user);
    assert.match(agent.client.getInstructions(), /"id":"shop"/);
    const args = { nested: [{}, [], null, ""], 名: "é😀" };
    const { session_context, ...rest } = (await agent.call("shop", "echo", args)).result;
    assert.deepEqual([rest, session_context.workdir], [args, null]);

    const cancel = new AbortController();
    const options = { signal: cancel.signal, onprogress: () => cancel.abort() };
    await assert.rejects(agent.tool("ghost_call", { ghost_id: "shop", tool: "hang" }, options));
    await eventually(
      "the call to be withdrawn",
      async () => (await auditLog(world)).at(-1).outcome === "cancelled",
    );

    await succeed(world, ["install", "--yes", writeFolder(world, plugin({ id: "later" }))]);
    await eventually("the announcement", () => agent.heard.includes("notifications/tools/list_changed"));
  });

  it("refuses a user agent a tool that it lacks the permission for, as stdio does", async () => {
    for (const connectWith of [
      (token) => connectAgent(world, { env: { ...world.env, ALCOVE_AGENT_TOKEN: token } }),
      (token) => connectOverHttp(world, `${url}/mcp`, token),
    ]) {
      const [user, admin] = [await connectWith(tokens.user), await connectWith(tokens.admin)];
      assert.equal((await admin.call("shop", "write")).result, "written");
      assert.equal((await user.call("shop", "read")).result, "read");
      assert.equal((await user.call("shop", "write")).errorCode, "PERMISSION_DENIED");
      assert.equal((await lastRefusal()).reason, "missing-permission");
    }
    const direct = await connectOverHttp(world, `${url}/mcp/direct`, tokens.user);
    assert.equal((await direct.tool("shop_read")).result, "read");
    assert.equal((await direct.tool("shop_write")).errorCode, "PERMISSION_DENIED");
  });

  it("gives a route its path, query and body", async () => {
    const { body, headers } = await send("POST", "/plugins/shop/api/open/%E5%90%8D?q=a%20b", {
      body: '{"n":[1]}',
    });
    const { id, q, n } = JSON.parse(body).result;
    assert.deepEqual([id, q, n, headers["content-type"]], ["名", "a b", [1], "application/json"]);
  });

  it("answers a permission check", async () => {
    const check = async (as) => (await send("GET", "/permissions/check?permission=shop.write", { as })).body;
    assert.deepEqual([await check("admin"), await check("user")], ['{"allowed":true}', '{"allowed":false}']);
  });

  const ITEMS = "/plugins/shop/api/items";
  const large = (bytes) => ({ as: "admin", headers: { "content-length": bytes + 1 } });
  for (const [what, method, path, options, status, reason] of [
    ["a user's read", "GET", ITEMS, { as: "user" }, 200],
    ["an admin's route", "GET", "/plugins/shop/api/books", { as: "admin" }, 200],
    ["an absent plugin, before any token", "GET", "/plugins/absent/api/items", {}, 404, "not-installed"],
    ["no token", "GET", ITEMS, {}, 401, "unauthenticated"],
    ["the wrong role", "GET", "/plugins/shop/api/books", { as: "user" }, 403, "wrong-role"],
    ["MCP with no token", "POST", "/mcp", {}, 401, "unauthenticated"],
    ["a missing permission", "PUT", ITEMS, { as: "user" }, 403, "missing-permission"],
    ["MCP with a wrong token", "POST", "/mcp", { as: "invented" }, 401, "unauthenticated"],
    ["another Host", "GET", ITEMS, { as: "user", headers: { host: "example.com" } }, 403, "foreign-host"],
    [
      "another Origin",
      "GET",
      ITEMS,
      { as: "user", headers: { origin: "http://127.0.0.1:1" } },
      403,
      "web-page",
    ],
    ["an unknown path", "GET", "/plugins/shop/apiary?secret=1", { as: "admin" }, 404, "bad-request"],
    [
      "a page's image",
      "GET",
      ITEMS,
      { as: "user", headers: { "sec-fetch-site": "cross-site" } },
      403,
      "web-page",
    ],
    ["a large body for a route", "PUT", ITEMS, large(1 << 20), 413, "over-limit"],
    ["a large body for MCP", "POST", "/mcp", large(16 << 20), 413, "over-limit"],
  ]) {
    it(`answers ${status} to ${what}`, async () => {
      const response = await send(method, path, options);
      assert.deepEqual(
        [response.status, JSON.parse(response.body).ok],
        [status, status === 200],
        response.body,
      );
      assert.equal(response.headers["www-authenticate"], status === 401 ? "Bearer" : undefined);
      if (!reason) return;
      const refusal = await lastRefusal();
      assert.equal(refusal.reason, reason);
      assert.doesNotMatch(JSON.stringify(refusal), /secret/);
    });
  }

  it("keeps a session to its token, and ends it when the token is withdrawn", async () => {
    tokens.brief = await issueToken(world, "brief");
    const agent = await connectOverHttp(world, `${url}/mcp`, tokens.brief);
    const headers = { ...MCP_HEADERS, "mcp-session-id": agent.transport.sessionId };
    const post = (as, message) =>
      send("POST", "/mcp", { as, headers, body: JSON.stringify({ jsonrpc: "2.0", id: "x", ...message }) });
    const ping = async (as) => (await post(as, { method: "ping" })).status;
    assert.deepEqual([await ping("brief"), await ping("admin")], [200, 404]);

    await new Promise((onprogress) => {
      agent.tool("ghost_call", { ghost_id: "shop", tool: "hang" }, { onprogress }).catch(() => {});
    });
    await succeed(world, ["disconnect", "brief"]);
    assert.equal(await ping("brief"), 401);
    const withdrawn = async () =>
      (await auditLog(world)).filter(({ outcome }) => outcome === "cancelled").length;
    await eventually("its call to be withdrawn", async () => (await withdrawn()) === 2);
  });

  it("keeps one caller to 128 open requests, and serves others meanwhile", async () => {
    tokens.greedy = await issueToken(world, "greedy");
    const method = "subscriptions/listen";
    const headers = {
      ...MCP_HEADERS,
      authorization: `Bearer ${tokens.greedy}`,
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": method,
    };
    const params = { notifications: { toolsListChanged: true }, _meta: CURRENT_META };
    const listen = async (_, id) => {
      const outgoing = request(`${url}/mcp`, { method: "POST", agent: false, headers });
      return (
        await once(outgoing.end(JSON.stringify({ jsonrpc: "2.0", id, method, params })), "response")
      )[0];
    };
    const streams = await Promise.all(Array.from({ length: 128 }, listen));
    assert.deepEqual(new Set(streams.map(({ statusCode }) => statusCode)), new Set([200]));
    const refused = await send("GET", ITEMS, { as: "greedy" });
    assert.deepEqual([refused.status, JSON.parse(refused.body).errorCode], [429, "BUSY"]);
    assert.equal((await lastRefusal()).reason, "over-limit");
    assert.equal((await send("GET", ITEMS, { as: "user" })).status, 200);
    for (const stream of streams) stream.destroy();
    await eventually("room", async () => (await send("GET", ITEMS, { as: "greedy" })).status === 200);
  });

  it("closes the oldest connections that have shown no token, to make room for an agent", async (t) => {
    async function open() {
      const socket = connect(port, "127.0.0.1").on("error", () => {});
      t.after(() => socket.destroy());
      await once(socket, "connect");
      return socket.resume();
    }
    async function ask(socket) {
      const head = `Host: 127.0.0.1:${port}\r\nAuthorization: Bearer ${tokens.user}`;
      socket.write(`HEAD /nowhere HTTP/1.1\r\n${head}\r\n\r\n`);
      assert.match(`${await once(socket, "data")}`, /^HTTP\/1.1 404 /);
    }
    const known = await open();
    await ask(known);
    const silent = [];
    while (silent.length < 256) silent.push(await open());
    assert.equal((await send("GET", ITEMS, { as: "user" })).status, 200);
    await eventually("the oldest to be closed", () => silent[0].closed);
    // Had the agent waited for them to time out, these would be closed too.
    assert.deepEqual([known.closed, silent.at(-1).closed], [false, false]);
    await ask(known);
  });

  it("keeps one caller to 1,024 sessions", async () => {
    tokens.forgetful = await issueToken(world, "forgetful");
    const params = {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: { name: "test", version: "1" },
    };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params });
    const open = (as) => send("POST", "/mcp", { as, headers: MCP_HEADERS, body });
    let opened;
    for (let count = 0; count < 1024; count += 32) {
      opened = await Promise.all(Array.from({ length: 32 }, () => open("forgetful")));
      assert.ok(opened.every(({ status }) => status === 200));
    }
    assert.deepEqual([(await open("forgetful")).status, (await open("user")).status], [429, 200]);
    const headers = { "mcp-session-id": opened[0].headers["mcp-session-id"] };
    await send("DELETE", "/mcp", { as: "forgetful", headers });
    await eventually("room", async () => (await open("forgetful")).status === 200);
  });

  it("stays on over a restart, and says so when its port is taken", async () => {
    // The clients of earlier cases come back to this port, and would keep it from closing.
    const other = createServer().on("connection", (socket) => socket.destroy());
    world.defer(() => other.close());
    await once(other.listen(0, "127.0.0.1"), "listening");
    await refuse(world, ["listen", "on", "--port", `${other.address().port}`], "PORT_UNAVAILABLE");
    await once(other.close(), "close");

    await succeed(world, ["quit"]);
    await once(other.listen(port, "127.0.0.1"), "listening");
    await startHost(world);
    const status = await succeed(world, ["listen"]);
    assert.deepEqual([status.on, status.url], [true, null]);
    assert.match(status.fault, new RegExp(`Port ${port} `));

    await once(other.close(), "close");
    await succeed(world, ["listen", "on"]);
    assert.equal((await send("GET", ITEMS, { as: "user" })).status, 200);
    await succeed(world, ["listen", "off"]);
    await eventually("the port to close", isClosed);
  });
});

describe("the HTTP listener, with a user to ask", () => {
  const world = new World();
  after(() => world.close());

  it("opens only once the user confirms, and follows the switch in the window", async () => {
    await startDesktop(world, { keychain: "none" });
    await startHost(world, "window");
    const screen = new Screen(world);
    const isOn = async () => (await succeed(world, ["listen"])).on;
    await screen.click({ name: "Agents" });
    for (const choice of ["Cancel", "Open"]) {
      const command = alcove(world, ["listen", "on", "--port", "0"]);
      await screen.find(dialog("Open the HTTP listener?"));
      assert.equal(await isOn(), false);
      await screen.click(button(choice));
      assert.equal((await command).json.ok, choice === "Open");
      await screen.gone(dialog("Open the HTTP listener?"));
    }
    for (const expected of [false, true]) {
      await screen.click({ role: "toggle button", name: "Serve MCP and plugins’ routes over HTTP" });
      await eventually("the switch to act", async () => (await isOn()) === expected);
    }
  });
});
