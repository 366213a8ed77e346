// What a person sees and does: elements are read through AT-SPI, and input goes through the X server.
import { join } from "node:path";
import { createInterface } from "node:readline";
import { isDeepStrictEqual } from "node:util";

import { eventually } from "./eventually.mjs";

// Another python3 on PATH would not have the distribution's GTK bindings.
const python = (world, script, ...args) =>
  world.spawn("/usr/bin/python3", [join(import.meta.dirname, script), ...args]);

const centre = ({ x, y, width, height }) => [x + (width >> 1), y + (height >> 1)];

export const button = (name) => ({ role: "push button", name });
export const dialog = (name) => ({ role: "dialog", name });
export const heading = (name) => ({ role: "heading", name });
export const tab = (name) => ({ role: "page tab", name });

/**
 * Needs `startDesktop`. A query is `{role?, name?, text?}`, where `text` is a part of the text or name.
 * An element is `{role, name, text, x, y, width, height, enabled, showing, focused, checked, pressed}`.
 */
export class Screen {
  #world;
  #reader;
  #waiting = [];

  constructor(world) {
    this.#world = world;
    this.#reader = python(world, "accessibility.py");
    const answers = createInterface({ input: this.#reader.process.stdout });
    answers.on("line", (line) => this.#waiting.shift()(JSON.parse(line)));
  }

  /** The elements that match now, in the window and in any plugin page. */
  async all(query = {}) {
    const ask = async () => {
      this.#reader.process.stdin.write(`${JSON.stringify(query)}\n`);
      const { found, error } = await Promise.race([
        new Promise((resolve) => this.#waiting.push(resolve)),
        this.#reader.finished.then(({ stderr }) => ({ error: stderr })),
      ]);
      if (error !== undefined) throw new Error(error);
      return found;
    };
    return eventually("AT-SPI to answer", ask);
  }

  /** Waits for an element that matches and passes `accept`. */
  find(query, accept = () => true) {
    return this.#await(JSON.stringify(query), async () => (await this.all(query)).find(accept));
  }

  gone(query) {
    return this.#await(`no ${JSON.stringify(query)}`, async () => (await this.all(query)).length === 0);
  }

  /** Scrolls to the element, waits until it is enabled and has stopped moving, and clicks it. */
  async click(query) {
    let previous;
    const element = await this.#await(`a clickable ${JSON.stringify(query)}`, async () => {
      const earlier = previous;
      [previous] = await this.all({ ...query, reveal: true });
      return previous?.enabled && previous.width > 0 && isDeepStrictEqual(earlier, previous) && previous;
    });
    await this.xdotool("mousemove", ...centre(element), "click", 1);
  }

  /** Clicks a field and types into it. */
  async type(query, text) {
    await this.click(query);
    await this.find(query, ({ focused }) => focused);
    await this.#world.run("xdotool", ["type", "--file", "-"], { input: text });
    const shown = query.role === "password text" ? "•".repeat(text.length) : text;
    await this.find(query, (field) => field.text.includes(shown));
  }

  /** Drags a file from another program and drops it on an element, by default the middle of the window. */
  async drop(file, target = { role: "frame", name: "Alcove" }) {
    const [x, y] = centre(await this.find(target, ({ showing }) => showing));
    const source = python(this.#world, "drag_source.py", file);
    await source.printed(/mapped/);
    await this.xdotool("mousemove", 10, 10, "mousedown", 1, "mousemove", 30, 30, "mousemove", 50, 50);
    await source.printed(/dragging/);
    // A drag is offered to the window anew at each movement.
    let step = 0;
    await this.#await("the window to accept the drag", async () => {
      await this.xdotool("mousemove", x + (step++ % 2), y);
      return (await this.all({ text: "Drop to review" })).length > 0;
    });
    await this.xdotool("mouseup", 1);
    await source.printed(/ended/);
    await source.stop();
  }

  /** Closes the window as its title bar's button would. */
  async closeWindow() {
    await this.xdotool("search", "--onlyvisible", "--name", "^Alcove$", "windowactivate", "--sync");
    await this.xdotool("key", "alt+F4");
    await this.gone({ role: "frame", name: "Alcove" });
  }

  xdotool(...words) {
    return this.#world.run("xdotool", words.map(String));
  }

  /** Writes a PNG of the whole screen. Needs ImageMagick, which no test does. */
  screenshot(file) {
    return this.#world.run("import", ["-window", "root", file]);
  }

  /** Everything that has a name or text, as an indented list. */
  async outline() {
    const named = (await this.all()).filter(({ name, text }) => name || text.replaceAll("\ufffc", ""));
    return named
      .map(({ depth, role, name, text }) => `${" ".repeat(depth)}${role}: ${name || text}`)
      .join("\n");
  }

  async #await(what, probe) {
    try {
      return await eventually(what, probe);
    } catch (error) {
      throw new Error(`${error.message} The screen has:\n${await this.outline()}`, { cause: error });
    }
  }
}
