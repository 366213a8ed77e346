// What a plugin's pages can do, and what they cannot reach: other plugins, the shell and the network.
import assert from "node:assert/strict";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { connect, createServer } from "node:net";
import { after, before, describe, it } from "node:test";

import {
  button,
  connectAgent,
  eventually,
  listen,
  plugin,
  readFiles,
  spawnAlcove,
  startDesktop,
  startHost,
  startNetwork,
  succeed,
  World,
  writePackage,
} from "./support/index.mjs";
import { dropOnPage, openWindow, PANEL, Probe, renderers } from "./support/probe.mjs";

const NOTE = "a note that only memory may hold";
const WITH_SECRET = {
  setup: { requires: [] },
  settingsHtml: "frame.html",
  network: {
    hosts: ["api.service.test"],
    secrets: [{ key: "token", label: "Token", inject: { header: "X-Token", format: "{value}" } }],
  },
};

const world = new World();
let host, network, screen, alice, bob, painter;
/** Every kind of place in which Alice's code can run, but for the logic page itself. */
const places = [PANEL];

after(() => world.close());
before(async () => {
  await startDesktop(world);
  network = await startNetwork(world);
  host = await startHost(world);
  const agent = await connectAgent(world);
  [alice, bob, painter] = ["alice", "bob", "painter"].map((id) => new Probe(world, id, agent));
  await alice.install(WITH_SECRET, { "alice.txt": "Alice's file" });
  await bob.install(WITH_SECRET);
  await painter.install();
  await succeed(world, ["grant", "painter", "images:pictures.test"]);
  screen = await openWindow(world);
  await alice.openPanel(screen);
  for (const parent of ["logic", PANEL]) {
    for (const kind of ["worker", "frame", "svg", "srcdoc", "blank"])
      places.push(await alice.open(kind, parent));
  }
});

describe("a plugin's pages", () => {
  it("are secure contexts with modules, workers and UTF-8 text", async () => {
    const basics = {
      origin: "cindy-ghost://alice",
      isSecureContext: true,
      digest: [186, 120, 22, 191],
      text: "你好，café",
    };
    for (const place of ["logic", ...places])
      assert.deepEqual(await alice.run("basics", null, place), basics, place);
    assert.equal(await alice.run("moduleScript"), "loaded");
    assert.equal((await alice.run("panel", null, PANEL)).text, basics.text);
  });

  it("run no inline script", async () => {
    for (const place of ["logic", ...places.filter((place) => !place.startsWith("worker"))]) {
      assert.deepEqual(await alice.run("inlineCode", null, place), { ran: false, eval: "EvalError" }, place);
    }
  });

  it("keep a JSON object of up to 64 KiB in /kv", async () => {
    const sized = (bytes) => JSON.stringify({ é: "x".repeat(bytes - 9) });
    const ways = [["load"], ["loadByXhr"], ["loadByXhr", { sync: true }]];
    for (const [place, url] of [
      ["logic", "/kv"],
      [PANEL, "cindy-ghost://alice/kv"],
    ]) {
      for (const [action, options] of ways) {
        const request = (method, body) => alice.run(action, { url, method, body, ...options }, place);
        assert.deepEqual(await request("PUT", sized(65_536)), [204, ""]);
        assert.deepEqual(await request("POST", '{"said":"你好"}'), [204, ""]);
        assert.deepEqual(await request("PUT", sized(65_537)), [413, ""]);
        assert.deepEqual(await request("PUT", "[]"), [400, ""]);
        assert.deepEqual(await request("PUT", "{"), [400, ""]);
        assert.deepEqual(await request("GET"), [200, '{"said":"你好"}']);
      }
    }
  });

  it("are themed only where they are seen", async () => {
    assert.match(await alice.run("variable", "--surface", PANEL), /^#|^rgb/);
    assert.equal(await alice.run("variable", "--surface"), "");
  });
});

describe("another plugin", () => {
  it("shares no browser storage or channel", async () => {
    await bob.run("recall");
    await alice.run("remember", NOTE);
    await eventually("the broadcast", async () => (await alice.run("recall", null, PANEL)).heard.length);
    assert.deepEqual(await alice.run("recall", null, PANEL), { local: NOTE, database: NOTE, heard: [NOTE] });
    assert.deepEqual(await bob.run("recall"), { local: null, database: null, heard: [] });
  });

  it("cannot read its files, /kv or secrets", async () => {
    const load = (probe, url, more) => probe.run("load", { url, ...more });
    await load(alice, "/kv", { method: "PUT", body: '{"owner":"alice"}' });
    assert.deepEqual(await load(alice, "/secrets/token", { method: "PUT", body: '{"value":"hush"}' }), [
      204,
      "",
    ]);
    const cases = [
      ["alice.txt", [200, "Alice's file"], [404, ""]],
      ["kv", [200, '{"owner":"alice"}'], [200, "{}"]],
      ["secrets", [200, '[{"key":"token","saved":true}]'], [200, '[{"key":"token","saved":false}]']],
    ];
    for (const [path, forAlice, forBob] of cases) {
      assert.deepEqual(await load(alice, `cindy-ghost://alice/${path}`), forAlice);
      assert.deepEqual(await load(bob, `/${path}`), forBob);
      assert.equal(await bob.run("violation", `cindy-ghost://alice/${path}`), "connect-src");
    }
    assert.deepEqual(await load(bob, "/..%2F..%2Falice%2Falice.txt"), [403, ""]);
    await bob.run("go", "cindy-ghost://alice/__boot__");
    await eventually("the refusal", async () =>
      (await bob.logged("refused")).some(
        ({ reason, host }) => reason === "foreign-origin" && host === "alice",
      ),
    );
    assert.equal((await bob.run("basics")).origin, "cindy-ghost://bob");
  });

  it("cannot act in its name", async () => {
    const server = await network.serve("api.service.test", (_, response) => response.end());
    const asAlice = { id: "alice", ghostId: "alice", plugin: "alice" };
    const request = { type: "fetch-request", url: "https://api.service.test/", ...asAlice };
    assert.deepEqual(await bob.run("send", { type: "ping", ...asAlice }), { ok: true, id: "bob" });
    assert.equal((await alice.run("send", request)).status, 200);
    const { ok, message } = await bob.run("send", request);
    assert.equal(ok, false);
    assert.match(message, /the credential token is not set/);
    assert.deepEqual(
      server.requests.map(({ headers }) => headers["x-token"]),
      ["hush"],
    );
  });

  it("cannot answer its call", async () => {
    const held = alice.run("hold");
    const callId = await eventually("the call", () => alice.run("heldCall"));
    await bob.run("send", { type: "tool-result", callId, ok: true, result: "Bob's answer" });
    assert.equal((await bob.logged("refused")).filter(({ reason }) => reason === "call-not-live").length, 1);
    await alice.run("release", "Alice's answer");
    assert.equal(await held, "Alice's answer");
  });
});

describe("the bridge", () => {
  it("belongs to the logic page's top frame, and Tauri to no page", async () => {
    assert.deepEqual(await alice.run("globals"), ["cindy"]);
    const held = alice.run("hold");
    const answer = {
      type: "tool-result",
      ok: true,
      callId: await eventually("the call", () => alice.run("heldCall")),
    };
    const check = async (place) => {
      assert.deepEqual(await alice.run("globals", null, place), [], place);
      await alice.run("sendRaw", { ...answer, result: place }, place);
    };
    for (const place of [...places, await alice.open("boot")]) await check(place);
    await alice.run("sendRaw", { ...answer, result: "logic" });
    assert.equal(await held, "logic");
  });

  it("does not come with the boot page", async () => {
    await bob.openPanel(screen);
    await bob.run("go", "/__boot__", PANEL);
    assert.deepEqual(await bob.run("globals", null, "/__boot__"), []);
    await screen.click(button("Close panel"));
  });
});

describe("the shell's schemes", () => {
  for (const url of [
    "ipc://localhost/request",
    "tauri://localhost/",
    "alcove-icon://localhost/alice/1",
    "alcove-media://localhost/alice/1",
  ]) {
    it(`${url} is out of reach`, async () => {
      for (const place of ["logic", ...places])
        assert.equal(await alice.run("load", { url }, place), "TypeError");
      assert.equal(await alice.run("violation", url), "connect-src");
      assert.equal(await alice.run("tryVector", { name: "image", url }, PANEL), "refused");
    });
  }
});

describe("a page's process", () => {
  it("has namespaces of its own, with neither the state root nor the user's cache in sight", async () => {
    const cached = world.write("home/.cache/other-program/history", "");
    const seenBy = ({ pid }) =>
      ["/etc/passwd", world.root, cached].map((path) => existsSync(`/proc/${pid}/root${path}`));
    assert.deepEqual(seenBy(host), [true, true, true]);
    await eventually("each page", () => renderers(host).length >= 3);
    const namespaces = (name) =>
      [host, ...renderers(host)].map(({ pid }) => readlinkSync(`/proc/${pid}/ns/${name}`));
    for (const name of ["mnt", "net", "pid"]) {
      await eventually(
        `separate ${name} namespaces`,
        () => new Set(namespaces(name)).size === namespaces(name).length,
      );
    }
    await eventually("what each page sees", () => {
      for (const renderer of renderers(host)) {
        assert.deepEqual(seenBy(renderer), [true, false, false]);
        assert.match(readFileSync(`/proc/${renderer.pid}/status`, "utf8"), /^Seccomp:\s+2$/m);
      }
      return true;
    });
  });
});

describe("the network", () => {
  const ANYWHERE = ["fetch", "keepalive", "xhr", "webSocket", "eventSource", "import", "font", "worker"];
  const IN_DOCUMENTS = ["image", "srcset", "script", "styleSheet"];
  let connections = 0;
  let port;
  before(async () => {
    port = await listen(
      world,
      createServer((socket) => (connections++, socket.destroy())),
    );
  });

  it("has no feature that works outside a page's requests", async () => {
    const features = Object.entries(await alice.run("features"));
    assert.deepEqual(
      features.flatMap(([name, exists]) => (exists ? name : [])),
      ["stylesheet", "Worker"],
    );
  });

  it("gets no connection by any vector from any place", async () => {
    const urls = [
      `http://127.0.0.1:${port}/`,
      `https://127.0.0.1:${port}/`,
      "http://leak.test/",
      "https://leak.test/",
    ];
    network.targets.length = 0;
    assert.equal(await alice.run("tryVector", { name: "image", url: "/frame.svg" }), "loaded");
    await alice.run("dnsPrefetch", urls[0]);
    for (const place of ["logic", ...places]) {
      const expected = [...ANYWHERE, ...(place.startsWith("worker") ? ["importScripts"] : IN_DOCUMENTS)];
      assert.deepEqual(await alice.run("tryVectors", urls, place), expected, place);
    }
    for (const place of ["logic", ...places].filter((place) => !place.startsWith("worker"))) {
      const page = place.split(" in ").at(-1);
      await alice.run("tryNavigations", { urls, place }, place);
      await eventually(place, async () =>
        (await alice.run("finishedNavigating", null, page)).includes(place),
      );
    }
    const refusals = (await alice.logged("refused")).filter(({ host }) => host === "leak.test");
    assert.deepEqual(
      new Set(refusals.map(({ reason }) => reason)),
      new Set(["not-granted", "foreign-origin"]),
    );

    // Whatever was on its way has arrived by the time that these have.
    await painter.run("tryVector", { name: "image", url: "https://pictures.test/" });
    await eventually("the image with a grant", () => network.targets.length);
    assert.equal(connections, 0);
    await new Promise((resolve) =>
      connect(port, "127.0.0.1").on("error", resolve).on("close", resolve).resume(),
    );
    assert.deepEqual([connections, new Set(network.targets)], [1, new Set(["pictures.test:443"])]);
    assert.deepEqual(world.opened(), []);
  });
});

describe("a panel", () => {
  const state = () => painter.run("panel", null, PANEL);
  const select = { role: "combo box", name: "Fruit" };

  before(async () => {
    await screen.click(button("Close panel"));
    await screen.gone(select);
    await painter.openPanel(screen);
  });

  it("gives the keyboard up, and takes it back", async () => {
    await screen.type({ name: "Panel field" }, "hi");
    assert.equal((await state()).field, "hi");
    for (const hasFocus of [false, true]) {
      await eventually(`Tab to ${hasFocus ? "enter" : "leave"} the panel`, async () => {
        await screen.xdotool("key", "Tab");
        return (await state()).hasFocus === hasFocus;
      });
    }
  });

  it("has a menu for a <select>, which a prompt closes", async () => {
    const menus = async () =>
      (await screen.xdotool("search", "--onlyvisible", "--pid", host.pid)).trim().split("\n").length - 1;
    await screen.click(select);
    await eventually("the menu", menus);
    await screen.xdotool("key", "Down", "Return");
    await eventually("the choice", async () => (await state()).fruit === "pear");

    await screen.click(select);
    await eventually("the menu", menus);
    spawnAlcove(world, [writePackage(world, plugin({ id: "offered" }))]);
    await screen.find({ text: "Install offered?" });
    await eventually("the menu to close", async () => (await menus()) === 0);
    await screen.click(button("Cancel"));
  });

  it("never sees a file that is dropped on it", async () => {
    const file = writePackage(world, plugin({ id: "dropped" }));
    await dropOnPage(world, screen, file, { role: "paragraph", text: "你好" }, { text: "Install dropped?" });
    await screen.click(button("Cancel"));
    const { seen } = await state();
    assert.ok(seen.includes("h"));
    assert.deepEqual(
      seen.filter((event) => /^dr/.test(event)),
      [],
    );
  });
});

describe("browser storage", () => {
  it("outlives a page, and is in no file", async () => {
    await screen.closeWindow();
    await alice.restart();
    assert.deepEqual(await alice.run("recall"), { local: NOTE, database: NOTE, heard: [] });
    const holders = (text) =>
      Object.entries(readFiles(world.folder)).filter(
        ([, bytes]) => bytes.includes(text) || bytes.includes(text, 0, "utf16le"),
      );
    assert.equal(holders('{"owner":"alice"}').length, 1);
    assert.deepEqual(holders(NOTE), []);
  });
});
