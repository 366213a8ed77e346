// What covers what. Plugin pages are drawn above all of the window, so only those of the top layer may show.

import { getContext, setContext } from "svelte";
import { SvelteSet } from "svelte/reactivity";

const LAYER = Symbol();

class Layers {
  /** The top one last. */
  dialogs = new SvelteSet<symbol>();
  dragging = $state(false);
}

export const layers = new Layers();

/** Makes the calling component a layer, which its descendants belong to. */
export const createLayer = () => setContext(LAYER, Symbol());

/** Opens a layer's dialog, and gives the function to call once it is gone. */
export function showModal(dialog: HTMLDialogElement, focused: HTMLElement, layer: symbol) {
  const opener = document.activeElement;
  dialog.showModal();
  focused.focus();
  layers.dialogs.add(layer);
  return () => {
    layers.dialogs.delete(layer);
    if (opener instanceof HTMLElement) opener.focus();
  };
}

/** Whether nothing covers the calling component's layer. */
export function watchUncovered(): () => boolean {
  const layer = getContext<symbol | undefined>(LAYER);
  return () => !layers.dragging && [...layers.dialogs].at(-1) === layer;
}
