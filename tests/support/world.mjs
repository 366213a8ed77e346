import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

import { Child, signal } from "./processes.mjs";

export const REPOSITORY = resolve(import.meta.dirname, "../..");
export const ALCOVE = resolve(process.env.ALCOVE_BIN ?? join(REPOSITORY, "target/debug"), "alcove");

const open = new Set();
process.on("exit", () => open.forEach((world) => signal(world.processes(), "SIGTERM")));
for (const name of ["SIGINT", "SIGTERM"]) {
  process.once(name, async () => {
    // The test runner has gone too, and a failed write to it would cut the cleanup short.
    for (const stream of [process.stdout, process.stderr]) stream.write = () => true;
    await Promise.allSettled([...open].map((world) => world.close()));
    process.exit(128 + constants.signals[name]);
  });
}

/** A throwaway home and state root, which inherits no display, bus or proxy, and owns what is started in it. */
export class World {
  /** Every program started here, oldest first. */
  children = [];
  #cleanups = [];

  constructor() {
    this.folder = mkdtempSync(join(tmpdir(), "alcove-"));
    this.home = this.mkdir("home");
    // The default place, so that a client that is given only HOME finds the same root.
    this.root = join(this.home, ".local/share/alcove");
    this.env = {
      PATH: `${this.mkdir("bin")}:${process.env.PATH}`,
      HOME: this.home,
      ALCOVE_HOME: this.root,
      XDG_RUNTIME_DIR: this.mkdir("run"),
      TMPDIR: this.mkdir("tmp"),
      LANG: "C.UTF-8",
    };
    this.program("xdg-open", `printf '%s\\n' "$1" >> '${this.path("opened")}'`);
    // The real one would hand a background host the developer's own desktop and keychain.
    this.program("systemctl", "exit 1");
    open.add(this);
  }

  path(...names) {
    return join(this.folder, ...names);
  }

  mkdir(name) {
    mkdirSync(this.path(name), { recursive: true, mode: 0o700 });
    return this.path(name);
  }

  write(name, content, options) {
    this.mkdir(dirname(name));
    writeFileSync(this.path(name), content, options);
    return this.path(name);
  }

  /** Puts a shell script first on PATH. */
  program(name, script) {
    this.write(`bin/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }

  /** What has been passed to `xdg-open`. */
  opened() {
    const record = this.path("opened");
    return existsSync(record) ? readFileSync(record, "utf8").trimEnd().split("\n") : [];
  }

  /** `env` replaces the world's environment. Without `input`, stdin stays open. */
  spawn(command, args = [], { env = this.env, cwd = this.home, input } = {}) {
    const child = new Child(command, args, { env, cwd });
    if (input !== undefined) child.process.stdin.end(input);
    this.children.push(child);
    return child;
  }

  /** Runs a tool that must succeed, and gives its stdout. */
  async run(command, args, options) {
    const { status, stdout, stderr } = await this.spawn(command, args, { input: "", ...options }).finished;
    if (status !== 0) throw new Error(`${command} ended with ${status}:\n${stderr}`);
    return stdout;
  }

  processes() {
    return this.children.flatMap((child) => child.family());
  }

  /** Cleanups run newest first, before the programs are ended. */
  defer(cleanup) {
    this.#cleanups.unshift(cleanup);
  }

  async close() {
    try {
      for (const cleanup of this.#cleanups.splice(0)) await cleanup();
    } finally {
      for (const child of this.children.toReversed()) await child.stop();
      // Skill snapshots and unpacked plugins may be read-only.
      await this.run("chmod", ["-R", "u+rwX", this.folder]);
      rmSync(this.folder, { recursive: true });
      open.delete(this);
    }
  }
}
