<script lang="ts">
  import { type Category, categoryOf, describe, field, liftableBlocks } from "../lib/activity";
  import type { AuditEvent } from "../lib/api/generated/AuditEvent";
  import type { PluginName } from "../lib/api/generated/PluginName";
  import { t } from "../lib/i18n/index.svelte";
  import { sentenceForKey } from "../lib/i18n/permissions";
  import { setGranted } from "../lib/state/actions";
  import { host } from "../lib/state/host.svelte";
  import { notices } from "../lib/state/notices.svelte";
  import { WatchedActivity, WatchedPermissions } from "../lib/state/watch.svelte";
  import { matches } from "../lib/text";
  import ActivityChart from "./ActivityChart.svelte";
  import ActivityRow from "./ActivityRow.svelte";
  import Choice from "./Choice.svelte";
  import ModelUse from "./ModelUse.svelte";
  import Paged from "./Paged.svelte";

  /** `only` keeps to one plugin's events. */
  let { only = null }: { only?: string | null } = $props();
  const activity = new WatchedActivity(() => only);
  const permissions = new WatchedPermissions();
  let query = $state("");
  let category = $state<Category | "all">("all");
  /** While the pointer is on an Allow button the list holds still, so that the click lands on that block. */
  let held = $state.raw<AuditEvent[]>();

  const entries = $derived(held ?? activity.entries ?? []);
  const blocks = $derived(liftableBlocks(entries));
  const shown = $derived(
    entries
      .filter((entry) => category === "all" || categoryOf(entry) === category)
      .filter((entry) => !query || matches(query, ...searchable(entry)))
      .reverse(),
  );

  const pluginOf = (entry: AuditEvent) => host.plugin(entry.plugin ?? "");
  const nameOf = (entry: AuditEvent) => (only ? "" : (pluginOf(entry)?.name ?? field(entry, "plugin")));
  const lineOf = (entry: AuditEvent) =>
    describe(entry, t(), (key) => sentenceForKey(key, () => permissions.of(pluginOf(entry))));

  function searchable(entry: AuditEvent) {
    const { sentence, details } = lineOf(entry);
    return [nameOf(entry), sentence, ...details];
  }

  async function allow(plugin: PluginName, entry: AuditEvent) {
    held = undefined;
    if (await setGranted(plugin, field(entry, "permission"), true)) {
      notices.toast(t().activity.allowed(plugin.name));
    }
  }
</script>

{#if entries.length > 0}
  <div class="stack" style:--gap="12px">
    <ActivityChart entries={activity.complete ? entries : undefined} />
    <ModelUse {entries} />
    <div class="row">
      <input
        class="field"
        aria-label={t().common.filter}
        placeholder={t().common.filter}
        bind:value={query}
      />
      <Choice label={t().activity.show} names={t().activity.categories} bind:value={category} />
    </div>
    <Paged items={shown} key={(entry) => entry} top={260}>
      {#snippet row(entry)}
        {const plugin = $derived(blocks.has(entry) ? pluginOf(entry) : undefined)}
        <ActivityRow
          {entry}
          name={nameOf(entry)}
          line={lineOf(entry)}
          onallow={plugin && (() => allow(plugin, entry))}
          onaim={(aiming) => (held = aiming ? entries : undefined)}
        />
      {/snippet}
    </Paged>
  </div>
{:else if activity.entries}
  <p class="card empty">{t().activity.empty}</p>
{/if}
