// Runs scripts in the real window's own page, through WebKit's WebDriver. It cannot see plugin pages.
import { once } from "node:events";
import { createServer } from "node:net";

import { startHost } from "./alcove.mjs";
import { eventually, PATIENCE } from "./eventually.mjs";

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts a host with its window, in place of `startHost`. Needs `startDesktop`. */
export async function driveWindow(world) {
  const target = `127.0.0.1:${await freePort()}`;
  const env = { ...world.env, TAURI_WEBVIEW_AUTOMATION: "true", WEBKIT_INSPECTOR_SERVER: target };
  await startHost(world, "window", { env });
  // WebKit never answers a driver that comes before the window does.
  await eventually("the window", () =>
    world.run("xdotool", ["search", "--onlyvisible", "--name", "^Alcove$"]),
  );
  const port = await freePort();
  const driver = world.spawn("WebKitWebDriver", ["--host=127.0.0.1", `--port=${port}`, `--target=${target}`]);

  async function send(path, body) {
    const options = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, {
      ...options,
      signal: AbortSignal.timeout(2 * PATIENCE),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${value.error}: ${value.message}\n${driver.stderr}`);
    return value;
  }

  await eventually("WebKitWebDriver", () => send("/status"));
  const alwaysMatch = { timeouts: { script: PATIENCE } };
  const { sessionId } = await send("/session", { capabilities: { alwaysMatch } });
  const execute = (script, args = []) => send(`/session/${sessionId}/execute/sync`, { script, args });

  return {
    /** Runs the text of a script. */
    execute,
    /** Runs a function, which sees the page's globals and none of the caller's variables, and awaits it. */
    run: (job, ...args) => execute(`return (${job})(...arguments);`, args),
    reload: () => send(`/session/${sessionId}/refresh`, {}),
  };
}
