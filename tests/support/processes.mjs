// Processes are found by descent from one that a test started, never by name.
import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

import { eventually } from "./eventually.mjs";

function describe(pid) {
  try {
    const [, name, rest] = readFileSync(`/proc/${pid}/stat`, "utf8").match(/^\d+ \((.*)\) (.*)/s);
    const fields = rest.split(" ");
    if (fields[0] === "Z") return undefined;
    return { pid, name, parent: Number(fields[1]), session: Number(fields[3]), started: fields[19] };
  } catch {
    return undefined;
  }
}

/** The live `{pid, name, parent}` of a session's leader, its members and all their descendants. */
export function family(leader) {
  const all = readdirSync("/proc").map(Number).filter(Boolean).map(describe).filter(Boolean);
  const members = new Set(all.filter(({ pid, session }) => pid === leader || session === leader));
  for (const member of members) {
    all.filter(({ parent }) => parent === member.pid).forEach((child) => members.add(child));
  }
  return [...members];
}

/** The start time tells a process from a later one with the same pid. */
export const isAlive = ({ pid, started }) => describe(pid)?.started === started;

export function signal(members, name) {
  for (const { pid } of members.filter(isAlive)) {
    try {
      process.kill(pid, name);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}

/** SIGTERM comes first, so that an X server removes its socket. */
export async function end(members) {
  const gone = () => !members.some(isAlive);
  signal(members, "SIGTERM");
  await eventually("processes to stop", gone, 3000).catch(() => signal(members, "SIGKILL"));
  await eventually("processes to die", gone);
}

/** A program in a session of its own, with all that it has printed so far. */
export class Child {
  stdout = "";
  stderr = "";
  #orphans;

  constructor(command, args, options) {
    this.command = command;
    // An interrupted test may die before it has cleaned up, so the kernel is told to end its programs with it.
    this.process = spawn("setpriv", ["--pdeathsig", "TERM", command, ...args], {
      ...options,
      detached: true,
    });
    this.pid = this.process.pid;
    for (const stream of ["stdout", "stderr"]) {
      this.process[stream].setEncoding("utf8").on("data", (text) => (this[stream] += text));
    }
    // A program need not read its input.
    this.process.stdin.on("error", () => {});
    /** The exit status, or the name of the signal that ended it. */
    this.exited = new Promise((resolve) => {
      this.process.on("exit", (status, signal) => {
        this.#orphans = family(this.pid);
        resolve((this.status = status ?? signal));
      });
      this.process.on("error", (error) => {
        this.#orphans = [];
        this.stderr += error.message;
        resolve((this.status = error.code));
      });
    });
    /** Exited, and with all its output read. */
    this.finished = new Promise((resolve) => this.process.on("close", () => resolve(this)));
  }

  family() {
    return this.#orphans?.filter(isAlive) ?? family(this.pid);
  }

  /** Waits until stdout matches, and gives the match. */
  async printed(pattern) {
    const match = () => this.stdout.match(pattern);
    await eventually(`${this.command} to print ${pattern}`, () => match() || "status" in this);
    if (!match()) await this.finished;
    if (!match()) throw new Error(`${this.command} ended with ${this.status}:\n${this.stderr}`);
    return match();
  }

  async stop() {
    await end(this.family());
    await this.exited;
  }
}
