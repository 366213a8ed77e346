import type { PluginSummary } from "../api/generated/PluginSummary";
import { host } from "./host.svelte";

export type PluginTab = "overview" | "panel" | "settings" | "permissions" | "activity";

export type Route =
  | { screen: "plugins" | "activity" | "agents" | "settings" }
  | { screen: "plugin"; id: string; tab: PluginTab }
  | { screen: "main-view"; id: string };

export const hasMainView = (plugin?: PluginSummary) => Boolean(plugin?.enabled && plugin.mainView);
export const canOpen = (plugin: PluginSummary) => plugin.enabled && Boolean(plugin.panel ?? plugin.mainView);
const canDock = (plugin?: PluginSummary) => Boolean(plugin?.enabled && plugin.panel?.docked);

class Navigation {
  route = $state.raw<Route>({ screen: "plugins" });
  #dockedIds = $state.raw<string[]>([]);
  #frontId = $state<string>();

  docked = $derived(this.#dockedIds.flatMap((id) => host.plugin(id) ?? []).filter(canDock));
  front = $derived(this.docked.find(({ id }) => id === this.#frontId) ?? this.docked.at(-1));

  showPlugin(id: string, tab: PluginTab = "overview") {
    this.route = { screen: "plugin", id, tab };
  }

  open({ id, panel }: PluginSummary) {
    if (panel?.docked) this.dock(id);
    else if (panel) this.showPlugin(id, "panel");
    else this.route = { screen: "main-view", id };
  }

  dock(id: string) {
    if (!this.#dockedIds.includes(id)) this.#dockedIds = [...this.#dockedIds, id];
    this.#frontId = id;
  }

  undock(id: string) {
    this.#dockedIds = this.#dockedIds.filter((other) => other !== id);
  }

  /** Leaves what was uninstalled or switched off, so that it does not come back unasked. */
  leaveWhatIsGone() {
    this.#dockedIds = this.docked.map(({ id }) => id);
    const { route } = this;
    if (
      (route.screen === "plugin" && !host.plugin(route.id)) ||
      (route.screen === "main-view" && !hasMainView(host.plugin(route.id)))
    ) {
      this.route = { screen: "plugins" };
    }
  }
}

export const navigation = new Navigation();
