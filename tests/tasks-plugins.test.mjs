// Agents for tasks, and the tasks that plugins give them, on a host with no window.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import {
  auditLog,
  call,
  eventually,
  refuse,
  startHost,
  succeed,
  World,
  writePackage,
} from "./support/index.mjs";
import { agentCommand, agentLog, bridgeOf, planner, prompted } from "./support/tasks.mjs";

/** A process that has ended and waits to be reaped counts as gone. */
function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

describe("tasks from plugins", () => {
  const world = new World();
  const [own, other] = [bridgeOf(world, "planner"), bridgeOf(world, "other")];
  const install = (id, ...options) =>
    succeed(world, ["install", writePackage(world, planner({ id })), "--yes", ...options]);
  const addAgent = (name, ...flags) =>
    succeed(world, ["agent", "add", name, "--", ...agentCommand(world, ...flags)]);
  const route = (providerId, model = "default") => ({
    agentKind: "acp",
    providerId,
    model,
    effort: null,
    fastMode: false,
  });
  const lastRefusal = async (id) =>
    (await auditLog(world, "--plugin", id)).findLast(({ event }) => event === "refused").reason;
  let host, task, run;
  after(() => world.close());
  before(async () => {
    host = await startHost(world);
    await install("planner");
    await install("other", "--deny", "agent:tasks");
  });

  it("says that no agent is set up", async () => {
    assert.deepEqual(await own.create(), { rejected: "HOST_NOT_READY", retryable: true });
    assert.deepEqual((await succeed(world, ["info", "planner"])).limitations, []);
  });

  it("adds, checks, orders and removes agents", async () => {
    world.program("opencode", "echo 'no such option' >&2; exit 2");
    const found = async () => (await succeed(world, ["agent", "list"])).found.map(({ name }) => name);
    assert.ok((await found()).includes("OpenCode"));
    await succeed(world, ["agent", "add", "opencode"]);
    assert.ok(!(await found()).includes("OpenCode"));
    await refuse(world, ["agent", "add", "typo", "--", "no-such-agent"], "INVALID_REQUEST");
    await addAgent("Scripted");
    await addAgent("Forgetful", "--forgetful");
    await addAgent("Locked", "--signed-out");

    const broken = await refuse(world, ["agent", "check", "OpenCode"], "AGENT_NOT_READY");
    assert.match(broken.message, /ended unexpectedly.\nno such option\nexit status: 2/);
    const locked = await refuse(world, ["agent", "check", "Locked"], "AGENT_NOT_READY");
    assert.match(locked.message, /completed the handshake.*not signed in[^]*scripted login/);
    assert.equal((await succeed(world, ["agent", "check", "Scripted"])).greeting, "scripted 1.0.0");

    await succeed(world, ["agent", "default", "Scripted"]);
    await succeed(world, ["agent", "remove", "OpenCode"]);
    const { added } = await succeed(world, ["agent", "list"]);
    assert.deepEqual(
      added.map(({ name }) => name),
      ["Scripted", "Forgetful", "Locked"],
    );
  });

  it("lists the models, and exactly the operations that work", async () => {
    const get = async (path) => (await call(world, "other", "get", { path })).result;
    const { models } = await get("/agent-models");
    assert.deepEqual(
      models.slice(0, 3).map(({ providerId, id }) => `${providerId}/${id}`),
      ["Scripted/default", "Scripted/small", "Scripted/large"],
    );
    assert.equal(await get("/agent-models?all"), 400);
    assert.deepEqual((await own.use("tasks.models")).models[2].route, route("Scripted", "large"));
    const { operations } = await own.use("tasks.capabilities");
    assert.equal(operations.length, 11);
    assert.equal(
      (await own.use("send", { type: "tasks-request", kind: "startTeam" })).error.code,
      "INVALID_REQUEST",
    );
  });

  it("creates a task, polls it and reads the answer", async () => {
    task = await own.create({ requestKey: "first" });
    assert.deepEqual(
      [task.status, task.permissionMode, task.resolvedConfig],
      ["active", "ask", route("Scripted")],
    );
    run = await own.send(task, "Find a hotel", { requestKey: "hotel" });
    assert.equal(await own.answer(run), "You said: Find a hotel");
    const page = await own.use("tasks.readMessages", { taskId: task.taskId, limit: 1 });
    const rest = await own.use("tasks.readMessages", { taskId: task.taskId, after: page.nextCursor });
    assert.deepEqual(
      [page.items[0].id, rest.items.map(({ role }) => role), rest.nextCursor],
      [run.inputMessageId, ["assistant"], null],
    );
  });

  it("gives the agent Alcove's tools, as that task", async () => {
    await own.finished(await own.send(task, "call! other context"));
    const [{ cwd, server }] = agentLog(world, "new").slice(-1);
    const [{ result }] = agentLog(world, "result");
    assert.deepEqual([server, result.session_id, result.workdir], ["cindy", task.taskId, cwd]);
    assert.ok(cwd.startsWith(join(world.home, "Alcove/")));
    assert.equal(
      (await auditLog(world, "--plugin", "other")).findLast(({ tool }) => tool === "context").agent,
      "Scripted",
    );
  });

  it("starts the agent with the user's environment, and none of what the host sets for its views", () => {
    const { env } = agentLog(world, "new").at(-1);
    assert.deepEqual(
      ["HOME", "GST_REGISTRY", "DISPLAY", "XAUTHORITY"].filter((name) => env.includes(name)),
      ["HOME"],
    );
  });

  it("refuses bad requests, and reused keys for different ones", async () => {
    const { taskId } = task;
    for (const [expected, attempt] of [
      ["IDEMPOTENCY_CONFLICT", () => own.create({ requestKey: "first", title: "Another" })],
      ["IDEMPOTENCY_CONFLICT", () => own.send(task, "Find a hostel", { requestKey: "hotel" })],
      ["REVISION_CONFLICT", () => own.send({ taskId, revision: 7 }, "Hello")],
      [
        "STALE_REVISION",
        () => own.use("tasks.setModel", { taskId, expectedRevision: 7, route: route("Scripted") }),
      ],
      ["ROUTE_UNAVAILABLE", () => own.create({ route: route("Scripted", "huge") })],
      ["INVALID_REQUEST", () => own.create({ permissionMode: "bypassPermissions" })],
      ["INVALID_REQUEST", () => own.send(task, "x".repeat(32_769))],
      ["INVALID_REQUEST", () => own.use("tasks.list", { limit: 101 })],
    ]) {
      assert.equal((await attempt()).rejected, expected, `${attempt}`);
    }
  });

  it("refuses a plugin that has no approval, and then another's task", async () => {
    assert.deepEqual(await other.use("tasks.list"), { rejected: "PERMISSION_DENIED", retryable: false });
    assert.equal(await lastRefusal("other"), "not-granted");
    await succeed(world, ["grant", "other", "agent:tasks"]);
    assert.deepEqual(await other.use("tasks.list"), { items: [], nextCursor: null });
    const [{ taskId }, { runId }] = [task, run];
    for (const [member, request] of [
      ["get", { taskId }],
      ["readMessages", { taskId }],
      ["send", { taskId, requestKey: "mine", expectedRevision: 1, text: "Hello" }],
      ["cancel", { runId, requestKey: "mine" }],
    ]) {
      assert.equal((await other.use(`tasks.${member}`, request)).rejected, "TASK_NOT_FOUND");
    }
    assert.equal(await lastRefusal("other"), "foreign-task");
  });

  it("refuses the agent's request when there is nobody to ask", async () => {
    assert.equal(await own.answer(await own.send(task, "ask!")), "The answer was no.");
  });

  it("cancels a waiting run and a running one", async () => {
    const theirs = await other.create();
    const [running, waiting] = [
      await other.send(theirs, "hang! one"),
      await other.send(theirs, "Never sent"),
    ];
    await prompted(world, "hang! one");
    const cancel = ({ runId }) => other.use("tasks.cancel", { runId, requestKey: "stop" });
    assert.deepEqual([waiting.status, (await cancel(waiting)).status], ["queued", "cancelled"]);
    await cancel(running);
    assert.equal((await other.finished(running)).status, "cancelled");
  });

  for (const [take, giveBack] of [
    [
      ["revoke", "other", "agent:tasks"],
      ["grant", "other", "agent:tasks"],
    ],
    [
      ["disable", "other"],
      ["enable", "other"],
    ],
  ]) {
    it(`stops a plugin's runs, and no other's, on ${take[0]}`, async () => {
      const [theirs, text] = [await other.create(), `hang! until ${take[0]}`];
      const runs = [await other.send(theirs, text), await other.send(theirs, "Never sent")];
      const { runId } = await own.send(task, `hang! past ${take[0]}`);
      for (const sent of [text, `hang! past ${take[0]}`]) await prompted(world, sent);
      await succeed(world, take);
      await succeed(world, giveBack);
      for (const { status, error } of await Promise.all(runs.map(other.finished))) {
        assert.deepEqual(
          [status, error.message],
          ["cancelled", "The plugin may no longer set an agent to work."],
        );
      }
      assert.ok(!agentLog(world, "prompt").some(({ blocks }) => blocks.at(-1) === "Never sent"));
      assert.equal((await own.use("tasks.getRun", { runId })).status, "running");
      await own.use("tasks.cancel", { runId, requestKey: "stop" });
      await own.finished({ runId });
    });
  }

  it("takes 64 unfinished messages from a plugin, and stops them when it is removed", async () => {
    await install("eager");
    const eager = bridgeOf(world, "eager");
    const crowded = [await eager.create(), await eager.create(), await eager.create()];
    const send = (count) => eager.send(crowded[count % 3], `hang! eagerly ${count}`);
    for (let count = 0; count < 64; count++) assert.ok((await send(count)).runId);
    assert.deepEqual(await send(64), { rejected: "TASK_BUSY", retryable: true });
    await succeed(world, ["uninstall", "eager"]);
    // Agents that were still at work would hold three of the four places.
    const runs = [];
    for (const text of ["hang! in its place", "Also in its place"]) {
      runs.push(await own.send(await own.create(), text));
      await prompted(world, text);
    }
    await own.use("tasks.cancel", { runId: runs[0].runId, requestKey: "stop" });
    await Promise.all(runs.map(own.finished));
  });

  it("leaves a place for other plugins, however much one has to do", async () => {
    const runs = [];
    for (const count of [1, 2, 3, 4]) {
      runs.push(await own.send(await own.create(), `hang! in place ${count}`));
      if (count < 4) await prompted(world, `hang! in place ${count}`);
    }
    assert.equal(await other.answer(await other.send(await other.create(), "My turn")), "You said: My turn");
    assert.ok(!agentLog(world, "prompt").some(({ blocks }) => blocks[0] === "hang! in place 4"));
    const stop = ({ runId }) => own.use("tasks.cancel", { runId, requestKey: "stop" });
    await stop(runs[0]);
    await prompted(world, "hang! in place 4");
    await Promise.all(runs.map(stop));
    await Promise.all(runs.map(own.finished));
  });

  it("ends an agent that ignores a cancel", async () => {
    const { runId } = await own.send(await own.create(), "deaf! to Stop");
    const { pid } = await prompted(world, "deaf! to Stop");
    assert.equal((await own.use("tasks.cancel", { runId, requestKey: "stop" })).status, "stopping");
    assert.equal((await own.finished({ runId })).status, "cancelled");
    await eventually("the agent's end", () => !isRunning(pid));
  });

  it("keeps what a crashed agent said, and retells it to one that forgets", async () => {
    const fragile = await own.create({ route: route("Forgetful") });
    const crashed = await own.send(fragile, "crash!");
    const next = await own.send(fragile, "Go on");
    assert.equal((await own.finished(crashed)).error.message, "The agent's program ended unexpectedly.");
    assert.deepEqual(
      [await own.answer(crashed), await own.answer(next)],
      ["Half of a reply", "You said: Go on"],
    );
    assert.match(
      (await prompted(world, "Go on")).blocks[0],
      /<user>\ncrash!\n<\/user>\n<assistant>\nHalf of a reply/,
    );
  });

  it("runs an errand, one at a time", async () => {
    const done = await own.use("agent.errand", { task: "Sum up", context: { days: 3 }, mode: "wait" });
    assert.deepEqual([done.status, done.text], ["done", 'You said: Sum up\n\nContext, as JSON:\n{"days":3}']);
    assert.deepEqual(await own.use("agent.queryErrand", { jobId: done.jobId }), done);
    assert.equal((await other.use("agent.queryErrand", { jobId: done.jobId })).errorCode, "JOB_NOT_FOUND");
    assert.equal((await own.use("tasks.get", { taskId: done.sessionId })).rejected, "TASK_NOT_FOUND");
    const unpicked = await other.use("agent.errand", { task: "Look", workingDir: world.mkdir("private") });
    assert.equal(unpicked.errorCode, "INVALID_REQUEST");
    const started = await other.use("agent.errand", { task: "hang! errand" });
    assert.equal(started.status, "running");
    assert.match((await other.use("agent.errand", { task: "More" })).errorCode, /^(RATE_LIMITED|BUSY)$/);
  });

  it("ends an idle agent to make room for another", async () => {
    const crowd = [];
    for (const text of ["hang! a", "hang! b", "hang! c"]) {
      crowd.push(await own.send(await own.create(), text));
      await prompted(world, text);
    }
    const { pid } = await prompted(world, "Find a hotel");
    await eventually("the idle agent's end", () => !isRunning(pid));
    const fifth = await own.send(await own.create(), "The fifth");
    assert.ok(!agentLog(world, "prompt").some(({ blocks }) => blocks[0] === "The fifth"));
    for (const { runId } of crowd) await own.use("tasks.cancel", { runId, requestKey: "stop" });
    assert.equal(await own.answer(fifth), "You said: The fifth");
  });

  it("refuses a run with no click, and finds a folder's task again", async () => {
    const request = { mode: "continue", promptTemplate: "{{user_message}}", userMessage: "Hello" };
    for (const [expected, more] of [
      ["TOKEN_EXPIRED", { userActionToken: "invented" }],
      ["PERMISSION_DENIED", { trigger: "background", sessionId: task.taskId }],
      [
        "INVALID_REQUEST",
        { userActionToken: "invented", promptTemplate: "{{user_message}}{{user_message}}" },
      ],
    ]) {
      assert.equal((await own.use("agent.run", { ...request, ...more })).errorCode, expected);
    }
    assert.equal(
      (await own.use("agent.requestSchedule", { name: "A", prompt: "B" })).errorCode,
      "HOST_NOT_READY",
    );

    const cwd = world.mkdir("project");
    const ensure = async (id, dir) => {
      const request = { kind: "ensure-session", mode: "dir", dir, callId: true };
      const args = JSON.stringify({ member: "workspace", request });
      return (await succeed(world, ["call", id, "bridge", args], { cwd })).result;
    };
    assert.equal((await ensure("planner", join(cwd, "missing"))).errorCode, "DIR_NOT_FOUND");
    const created = await ensure("planner", cwd);
    assert.deepEqual([created.created, created.name], [true, "project"]);
    assert.deepEqual(await ensure("other", cwd), { ...created, created: false });
  });

  it("ends a stubborn agent with a killed host, and goes on after the restart", async () => {
    const cut = await own.send(task, "deaf! to the end");
    const { pid, child } = await eventually("the agent's child", () => agentLog(world, "child")[1]);
    const { sessionId } = await prompted(world, "deaf! to the end");
    host.process.kill("SIGKILL");
    await host.exited;
    await eventually("the agent's end", () => !isRunning(pid) && !isRunning(child));

    const plan = {
      name: "Digest",
      prompt: "The morning digest",
      cadence: { kind: "every", minutes: 60 },
      setup: {},
      enabled: true,
    };
    const schedules = world.write(
      "home/.local/share/alcove/profiles/default/state/schedules.json",
      JSON.stringify({ format: 1, value: [{ id: "missed", plan, nextAt: 1 }] }),
    );
    host = await startHost(world);
    assert.equal((await own.finished(cut)).status, "interrupted");
    assert.equal(await own.answer(run), "You said: Find a hotel");
    assert.equal((await own.create({ requestKey: "first" })).taskId, task.taskId);
    assert.equal((await own.send(task, "Find a hotel", { requestKey: "hotel" })).runId, run.runId);

    const { taskId, revision: expectedRevision } = task;
    const changed = await own.use("tasks.setModel", {
      taskId,
      expectedRevision,
      route: route("Scripted", "large"),
    });
    assert.equal(await own.answer(await own.send(changed.task, "And a train")), "You said: And a train");
    const resumed = await prompted(world, "And a train");
    assert.deepEqual(
      [resumed.sessionId, resumed.model, resumed.blocks],
      [sessionId, "large", ["And a train"]],
    );

    await prompted(world, "The morning digest");
    assert.ok(JSON.parse(readFileSync(schedules)).value[0].nextAt > Date.now());
  });

  it("gives none of its tasks to a later plugin with the same id", async () => {
    await succeed(world, ["uninstall", "planner"]);
    await install("planner");
    assert.equal((await own.use("tasks.get", { taskId: task.taskId })).rejected, "TASK_NOT_FOUND");
    assert.ok(existsSync(join(world.root, "profiles/default/tasks", task.taskId, "transcript.jsonl")));
  });
});
