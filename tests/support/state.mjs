import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { readFiles } from "./plugins.mjs";

/** Refusals are logged, and WebKit keeps the window's own data in the cache. */
const CHANGES_BY_ITSELF = /^(cache|profiles\/[^/]+\/audit)(\/|$)/;

/** Every path under the state root, with a digest of each file. */
export function snapshot(world) {
  const found = readdirSync(world.root, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    return { path, name: path.slice(world.root.length + 1), isFile: entry.isFile() };
  });
  const digest = (path) => createHash("sha256").update(readFileSync(path)).digest("hex");
  const kept = found.filter(({ name }) => !CHANGES_BY_ITSELF.test(name));
  return Object.fromEntries(kept.map(({ path, name, isFile }) => [name, isFile && digest(path)]));
}

/** The files in the world's home, runtime and temporary folders that hold any of these texts or buffers. */
export function filesHolding(world, ...needles) {
  return [world.home, world.env.XDG_RUNTIME_DIR, world.env.TMPDIR].flatMap((folder) =>
    Object.entries(readFiles(folder))
      .filter(([, content]) => needles.some((needle) => content.includes(needle)))
      .map(([name]) => join(folder, name)),
  );
}
