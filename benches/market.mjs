// How refreshing and searching a market grow with its size, and whether the window goes on drawing meanwhile.
// Each figure is a median, timed inside the real window's page, so it includes the host's reply.
// It exits with 1 if eight times the plugins take over twelve times as long, or a frame takes over 100 ms.
/* global document, requestAnimationFrame, window */
import { startDesktop, startNetwork, writePackage } from "../tests/support/index.mjs";
import { MARKET_TOKEN, reaching, release, repository, serveMarket } from "../tests/support/markets.mjs";
import { driveWindow } from "../tests/support/webdriver.mjs";
import { inWorld, median } from "./measure.mjs";

const SIZES = [64, 512];
const ROUNDS = 9;
const GROWTH_LIMIT = 12;
const FRAME_LIMIT_MS = 100;

/** Runs in the page. */
async function timeRequest(market) {
  const started = performance.now();
  await window.__TAURI_INTERNALS__.invoke("request", { request: { market } });
  return performance.now() - started;
}

/** Runs in the page. Opens Discover, refreshes, and types a search a key at a time. */
async function useDiscover() {
  const frame = () => new Promise(requestAnimationFrame);
  const find = (text) =>
    [...document.querySelectorAll("button")].find((it) => it.textContent.trim() === text);
  let [longest, last] = [0, performance.now()];
  async function until(condition) {
    do {
      await frame();
      [longest, last] = [Math.max(longest, performance.now() - last), performance.now()];
    } while (!condition());
  }
  find("Activity").click();
  await until(() => true);
  find("Discover").click();
  await until(() => find("Refresh") && document.querySelector("main li strong"));
  let isRefreshed = false;
  const market = { refresh: { name: null, ifStale: false } };
  window.__TAURI_INTERNALS__.invoke("request", { request: { market } }).then(() => (isRefreshed = true));
  await until(() => isRefreshed && find("Refresh"));
  const field = document.querySelector("main input");
  for (const key of "plugin-33") {
    field.value += key;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    await until(() => true);
  }
  return longest;
}

async function medianOfRounds(measure) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await measure(round));
  return median(times);
}

async function measure(world, size) {
  await startDesktop(world);
  await startNetwork(world);
  delete world.env.HTTP_PROXY; // WebKit's driver refuses to work behind one.
  const ids = Array.from({ length: size }, (_, index) => `plugin-${index}`);
  const manifest = {
    description: "One of many plugins in a large market.",
    ...reaching("api.example.com"),
  };
  const plugins = Object.fromEntries(ids.map((id) => [id, release(id, "1.0.0", manifest)]));
  const git = await repository(world, "plugins");
  await git.commit(plugins);
  for (const id of ids) writePackage(world, plugins[id], `shelf/${id}.cindy`);
  const { url } = await serveMarket(world, world.path("shelf"));
  const page = await driveWindow(world);
  const time = (request) => page.run(timeRequest, request);

  const figures = {};
  const sources = {
    folder: { source: world.path("plugins") },
    Git: { source: git.url },
    server: { source: url, token: MARKET_TOKEN },
  };
  for (const [name, source] of Object.entries(sources)) {
    await time({ add: { name, ...source } });
    figures[`Refresh, ${name}`] = await medianOfRounds(async (round) => {
      // A new commit, so that the repository is really fetched.
      if (name === "Git") await git.commit({ notes: { "round.txt": `${round}` } });
      return time({ refresh: { name, ifStale: false } });
    });
    if (name !== "server") await time({ remove: { name } });
  }
  figures["Search, every plugin matches"] = await medianOfRounds(() =>
    time({ search: { query: "many plugins" } }),
  );
  return { figures, frame: await medianOfRounds(() => page.run(useDiscover)) };
}

const [small, large] = [
  await inWorld((world) => measure(world, SIZES[0])),
  await inWorld((world) => measure(world, SIZES[1])),
];
const both = (few, many) => `${few.toFixed(0)} ms for ${SIZES[0]}, ${many.toFixed(0)} ms for ${SIZES[1]}`;
for (const [name, few] of Object.entries(small.figures)) {
  const growth = large.figures[name] / few;
  console.log(`${name}: ${both(few, large.figures[name])}, ${growth.toFixed(1)}×`);
  if (growth > GROWTH_LIMIT) process.exitCode = 1;
}
console.log(`Longest frame in Discover: ${both(small.frame, large.frame)}`);
if (Math.max(small.frame, large.frame) > FRAME_LIMIT_MS) process.exitCode = 1;
