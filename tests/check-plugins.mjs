// Tries a folder of plugins or manifests against the real host. Run it as scripts/check-plugins.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";

import { alcove, connectAgent, startBus, startHost, startNetwork, succeed, World } from "./support/index.mjs";

const USAGE = "Usage: scripts/check-plugins FOLDER [--calls FILE]";
const CALL_TIME = 60_000;

function parseArguments() {
  try {
    const { values, positionals } = parseArgs({
      options: { calls: { type: "string" } },
      allowPositionals: true,
    });
    if (positionals.length !== 1) throw new Error("Name one folder.");
    const paths = readdirSync(positionals[0]).map((name) => resolve(positionals[0], name));
    const plugins = paths.filter((path) => path.endsWith(".cindy") || existsSync(join(path, "ghost.json")));
    const manifests = paths.filter((path) => path.endsWith(".json"));
    if (plugins.length + manifests.length === 0)
      throw new Error("The folder holds no plugin and no manifest.");
    return { plugins, manifests, calls: values.calls ? JSON.parse(readFileSync(values.calls, "utf8")) : [] };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

/** Whether `actual` has all that `expected` names. Each item of an expected array must be in the actual one. */
function holds(actual, expected) {
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual)) return false;
    if (expected.length === 0) return actual.length === 0;
    return expected.every((wanted) => actual.some((item) => holds(item, wanted)));
  }
  if (expected === null || typeof expected !== "object") return actual === expected;
  return (
    actual instanceof Object && Object.entries(expected).every(([key, value]) => holds(actual[key], value))
  );
}

const pass = (step, note = "") => ({ step, verdict: "ok", note });
const skip = (step, note) => ({ step, verdict: "skipped", note });
const fail = (step, answer) => ({ step, verdict: "FAILED", note: JSON.stringify(answer).slice(0, 400) });

function judgeIntake(step, answer) {
  if (answer.ok) return pass(step, answer.limitations.map(({ kind }) => kind).join(" "));
  const isRetired = answer.errorCode === "GHOST_HOST_UNSUPPORTED" && answer.message.includes("retired");
  return isRetired ? pass(step, "refused as retired") : fail(step, answer);
}

function callTool(agent, ghost_id, tool, args) {
  const answer = agent.tool("ghost_call", { ghost_id, tool, args }, { timeout: CALL_TIME });
  return answer.catch(({ message }) => ({ ok: false, errorCode: "TIMEOUT", message }));
}

async function checkCall(world, agent, { id, tool, args, secrets = {}, revoke = [], expect, contains = [] }) {
  const preparations = [
    ...Object.entries(secrets).map(([key, input]) => [["secret", "set", id, key], { input }]),
    ...revoke.map((key) => [["revoke", id, key]]),
  ];
  for (const command of preparations) {
    const { json } = await alcove(world, ...command);
    if (!json.ok) return fail(tool, json);
  }
  const answer = await callTool(agent, id, tool, args);
  const hasTexts = contains.every((text) => JSON.stringify(answer).includes(text));
  return holds(answer, { ok: true, ...expect }) && hasTexts ? pass(tool) : fail(tool, answer);
}

/** Only a call starts a logic page. Any answer from the page will do, even a complaint about the arguments. */
async function checkStart(world, agent, id) {
  const { tools, permissions } = await succeed(world, ["info", id]);
  if (tools.length === 0) return skip("start", "it has no tool to call");
  // The host does not hold a call back for a credential that the user has refused.
  for (const { key, group, kind } of permissions) {
    if (group === "credentials" || kind === "connection") await succeed(world, ["revoke", id, key]);
  }
  const answer = await callTool(agent, id, tools[0].name);
  if (answer.errorCode === "SETUP_REQUIRED") return skip("start", "it needs a setting first");
  const { runtime } = await succeed(world, ["info", id]);
  return runtime === "running" && answer.errorCode !== "TIMEOUT" ? pass("start") : fail("start", answer);
}

async function* checkManifests(world, manifests) {
  for (const path of manifests) {
    yield [basename(path), judgeIntake("validate", (await alcove(world, ["inspect", path])).json)];
  }
}

async function* checkPlugins(world, plugins, calls) {
  await Promise.all([startNetwork(world), startBus(world)]);
  await startHost(world);
  await succeed(world, ["vault"], { input: "only dummy secrets go here" });
  const agent = await connectAgent(world, { cwd: world.mkdir("project") });
  const unused = new Set(calls.map(({ id }) => id));
  for (const path of plugins) {
    const { json: installed } = await alcove(world, ["install", "--yes", "--allow-reserved-id", path]);
    const name = basename(path);
    yield [name, judgeIntake("install", installed)];
    if (!installed.ok) continue;
    unused.delete(installed.id);
    for (const call of calls.filter(({ id }) => id === installed.id))
      yield [name, await checkCall(world, agent, call)];
    yield [name, await checkStart(world, agent, installed.id)];
    // Two plugins in a folder may have the same id or command.
    await succeed(world, ["uninstall", installed.id]);
  }
  if (unused.size > 0) yield ["(not installed)", skip("calls", [...unused].join(" "))];
}

const { plugins, manifests, calls } = parseArguments();
const world = new World();
try {
  const rows = plugins.length > 0 ? checkPlugins(world, plugins, calls) : checkManifests(world, manifests);
  const counts = { ok: 0, skipped: 0, FAILED: 0 };
  for await (const [name, { step, verdict, note }] of rows) {
    counts[verdict]++;
    console.log(`${verdict.padEnd(7)} ${name.padEnd(32)} ${step.padEnd(26)} ${note}`.trimEnd());
  }
  console.log(`\n${counts.ok} ok, ${counts.skipped} skipped, ${counts.FAILED} failed`);
  process.exitCode = counts.FAILED > 0 ? 1 : 0;
} finally {
  await world.close();
}
