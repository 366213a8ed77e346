import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";

import {
  button,
  call,
  connectAgent,
  eventually,
  replyJson,
  Screen,
  startDesktop,
  startHost,
  startNetwork,
  succeed,
  World,
} from "./support/index.mjs";

describe("the examples that a first run offers", () => {
  const world = new World();
  let screen, brave, agent;

  after(() => world.close());
  before(async () => {
    await startDesktop(world);
    const network = await startNetwork(world);
    brave = await network.serve("api.search.brave.com", (_, response) => {
      const results = [
        { title: "An <strong>alcove</strong>", url: "https://example.com/", description: "A recess" },
      ];
      replyJson(response, { web: { results } });
    });
    await startHost(world, "window");
    screen = new Screen(world);
    agent = await connectAgent(world);
  });

  async function install(name) {
    await screen.click(button("Plugins"));
    await screen.click(button(`Install ${name}`));
    await screen.click(button("Install"));
    await screen.find({ role: "page tab", name: "Overview" });
  }

  it("Checklist shares one list between its panel and an agent", async () => {
    await install("Checklist");
    await screen.click(button("Open"));
    await screen.type({ role: "entry", name: "Add an item" }, "Water the plants");
    await screen.click(button("Add"));
    await screen.find({ role: "check box", name: "Water the plants" });
    await agent.call("checklist", "add_items", { items: ["Book the train"] });
    await screen.click({ role: "check box", name: "Book the train" });
    await screen.find({ text: "1 of 2 done" });
    assert.deepEqual((await agent.call("checklist", "list_items")).result.items, [
      { id: 1, text: "Water the plants", done: false },
      { id: 2, text: "Book the train", done: true },
    ]);
    await screen.click(button("Close panel"));
    await screen.gone({ role: "check box", name: "Book the train" });
  });

  it("Web search takes its key on its own settings page, and searches with it", async () => {
    await install("Web search");
    await screen.click({ role: "page tab", name: "Settings" });
    await screen.click({ role: "link", name: "Get a key" });
    await eventually("the browser", () => world.opened().length > 0);
    assert.deepEqual(world.opened(), ["https://api-dashboard.search.brave.com/app/keys"]);

    await screen.type({ role: "password text", name: "Brave Search API key" }, "key-from-the-page");
    await screen.click(button("Save"));
    await eventually(
      "the key",
      async () => (await succeed(world, ["secret", "list", "web-search"]))[0].saved,
    );
    assert.deepEqual((await agent.call("web-search", "search", { query: "alcove" })).result, {
      results: [{ title: "An alcove", url: "https://example.com/", snippet: "A recess" }],
    });
    assert.equal(brave.requests[0].headers["x-subscription-token"], "key-from-the-page");
  });

  it("a call that lacks the key waits while the user enters one", async () => {
    await screen.click(button("Plugins"));
    await succeed(world, ["secret", "remove", "web-search", "brave_api_key"]);
    const waiting = call(world, "web-search", "search", { query: "alcove" });
    await screen.find({ role: "dialog", name: "Set up Web search" });
    await screen.type({ role: "password text", name: "Brave Search API key" }, "key-from-the-prompt");
    await screen.click(button("Save"));
    assert.equal((await waiting).ok, true);
    assert.equal(brave.requests.at(-1).headers["x-subscription-token"], "key-from-the-prompt");
  });
});
