// The plugin pages that the window wants open, and what the host has said about them.

import { SvelteMap, SvelteSet } from "svelte/reactivity";
import type { Placement } from "../api/generated/Placement";
import { placePages } from "../api/host";
import { coalesce } from "../coalesce";
import { onePerPage, pageKey } from "../placement";
import { attempt } from "./notices.svelte";

class Pages {
  #slots = new SvelteMap<symbol, Placement>();
  /** Why a page died, by `pageKey`. It stays closed until the user asks for it again. */
  failures = new SvelteMap<string, string>();
  /** The image host that each plugin's bar asks about. */
  blockedImages = new SvelteMap<string, string>();
  /** How tall each plugin's settings page was when it was last open. */
  settingsHeights = new SvelteMap<string, number>();
  #dismissedBars = new SvelteSet<string>();

  send = coalesce(() => {
    const wanted = onePerPage(this.#slots.values()).filter((page) => !this.failures.has(pageKey(page)));
    return attempt(() => placePages(wanted));
  });

  place(slot: symbol, placement: Placement) {
    this.#slots.set(slot, placement);
    void this.send();
  }

  remove(slot: symbol) {
    const page = this.#slots.get(slot);
    if (!page) return;
    this.#slots.delete(slot);
    this.failures.delete(pageKey(page));
    if (!this.#shows(({ id }) => id === page.id)) {
      this.blockedImages.delete(page.id);
      this.#dismissedBars.delete(page.id);
    }
    void this.send();
  }

  fail(key: string, message: string) {
    if (!this.#shows((page) => pageKey(page) === key)) return;
    this.failures.set(key, message);
    void this.send();
  }

  reload(key: string) {
    this.failures.delete(key);
    void this.send();
  }

  /** The first host stays, so that a page cannot swap it just before the click. */
  blockImages(id: string, host: string) {
    if (!this.blockedImages.has(id) && !this.#dismissedBars.has(id)) this.blockedImages.set(id, host);
  }

  dismissBar(id: string) {
    this.blockedImages.delete(id);
    this.#dismissedBars.add(id);
  }

  #shows(test: (page: Placement) => boolean) {
    return [...this.#slots.values()].some(test);
  }
}

export const pages = new Pages();
