// Fetching, on a host that has nobody to ask.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { after, before, describe, it } from "node:test";

import {
  assertFailed,
  authorizations,
  fetchUrl,
  fetchWith,
  GIF,
  installFetcher,
  replyGif,
  replyHello,
  setKey,
  withKey,
} from "./support/fetching.mjs";
import {
  auditLog,
  call,
  connectAgent,
  replyJson,
  startDesktop,
  startHost,
  startNetwork,
  succeed,
  World,
} from "./support/index.mjs";
import { filesHolding } from "./support/state.mjs";

const KEY = "sk-canary-0123456789";

describe("cindy.fetch", () => {
  const world = new World();
  let network;
  after(() => world.close());
  before(async () => {
    await startDesktop(world);
    network = await startNetwork(world);
    await startHost(world);
  });

  it("says how to set a plugin up, and runs it once that is done", async () => {
    const api = await network.serve("setup.example", replyHello);
    await installFetcher(world, "unset", withKey(["setup.example"]));
    const { errorCode, message, setup } = await call(world, "unset", "fetch", {
      url: "https://setup.example/",
    });
    assert.deepEqual([errorCode, setup.state, api.requests], ["SETUP_REQUIRED", "required", []]);
    assert.match(message, /"API key".*`alcove secret set unset key`/);

    await setKey(world, "unset", KEY);
    assert.equal((await fetchUrl(world, "unset", "https://setup.example/")).body, "hello");
    assert.deepEqual(authorizations(api), [`Bearer ${KEY}`]);
  });

  it("keeps a credential on its own hosts through redirects, and from the plugin", async () => {
    const redirect = (response, location) => response.writeHead(307, { location }).end();
    const api = await network.serve("api.example", ({ url, headers }, response) => {
      if (url === "/echo") return response.end(`You sent ${headers.authorization}`);
      redirect(response, `https:/${url}`);
    });
    const cdn = await network.serve("cdn.example", (_, response) =>
      redirect(response, "https://api.example/echo"),
    );
    await installFetcher(world, "redirected", withKey(["api.example"], ["cdn.example"]));
    await setKey(world, "redirected", KEY);

    const { body } = await fetchUrl(world, "redirected", "https://api.example/cdn.example");
    assert.deepEqual(authorizations(api), [`Bearer ${KEY}`, `Bearer ${KEY}`]);
    assert.deepEqual(authorizations(cdn), [undefined]);
    assert.match(body, /^You sent /);
    assert.ok(!body.includes(KEY), body);

    const away = await fetchWith(world, "redirected", "fetch_alone", {
      url: "https://api.example/away.example",
    });
    assertFailed(away, /away\.example is not in network\.hosts/);
    assert.ok(!network.targets.includes("away.example:443"));
    assert.deepEqual(filesHolding(world, KEY), []);
  });

  it("trades a key for a token through the proxy, under the company's CA", async () => {
    const auth = await network.serve("exchange.example", (_, response) =>
      replyJson(response, { data: { token: "traded-token" } }),
    );
    const api = await network.serve("traded.example", replyHello);
    const exchange = {
      url: "https://exchange.example/token",
      bodyFormat: '{"key":"{value}"}',
      tokenPath: "data.token",
    };
    await installFetcher(world, "trader", withKey(["traded.example"], ["exchange.example"], { exchange }));
    await setKey(world, "trader", KEY);

    assert.equal((await fetchUrl(world, "trader", "https://traded.example/")).body, "hello");
    assert.deepEqual(JSON.parse(auth.requests[0].body), { key: KEY });
    assert.deepEqual(authorizations(api), ["Bearer traded-token"]);
    assert.deepEqual(network.targets.slice(-2), ["exchange.example:443", "traded.example:443"]);
  });

  it("reaches an undeclared host only by a grant, during a call, with no credential", async () => {
    const [url, permission] = ["https://granted.example/", "network:call:granted.example"];
    const server = await network.serve("granted.example", replyHello);
    await installFetcher(world, "roamer", withKey(["home.example"]));
    await setKey(world, "roamer", KEY);
    assertFailed(await fetchUrl(world, "roamer", url), /alcove grant roamer network:call:granted\.example/);

    await succeed(world, ["grant", "roamer", permission]);
    assert.equal((await fetchUrl(world, "roamer", url)).body, "hello");
    assertFailed(await fetchWith(world, "roamer", "fetch_alone", { url }), /needs the callId/);
    assertFailed(
      await fetchWith(world, "roamer", "fetch_alone", { url, callId: "invented" }),
      /not of a call in flight/,
    );
    await succeed(world, ["revoke", "roamer", permission]);
    assertFailed(await fetchUrl(world, "roamer", url), /network:call:granted\.example/);

    assert.deepEqual(authorizations(server), [undefined]);
    const reasons = (await auditLog(world, "--plugin", "roamer")).flatMap(({ reason }) => reason ?? []);
    assert.deepEqual(new Set(reasons), new Set(["nobody-to-ask", "not-granted", "call-not-live"]));
  });

  describe("with files", () => {
    const url = "https://files.example/picture.gif";
    const hash = createHash("sha256").update(GIF).digest("hex");
    let files, agent;
    const uploaded = () =>
      [...files.requests.at(-1).body.matchAll(/filename="(.*)"/g)].map(([, name]) => name);
    before(async () => {
      files = await network.serve("files.example", (request, response) =>
        (request.method === "GET" ? replyGif : replyHello)(request, response),
      );
      await installFetcher(world, "mover", { hosts: ["files.example"] });
      await installFetcher(world, "stranger", { hosts: ["files.example"] });
      agent = await connectAgent(world, { cwd: world.mkdir("project") });
    });

    it("stores media for its plugin alone, and tells the agent of it", async () => {
      const { result, xdt_media_produced } = await agent.call("mover", "fetch", { url, as: "media" });
      const media = { url: `cindy-media://blobs/${hash}.gif`, hash, ext: ".gif", bytes: GIF.length };
      assert.deepEqual([result.media, xdt_media_produced], [media, [media.url]]);

      const upload = { url, method: "POST", upload: { hashes: [hash] } };
      assert.equal((await fetchWith(world, "mover", "fetch", upload)).body, "hello");
      assert.deepEqual(uploaded(), [`${hash.slice(0, 16)}.gif`]);
      assertFailed(
        await fetchWith(world, "stranger", "fetch", upload),
        /names nothing that this plugin may use/,
      );
    });

    it("saves a download without overwriting, and shows the plugin no path", async () => {
      const existing = world.write("project/saved/picture.gif", "mine");
      const save_dir = world.path("project/saved");
      const { result } = await agent.call("mover", "save", { url }, { save_dir });
      assert.deepEqual(result.file, {
        file_name: "picture (1).gif",
        bytes: GIF.length,
        mime_type: "image/gif",
      });
      assert.deepEqual(readFileSync(`${save_dir}/picture (1).gif`), GIF);
      assert.equal(readFileSync(existing, "utf8"), "mine");
      assert.ok(!JSON.stringify(result).includes(world.folder));
    });

    it("uploads a folder once, without its links and private files", async () => {
      for (const name of ["index.html", "css/site.css", ".env", ".git/config"])
        world.write(`project/site/${name}`, `text of ${name}`);
      symlinkSync(world.write("private.txt", "private"), world.path("project/site/link.txt"));
      const { result } = await agent.call(
        "mover",
        "upload_dir",
        { url },
        { dir: world.path("project/site") },
      );
      assert.equal(result.body, "hello");
      assert.deepEqual(uploaded().sort(), ["css/site.css", "index.html"]);
      assert.match(files.requests.at(-1).body, /text of css\/site\.css/);

      const again = { url, method: "POST", uploadDir: { token: result.given.dir_deposit.token } };
      assertFailed(await fetchWith(world, "mover", "fetch", again), /uploadDir\.token names nothing/);
    });

    it("hands over nothing from outside the working directory", async () => {
      const save_dir = world.mkdir("elsewhere");
      const { errorCode, message } = await agent.call("mover", "save", { url }, { save_dir });
      assert.deepEqual([errorCode, readdirSync(save_dir)], ["DIR_INVALID", []]);
      assert.match(message, /outside the agent's working directory/);
    });
  });
});
