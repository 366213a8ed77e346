// What plugins and their workers put before the user, and looking after plugins, in the real window.
/* global cindy */
import assert from "node:assert/strict";
import { chmodSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import {
  button,
  call,
  dialog,
  entries,
  eventually,
  heading,
  hostInfo,
  listen,
  plugin,
  readFiles,
  Screen,
  startDesktop,
  startHost,
  succeed,
  World,
  writePackage,
} from "./support/index.mjs";
import { installWorker } from "./support/workers.mjs";

const checkbox = (name) => ({ role: "check box", name });

const talker = (id, capabilities) =>
  plugin(
    { id, panel: { html: "panel.html" }, ...capabilities },
    { send: (message) => cindy.send(message) },
    { "panel.html": "<!doctype html><title>Panel</title><h1>Inbox</h1>" },
  );

describe("in the window", () => {
  const world = new World();
  const profile = (...names) => join(world.root, "profiles/default", ...names);
  const info = (id) => succeed(world, ["info", id]);
  const send = async (id, message) => (await call(world, id, "send", message)).result;
  let screen, worker;
  after(() => world.close());
  before(async () => {
    await startDesktop(world);
    screen = new Screen(world);
    const provisioning = await startHost(world, "unattended");
    for (const files of [
      // One each, since a plugin has to wait between its dialogs.
      talker("asker", { confirm: true }),
      talker("mail", { confirm: true, notify: true, badge: true }),
      {
        ...talker("picker", { pick: true, node: { entry: "worker.cjs", protocol: "json-rpc-stdio" } }),
        "worker.cjs": "//",
      },
      plugin({ id: "notes" }),
      plugin({ id: "notes", version: "2.0.0" }),
    ]) {
      await succeed(world, ["install", writePackage(world, files), "--yes"]);
    }
    worker = await installWorker(world, "helper");
    await succeed(world, ["quit"]);
    await provisioning.exited;
    await startHost(world, "window");
    await screen.find(heading("Plugins"));
  });

  async function answer(title, choice) {
    await screen.find(dialog(title));
    await screen.click(button(choice));
    await screen.gone(dialog(title));
  }

  async function showPlugin(name) {
    await screen.click(button("Plugins"));
    await screen.click(button(name));
    await screen.find(heading(name));
  }

  /** Clicks until `next` is usable or the chooser has closed, since it may miss a click as it opens. */
  async function clickInChooser(query, next) {
    const usable = ({ showing, enabled }) => showing && enabled;
    await screen.find(query, usable);
    await eventually(`a click on ${query.name}`, async () => {
      const target = (await screen.all(query)).find(usable);
      if (target) await screen.xdotool("mousemove", target.x + 8, target.y + 8, "click", 1);
      return next
        ? (await screen.all(next)).some(usable)
        : (await screen.all({ role: "file chooser" })).length === 0;
    });
  }

  function overwrite(file, content) {
    chmodSync(file, 0o600);
    writeFileSync(file, content);
  }

  it("a plugin's question is marked as its own, and gets the user's answer", async () => {
    const question = {
      type: "confirm-request",
      body: "<b>Burn</b> it?",
      confirmText: "Burn",
      cancelText: "Keep",
    };
    for (const [id, choice, confirmed] of [
      ["asker", "Burn", true],
      ["mail", "Keep", false],
    ]) {
      const reply = send(id, question);
      await screen.find({ text: question.body });
      await screen.find({ text: "the plugin’s, not Alcove’s" });
      await answer(`A question from the plugin ${id}`, choice);
      assert.equal((await reply).confirmed, confirmed);
    }
  });

  it("a notice is shown", async () => {
    await Promise.all([
      screen.find({ text: "Three new letters" }),
      send("mail", { type: "notify", text: "Three new letters" }),
    ]);
  });

  it("a badge stays until the panel is opened", async () => {
    await send("mail", { type: "badge", unread: true, summary: "2 unread letters" });
    await screen.find({ text: "2 unread letters" });
    await screen.click(button("Open mail"));
    await screen.find(heading("Inbox"));
    await screen.gone({ text: "2 unread letters" });
    assert.equal((await info("mail")).badge, null);
    await screen.click(button("Close panel"));
  });

  it("a folder from the system's chooser is granted to the worker, read-only", async () => {
    const folder = world.mkdir("home/picked");
    const reply = send("picker", { type: "pick-request", mode: "directory" });
    await screen.find({ text: "keeps access to the folder" });
    await screen.click(button("Choose a folder"));
    await clickInChooser({ role: "label", name: "Home" }, { role: "table cell", name: "picked" });
    await clickInChooser({ role: "table cell", name: "picked" }, button("Open"));
    await clickInChooser(button("Open"));
    assert.equal((await reply).path, folder);
    const granted = (await info("picker")).permissions.filter(({ key }) => key.startsWith("node:path:"));
    assert.deepEqual(
      granted.map(({ key }) => key),
      [`node:path:read:${folder}`],
    );
  });

  it("what a worker went without is allowed from the plugin's page", async () => {
    const path = world.write("home/notes/today", "canary");
    assert.equal((await worker.request("read", { path })).ok, false);
    await showPlugin("helper");
    await screen.find({ text: `read ${path}` });
    await screen.click(button("Allow"));
    await screen.find(button(`Remove ${path}`));
    assert.equal(await worker.result("read", { path }), "canary");
  });

  it("a worker asks for a port on this computer, and “any host” is not offered", async () => {
    const port = await listen(
      world,
      createServer((socket) => socket.resume().write("hello")),
    );
    const reply = worker.result("talk", { address: { host: "127.0.0.1", port }, words: "hi" });
    await screen.find({ text: `127.0.0.1:${port}` });
    assert.deepEqual(await screen.all(button("Allow any public host")), []);
    await answer("Let helper connect to this address?", "Allow");
    assert.equal(await reply, "hello");
  });

  it("full access is given only after its warning", async () => {
    await showPlugin("helper");
    for (const [choice, given] of [
      ["Cancel", false],
      ["Give full access", true],
    ]) {
      await screen.click({ role: "toggle button", name: "Full access" });
      await screen.find({ text: "your passwords" });
      await answer("Give helper full access to this computer?", choice);
      if (given) await screen.find({ text: "It has full access" });
      assert.equal((await worker.info()).fullAccess, given);
    }
  });

  it("a changed file shows by itself, and is repaired", async () => {
    await showPlugin("notes");
    const folder = profile("plugins/notes");
    for (const name of Object.keys(readFiles(folder)))
      if (name.endsWith("main.js")) overwrite(join(folder, name), "changed");
    await screen.find({ text: "Changed on disk" });
    await screen.find({ text: "main.js" });
    await screen.click(button("Repair"));
    await screen.gone({ text: "Changed on disk" });
    assert.deepEqual((await call(world, "notes", "echo", { a: 1 })).result, { a: 1 });
  });

  it("a plugin is rolled back", async () => {
    await showPlugin("notes");
    await screen.click(button("Roll back"));
    await screen.find(dialog("Roll back notes?"));
    assert.equal((await info("notes")).version, "2.0.0");
    await screen.xdotool("key", "Tab", "Tab", "Return");
    await eventually("the version before", async () => (await info("notes")).version === "1.0.0");
  });

  it("damaged records are restored in one dialog, for the plugins that stay ticked", async () => {
    await screen.click(button("Plugins"));
    for (const id of ["asker", "mail"]) overwrite(profile("state/receipts", `${id}.json`), "{");
    await screen.find(button("Restore mail"));
    await screen.click(button("Restore asker"));
    await screen.click(checkbox("mail"));
    await screen.find(checkbox("mail"), ({ checked }) => !checked);
    await answer("Restore these plugins?", "Restore");
    await answer("Restored plugins", "Close");
    const damaged = (await succeed(world, ["list"])).filter(({ state }) => state === "unreadable");
    assert.deepEqual(
      damaged.map(({ id }) => id),
      ["mail"],
    );
  });

  it("a new profile starts empty, and its first run offers Cindy's plugins", async () => {
    const inject = { header: "Authorization", format: "Bearer {value}" };
    const network = { hosts: ["api.example.com"], secrets: [{ key: "key", label: "API key", inject }] };
    const files = plugin({ id: "moved", settingsHtml: "page.html", network }, undefined, {
      "page.html": "<p>",
    });
    for (const { name, content } of entries(files))
      world.write(`home/.config/Cindy/cindy-brain/moved/${name}`, content);

    await screen.click(button("Settings"));
    await screen.type({ role: "entry", name: "Name of a new profile" }, "work");
    await screen.click(button("Create profile"));
    await screen.find(dialog("Switch to the profile work?"));
    await screen.click(button("Switch"));
    await eventually("the new profile", async () => (await hostInfo(world))?.profile === "work");
    await screen.find(heading("Welcome to Alcove"));

    await screen.click(button("Import from Cindy"));
    await screen.find({ text: "Connect to api.example.com" });
    await answer("Import these plugins from Cindy?", "Import");
    await screen.find({ text: "Enter again: API key" });
    await answer("Imported from Cindy", "Close");
    assert.deepEqual(
      (await succeed(world, ["list"])).map(({ id }) => id),
      ["moved"],
    );
  });
});
