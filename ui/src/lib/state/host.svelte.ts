// The window's copy of the host's state.

import type { Agent } from "../api/generated/Agent";
import type { KeychainState } from "../api/generated/KeychainState";
import type { PluginSummary } from "../api/generated/PluginSummary";
import type { WindowState } from "../api/generated/WindowState";
import { request, windowRequest } from "../api/host";
import { coalesce } from "../coalesce";
import { attempt } from "./notices.svelte";

const loader = (load: () => Promise<unknown>) => coalesce(() => attempt(load));

class Host {
  window = $state.raw<WindowState>();
  plugins = $state.raw<PluginSummary[]>();
  agents = $state.raw<Agent[]>([]);
  /** Unknown until a screen needs it, since asking can wake the keychain. */
  keychain = $state<KeychainState>();

  #byId = $derived(new Map(this.plugins?.map((plugin) => [plugin.id, plugin])));

  plugin(id: string) {
    return this.#byId.get(id);
  }

  get canKeepSecrets() {
    return this.keychain === "ready" || this.keychain === "vault-ready";
  }

  loadWindow = loader(async () => (this.window = await windowRequest("state")));
  loadPlugins = loader(async () => (this.plugins = await request("list")));
  loadAgents = loader(async () => (this.agents = await request("agents")));
  loadKeychain = loader(async () => (this.keychain = await request("keychain", { retry: false })));
}

export const host = new Host();
