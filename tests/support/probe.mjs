// Drives `fixtures/probe`, a plugin that runs a named action in any of its pages, frames and workers.
import assert from "node:assert/strict";
import { join } from "node:path";

import { auditLog, spawnAlcove, succeed } from "./alcove.mjs";
import { eventually } from "./eventually.mjs";
import { fixture, writeFolder } from "./plugins.mjs";
import { button, Screen } from "./screen.mjs";

export const PANEL = "/panel.html";

export class Probe {
  /** `caller.call(id, tool, args)` makes the calls. */
  constructor(world, id, caller) {
    Object.assign(this, { world, id, caller });
  }

  async install(manifest = {}, files = {}) {
    const probe = fixture("probe");
    const ghost = JSON.stringify({
      ...JSON.parse(probe["ghost.json"]),
      id: this.id,
      name: this.id,
      ...manifest,
    });
    const folder = writeFolder(this.world, { ...probe, "ghost.json": ghost, ...files });
    await succeed(this.world, ["install", "--yes", folder]);
  }

  /** The whole outcome of an action. */
  attempt(action, args, place = "logic") {
    return this.caller.call(this.id, "run", { place, action, args });
  }

  /** The result of an action that must succeed. */
  async run(action, args, place) {
    const outcome = await this.attempt(action, args, place);
    assert.ok(outcome.ok, `${action} in ${place ?? "logic"}: ${JSON.stringify(outcome)}`);
    return outcome.result;
  }

  /** Opens a worker or a kind of frame in a page, and gives its place. */
  async open(kind, parent = "logic") {
    const name = `${kind} ${crypto.randomUUID().slice(0, 4)} in ${parent}`;
    await this.run("open", { kind, name }, parent);
    return name;
  }

  async openPanel(screen) {
    await screen.click(button(`Open ${this.id}`));
    await this.run("here", null, PANEL);
  }

  async restart() {
    await succeed(this.world, ["disable", this.id]);
    await succeed(this.world, ["enable", this.id]);
  }

  async logged(event) {
    return (await auditLog(this.world, "--plugin", this.id)).filter((entry) => entry.event === event);
  }
}

/** Opens the running host's window. */
export async function openWindow(world) {
  const screen = new Screen(world);
  spawnAlcove(world, []);
  await screen.find(button("Choose a file"));
  return screen;
}

/** A page shows no sign of accepting a drag, so this drags again until `outcome` is on the screen. */
export async function dropOnPage(world, screen, file, target, outcome) {
  const { x, y } = await screen.find(target);
  await eventually("the drop to be taken", async () => {
    const source = world.spawn("/usr/bin/python3", [join(import.meta.dirname, "drag_source.py"), file]);
    await source.printed(/mapped/);
    await screen.xdotool("mousemove", 10, 10, "mousedown", 1, "mousemove", 30, 30, "mousemove", 50, 50);
    await source.printed(/dragging/);
    for (let step = 0; step < 20; step++) await screen.xdotool("mousemove", x + 20 + step, y + 20);
    await screen.xdotool("mouseup", 1);
    await source.printed(/ended/);
    await source.stop();
    return eventually("the drop's outcome", async () => (await screen.all(outcome)).length, 15_000);
  });
}

/** The processes of sandboxed pages. The shell's own is a child of the host. */
export const renderers = (host) =>
  host.family().filter(({ name, parent }) => name === "WebKitWebProces" && parent !== host.pid);

export const networkProcesses = (host) => host.family().filter(({ name }) => name === "WebKitNetworkPr");

/** What `action` added to a list of processes. */
export async function startedBy(list, action) {
  const before = list().map(({ pid }) => pid);
  await action();
  return list().filter(({ pid }) => !before.includes(pid));
}
