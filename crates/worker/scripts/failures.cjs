// Tells the host which paths and programs a sandboxed worker failed on, since workers often reword such
// errors. The host decides which of them the sandbox caused.
"use strict";

const childProcess = require("node:child_process");
const { errorMonitor } = require("node:events");
const fs = require("node:fs");
const { resolve } = require("node:path");

const CODES = ["ENOENT", "EACCES", "EROFS"];
const READS = ["access", "lstat", "opendir", "readFile", "readdir", "stat"];
const WRITES = ["appendFile", "mkdir", "mkdtemp", "rm", "rmdir", "unlink", "writeFile"];
const MOVES = ["copyFile", "rename"];
const MAX_REPORTS = 1000;

exports.watch = (send) => {
  let reports = 0;
  const report = (message) => reports++ < MAX_REPORTS && send(message);
  const missed = (path, write) => report({ type: "path-failed", path: resolve(path), write });
  setInterval(() => (reports = 0), 60_000).unref();

  function note(error, method, args) {
    if (!CODES.includes(error?.code) || typeof error.path !== "string") return;
    const opensToWrite = method === "open" && typeof args[1] === "string" && args[1] !== "r";
    missed(error.path, error.dest ? method === "rename" : WRITES.includes(method) || opensToWrite);
    if (error.dest) missed(error.dest, true);
  }

  function wrap(owner, name, around) {
    const original = owner[name];
    owner[name] = Object.defineProperties(function (...args) {
      return around((...passed) => original.apply(this, passed), args, this);
    }, Object.getOwnPropertyDescriptors(original));
  }

  for (const method of [...READS, ...WRITES, ...MOVES, "open"]) {
    const rethrow = (error, args) => {
      note(error, method, args);
      throw error;
    };
    wrap(fs.promises, method, (run, args) => run(...args).catch((error) => rethrow(error, args)));
    wrap(fs, `${method}Sync`, (run, args) => {
      try {
        return run(...args);
      } catch (error) {
        rethrow(error, args);
      }
    });
    wrap(fs, method, (run, args) => {
      const callback = args.at(-1);
      if (typeof callback !== "function") return run(...args);
      return run(...args.slice(0, -1), (error, ...results) => {
        note(error, method, args);
        callback(error, ...results);
      });
    });
  }
  wrap(fs, "existsSync", (run, [path]) => {
    const exists = run(path);
    if (!exists && typeof path === "string") missed(path, false);
    return exists;
  });

  const noteProgram = (error) =>
    error?.code === "ENOENT" && report({ type: "program-missing", name: error.path });
  wrap(childProcess.ChildProcess.prototype, "spawn", (run, args, child) => {
    child.on(errorMonitor, noteProgram);
    return run(...args);
  });
  wrap(childProcess, "spawnSync", (run, args) => {
    const result = run(...args);
    noteProgram(result.error);
    return result;
  });
};
