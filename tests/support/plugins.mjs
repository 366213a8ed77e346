// A plugin is a map from file names to contents, which can be written as a folder or as a package.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";

import { REPOSITORY } from "./world.mjs";
import { zip } from "./zip.mjs";

/** Runs in the logic page. A tool gets `(args, message)`, and may throw an error with a `code`. */
function answerCalls(tools) {
  const { cindy } = globalThis;
  cindy.onHostMessage(async (message) => {
    if (message.type !== "tool-call") return;
    const reply = (outcome) => cindy.send({ type: "tool-result", callId: message.callId, ...outcome });
    try {
      reply({ ok: true, result: await tools[message.tool](message.args, message) });
    } catch (error) {
      reply({
        ok: false,
        errorCode: typeof error.code === "string" ? error.code : "THROWN",
        message: `${error}`,
      });
    }
  });
}

/**
 * `manifest` needs only an id. Each of `tools` is an arrow function whose source is sent to the logic
 * page, so it sees the page's globals and none of the test's variables.
 */
export function plugin(manifest, tools = { echo: (args) => args }, files = {}) {
  const table = Object.entries(tools).map(([name, tool]) => `${JSON.stringify(name)}: ${tool}`);
  return {
    "ghost.json": JSON.stringify({
      schemaVersion: 3,
      name: manifest.id,
      version: "1.0.0",
      minCindyVersion: "0.1.64",
      entry: "main.js",
      tools: Object.keys(tools).map((name) => ({ name, description: `The ${name} tool.` })),
      ...manifest,
    }),
    "main.js": `(${answerCalls})({${table}});`,
    ...files,
  };
}

/** Every regular file under a folder, by its relative path. */
export function readFiles(folder) {
  const found = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const paths = found.map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path)]));
}

export const fixture = (name) => readFiles(join(REPOSITORY, "tests/fixtures", name));

export const entries = (files) => Object.entries(files).map(([name, content]) => ({ name, content }));

let written = 0;

export function writeFolder(world, files) {
  const folder = `plugins/${++written}`;
  entries(files).forEach(({ name, content }) => world.write(join(folder, name), content));
  return world.path(folder);
}

export function writePackage(world, files, name = `plugins/${++written}.cindy`) {
  return world.write(name, zip(entries(files)));
}
