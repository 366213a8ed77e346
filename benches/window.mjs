// Times what a person does in the real window, at a usual size and at ten times that: 20 plugins, 10,000 audit
// events and the counts in a row's name. Each time is a median, taken inside the page, up to the first frame that
// shows the outcome. Elements, requests to the host and the size of their replies are counted in a round of their own.
// It exits with 1 if the list or Activity takes over 1.5 times as long at the larger size as when it is empty.
/* global cindy, document, requestAnimationFrame, window */
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import * as support from "../tests/support/index.mjs";
import { agentCommand, planner } from "../tests/support/tasks.mjs";
import { driveWindow } from "../tests/support/webdriver.mjs";
import { median } from "./measure.mjs";

const LOG_FILES = 4;
const [OPENING_ROUNDS, FEATURE_ROUNDS] = [21, 5];
const LIMIT = 1.5;

const several = (length, make) => Array.from({ length }, (_, index) => make(index));

// A row is a list of steps, of which those between START and STOP are timed. See `perform`.
const [START, STOP] = [{ start: true }, { stop: true }];
const timed = (...steps) => [START, ...steps, STOP];
const click = (name, see) => ({ click: name, see });
const askTasks = (tasks) => ({ ask: ["window_request", { tasks }] });
const callTool = (tool, args) => ({ ask: ["request", { call: { ghost_id: "a-sample", tool, args } }] });

const TO_AGENTS = click("Agents", "main pre");
const TO_LIST = click("Plugins", "main [role=switch], main .drop");
const TO_SAMPLE = [TO_LIST, click("A sample", "main dl")];

const openings = (scale) => ({
  "Page load to the list": [{ reload: true }, { see: TO_LIST.see }, STOP],
  "Switch to the list": [TO_AGENTS, ...timed(TO_LIST)],
  "Switch to Activity": [TO_AGENTS, ...timed(click("Activity", scale ? "main time" : "main .empty"))],
});

function features(scale, file) {
  const offer = { ask: ["request", { openWindow: { files: [file] } }], see: "dialog [role=switch]" };
  const openPage = (name) => timed({ click: name, within: "main", untilDrawn: true });
  const tryTool = (bytes) => [
    ...TO_SAMPLE,
    click("Try text", "main form input"),
    { type: ["main form input", `${bytes}`] },
    ...timed(click("Run text", "textarea[readonly]")),
  ];
  const toTasks = click("Tasks", "main li button");
  const toEmptyTask = [toTasks, click("Empty", "[role=region]")];
  const openSearch = click("Search", "[role=option]");
  const setup = { agent: null, model: null, mode: "ask", workdir: null };
  return {
    "A plugin's page, 4 tools": [TO_LIST, ...timed(TO_SAMPLE[1])],
    "Its permissions": [...TO_SAMPLE, ...timed(click("Permissions", "main li [role=switch]"))],
    "Its activity": [...TO_SAMPLE, ...timed({ ...click("Activity", "main time"), within: "main" })],
    "Its panel": [...TO_SAMPLE, ...openPage("Open"), click("Close panel")],
    "Its settings page": [...TO_SAMPLE, ...openPage("Settings")],
    "Try a tool, 100 B result": tryTool(100 * scale),
    "Try a tool, 90 KB result": tryTool(90_000 * scale),
    "A package to its dialog, 20 files, 4 tools": [TO_LIST, ...timed(offer), click("Cancel")],
    "Install to the plugin's page": [
      offer,
      { see: "dialog .primary:enabled" },
      ...timed(click("Install", "main dl")),
      { ask: ["request", { uninstall: { id: "offered", deleteLibrary: true } }], see: "main .name strong" },
    ],
    "Open Ctrl+K": [TO_LIST, ...timed(openSearch), { type: ["dialog input", "plugins"] }, click("Plugins")],
    "Search in Ctrl+K, longest frame": [
      openSearch,
      ...timed({ type: ["dialog input", "plugin 13"] }),
      click("Plugin 13"),
    ],
    "Filter the list, longest frame": [TO_LIST, ...timed({ type: ["main input", "plugin 13"] })],
    "Filter Activity, longest frame": [
      click("Activity", "main .bar"),
      ...timed({ type: ["main input", "plugin 13"] }),
    ],
    "Agents, 3 named": [TO_LIST, ...timed(click("Agents", "main section:first-of-type li"))],
    Settings: [TO_LIST, ...timed(click("Settings", "main section:nth-last-of-type(2) .badge"))],
    "Tasks, 20": [...toEmptyTask, TO_LIST, ...timed(toTasks)],
    "A transcript of 10 turns": [...toEmptyTask, ...timed(click("Long", ".markdown table"))],
    "A 3 KB reply streams, longest frame": [
      ...toEmptyTask,
      askTasks({ start: { setup, text: `stream! ${10 * scale}` } }),
      click(`stream! ${10 * scale}`),
      ...timed({ see: "main:has(.markdown) .entries > [role=status]:empty" }),
      click("Delete"),
      click("Delete task"),
    ],
    "A card of 20 rows": [
      TO_LIST,
      callTool("card", { rows: 20 * scale }),
      ...timed(click("Activity", "iframe ~ button")),
    ],
  };
}

/** Runs in the page. A step does its action, if it has one, and then waits for a frame that has `see`. */
async function perform(steps, isCounting) {
  const ask = (command, request) => window.__TAURI_INTERNALS__.invoke(command, { request });
  let [started, last, longest, drawnAt, replies, figures] = [0, 0, 0, undefined, []];
  async function until(find) {
    for (;;) {
      await new Promise(requestAnimationFrame);
      [longest, last] = [Math.max(longest, performance.now() - last), performance.now()];
      if (find()) break;
    }
    // A task that is queued in a frame runs once that frame is drawn.
    await new Promise((resolve) => setTimeout(resolve));
  }
  const buttonNamed = (name, within = "body") =>
    [...(document.querySelector("dialog") ?? document.querySelector(within)).querySelectorAll("button")].find(
      (it) => (it.ariaLabel ?? (it.querySelector(".one-line") ?? it).textContent.trim()) === name,
    );

  const { fetch } = window;
  if (isCounting) {
    window.fetch = async (...request) => {
      const response = await fetch(...request);
      replies.push(response.clone().blob());
      return response;
    };
  }
  for (const step of steps) {
    if (step.start) {
      started = last = performance.now();
      [longest, replies] = [0, []];
    } else if (step.stop) {
      const ms = (drawnAt ?? performance.now()) - started;
      const bytes = (await Promise.all(replies)).reduce((sum, { size }) => sum + size, 0);
      figures = { ms, longest, elements: document.all.length, requests: replies.length, KB: bytes / 1000 };
    } else if (step.type) {
      const field = document.querySelector(step.type[0]);
      for (const key of step.type[1]) {
        field.value += key;
        field.dispatchEvent(new Event("input", { bubbles: true }));
        await until(() => true);
      }
    } else {
      if (step.ask) await ask(...step.ask);
      if (step.click && !buttonNamed(step.click, step.within))
        await until(() => buttonNamed(step.click, step.within));
      const drawing = step.untilDrawn && ask("request", { call: { ghost_id: "a-sample", tool: "drawn" } });
      if (step.click) buttonNamed(step.click, step.within).click();
      if (drawing) drawnAt = (await drawing).result - (Date.now() - performance.now());
      else await until(() => !step.see || document.querySelector(step.see));
    }
  }
  window.fetch = fetch;
  return figures;
}

/** A plugin with pages that tell its `drawn` tool the time of their first frame. */
function sample(manifest, scale) {
  const tools = {
    text: ({ bytes }) => Array(bytes / 20).fill("Seventeen letters"),
    card: ({ rows }, { callId }) => {
      const html = '<p>A <b>row</b> <button data-ghost-action="go">Go</button></p>'.repeat(rows);
      return cindy.send({ type: "card-update", callId, html });
    },
    drawn: () =>
      new Promise((resolve) => (new BroadcastChannel("drawn").onmessage = ({ data }) => resolve(data))),
  };
  const parameters = { type: "object", properties: { bytes: { type: "integer" } } };
  const names = [...Object.keys(tools), ...several(4 * scale - 3, (index) => `tool_${index}`)];
  const report = () =>
    requestAnimationFrame(() => setTimeout(() => new BroadcastChannel("drawn").postMessage(Date.now())));
  return support.plugin(
    {
      card: {},
      panel: { html: "page.html" },
      settingsHtml: "page.html",
      tools: names.map((name) => ({ name, description: "Does one thing well. ".repeat(10), parameters })),
      ...manifest,
    },
    tools,
    {
      "page.html": `<!doctype html><h1>Inside</h1><script src="page.js"></script>`,
      "page.js": `(${report})();`,
      ...Object.fromEntries(
        several(20 * scale, (index) => [`lib/${index}.js`, `// ${index}\n`.repeat(1000)]),
      ),
    },
  );
}

function writeLog(world, ids, count) {
  const kinds = [
    { event: "call", tool: "echo", via: "mcp", agent: "Agent", outcome: "ok", ms: "12" },
    { event: "fetch", host: "api.example.com", method: "GET", status: "200" },
    { event: "refused", reason: "not-granted", permission: "network:host:api.example.com" },
  ];
  const lines = several(count, (index) => {
    const time = Date.now() - (count - index) * 1000;
    return `${JSON.stringify({ time, plugin: ids[index % ids.length], ...kinds[index % 3] })}\n`;
  });
  for (let age = 0; age < LOG_FILES; age++) {
    const file = join(world.root, `profiles/default/audit/events.${age}.jsonl`);
    writeFileSync(file, lines.splice(-count / LOG_FILES).join(""));
  }
}

async function openWindow(world, scale) {
  await support.startDesktop(world);
  if (scale > 0) {
    const host = await support.startHost(world);
    const about = { description: "One of many.", network: { hosts: ["api.example.com"] } };
    const others = several(20 * scale - 2, (index) => ({ id: `plugin-${index}`, name: `Plugin ${index}` }));
    await support.installAll(world, [
      sample({ id: "a-sample", name: "A sample" }, scale),
      planner({ id: "planner" }),
      ...others.map((names) => support.plugin({ ...names, ...about })),
    ]);
    await support.succeed(world, ["agent", "add", "scripted", "--", ...agentCommand(world)]);
    await support.succeed(world, ["quit"]);
    await host.exited;
    writeLog(world, ["a-sample", ...others.map(({ id }) => id)], 10_000 * scale);
  }
  return { world, scale, page: await driveWindow(world) };
}

/** Adds agents and tasks, and gives a package to install. */
async function furnish({ world, scale, page }) {
  const ask = (command, request) =>
    page.run((command, request) => window.__TAURI_INTERNALS__.invoke(command, { request }), command, request);
  for (let index = 0; index < 3 * scale; index++)
    await ask("request", { addAgent: { name: `agent-${index}` } });
  const tasks = (request) => ask("window_request", { tasks: request });
  const create = async (title) => {
    const args = { member: "tasks.create", request: { requestKey: title, title } };
    return (await ask("request", { call: { ghost_id: "planner", tool: "bridge", args } })).result.taskId;
  };
  for (let index = 0; index < 20 * scale - 2; index++) await create(`Task ${index}`);
  await create("Empty");
  const id = await create("Long");
  for (let turn = 0; turn < 10 * scale; turn++) {
    await tasks({ send: { id, text: "show!" } });
    await support.eventually(
      "the turn's end",
      async () => (await tasks("overview")).tasks[0].state === "idle",
    );
  }
  return support.writePackage(world, sample({ id: "offered" }, scale));
}

/** Gives each row's figures at each size. The sizes take turns, so that the machine's load affects them alike. */
async function measure(windows, rowsOf, rounds) {
  const table = {};
  for (let round = 0; round <= rounds; round++) {
    for (const [size, { page }] of windows.entries()) {
      for (const [name, steps] of Object.entries(rowsOf[size])) {
        if (steps[0].reload) await page.reload();
        const figures = await page.run(perform, steps, round === 0).catch((cause) => {
          throw new Error(`${name} did not finish.`, { cause });
        });
        const cell = ((table[name] ??= [])[size] ??= { counts: figures, times: [] });
        if (round > 0) cell.times.push(name.endsWith("longest frame") ? figures.longest : figures.ms);
      }
    }
  }
  return table;
}

const worlds = several(3, () => new support.World());
try {
  const windows = await Promise.all([1, 10, 0].map((scale, index) => openWindow(worlds[index], scale)));
  const opened = await measure(
    windows,
    windows.map(({ scale }) => openings(scale)),
    OPENING_ROUNDS,
  );
  await worlds.pop().close();
  windows.pop();
  const rows = await Promise.all(windows.map(async (each) => features(each.scale, await furnish(each))));
  const used = await measure(windows, rows, FEATURE_ROUNDS);

  console.log(
    "| | Usual, ms | Tenfold, ms | Growth | Empty, ms | Tenfold ÷ empty | Elements | Requests | KB |",
  );
  console.log(`|---|${"--:|".repeat(8)}`);
  for (const [name, cells] of Object.entries({ ...opened, ...used })) {
    const [usual, tenfold, empty] = cells.map(({ times }) => median(times));
    const both = (count) =>
      cells
        .slice(0, 2)
        .map(({ counts }) => Math.round(counts[count]))
        .join(" → ");
    const times = [usual.toFixed(0), tenfold.toFixed(0), (tenfold / usual).toFixed(1)];
    const againstEmpty = empty ? [empty.toFixed(0), (tenfold / empty).toFixed(2)] : ["", ""];
    console.log(
      `| ${[name, ...times, ...againstEmpty, ...["elements", "requests", "KB"].map(both)].join(" | ")} |`,
    );
    if (tenfold / empty > LIMIT) process.exitCode = 1;
  }
} finally {
  await Promise.all(worlds.map((world) => world.close()));
}
