// The children of `spawnEntry`. They are the worker's own, and so share its sandbox and its limits.
"use strict";

// Taken before the entry loads: a worker may replace `spawn` with something that leads back to `spawnEntry`.
const { spawn } = require("node:child_process");
const { EventEmitter, once } = require("node:events");
const { PassThrough } = require("node:stream");

const KILL_AFTER = 2000;

exports.checkArguments = (args) => {
  const fits = (arg) => typeof arg === "string" && arg.length <= 2048 && !arg.includes("\0");
  if (!Array.isArray(args) || args.length > 16 || !args.every(fits)) {
    throw new Error("A child takes up to 16 strings of up to 2,048 characters.");
  }
};

exports.start = (entry, args, onEnd) => {
  const child = spawn(process.execPath, [`${__dirname}/child.cjs`, entry, ...args]);
  const handle = Object.assign(new EventEmitter(), {
    pid: child.pid,
    killed: false,
    // Node discards what is unread when a child exits; these keep it.
    stdout: child.stdout.pipe(new PassThrough()),
    stderr: child.stderr.pipe(new PassThrough()),
    stdin: {
      write: (chunk) => !handle.killed && child.stdin.write(chunk),
      end: () => void child.stdin.end(),
    },
    kill() {
      setTimeout(() => child.kill("SIGKILL"), KILL_AFTER).unref();
      return child.kill();
    },
  });
  child.stdin.on("error", () => {});
  child.once("error", onEnd).once("exit", (code) => {
    handle.killed = true;
    onEnd();
    handle.emit("exit", code, null);
  });
  child.once("close", (code) => setImmediate(() => handle.emit("close", code, null)));
  return { handle, started: once(child, "spawn") };
};
