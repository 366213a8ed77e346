import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";

import {
  button,
  connectAgent,
  filesHolding,
  fixture,
  Screen,
  snapshot,
  startDesktop,
  startHost,
  startNetwork,
  succeed,
  World,
  writePackage,
} from "./support/index.mjs";

const KEY = "typed-key-5d41402abc";

describe("from a dropped package to a tool call with a credential", () => {
  const world = new World();
  const file = writePackage(world, fixture("forecast"));
  let screen, network, api, host;

  after(() => world.close());
  before(async () => {
    await startDesktop(world);
    network = await startNetwork(world);
    api = await network.serve("api.example.com", ({ url }, response) => {
      response.setHeader("content-type", "text/plain").end(`Sunny in ${url.split("=")[1]}`);
    });
    host = await startHost(world, "window");
    screen = new Screen(world);
    await screen.find(button("Choose a file"));
  });

  async function checkForecast(city) {
    await screen.find({ role: "heading", text: "No forecast yet" });
    const agent = await connectAgent(world);
    const outcome = await agent.call("forecast", "forecast", { city });
    assert.deepEqual(outcome, { ok: true, result: `Sunny in ${city}` });
    const received = api.requests.splice(0).map(({ url, headers }) => [url, headers.authorization]);
    assert.deepEqual(received, [[`/forecast?city=${city}`, `Bearer ${KEY}`]]);
    await screen.find({ role: "heading", text: `Sunny in ${city}` });
    await agent.close();
  }

  it("leaves nothing on disk after Cancel", async () => {
    const untouched = snapshot(world);
    await screen.drop(file);
    await screen.find({ text: "Install Forecast?" });
    await screen.click(button("Cancel"));
    await screen.find(button("Choose a file"));
    assert.deepEqual(await succeed(world, ["list"]), []);
    assert.deepEqual(snapshot(world), untouched);
    assert.deepEqual(filesHolding(world, "main.js"), []);
  });

  it("shows what the plugin may do, and installs it on Install", async () => {
    await screen.drop(file);
    await screen.find({ role: "toggle button", text: "api.example.com" });
    await screen.find({ role: "toggle button", text: "Forecast API key" });
    await screen.click(button("Install"));
    await screen.find({ role: "page tab", name: "Overview" });
    assert.deepEqual(await succeed(world, ["list"]), [
      { id: "forecast", name: "Forecast", version: "1.0.0", enabled: true, state: "needs-setup" },
    ]);
    assert.notDeepEqual(filesHolding(world, "main.js"), []);
  });

  it("keeps a typed secret in gnome-keyring", async () => {
    await screen.type({ role: "password text", name: "Forecast API key" }, KEY);
    await screen.click(button("Save"));
    await screen.find({ text: "Saved Forecast API key" });
    assert.match(await world.run("secret-tool", ["search", "--all", "service", "alcove"]), RegExp(KEY));
  });

  it("sends the credential to the server, and shows the result in the panel", async () => {
    await screen.click(button("Open"));
    await checkForecast("Oslo");
  });

  it("does it all again after a restart, with no question", async () => {
    await succeed(world, ["quit"]);
    assert.equal(await host.exited, 0);
    host = await startHost(world, "window");
    await screen.click(button("Open Forecast"));
    await checkForecast("Lima");
    assert.deepEqual(await screen.all({ role: "dialog" }), []);
  });

  it("reached no other host, and wrote the secret to no file", async () => {
    assert.deepEqual(new Set(network.targets), new Set(["api.example.com:443"]));
    await succeed(world, ["quit"]);
    assert.deepEqual(filesHolding(world, KEY), []);
  });
});
