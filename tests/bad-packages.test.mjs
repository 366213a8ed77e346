import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";

import {
  call,
  entries,
  filesHolding,
  plugin,
  refuse,
  snapshot,
  startHost,
  succeed,
  World,
  writePackage,
  zip,
} from "./support/index.mjs";

const MARK = "only in the refused update";
const update = entries(plugin({ id: "notes", version: "2.0.0" }, { version: () => 2 }, { "mark.txt": MARK }));
const updateWith = (...more) => zip([...update, ...more]);
const zeros = Buffer.alloc(40 << 20);

const CASES = [
  ["a zip bomb", "PACKAGE_TOO_LARGE", /32 MiB/, updateWith({ name: "zeros", content: zeros })],
  [
    "a zip bomb that hides its size",
    "PACKAGE_TOO_LARGE",
    /zeros/,
    updateWith({ name: "zeros", content: zeros, size: 9 }),
  ],
  ["a path with ..", "PATH_TRAVERSAL", /\.\.\/outside/, updateWith({ name: "../outside", content: MARK })],
  [
    "an absolute path",
    "PATH_TRAVERSAL",
    /\/outside/,
    (world) => updateWith({ name: world.path("home/outside"), content: MARK }),
  ],
  [
    "a link",
    "LINK_IN_PACKAGE",
    /alias\.js/,
    updateWith({ name: "alias.js", content: "main.js", mode: 0o120777 }),
  ],
  ["a case collision", "NAME_COLLISION", /Main\.js/, updateWith({ name: "Main.js", content: "" })],
  ["a truncated file", "PACKAGE_TRUNCATED", /cut short/, updateWith().subarray(0, -40)],
  ["a file that is no zip", "NOT_A_ZIP", /zip archive/, "<!doctype html><title>Not found</title>"],
  ["no manifest", "MANIFEST_MISSING", /ghost\.json/, zip(update.slice(1))],
  ["no entry script", "DECLARED_FILE_MISSING", /main\.js/, zip(update.slice(0, 1))],
];

describe("a bad package offered as an update", () => {
  const world = new World();
  after(() => world.close());
  before(async () => {
    await startHost(world);
    await succeed(world, [
      "install",
      "--yes",
      writePackage(world, plugin({ id: "notes" }, { version: () => 1 })),
    ]);
  });

  for (const [what, errorCode, cause, content] of CASES) {
    it(`${what} gives ${errorCode} and changes nothing`, async () => {
      const file = world.write("bad.cindy", typeof content === "function" ? content(world) : content);
      const untouched = snapshot(world);
      assert.match((await refuse(world, ["install", "--yes", file], errorCode)).message, cause);
      await refuse(world, ["inspect", file], errorCode);
      assert.deepEqual(snapshot(world), untouched);
      assert.deepEqual(filesHolding(world, MARK), []);
      assert.equal((await call(world, "notes", "version")).result, 1);
    });
  }

  it("installs once it has none of these faults", async () => {
    await succeed(world, ["install", "--yes", world.write("good.cindy", updateWith())]);
    assert.equal((await call(world, "notes", "version")).result, 2);
    assert.notDeepEqual(filesHolding(world, MARK), []);
  });
});
