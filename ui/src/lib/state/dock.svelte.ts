import type { PluginSummary } from "../api/generated/PluginSummary";
import { host } from "./host.svelte";
import { preferences } from "./preferences.svelte";

const canDock = (plugin?: PluginSummary) => Boolean(plugin?.enabled && plugin.panel?.docked);
const without = (ids: string[], id: string) => ids.filter((other) => other !== id);

class Dock {
  #layout = $derived(preferences.current.layout);
  #maximized = $state(false);

  /** Every open panel, whether in the dock, minimised or detached. */
  panels = $derived(this.#layout.panels.flatMap((id) => host.plugin(id) ?? []).filter(canDock));
  minimized = $derived(this.panels.filter(({ id }) => this.#layout.minimized.includes(id)));
  detached = $derived(
    this.panels.filter(({ id, panel }) => panel?.canDetach && this.#layout.detached.includes(id)),
  );
  tabs = $derived(this.panels.filter((plugin) => ![...this.minimized, ...this.detached].includes(plugin)));
  front = $derived(this.tabs.find(({ id }) => id === this.#layout.front) ?? this.tabs.at(-1));

  get maximized() {
    return this.#maximized && Boolean(this.front?.panel?.canMaximize);
  }

  set maximized(maximized) {
    this.#maximized = maximized;
  }

  show(id: string) {
    const { panels, minimized, detached } = this.#layout;
    preferences.arrange({
      panels: panels.includes(id) ? panels : [...panels, id],
      minimized: without(minimized, id),
      detached: without(detached, id),
      front: id,
    });
  }

  minimize(id: string) {
    this.#maximized = false;
    preferences.arrange({ minimized: [...this.#layout.minimized, id] });
  }

  detach(id: string) {
    this.#maximized = false;
    preferences.arrange({ detached: [...this.#layout.detached, id] });
  }

  close(id: string) {
    this.#maximized = false;
    preferences.arrange({ panels: without(this.#layout.panels, id) });
  }

  /** Forgets what was uninstalled or switched off, so that it does not come back unasked. */
  forgetWhatIsGone() {
    const ids = (plugins: PluginSummary[]) => plugins.map(({ id }) => id);
    preferences.arrange({
      panels: ids(this.panels),
      minimized: ids(this.minimized),
      detached: ids(this.detached),
    });
    if (!this.front) this.#maximized = false;
  }
}

export const dock = new Dock();
