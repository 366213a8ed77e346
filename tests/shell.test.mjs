import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import {
  auditLog,
  button,
  call,
  dialog,
  eventually,
  heading,
  plugin,
  Screen,
  startDesktop,
  startHost,
  succeed,
  tab,
  World,
  writePackage,
} from "./support/index.mjs";

const entry = (name) => ({ role: "entry", name });
const toggle = (text) => ({ role: "toggle button", text });
const page = (text) => `<!doctype html><title>Page</title><h1>${text}</h1>`;

const parameters = {
  type: "object",
  properties: {
    city: { type: "string", description: "<b>Where</b> to look" },
    days: { type: "integer" },
    tags: { type: "array", items: { type: "string" } },
  },
  required: ["city"],
};
const weather = (more) =>
  plugin(
    {
      id: "weather",
      name: "Weather",
      network: { hosts: ["old.example"] },
      tools: [{ name: "echo", description: "Repeats its arguments.", parameters }],
      ...more,
    },
    { echo: (args) => (args.size ? "x".repeat(args.size) : JSON.stringify(args)) },
  );
const panelled = (name, panel, more) =>
  plugin({ id: name.toLowerCase(), name, panel: { html: "panel.html", ...panel }, ...more }, undefined, {
    "panel.html": page(`Inside ${name}`),
    "view.html": page(`All of ${name}`),
  });

describe("the window", () => {
  const world = new World();
  let screen, host;
  after(() => world.close());
  before(async () => {
    await startDesktop(world);
    screen = new Screen(world);
    const provisioning = await startHost(world, "unattended");
    for (const files of [
      weather(),
      panelled("Notes", { minWidth: 300 }, { mainView: { html: "view.html", title: "Notebook" } }),
      panelled("Clock", { systemButtons: { maximize: false, minimize: false } }),
      panelled("Timer"),
      plugin({ id: "p7", name: "Slow Cooker" }, { simmer: (args) => args.ready ?? new Promise(() => {}) }),
    ]) {
      await succeed(world, ["install", writePackage(world, files), "--yes"]);
    }
    await succeed(world, ["quit"]);
    await provisioning.exited;
    host = await startHost(world, "window");
  });

  const SEARCH = "Find a plugin or action";

  /** Runs the result with this title, which is `down` places from the top. */
  async function search(query, title = query, down = 0) {
    await screen.click(button("Plugins"));
    await screen.xdotool("key", "ctrl+k");
    await screen.find({ role: "combo box", name: SEARCH });
    await screen.xdotool("type", query);
    await screen.find({ role: "list item", text: title });
    await screen.xdotool("key", ...Array(down).fill("Down"), "Return");
    await screen.gone(dialog(SEARCH));
  }

  it("finds screens, plugins and actions with Ctrl+K", async () => {
    await search("agents", "Agents");
    await screen.find(heading("Agents"));

    for (const query of ["cooker", "p7"]) {
      await search(query, "Slow Cooker");
      await screen.find(heading("Slow Cooker"));
    }

    const isOn = async () => (await succeed(world, ["info", "weather"])).enabled;
    await search("weather", "Turn off Weather", 1);
    await eventually("Weather to be off", async () => !(await isOn()));
    await search("enable weather", "Turn on Weather");
    await eventually("Weather to be on", isOn);

    await screen.click(button("Search"));
    await screen.find({ role: "combo box", name: SEARCH });
    await screen.xdotool("type", "no such thing");
    await screen.find({ text: "Nothing found" });
    await screen.xdotool("key", "Escape");
    await screen.gone(dialog(SEARCH));
  });

  it("tries a tool from a form made of its schema, or from JSON", async () => {
    await search("Weather");
    await screen.click(button("Try echo"));
    await screen.find({ text: "<b>Where</b> to look" });
    await screen.click(button("Run echo"));
    await screen.find({ text: "Fill this in." });

    await screen.type(entry("city"), "Oslo");
    await screen.type(entry("days"), "3");
    await screen.type(entry("tags"), "wind");
    await screen.xdotool("key", "Return", "type", "rain");
    await screen.click(button("Run echo"));
    await screen.find({ name: "Result", text: '{"city":"Oslo","days":3,"tags":["wind","rain"]}' });
    await screen.find({ text: "Done in" });

    await screen.click(button("Edit as JSON"));
    await screen.click({ ...entry("Arguments as JSON"), text: '"city": "Oslo"' });
    await screen.xdotool("key", "ctrl+a", "type", '{"size": 1000000}');
    await screen.click(button("Run echo"));
    await screen.find({ text: "Only the start is shown" });
    assert.equal((await screen.find(entry("Result"))).text, `${"x".repeat(10_000)}…`);

    const calls = (await auditLog(world)).filter(({ event }) => event === "call");
    assert.deepEqual(
      calls.map(({ via, outcome }) => `${via} ${outcome}`),
      ["window ok", "window ok"],
    );
  });

  it("blocks a revoked permission, shows the block in Activity, and allows it there", async () => {
    await search("Weather");
    assert.equal((await call(world, "weather", "echo")).ok, true);
    await screen.click(tab("Permissions"));
    await screen.find({ text: "Last used" });
    await screen.click(toggle("Run its own code"));
    await screen.find(toggle("Run its own code"), ({ pressed, checked }) => !pressed && !checked);

    await screen.click(button("Activity"));
    assert.equal((await call(world, "weather", "echo")).errorCode, "PERMISSION_DENIED");
    await screen.find({ text: "Blocked: it does not have this permission" });
    await screen.find({ text: "Weather · Run its own code in a sandbox" });
    await screen.find({ text: "A terminal command called echo" });
    await screen.find({ role: "image", text: "1 block" });
    await screen.click(button("Allow"));
    await screen.gone(button("Allow"));
    assert.equal((await call(world, "weather", "echo")).ok, true);
  });

  it("cancels a tool that is being tried, and can then run it again", async () => {
    const outcomes = async () =>
      (await auditLog(world)).filter(({ tool }) => tool === "simmer").map(({ outcome }) => outcome);
    await search("Slow Cooker");
    await screen.click(button("Try simmer"));
    await screen.click(button("Run simmer"));
    await eventually(
      "the plugin to run",
      async () => (await succeed(world, ["info", "p7"])).runtime === "running",
    );
    await screen.click(button("Cancel simmer"));
    await screen.find({ text: "Cancelled after" });
    await screen.gone(button("Cancel simmer"));
    await screen.find(button("Run simmer"), ({ focused }) => focused);

    await screen.click(button("Edit as JSON"));
    await screen.click(entry("Arguments as JSON"));
    await screen.xdotool("key", "ctrl+a", "type", '{"ready": "stew"}');
    await screen.click(button("Run simmer"));
    await screen.find({ name: "Result", text: "stew" });
    assert.deepEqual((await outcomes()).sort(), ["cancelled", "ok"]);
  });

  it("shows only what changed in a widening update", async () => {
    const wider = weather({ version: "2.0.0", network: { hosts: ["old.example", "new.example"] } });
    await screen.click(button("Plugins"));
    await screen.drop(writePackage(world, wider));
    await screen.find(dialog("Update Weather?"));
    await screen.find(toggle("new.example"));
    const asked = (await screen.all({ role: "toggle button" })).filter(({ name }) => !/^Enable /.test(name));
    assert.deepEqual(
      asked.map(({ name }) => name),
      ["Connect to new.example."],
    );
    await screen.click(button("Update"));
    await screen.find({ text: "Updated Weather to 2.0.0" });
  });

  it("gives each of several files its turn, whatever becomes of the others", async () => {
    const [first, declined, last] = ["first", "declined", "last"].map((id) =>
      writePackage(world, plugin({ id })),
    );
    await succeed(world, [first, world.write("broken.cindy", "not a package"), declined, last]);
    for (const [title, choice] of [
      ["Install first?", "Install"],
      ["Could not install broken.cindy", "Close"],
      ["Install declined?", "Cancel"],
      ["Install last?", "Install"],
    ]) {
      await screen.find(dialog(title));
      assert.equal((await screen.all({ role: "dialog" })).length, 1);
      await screen.click(button(choice));
    }
    await screen.find(heading("last"));
    const ids = (await succeed(world, ["list"])).map(({ id }) => id);
    assert.deepEqual(ids, ["clock", "first", "last", "notes", "p7", "timer", "weather"]);
  });

  it("maximises and minimises panels, and keeps the layout across a restart", async () => {
    const splitter = { role: "slider", name: "Resize panel" };
    await search("Open Timer");
    await screen.click(button("Maximise panel"));
    await screen.gone(heading("Plugins"));
    await screen.click(button("Restore panel size"));
    await screen.find(heading("Plugins"));
    await screen.click(button("Minimise panel"));
    await screen.gone(splitter);

    await search("Open Notes");
    await search("Open Clock");
    await screen.find(heading("Inside Clock"));
    for (const name of ["Maximise panel", "Minimise panel"])
      assert.deepEqual(await screen.all(button(name)), []);
    await screen.click(tab("Notes"));
    await screen.find(heading("Inside Notes"));

    const { x, y } = await screen.find(splitter);
    await screen.xdotool("mousemove", x + 2, y + 200, "mousedown", 1, "mousemove", x - 60, y + 200);
    const moved = await screen.find(splitter, (now) => now.x < x - 50);
    await screen.xdotool("mouseup", 1);
    const offset = moved.x - (await screen.find(button("Plugins"))).x;

    await search("Notes");
    await screen.click(toggle("Show “Notebook” in the sidebar"));
    await screen.gone(button("Notebook"));
    await eventually("the layout to be saved", () =>
      readFileSync(join(world.root, "preferences.json"), "utf8").match(/"hiddenViews": \[\s*"notes"/),
    );
    await succeed(world, ["quit"]);
    await host.exited;
    await startHost(world, "window");

    await screen.find(heading("Inside Notes"));
    await screen.find(tab("Clock"));
    assert.equal((await screen.find(splitter)).x - (await screen.find(button("Plugins"))).x, offset);
    assert.deepEqual(await screen.all(button("Notebook")), []);
    await screen.click(button("Restore Timer"));
    await screen.find(heading("Inside Timer"));
    await search("Open Notebook");
    await screen.find(heading("All of Notes"));
  });
});
