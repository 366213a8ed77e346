// What the window asks about a plugin's network, credentials and files, and what follows from each answer.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { after, before, describe, it } from "node:test";

import {
  assertFailed,
  authorizations,
  fetcherPackage,
  fetchUrl,
  fetchWith,
  GIF,
  fill,
  installFetcher,
  openWindow,
  replyGif,
  replyHello,
  setKey,
  showPlugin,
  startProvider,
  withKey,
} from "./support/fetching.mjs";
import {
  ALCOVE,
  alcove,
  button,
  call,
  connectAgent,
  replyJson,
  Screen,
  startDesktop,
  startHost,
  startNetwork,
  succeed,
  World,
} from "./support/index.mjs";
import { filesHolding } from "./support/state.mjs";

const KEY = "sk-canary-0123456789";

/** Presses a button of the dialog with this title, once the dialog has named its subject. */
async function answer(screen, title, subject, choice) {
  await screen.find({ role: "dialog", name: title });
  await screen.find({ text: subject });
  await screen.click(button(choice));
  await screen.gone({ role: "dialog", name: title });
}

describe("the window", () => {
  const world = new World();
  let network, screen;
  const outcome = (text) => screen.find({ text: `Outcome: ${text}` });
  after(() => world.close());
  before(async () => {
    await startDesktop(world);
    network = await startNetwork(world);
    await startHost(world);
    screen = new Screen(world);
    await openWindow(world, screen);
  });

  it("asks about an undeclared host, and remembers only a yes", async () => {
    const server = await network.serve("asked.example", replyHello);
    await installFetcher(world, "roamer");
    const fetchAnswering = async (choice) => {
      const reply = fetchUrl(world, "roamer", "https://asked.example/");
      await answer(screen, "Let roamer reach this host?", "asked.example", choice);
      return reply;
    };
    assertFailed(await fetchAnswering("Cancel"), /network:call:asked\.example/);
    assert.ok(!network.targets.includes("asked.example:443"));

    assert.equal((await fetchAnswering("Allow")).body, "hello");
    assert.equal((await fetchUrl(world, "roamer", "https://asked.example/")).body, "hello");
    assert.equal(server.requests.length, 2);
    const { stdout } = await alcove(world, ["info", "roamer"]);
    assert.deepEqual(stdout.match(/network:[\w:.]+/g), ["network:call:asked.example"]);
  });

  it("confirms a connection that a settings page adds", async () => {
    const url = "https://git.example/";
    const server = await network.serve("git.example", replyHello);
    const inject = { header: "X-Token", format: "{value}" };
    await installFetcher(world, "connector", { connections: [{ key: "server", label: "Server", inject }] });
    await showPlugin(screen, "connector", "Settings");
    await fill(screen, { name: "Page value" }, "git.example");
    const add = async (choice) => {
      await screen.click(button("Add server"));
      await answer(screen, "Connect connector to this host?", "git.example", choice);
    };
    await add("Cancel");
    await outcome("CONFIRM_DENIED");
    assert.equal((await succeed(world, ["secret", "list", "connector"]))[0].saved, false);

    await add("Allow");
    await outcome("git.example");
    assert.equal((await fetchWith(world, "connector", "fetch_alone", { url })).body, "hello");
    assert.equal(server.requests[0].headers["x-token"], "token-for-git.example");
  });

  it("signs in through the browser, refreshes, and repeats a request after a 401", async () => {
    const hosts = { authorizeHost: "login.example", tokenHost: "tokens.example" };
    // A token counts as expired a minute early, so the first is stale from the start.
    const provider = await startProvider(world, network, { ...hosts, lifetimes: [30] });
    const api = await network.serve("mail.example", (request, response) =>
      replyJson(response, { email: "ada@mail.example" }, provider.accepts(request) ? 200 : 401),
    );
    const oauth = {
      authorizeUrl: "https://login.example/authorize",
      tokenUrl: "https://tokens.example/token",
      clientId: "the-client",
      scopes: ["read", "write"],
      identity: { url: "https://mail.example/me", labelPath: "email" },
    };
    await installFetcher(
      world,
      "mailer",
      withKey(["mail.example"], Object.values(hosts), { key: "account", source: "oauth", oauth }),
    );
    await showPlugin(screen, "mailer", "Settings");
    await screen.click(button("Connect account"));
    await outcome("ada@mail.example");
    assert.deepEqual([provider.asked.client_id, provider.asked.scope], ["the-client", "read write"]);

    const read = () => fetchUrl(world, "mailer", "https://mail.example/inbox");
    assert.equal((await read()).status, 200);
    provider.token = undefined;
    assert.equal((await read()).status, 200);
    assert.deepEqual(provider.grants, ["authorization_code", "refresh_token", "refresh_token"]);
    assert.deepEqual(
      authorizations(api),
      [1, 2, 2, 3].map((number) => `Bearer access-token-${number}`),
    );
    assert.deepEqual(filesHolding(world, "the-refresh-token"), []);

    Object.assign(provider, { token: undefined, revoked: true });
    assertFailed(await read(), /has expired; connect the account again/);
    await screen.click(button("Plugins"));
    await screen.find(button("Set up mailer"));
  });

  it("holds a call while its plugin is set up in the host's own form", async () => {
    const api = await network.serve("setup.example", replyHello);
    await installFetcher(world, "unset", withKey(["setup.example"]));
    const start = () => call(world, "unset", "fetch", { url: "https://setup.example/" });
    const cancelled = start();
    await answer(screen, "Set up unset", "Sent only to setup.example", "Cancel");
    assert.equal((await cancelled).errorCode, "SETUP_CANCELLED");

    const waiting = start();
    await fill(screen, { role: "password text", name: "API key" }, KEY);
    assert.deepEqual(api.requests, []);
    await answer(screen, "Set up unset", "A tool call is waiting", "Save");
    assert.equal((await waiting).result.body, "hello");
    assert.deepEqual(authorizations(api), [`Bearer ${KEY}`]);
  });

  describe("with files", () => {
    const url = "https://files.example/picture.gif";
    let files, agent;
    before(async () => {
      files = await network.serve("files.example", (request, response) =>
        (request.method === "GET" ? replyGif : replyHello)(request, response),
      );
      await installFetcher(world, "mover", { hosts: ["files.example"] });
      agent = await connectAgent(world, { cwd: world.mkdir("project") });
    });

    const cases = [
      {
        tool: "upload",
        path: world.write("outside/photo.gif", Buffer.concat([GIF, Buffer.from("my photo")])),
        given: (path) => ({ attachments: [path] }),
        title: "Give these files to mover?",
        refusal: "ATTACHMENT_INVALID",
        check: () => assert.match(files.requests.at(-1).body, /my photo/),
      },
      {
        tool: "upload_dir",
        path: world.write("outside/notes.txt", "my notes"),
        given: (dir) => ({ dir }),
        title: "Let mover read this?",
        refusal: "DIR_INVALID",
        check: () => assert.match(files.requests.at(-1).body, /filename="notes.txt".*my notes/s),
      },
      {
        tool: "save",
        path: world.mkdir("outside/downloads"),
        given: (save_dir) => ({ save_dir }),
        title: "Let mover create files here?",
        refusal: "DIR_INVALID",
        check: (path) => assert.deepEqual(readdirSync(path).sort(), ["picture (1).gif", "picture.gif"]),
      },
    ];
    for (const { tool, path, given, title, refusal, check } of cases) {
      it(`asks before ${tool} gets a path outside the working directory, until it is allowed`, async () => {
        const start = () => agent.call("mover", tool, { url }, given(path));
        const answering = async (choice) =>
          (await Promise.all([start(), answer(screen, title, path, choice)]))[0];
        const requests = files.requests.length;
        assert.equal((await answering("Cancel")).errorCode, refusal);
        assert.equal(files.requests.length, requests);

        assert.equal((await answering("Allow")).result.status, 200);
        assert.equal((await start()).result.status, 200);
        check(path);
      });
    }

    it("shows fetched media in the plugin's gallery, and from there in the viewer", async () => {
      await fetchWith(world, "mover", "fetch", { url, as: "media", label: "Sunset" });
      await showPlugin(screen, "mover", "Settings");
      await screen.click({ role: "link", name: "Sunset: image of width 2" });
      await screen.click({ role: "image", name: "Media from mover" });
      assert.deepEqual(await screen.all({ text: "cannot be shown" }), []);
      await screen.click(button("Close"));
      await screen.gone({ role: "dialog" });
    });
  });
});

describe("under a CA that is in the system's store", () => {
  const world = new World();
  let network;
  after(() => world.close());
  before(async () => {
    await startDesktop(world, { keychain: "none" });
    network = await startNetwork(world);
    // WebKit checks an image's certificate itself, and reads no SSL_CERT_FILE. Only this host sees the mount.
    const { SSL_CERT_FILE, ...env } = world.env;
    const mounts = ["--dev-bind", "/", "/", "--ro-bind", SSL_CERT_FILE, "/etc/ssl/certs/ca-certificates.crt"];
    await world.spawn("bwrap", [...mounts, ALCOVE, "serve", "--unattended"], { env }).printed(/^ready\n/);
    await installFetcher(world, "viewer", { hosts: ["intranet.example"] });
  });

  it("a fetch needs no further setting", async () => {
    await network.serve("intranet.example", replyHello);
    assert.equal((await fetchUrl(world, "viewer", "https://intranet.example/")).body, "hello");
  });

  it("a remote image is blocked until its bar allows the host", async () => {
    const server = await network.serve("pictures.example", replyGif);
    const screen = new Screen(world);
    await openWindow(world, screen);
    await showPlugin(screen, "viewer", "Settings");
    const show = async (outcome) => {
      await fill(screen, { name: "Page value" }, "https://pictures.example/a.gif");
      await screen.click(button("Show image"));
      await screen.find({ text: outcome });
    };
    await show("no image");
    await screen.find({ text: "Images from pictures.example are blocked" });
    assert.ok(!network.targets.includes("pictures.example:443"));

    await screen.click(button("Allow this host"));
    // The page is loaded again.
    await screen.gone({ text: "no image" });
    await show("image of width 2");
    assert.deepEqual(
      server.requests.map(({ url }) => url),
      ["/a.gif"],
    );
  });
});

describe("an update that adds an injection host", () => {
  const world = new World();
  after(() => world.close());

  it("asks first, and the secret stays home until the answer is yes", async () => {
    await startDesktop(world);
    const network = await startNetwork(world);
    const [home, other] = [
      await network.serve("home.example", replyHello),
      await network.serve("other.example", replyHello),
    ];
    await startHost(world, "attended");
    const screen = new Screen(world);
    const install = (fields) => alcove(world, ["install", fetcherPackage(world, "grower", fields)]);
    const fetchBoth = () =>
      Promise.all(["home", "other"].map((name) => fetchUrl(world, "grower", `https://${name}.example/`)));

    const first = install({ network: withKey(["home.example"], ["other.example"]) });
    await answer(screen, "Install grower?", "API key", "Install");
    assert.equal((await first).status, 0);
    await setKey(world, "grower", KEY);

    const update = async (choice, beforeAnswering) => {
      const updating = install({ version: "1.1.0", network: withKey(["home.example", "other.example"]) });
      await beforeAnswering?.();
      await answer(screen, "Update grower?", "other.example", choice);
      return (await updating).json;
    };
    assert.equal((await update("Cancel")).errorCode, "MUTATION_CANCELLED");
    await fetchBoth();
    assert.deepEqual([authorizations(home), authorizations(other)], [[`Bearer ${KEY}`], [undefined]]);

    const gain = { role: "toggle button", text: "other.example" };
    const switchOff = async () => {
      await screen.click(gain);
      await screen.find(gain, ({ pressed, checked }) => !pressed && !checked);
    };
    assert.equal((await update("Update", switchOff)).ok, true);
    const [, withheld] = await fetchBoth();
    assert.deepEqual(authorizations(other), [undefined]);

    const [, permission] = withheld.message.match(/alcove grant grower ([^`]+)/);
    const granting = succeed(world, ["grant", "grower", permission]);
    await answer(screen, "Give grower this permission?", "other.example", "Allow");
    await granting;
    await fetchBoth();
    assert.deepEqual(authorizations(other), [undefined, `Bearer ${KEY}`]);
  });
});
