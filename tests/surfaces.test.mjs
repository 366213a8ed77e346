/* global document, getComputedStyle, innerHeight, innerWidth, scrollY, scrollTo, Audio, window */
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";

import {
  button,
  call,
  eventually,
  heading,
  plugin,
  Screen,
  signal,
  spawnAlcove,
  startDesktop,
  startHost,
  succeed,
  tab,
  World,
  writePackage,
} from "./support/index.mjs";
import { dropOnPage, renderers, startedBy } from "./support/probe.mjs";

const DETACH = button("Move panel to its own window");
const LINK = "https://example.test/read?this";

/** A fifth of a second of silence. */
function wav() {
  const file = Buffer.alloc(44 + 1600, 128);
  file.write("RIFF....WAVEfmt ");
  file.writeUInt32LE(file.length - 8, 4);
  // PCM, one channel, 8 kHz, 8 bits.
  [16, 0x10001, 8000, 8000, 0x80001].forEach((field, index) => file.writeUInt32LE(field, 16 + 4 * index));
  file.write("data", 36);
  file.writeUInt32LE(file.length - 44, 40);
  return file;
}

/** Runs in every visible page, and answers the logic page. */
function pageScript() {
  const self = Math.random();
  let clicks = 0;
  window.addEventListener("mousedown", () => clicks++);
  const outcome = (player, start) =>
    new Promise((resolve) => {
      player.addEventListener("ended", () => resolve(player.duration));
      player.addEventListener("error", () => resolve("error"), true);
      start?.();
    });
  const actions = {
    state: () => ({
      self,
      clicks,
      width: innerWidth,
      height: innerHeight,
      scheme: getComputedStyle(document.documentElement).colorScheme,
    }),
    grow: (height) => (document.querySelector("main").style.height = `${height}px`),
    scroll: () => (scrollTo(0, 10_000), scrollY),
    locale: async () => (await (await fetch("/app-context")).json()).context.locale,
    playUrl: (url) => {
      const player = new Audio(url);
      return outcome(player, () => player.play().catch(() => {}));
    },
    playMarkup: (markup) => {
      document.body.insertAdjacentHTML("beforeend", markup);
      return outcome(document.body.lastElementChild);
    },
  };
  const channel = new BroadcastChannel("pages");
  channel.onmessage = async ({ data: { id, page, action, argument } }) => {
    if (page === document.title) channel.postMessage({ id, result: await actions[action](argument) });
  };
}

const tools = {
  ask: (request) =>
    new Promise((resolve) => {
      const [channel, id] = [new BroadcastChannel("pages"), Math.random()];
      channel.onmessage = ({ data }) => data.id === id && resolve(data.result);
      channel.postMessage({ id, ...request });
      // The page may still be loading.
      if (request.action === "state") setTimeout(() => resolve(null), 500);
    }),
};

const html = (title, body) =>
  `<!doctype html><title>${title}</title><main>${body}</main><script src="page.js"></script>`;

function withPages(name, manifest) {
  return plugin({ id: name.toLowerCase(), name, ...manifest }, tools, {
    "panel.html": html("panel", `<h1>Inside ${name}</h1><a href="${LINK}">About ${name}</a>`),
    "view.html": html("view", `<h1>All of ${name}</h1>`),
    "settings.html": html("settings", `Options of ${name}`),
    "page.js": `(${pageScript})();`,
    "beep.wav": wav(),
  });
}

describe("a plugin's pages", () => {
  const world = new World();
  let screen, host;
  after(() => world.close());
  before(async () => {
    await startDesktop(world, { keychain: "none" });
    screen = new Screen(world);
    // The first key changes the keyboard map, and the window manager then has to take its shortcuts anew.
    await screen.xdotool("key", "shift");
    const provisioning = await startHost(world, "unattended");
    const [panel, settingsHtml] = [{ html: "panel.html" }, "settings.html"];
    for (const files of [
      withPages("Notes", { panel, settingsHtml }),
      withPages("Clock", { panel: { ...panel, systemButtons: { detach: false } } }),
      withPages("Board", {
        panel: { ...panel, position: "tab" },
        mainView: { html: "view.html", title: "Whole board" },
        settingsHtml,
        settingsHeight: 240,
      }),
    ]) {
      await succeed(world, ["install", writePackage(world, files), "--yes"]);
    }
    await succeed(world, ["quit"]);
    await provisioning.exited;
    host = await startHost(world, "window");
  });

  async function ask(id, page, action, argument) {
    const outcome = await call(world, id, "ask", { page, action, argument });
    assert.ok(outcome.ok, JSON.stringify(outcome));
    return outcome.result;
  }

  /** Waits until the page's state passes `accept`. */
  const state = (id, page, accept = () => true) =>
    eventually(`${id}'s ${page} to pass ${accept}`, async () => {
      const now = await ask(id, page, "state");
      assert.ok(now && accept(now), JSON.stringify(now));
      return now;
    });

  const panelWindow = () =>
    screen.xdotool("search", "--onlyvisible", "--name", "^Plugin panel: Notes$").then(
      (found) => found.trim(),
      () => undefined,
    );
  const windowGone = () => eventually("the panel's window to go", async () => !(await panelWindow()));

  async function detach() {
    await screen.click(DETACH);
    const window = await eventually("the panel's window", panelWindow);
    // At the screen's edge, where it hides nothing that a test clicks.
    await screen.xdotool("windowsize", window, 320, 200, "windowmove", window, 0, 500);
    await state("notes", "panel", ({ width }) => width === 320);
    return window;
  }

  /** Clicks the button at the end of the title bar that `detach` has placed. */
  async function closePanelWindow() {
    const window = await eventually("the panel's window", panelWindow);
    await screen.xdotool("windowactivate", "--sync", window, "mousemove", 311, 510, "click", 1);
    await windowGone();
  }

  async function openSettings(name) {
    await screen.click(button("Plugins"));
    await screen.click(button(name));
    await screen.click(tab("Settings"));
  }

  it("move to a window and back without reloading, if the plugin allows it", async () => {
    await screen.click(button("Open Notes"));
    const docked = await state("notes", "panel", ({ width }) => width > 200);
    await detach();
    await closePanelWindow();
    await screen.find(DETACH);
    assert.deepEqual(await state("notes", "panel", ({ width }) => width === docked.width), docked);
  });

  it("stay detached across a restart, and close with the main window or the plugin", async () => {
    await detach();
    await screen.click(button("Open Clock"));
    await screen.find(heading("Inside Clock"));
    assert.deepEqual(await screen.all(DETACH), []);
    await succeed(world, ["quit"]);
    await host.exited;
    // This kind of host outlives its window.
    host = await startHost(world, "attended");
    spawnAlcove(world, []);
    await eventually("the panel's window", panelWindow);
    await screen.closeWindow();
    await windowGone();
    spawnAlcove(world, []);
    await eventually("the panel's window", panelWindow);
    await succeed(world, ["disable", "notes"]);
    await windowGone();
    await screen.gone(button("Open Notes"));
    await screen.click({ role: "toggle button", name: "Enable Notes" });
  });

  it("get no click while a prompt waits, docked or detached", async () => {
    await screen.click(button("Open Notes"));
    await screen.find(heading("Inside Notes"));
    await detach();
    const { x, y } = await screen.find(button("Close panel"));
    const places = { clock: [x, y + 400], notes: [100, 650] };
    const clickBoth = () =>
      screen.xdotool(...Object.values(places).flatMap((place) => ["mousemove", ...place, "click", 1]));
    const bothHave = (count) =>
      Promise.all(Object.keys(places).map((id) => state(id, "panel", ({ clicks }) => clicks === count)));
    await state("clock", "panel", ({ width }) => width > 200);
    await clickBoth();
    await bothHave(1);

    spawnAlcove(world, [writePackage(world, plugin({ id: "offered" }))]);
    await screen.find({ text: "Install offered?" });
    await windowGone();
    await clickBoth();
    await screen.click(button("Cancel"));
    await eventually("the panel's window", panelWindow);
    await bothHave(1);
  });

  it("pass a file that is dropped on a detached panel to the shell", async () => {
    const file = writePackage(world, plugin({ id: "dropped" }));
    await screen.xdotool("windowactivate", "--sync", await panelWindow());
    await dropOnPage(world, screen, file, heading("Inside Notes"), { text: "Install dropped?" });
    await screen.click(button("Cancel"));
    await closePanelWindow();
  });

  it("open a link once the user has agreed", async () => {
    await screen.find(DETACH);
    await screen.click({ role: "link", name: "About Notes" });
    await screen.find({ text: "Open this link from Notes?" });
    assert.deepEqual(world.opened(), []);
    await screen.click(button("Open link"));
    await eventually("the browser", () => world.opened().length);
    assert.deepEqual(world.opened(), [LINK]);
  });

  for (const [action, argument, expected] of [
    ["playUrl", "beep.wav", 0.2],
    ["playMarkup", '<audio autoplay src="/beep.wav"></audio>', 0.2],
    ["playMarkup", '<video autoplay><source src="a" type="video/none"><source src="beep.wav"></video>', 0.2],
    ["playUrl", "missing.wav", "error"],
  ]) {
    it(`play ${argument} with the outcome ${expected}`, async () => {
      assert.equal(await ask("notes", "panel", action, argument), expected);
    });
  }

  it("have their memory shown in Activity", async () => {
    await screen.click(button("Activity"));
    await screen.find({ text: " MiB" }, ({ text }) => /[1-9]\d* MiB/.test(text));
  });

  it("follow the theme and the language without reloading", async () => {
    const { self } = await state("notes", "panel", ({ scheme }) => scheme === "light");
    const choose = async (name, ...keys) => {
      await screen.click({ role: "combo box", name });
      await eventually("the menu", async () =>
        (await screen.xdotool("search", "--onlyvisible", "--pid", host.pid)).trim().includes("\n"),
      );
      await screen.xdotool("key", ...keys, "Return");
    };
    await screen.click(button("Settings"));
    await choose("Appearance", "End");
    await state("notes", "panel", (now) => now.scheme === "dark" && now.self === self);
    // Korean leaves the window in English.
    await choose("Language", "End");
    await eventually("the language", async () => (await ask("notes", "panel", "locale")) === "ko");
  });

  it("fit a settings page's frame to it, within the window", async () => {
    await openSettings("Notes");
    await state("notes", "settings");
    const PADDING = 32;
    for (const [content, frame] of [
      [200, 200 + PADDING],
      [1, 48],
    ]) {
      await ask("notes", "settings", "grow", content);
      await state("notes", "settings", ({ height }) => height === frame);
    }
    await ask("notes", "settings", "grow", 2000);
    const tall = await state("notes", "settings", ({ height }) => height > 300 && height < 720);
    assert.equal(await ask("notes", "settings", "scroll"), 2000 + PADDING - tall.height);
    await screen.xdotool("search", "--onlyvisible", "--name", "^Alcove$", "windowsize", 1100, 620);
    await state("notes", "settings", ({ height }) => height === tall.height - 100);

    await openSettings("Board");
    await state("board", "settings", ({ height }) => height === 240);
  });

  it("open as a tab and as a main view, and reload after a crash", async () => {
    await screen.click(button("Open"));
    await screen.find(heading("Inside Board"));
    const crashing = await startedBy(
      () => renderers(host),
      async () => {
        await screen.click(button("Whole board"));
        await screen.find(heading("All of Board"));
      },
    );
    await screen.gone(heading("Inside Board"));
    const { self } = await state("board", "view");
    signal(crashing, "SIGKILL");
    await screen.find({ text: "Its page crashed." });
    await screen.click(button("Reload"));
    await state("board", "view", (now) => now.self !== self);
  });
});
