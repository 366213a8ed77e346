<script lang="ts">
  import { Ban, Globe, SlidersHorizontal, Wrench } from "@lucide/svelte";
  import { type Category, describe, field, liftableBlocks } from "../lib/activity";
  import type { AuditEvent } from "../lib/api/generated/AuditEvent";
  import type { PluginName } from "../lib/api/generated/PluginName";
  import { language, t } from "../lib/i18n/index.svelte";
  import { setGranted } from "../lib/state/actions";
  import { host } from "../lib/state/host.svelte";
  import { notices } from "../lib/state/notices.svelte";
  import { WatchedActivity } from "../lib/state/watch.svelte";
  import { matches } from "../lib/text";

  const ICONS = { calls: Wrench, network: Globe, blocked: Ban, changes: SlidersHorizontal };

  /** `only` keeps to one plugin's events. */
  let { only = null }: { only?: string | null } = $props();
  const uid = $props.id();
  const activity = new WatchedActivity(() => only);
  let query = $state("");
  let category = $state<Category | "all">("all");
  /** While the pointer is on an Allow button the list holds still, so that the click lands on that block. */
  let held = $state.raw<AuditEvent[]>();

  const entries = $derived(held ?? activity.entries ?? []);
  const blocks = $derived(liftableBlocks(entries));
  const clock = $derived(
    new Intl.DateTimeFormat(language(), {
      month: "short",
      day: "numeric",
      hour: "numeric",
      minute: "numeric",
    }),
  );
  const rows = $derived(
    entries
      .map((entry) => {
        const plugin = host.plugin(field(entry, "plugin"));
        const name = only ? "" : (plugin?.name ?? field(entry, "plugin"));
        return { entry, plugin, name, ...describe(entry, t().events) };
      })
      .filter((row) => category === "all" || row.category === category)
      .filter((row) => matches(query, row.name, row.sentence, ...row.details))
      .reverse(),
  );

  async function allow(plugin: PluginName, entry: AuditEvent) {
    held = undefined;
    if (await setGranted(plugin, field(entry, "permission"), true)) {
      notices.toast(t().activity.allowed(plugin.name));
    }
  }
</script>

{#if entries.length > 0}
  <div class="stack" style:--gap="12px">
    <div class="row">
      <input
        class="field"
        aria-label={t().common.filter}
        placeholder={t().common.filter}
        bind:value={query}
      />
      <select class="field" aria-label={t().activity.show} bind:value={category}>
        {#each Object.entries(t().activity.categories) as [value, name] (value)}
          <option {value}>{name}</option>
        {/each}
      </select>
    </div>
    <ul class="card">
      {#each rows as { entry, plugin, name, category, sentence, details, trouble }, index (entry)}
        {const Icon = $derived(ICONS[category])}
        {const liftable = $derived(blocks.has(entry))}
        <li class="item row">
          <Icon color={trouble ? "var(--error-fg)" : "var(--text-tertiary)"} />
          <div class="grow" id={liftable ? `${uid}-${index}` : undefined}>
            <p>{sentence}</p>
            <p class="muted small">{[name, ...details].filter(Boolean).join(" · ")}</p>
          </div>
          {#if plugin && liftable}
            <button
              class="button compact"
              aria-describedby="{uid}-{index}"
              onpointerenter={() => (held = entries)}
              onpointerleave={() => (held = undefined)}
              onclick={() => allow(plugin, entry)}
            >
              {t().common.allow}
            </button>
          {/if}
          <time class="muted small">{clock.format(new Date(entry.time))}</time>
        </li>
      {:else}
        <li class="empty">{t().common.noMatch}</li>
      {/each}
    </ul>
  </div>
{:else if activity.entries}
  <p class="card empty">{t().activity.empty}</p>
{/if}

<style>
  time {
    max-width: 20cqw;
    font-variant-numeric: tabular-nums;
    text-align: end;
  }
</style>
