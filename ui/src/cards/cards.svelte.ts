import type { Card } from "../lib/api/generated/Card";
import type { CardPiece } from "../lib/api/generated/CardPiece";
import { windowRequestFamily } from "../lib/api/host";
import { coalesce } from "../lib/coalesce";
import { attempt } from "../lib/state/notices.svelte";
import { watch } from "../lib/state/watch.svelte";

const ask = windowRequestFamily("card");

export const drawingOf = ({ plugin, id }: Card) => ask<CardPiece[]>({ drawing: { plugin: plugin.id, id } });
export const act = ({ plugin, id }: Card, action: string, prompt: string | null) =>
  ask({ act: { plugin: plugin.id, id, action, prompt } });
export const openLink = ({ plugin }: Card, url: string) => ask({ openLink: { plugin: plugin.id, url } });

/** A task's cards, or for `null` the latest from outside any task: oldest first, and kept up to date. */
export function watchCards(getSession: () => string | null): { readonly list: Card[] } {
  const sessionId = $derived(getSession());
  let loaded = $state.raw<{ sessionId: string | null; list: Card[] }>();
  const load = coalesce(() =>
    attempt(async () => (loaded = { sessionId, list: await ask<Card[]>({ list: { sessionId } }) })),
  );
  $effect(() => void (sessionId !== undefined && load()));
  watch((news) => {
    const concernsThese =
      news.kind === "card-changed" && (sessionId === null || news.sessionId === sessionId);
    if (concernsThese || news.kind === "stale" || news.kind === "plugin-changed") void load();
  });
  return {
    get list() {
      return loaded?.sessionId === sessionId ? loaded.list : [];
    },
  };
}
