import assert from "node:assert/strict";
import { resolve } from "node:path";
import { after, before, describe, it } from "node:test";

import { authorizations, fill, openWindow, showPlugin, startProvider } from "../support/fetching.mjs";
import {
  button,
  call,
  replyJson,
  Screen,
  startDesktop,
  startHost,
  startNetwork,
  succeed,
  World,
} from "../support/index.mjs";

const CHECKOUT = process.env.ALCOVE_OFFICIAL_PLUGINS;
assert.ok(CHECKOUT, "Set ALCOVE_OFFICIAL_PLUGINS to a checkout of the official plugins.");

const TOKEN_FIELD = { role: "password text" };
const CURRENT_USER = { name: "get_current_user", args: {} };

describe("official plugins", () => {
  const world = new World();
  let network, screen;
  after(() => world.close());
  before(async () => {
    // The developer's own GitHub login must not stand in for the typed token.
    world.program("gh", "exit 1");
    await startDesktop(world);
    network = await startNetwork(world);
    await startHost(world);
    screen = new Screen(world);
    await openWindow(world, screen);
  });

  async function openSettings(id, name) {
    await succeed(world, ["install", resolve(CHECKOUT, id), "--yes", "--allow-reserved-id"]);
    await showPlugin(screen, name, "Settings");
  }

  async function resultOf(id, tool, args) {
    const outcome = await call(world, id, tool, args);
    assert.equal(outcome.ok, true, JSON.stringify(outcome));
    return outcome.result;
  }

  /** Serves JSON by path, and 401 to a request that `accepts` does not. */
  function serveJson(host, accepts, byPath) {
    return network.serve(host, (request, response) => {
      const value = byPath[request.url.split("?")[0]];
      if (!accepts(request)) return replyJson(response, {}, 401);
      replyJson(response, value ?? {}, value ? 200 : 404);
    });
  }

  const bearing =
    (name, value) =>
    ({ headers }) =>
      headers[name] === value;

  it("cindy-notion sends its token", async () => {
    const token = "ntn_0123456789abcdefghij";
    await serveJson("api.notion.com", bearing("authorization", `Bearer ${token}`), {
      "/v1/users/me": { id: "bot", name: "Helper", type: "bot", bot: { workspace_name: "Acme" } },
      "/v1/search": { results: [{ object: "page", id: "page", properties: {} }], has_more: false },
    });
    await openSettings("cindy-notion", "Notion");
    await screen.click({ role: "push button", text: "保存 Token" });
    await fill(screen, TOKEN_FIELD, token);
    await screen.click(button("保存并检查"));
    await screen.find({ text: "已连接到 Acme" });
    assert.equal((await resultOf("cindy-notion", "notion_status")).bot.workspace_name, "Acme");
  });

  it("cindy-github sends its token", async () => {
    const token = "ghp_0123456789abcdefghij";
    await serveJson("api.github.com", bearing("authorization", `Bearer ${token}`), {
      "/user": { login: "ada-on-github" },
    });
    await openSettings("cindy-github", "GitHub");
    await fill(screen, TOKEN_FIELD, token);
    await screen.click(button("保存"));
    await screen.find(button("更换"));
    assert.match(JSON.stringify(await resultOf("cindy-github", "call_tool", CURRENT_USER)), /ada-on-github/);
  });

  it("cindy-gitlab works through a connection", async () => {
    const token = "glpat-0123456789abcdefghij";
    await serveJson("git.example.com", bearing("private-token", token), {
      "/api/v4/user": { username: "ada-on-gitlab" },
    });
    await openSettings("cindy-gitlab", "GitLab");
    await fill(screen, { role: "entry" }, "git.example.com");
    await fill(screen, TOKEN_FIELD, token);
    await screen.click(button("添加"));
    await screen.find({ role: "dialog", name: "Connect GitLab to this host?" });
    await screen.click(button("Allow"));
    await screen.find(button("删除"));
    assert.match(JSON.stringify(await resultOf("cindy-gitlab", "call_tool", CURRENT_USER)), /ada-on-gitlab/);
  });

  it("google-gmail signs in, refreshes an expired token and lists mail", async () => {
    const provider = await startProvider(world, network, {
      authorizeHost: "accounts.google.com",
      tokenHost: "oauth2.googleapis.com",
      lifetimes: [30],
    });
    await serveJson("www.googleapis.com", provider.accepts, {
      "/oauth2/v3/userinfo": { email: "ada@example.com" },
    });
    const mail = await serveJson("gmail.googleapis.com", provider.accepts, {
      "/gmail/v1/users/me/messages": { messages: [{ id: "first" }] },
      "/gmail/v1/users/me/messages/first": { payload: { headers: [{ name: "Subject", value: "Lunch?" }] } },
    });
    await openSettings("google-gmail", "Gmail");
    await screen.click(button("连接账号"));
    await screen.find({ text: "ada@example.com" });
    assert.equal(provider.asked.access_type, "offline");

    const { messages } = await resultOf("google-gmail", "gmail", { action: "search", query: "in:inbox" });
    assert.deepEqual(
      messages.map(({ subject }) => subject),
      ["Lunch?"],
    );
    assert.deepEqual(provider.grants, ["authorization_code", "refresh_token"]);
    assert.deepEqual(authorizations(mail), ["Bearer access-token-2", "Bearer access-token-2"]);
  });
});
