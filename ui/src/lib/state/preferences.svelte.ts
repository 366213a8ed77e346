// The window alone changes preferences, so after the first read its copy is the newest.

import type { Layout } from "../api/generated/Layout";
import type { Preferences } from "../api/generated/Preferences";
import { windowRequest } from "../api/host";
import { coalesce } from "../coalesce";
import { setLocale, systemLocale } from "../i18n/index.svelte";
import { attempt } from "./notices.svelte";

class Store {
  current = $state.raw<Preferences>({
    language: null,
    appearance: "system",
    layout: { panels: [], minimized: [], detached: [], front: null, width: null, hiddenViews: [] },
  });
  #locale = $derived(this.current.language ?? systemLocale());

  #save = coalesce(() =>
    attempt(() => windowRequest("setPreferences", { preferences: this.current, locale: this.#locale })),
  );

  change(changes: Partial<Preferences>) {
    this.current = { ...this.current, ...changes };
    setLocale(this.#locale);
    return this.#save();
  }

  arrange(changes: Partial<Layout>) {
    const layout = { ...this.current.layout, ...changes };
    if (JSON.stringify(layout) !== JSON.stringify(this.current.layout)) void this.change({ layout });
  }
}

export const preferences = new Store();
