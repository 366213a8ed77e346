// The processes behind pages: which one serves whom, and that none outlives its page or its host.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { after, before, describe, it } from "node:test";

import {
  call,
  connectAgent,
  eventually,
  isAlive,
  signal,
  startDesktop,
  startHost,
  succeed,
  World,
} from "./support/index.mjs";
import { networkProcesses, Probe, renderers, startedBy } from "./support/probe.mjs";

describe("the processes of pages", () => {
  const world = new World();
  // A command is no agent, so the host keeps no spare for it.
  const byCommand = { call: (...words) => call(world, ...words) };
  const [first, second, third] = ["first", "second", "third"].map((id) => new Probe(world, id, byCommand));
  const pages = () => renderers(host);
  const runtimeEntries = () =>
    [".flatpak", "webkitgtk"].flatMap((folder) => readdirSync(world.path("run", folder)));
  let host;

  async function startSpinning() {
    const [{ pid }] = await startedBy(pages, () => second.run("spinLater"));
    const ticksUsed = () => Number(readFileSync(`/proc/${pid}/task/${pid}/stat`, "utf8").split(" ")[13]);
    const before = ticksUsed();
    await eventually("the page to spin", () => ticksUsed() > before + 30);
  }

  after(() => world.close());
  before(async () => {
    await startDesktop(world, { keychain: "none" });
    host = await startHost(world);
    for (const probe of [first, second, third]) await probe.install();
  });

  it("are watched from the host's very first page", async () => {
    assert.match((await first.attempt("eatMemory")).message, /more than 512 MiB/);
    await eventually("its process to end", () => pages().length === 0);
  });

  it("return to the baseline after 50 starts and stops", async () => {
    // WebKit's memory monitor opens these once, at a time of its own.
    const isMonitor = (path) => new RegExp(`^/(sys/|proc/(\\D|${host.pid}/))`).test(path);
    const openFiles = () =>
      readdirSync(`/proc/${host.pid}/fd`).map((fd) => readlinkSync(`/proc/${host.pid}/fd/${fd}`));
    const counts = () => ({
      processes: host.family().length,
      descriptors: openFiles().filter((path) => !isMonitor(path)).length,
      entries: runtimeEntries().length,
    });
    const cycle = () => first.run("here").then(() => first.restart());
    await cycle();
    // The host and its forker.
    const { descriptors } = await eventually("the page to end", () => counts().processes === 2 && counts());
    for (let count = 0; count < 50; count++) await cycle();
    await eventually("the baseline", () => {
      const now = counts();
      assert.deepEqual(
        { ...now, descriptors: Math.max(now.descriptors, descriptors) },
        { processes: 2, descriptors, entries: 0 },
      );
      return true;
    });
  });

  it("begin anew when their storage's process is lost", async () => {
    const [page] = await startedBy(pages, () => first.run("remember", "lost"));
    signal(networkProcesses(host), "SIGKILL");
    await eventually("the page to be stopped", () => !isAlive(page));
    assert.equal((await first.run("recall")).local, null);
    await succeed(world, ["uninstall", "first"]);
    await eventually("only the host and its forker", () => host.family().length === 2);
  });

  it("come from a spare while an agent is connected, and each spare serves once", async () => {
    const agent = await connectAgent(world);
    for (const probe of [second, third]) {
      const [spare] = await eventually("a spare", () => pages().length === 1 && pages());
      await probe.run("here");
      // Only the plugin's page ends with the plugin, so the spare has become that page.
      await succeed(world, ["disable", probe.id]);
      await eventually("the spare to end with the page", () => !isAlive(spare));
    }
    await agent.close();
    await eventually("the last spare to end", () => pages().length === 0);
    await succeed(world, ["enable", "second"]);
  });

  it("end with a host that is killed, even while spinning, and the next host clears up", async () => {
    await startSpinning();
    const family = host.family();
    signal(
      family.filter(({ pid }) => pid === host.pid),
      "SIGKILL",
    );
    await eventually("every process to end", () => !family.some(isAlive));
    assert.notDeepEqual(runtimeEntries(), []);
    host = await startHost(world);
    assert.deepEqual(runtimeEntries(), []);
  });

  it("end with a host that quits", async () => {
    await startSpinning();
    const family = host.family();
    await succeed(world, ["quit"]);
    await eventually("every process to end", () => !family.some(isAlive));
    assert.deepEqual(runtimeEntries(), []);
  });
});
