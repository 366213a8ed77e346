// Walks through a first run with the example plugins, in a throwaway world, and takes the guide's pictures.
import { cpSync } from "node:fs";
import { join } from "node:path";

import {
  ALCOVE,
  button,
  connectAgent,
  eventually,
  replyJson,
  REPOSITORY,
  Screen,
  startDesktop,
  startHost,
  startNetwork,
  succeed,
  World,
} from "../tests/support/index.mjs";
import { repository } from "../tests/support/markets.mjs";

const world = new World();
let screen;

/** Saves the window's content, down to `height`, once two pictures in a row are the same. */
async function shoot(name, height = 0) {
  const window = (await screen.xdotool("search", "--onlyvisible", "--name", "^Alcove$")).trim();
  await screen.xdotool("mousemove", 0, 0);
  for (const text of ["Installed Web", "Installed Checklist", "Saved Brave", "Added"])
    await screen.gone({ text });
  let previous;
  await eventually("the window to settle", async () => {
    const earlier = previous;
    previous = await world.run("import", ["-silent", "-window", window, "-format", "%#", "info:"]);
    return previous === earlier;
  });
  const small = ["-strip", "+dither", "-colors", "255", "-quality", "90"];
  const file = join(REPOSITORY, "docs/images", `${name}.png`);
  await world.run("import", [
    "-silent",
    "-window",
    window,
    "-crop",
    `0x${height}+0+0`,
    ...small,
    `PNG8:${file}`,
  ]);
}

/** Runs the first result of Ctrl+K. */
async function choose(query, title = query) {
  const search = { role: "combo box", name: "Find a plugin or action" };
  await screen.xdotool("key", "ctrl+k");
  await screen.find(search);
  await screen.xdotool("type", query);
  await screen.find({ role: "list item", text: title });
  await screen.xdotool("key", "Return");
  await screen.gone(search);
}

async function install(name, picture) {
  await screen.click(button("Plugins"));
  await screen.click(button(`Install ${name}`));
  await screen.find(button("Install"), ({ enabled }) => enabled);
  if (picture) await shoot(picture);
  await screen.click(button("Install"));
  await screen.find({ role: "page tab", name: "Overview" });
}

try {
  await startDesktop(world);
  const network = await startNetwork(world);
  await network.serve("api.search.brave.com", (_, response) => replyJson(response, { web: { results: [] } }));
  await startHost(world, "window");
  screen = new Screen(world);

  const market = await repository(world, "examples", "https://git.example.com/examples.git");
  cpSync(join(REPOSITORY, "examples"), world.path("examples"), { recursive: true });
  await market.commit();
  await screen.click(button("Discover"));
  await screen.type({ role: "entry", name: "Address of the market" }, market.url);
  await screen.click(button("Add market"));
  await screen.find(button("Install Checklist"));
  await shoot("discover", 456);

  await install("Web search", "install");
  await shoot("plugin");
  await screen.type({ role: "password text", name: "Brave Search API key" }, "an-example-key");
  await screen.click(button("Save"));
  await install("Checklist");

  const connecting = succeed(world, ["connect", "assistant"]);
  await screen.click(button("Allow"));
  const { env } = (await connecting).mcpServers.cindy;
  const agent = await connectAgent(world, { env: { ...world.env, ...env } });
  const items = ["Compare train times", "Book the train", "Find a hotel near the station", "Pack a raincoat"];
  await agent.call("checklist", "add_items", { items });
  for (const id of [1, 2]) await agent.call("checklist", "complete_item", { id });
  await agent.call("web-search", "search", { query: "hotels" });

  await screen.click(button("Open"));
  await screen.find({ text: "2 of 4 done" });
  await shoot("window");
  await screen.click(button("Close panel"));

  const command = [process.execPath, join(import.meta.dirname, "screenshots-agent.mjs"), ALCOVE];
  const adding = succeed(world, ["agent", "add", "Assistant", "--", ...command]);
  await screen.click(button("Add agent"));
  await adding;
  await screen.click(button("Tasks"));
  await screen.type({ role: "entry", name: "Message" }, "What is left to do for my trip?");
  await screen.xdotool("key", "Return");
  await screen.find({ text: "items are still open" });
  await shoot("tasks");

  await succeed(world, ["revoke", "web-search", "network:host:api.search.brave.com"]);
  await agent.call("web-search", "search", { query: "weather" });
  await screen.click(button("Plugins"));
  await choose("Dark");
  await screen.click(button("Activity"));
  await screen.find(button("Allow"));
  await shoot("activity");

  await choose("Light");
  await choose("zh-cn", "简体中文");
  await screen.click(button("设置"));
  await screen.find({ role: "heading", name: "设置" });
  // Further down are local paths.
  await shoot("settings", 456);
} finally {
  await world.close();
}
