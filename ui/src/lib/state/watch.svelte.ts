// State that is loaded, and kept up to date, only while a component shows it. The plugin is read once:
// a component that moves to another plugin is created again.

import { onMount } from "svelte";
import { KEPT_EVENTS, notIn } from "../activity";
import type { AuditEvent } from "../api/generated/AuditEvent";
import type { Event } from "../api/generated/Event";
import type { Failure } from "../api/generated/Failure";
import type { PluginDetail } from "../api/generated/PluginDetail";
import { failureOf, request } from "../api/host";
import { coalesce } from "../coalesce";
import { attempt } from "./notices.svelte";

/** A busy plugin logs faster than a list can be drawn. */
const ACTIVITY_BATCH_MS = 150;

type News = Event | { kind: "stale" };

let watchers: ((news: News) => void)[] = [];

export function tellWatchers(news: News) {
  for (const watcher of watchers) watcher(news);
}

function watch(watcher: (news: News) => void) {
  onMount(() => {
    watchers = [...watchers, watcher];
    watcher({ kind: "stale" });
    return () => (watchers = watchers.filter((other) => other !== watcher));
  });
}

export class WatchedPlugin {
  detail = $state.raw<PluginDetail>();
  failure = $state.raw<Failure>();

  constructor(getId: () => string) {
    const id = getId();
    const load = coalesce(async () => {
      try {
        this.detail = await request("info", { id });
        this.failure = undefined;
      } catch (error) {
        this.failure = failureOf(error);
      }
    });
    watch((news) => {
      if (news.kind === "stale" || (news.kind === "plugin-changed" && news.id === id)) void load();
    });
  }
}

export class WatchedActivity {
  /** Oldest first; absent until the log has been read. */
  entries = $state.raw<AuditEvent[]>();
  #arrived: AuditEvent[] = [];

  constructor(getPlugin: () => string | null) {
    const plugin = getPlugin();
    let stale = true;
    const update = coalesce(async () => {
      let known = this.entries ?? [];
      if (stale) {
        stale = false;
        await attempt(async () => (known = await request("log", { plugin, limit: KEPT_EVENTS })));
        this.#arrived = notIn(known, this.#arrived);
      }
      this.entries = [...known, ...this.#arrived.splice(0)].slice(-KEPT_EVENTS);
      await new Promise((resolve) => setTimeout(resolve, ACTIVITY_BATCH_MS));
    });
    watch((news) => {
      if (news.kind === "stale") stale = true;
      else if (news.kind === "audit" && (!plugin || news.entry.plugin === plugin))
        this.#arrived.push(news.entry);
      else return;
      void update();
    });
  }
}
