// axe-core runs inside the real window, so contrast is judged on what WebKit draws.
/* global axe, cindy, document */
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";

import axeCore from "axe-core";

import {
  call,
  entries,
  fixture,
  eventually,
  plugin,
  spawnAlcove,
  startDesktop,
  succeed,
  World,
  writePackage,
} from "./support/index.mjs";
import { driveWindow } from "./support/webdriver.mjs";

const properties = {
  city: { type: "string", description: "Where to look." },
  units: { enum: ["metric", "imperial"] },
  hourly: { type: "boolean", default: false },
  tags: { type: "array", items: { type: "string" } },
  area: { type: "object" },
};
const inject = { header: "Authorization", format: "Bearer {value}" };
const PAGE = "<!doctype html><title>Page</title><p>A page";
const sample = (more) =>
  plugin(
    {
      id: "sample",
      name: "Sample",
      description: "Has a little of everything.",
      panel: { html: "page.html" },
      mainView: { html: "page.html", title: "Sample view" },
      settingsHtml: "page.html",
      network: { hosts: ["api.example.com"] },
      tools: [
        {
          name: "echo",
          description: "Repeats.",
          parameters: { type: "object", properties, required: ["city"] },
        },
        { name: "fail", description: "Fails." },
      ],
      ...more,
    },
    { echo: (args) => args, fail: () => Promise.reject(new Error("No luck")) },
    { "page.html": PAGE },
  );
const keyed = plugin(
  {
    id: "keyed",
    name: "Keyed",
    panel: { html: "page.html" },
    settingsHtml: "page.html",
    network: { hosts: ["api.example.com"], secrets: [{ key: "key", label: "API key", inject }] },
  },
  undefined,
  { "page.html": PAGE },
);

const worker = plugin(
  {
    id: "worker",
    name: "Worker",
    confirm: true,
    pick: true,
    notify: true,
    badge: true,
    panel: { html: "page.html" },
    node: { entry: "worker.cjs", protocol: "json-rpc-stdio" },
  },
  { send: (message) => cindy.send(message) },
  { ...fixture("worker"), "page.html": PAGE },
);

describe("axe-core finds nothing serious, in either theme,", () => {
  const world = new World();
  let window;
  after(() => world.close());
  before(async () => {
    await startDesktop(world);
    window = await driveWindow(world);
    await see("Welcome to Alcove");
    await window.execute(axeCore.source);
  });

  const see = (text) =>
    eventually(text, () => window.run((text) => document.body.innerText.includes(text), text));

  /** Clicks the button with this name that is in the top dialog, or else last in the window. */
  const click = (name) =>
    eventually(`the button ${name}`, () =>
      window.run((name) => {
        const scope = [...document.querySelectorAll("dialog")].at(-1) ?? document;
        const found = [...scope.querySelectorAll("button:enabled")].findLast(
          (button) =>
            button.offsetWidth > 0 && (button.ariaLabel ?? button.innerText.trim().split("\n")[0]) === name,
        );
        found?.click();
        return Boolean(found);
      }, name),
    );

  const fill = (selector, text) =>
    window.run(
      (selector, text) => {
        const field = Object.assign(document.querySelector(selector), { value: text });
        field.dispatchEvent(new Event("input", { bubbles: true }));
      },
      selector,
      text,
    );

  /** Waits for `text`, then checks all that the window shows. */
  async function check(text) {
    await see(text);
    for (const dark of [false, true]) {
      const { problems, contrastsChecked } = await window.run(async (dark) => {
        document.documentElement.classList.toggle("dark", dark);
        const { violations, passes } = await axe.run();
        return {
          problems: violations
            .filter(({ impact }) => impact === "serious" || impact === "critical")
            .flatMap(({ nodes }) => nodes.map(({ html, failureSummary }) => `${html}\n${failureSummary}`)),
          contrastsChecked: passes.find(({ id }) => id === "color-contrast")?.nodes.length ?? 0,
        };
      }, dark);
      assert.deepEqual(problems, [], `At “${text}”, ${dark ? "dark" : "light"}:\n${problems.join("\n")}`);
      assert.ok(contrastsChecked > 0, `No contrast was measured at “${text}”.`);
    }
  }

  /** Starts a command that asks in the window, checks its dialog, and answers. */
  async function prompt(args, title, choice) {
    const command = spawnAlcove(world, args, { input: "" });
    await check(title);
    await click(choice);
    await command.finished;
  }

  it("on first run and in the install dialogs", async () => {
    await check("Try an example");
    const install = (files) => ["install", writePackage(world, files)];
    await prompt(install(sample()), "Install Sample?", "Install");
    await prompt(install(keyed), "Install Keyed?", "Install");
    await prompt(install(plugin({ id: "cindy-like" })), "official Cindy plugin", "Cancel");
    const wider = sample({ version: "2.0.0", network: { hosts: ["new.example.com"] } });
    await prompt(install(wider), "No longer asked for", "Cancel");
    await succeed(world, [writePackage(world, plugin({ id: "Not an id" }))]);
    await check("Could not install");
    await click("Close");
  });

  it("in questions and setup", async () => {
    await succeed(world, ["disable", "sample"]);
    await check("Needs setup");
    await prompt(["enable", "sample"], "Turn on Sample?", "Turn on");
    await prompt(["grant", "sample", "network:any"], "this permission?", "Allow");
    await click("Set up Keyed");
    await check("Sent only to");
    await click("Try echo");
    await click("Run echo");
    await check("A tool call is waiting");
    await click("Cancel");
    await check("Failed after");
  });

  it("on a plugin's page", async () => {
    await click("Plugins");
    await click("Sample");
    await click("Try echo");
    await click("Run echo");
    await check("Fill this in.");
    await fill("[aria-invalid=true]", "Oslo");
    await click("Run echo");
    await check("Done in");
    await click("Edit as JSON");
    await click("Try fail");
    await click("Run fail");
    await check("No luck");
    await click("Uninstall");
    await check("Uninstall Sample?");
    await click("Cancel");
    await click("Permissions");
    await check("Last used");
    await click("Settings");
    await check("Overview");
  });

  it("in Activity, Agents, Settings and the search box", async () => {
    await click("Plugins");
    await succeed(world, ["revoke", "sample", "tool:fail"]);
    await call(world, "sample", "fail");
    await click("Activity");
    await check("1 block");
    await click("Agents");
    await fill("input.field", "Helper");
    await click("Add agent");
    await check("Connect Helper");
    await click("Done");
    await check("Not connected");
    await click("Settings");
    await check("keychain.");
    await click("Search");
    await check("results");
    await fill("[role=combobox]", "no such thing");
    await check("Nothing found");
    await window.run(() => document.querySelector("dialog").close());
  });

  it("in a worker's section, and in what a plugin puts before the user", async () => {
    await prompt(["install", writePackage(world, worker)], "Install Worker?", "Install");
    const send = (message) => ["call", "worker", "send", JSON.stringify(message)];
    await click("Plugins");
    await succeed(world, send({ type: "badge", unread: true, summary: "2 new letters" }));
    await succeed(world, send({ type: "notify", text: "The letters have arrived.", tone: "warning" }));
    await check("2 new letters");
    await prompt(
      send({ type: "confirm-request", body: "Delete 3 letters?", confirmText: "Delete", danger: true }),
      "Delete 3 letters?",
      "Dismiss",
    );
    await prompt(
      send({ type: "pick-request", mode: "directory", title: "Your letters" }),
      "Your letters",
      "Cancel",
    );
    await succeed(
      world,
      send({ type: "node-request", method: "read", params: { path: world.write("home/letter", "") } }),
    );
    await click("Worker");
    await check("It went without");
    await click("Full access");
    await check("your passwords");
    await click("Cancel");
  });

  it("when importing, and in the rest of Settings", async () => {
    for (const { name, content } of entries(plugin({ id: "cindy-moved" })))
      world.write(`home/.config/Cindy/cindy-brain/cindy-moved/${name}`, content);
    world.mkdir("home/.config/Cindy/cindy-brain/empty");
    await click("Settings");
    await check("Certificates");
    await click("Import from Cindy");
    await check("Left out");
    await click("Import");
    await check("Imported from Cindy");
    await click("Close");
    await prompt(["skills", "link", "codex"], "Link skills into Codex?", "Cancel");
  });

  it("around panels and main views", async () => {
    await click("Plugins");
    await click("Open Keyed");
    await click("Open Sample");
    await click("Sample view");
    await check("· Sample view");
    await click("Minimise panel");
    await click("Maximise panel");
    await check("Keyed");
  });
});
